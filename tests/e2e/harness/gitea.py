"""A real Gitea on loopback, installed once from conda-forge."""

import http.client
import json
import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.program import PATIENCE_S, eventually, free_port

VERSION = "1.25.5"
PREFIX = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / f"syncline/gitea-{VERSION}"
SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
logger.router.MODE =
logger.access.MODE = requests
[log.requests]
MODE = file
FILE_NAME = {folder}/requests.log
[cron.update_checker]
ENABLED = false
"""


def install():
    if not (PREFIX / "bin/gitea").exists():
        assert shutil.which("micromamba"), "installing Gitea needs micromamba"
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", PREFIX, "-c", "conda-forge", f"gitea={VERSION}"], check=True
        )
    return PREFIX / "bin/gitea"


class Gitea:
    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp())
        self.program = shutil.copy(install(), self.folder)  # where any user can reach it
        self.how = {"cwd": self.folder, "env": {"HOME": self.folder, "GITEA_WORK_DIR": self.folder, "PATH": os.defpath}}
        (self.folder / "app.ini").write_text(SETTINGS.format(port=self.port, folder=self.folder))
        if os.geteuid() == 0:  # which Gitea refuses
            self.how["user"] = self.how["env"]["USER"] = "nobody"
            for path in (self.folder, self.folder / "app.ini"):
                shutil.chown(path, "nobody")
        self._run("migrate")
        self._run(f"admin user create --admin --username sync --password {secrets.token_hex()} --email s@example.com")
        self.token = self._run("admin user generate-access-token -u sync --scopes all --raw").split()[-1]
        self.process = subprocess.Popen(self._command("web"), stdout=subprocess.DEVNULL, **self.how)
        eventually(self._answers)

    def _command(self, words):
        return [self.program, "--config", self.folder / "app.ini", *words.split()]

    def _run(self, words):
        return subprocess.check_output(self._command(words), text=True, **self.how)

    def _answers(self):
        try:
            return self.call("GET", "/version")
        except ConnectionError:
            return False

    def call(self, method, path, body=None):
        content = self.send(method, f"/api/v1{path}", body and json.dumps(body))
        return json.loads(content) if content else None

    def send(self, method, path, body=None, content_type="application/json"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        headers = {"Authorization": f"token {self.token}", "Content-Type": content_type, "Connection": "close"}
        connection.request(method, path, body, headers)
        with connection.getresponse() as reply:
            content = reply.read()
            assert reply.status < 300, content
            return content

    def write_count(self):
        """How many writes syncline has made, by Gitea's own log."""
        mark, log = f"/version?mark={secrets.token_hex()}", self.folder / "requests.log"
        self.call("GET", mark)
        eventually(lambda: mark in log.read_text())
        return sum("syncline/" in line and '"GET ' not in line for line in log.read_text().splitlines())

    def close(self):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)
