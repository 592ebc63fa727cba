"""Runs the built program, in the foreground or the background, and keeps all that it prints."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import exact

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("SYNCLINE_PROGRAM", ROOT / "build/syncline")).resolve()
PATIENCE_S = 60  # generous, since only a failing test waits this long


def eventually(condition, timeout_s=PATIENCE_S):
    """Return the first true result of `condition()`."""
    deadline = time.monotonic() + timeout_s
    pause_s = 0.01
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout_s} s"
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.5, 0.25)
    return result


_reserved = []


def free_port():
    """A port that stays bound but does not listen, so that only a server which asks for that very port can get it."""
    _reserved.append(holder := socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        """Standard output, read as JSON Lines."""
        return [exact.loads(line) for line in self.stdout.split("\n") if line]

    @property
    def output(self):
        return self.stdout + self.stderr


class Process:
    def __init__(self, arguments, folder, environment, stdin):
        self.arguments = [str(argument) for argument in arguments]
        self._files = source, out, errors = [tempfile.TemporaryFile() for _ in range(3)]  # noqa: SIM115
        source.write(stdin.encode() if isinstance(stdin, str) else stdin)
        source.seek(0)
        self.popen = subprocess.Popen(
            [PROGRAM, *self.arguments], cwd=folder, env=environment, stdin=source, stdout=out, stderr=errors
        )

    def _text(self, index):
        descriptor = self._files[index].fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    @property
    def stdout(self):
        return self._text(1)

    @property
    def stderr(self):
        return self._text(2)

    @property
    def running(self):
        return self.popen.poll() is None

    @property
    def peak_mb(self):
        status = Path(f"/proc/{self.popen.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000

    def wait(self, status=0, timeout_s=PATIENCE_S):
        """Wait for the exit, which must be with `status` unless that is None."""
        result = Result(self.popen.wait(timeout_s), self.stdout, self.stderr)
        assert status in (None, result.status), f"{self.arguments} exited {result.status}:\n{result.output[-3000:]}"
        return result

    def stop(self, how=signal.SIGTERM, status=0):
        self.popen.send_signal(how)
        return self.wait(status)

    def kill(self):
        return self.stop(signal.SIGKILL, status=None)

    def close(self):
        for file in self._files:
            file.close()


class Program:
    """Call it as `syncline("map", "order.yaml", stdin=text, status=1)`. The exit status must be 0 by default."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("SYNCLINE_")}
        self.environment["no_proxy"] = "127.0.0.1,localhost"
        self.processes = []

    def write(self, path, content):
        """Write text or bytes to a file under the program's working folder."""
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def start(self, *arguments, stdin="", env=None):
        self.processes.append(Process(arguments, self.folder, self.environment | (env or {}), stdin))
        return self.processes[-1]

    def run(self, *arguments, status=0, timeout_s=PATIENCE_S, **options):
        return self.start(*arguments, **options).wait(status, timeout_s)

    __call__ = run

    def close(self):
        """End what still runs, and return all that was printed. pytest shows the end of it if the test failed."""
        printed = []
        for process in self.processes:
            result = process.kill()
            process.close()
            printed.append(result.output)
            print(f"$ syncline {' '.join(process.arguments)}  # exit {result.status}\n{result.output[-2000:]}")
        return "".join(printed)
