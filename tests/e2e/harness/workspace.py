"""A workspace built from plain dicts, written to disk before each command."""

import base64
import hashlib
import hmac
import http.client
import re
import secrets
from collections import Counter

import yaml

from harness import exact
from harness.api import Api
from harness.program import PATIENCE_S, Program, eventually, free_port


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, _data):
        return True


class Workspace(Program):
    """`config` is syncline.yaml. Without `servers`, it names none."""

    def __init__(self, folder, servers=None):
        super().__init__(folder)
        self.name = f"t{secrets.token_hex(6)}"
        self.servers = servers
        self.apis = {}
        self.port = None
        self._canaries = []
        self.secret = self.plant("PLANTED_SECRET", f"s+canary{secrets.token_hex(8)}/=")
        self.config = {"name": self.name, "systems": {}, "flows": {}}
        if servers:
            self.config |= {"kafka": dict(servers.kafka_properties), "redis": servers.redis_url}

    def plant(self, variable, secret):
        """Put a secret in the environment. `close` looks for its longest word, which survives any escaping."""
        self.environment[variable] = secret
        word = max(re.findall(r"[A-Za-z0-9]+", secret), key=len)
        self._canaries += [word, *(base64.b64encode(word[skip:][:18].encode()).decode() for skip in range(3))]
        return secret

    def system(self, name, **options):
        """Start a test API, and add it as a system."""
        api = self.apis[name] = Api(name, self.secret, **options)
        self.config["systems"][name] = {"connector": f"./connectors/{name}", "settings": api.settings}
        return api

    def flow(self, name="contacts", source="shop.contact", target="crm.contact", read=None, write=None, **options):
        """Add a one-way flow. `read` and `write` are the options of its two sides."""
        self.config["flows"][name] = {"from": {source: read}, "to": {target: write}, **options}
        return self.config["flows"][name]

    def mapping(self, *rules, path="mapping.yaml"):
        """Write a rule file, in which a plain name copies that field, and return a side that uses it."""
        self.write(path, {"mappings": [{"source": r, "target": r} if isinstance(r, str) else r for r in rules]})
        return {"mapping": path}

    def write(self, path, content):
        if isinstance(content, dict):
            content = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
        if isinstance(content, str) and (file := self.folder / path).exists() and file.read_text() == content:
            return file  # a process that has just started may be reading it
        return super().write(path, content)

    def save(self):
        """Write the files. Set `config` to None to keep those that the test wrote itself."""
        if self.config is not None:
            self.write("syncline.yaml", self.config)
            for name, api in self.apis.items():
                self.write(f"connectors/{name}/connector.yaml", api.connector)

    def start(self, *arguments, **options):
        self.save()
        return super().start(*arguments, **options)

    def sync(self, *arguments, **options):
        """Run `sync`, and return those of its totals that are not zero, as in {"inserted": 2, "held": 1}."""
        totals = Counter()
        for row in self.report("sync", *arguments, **options):
            totals.update({key: row[key] for key in ("inserted", "updated", "deleted", "held")})
        return dict(+totals)

    def report(self, *arguments, **options):
        return self.run(*arguments, "--json", **options).rows

    def held(self):
        return {row["source_id"]: row for row in self.report("held")}

    def links(self):
        return sorted((row["source_id"], row["target_id"]) for row in self.report("links"))

    def up(self, *arguments):
        """Start `up`, or another command that listens, and wait until it does."""
        self.port = free_port()
        process = self.start(*arguments or ["up"], env={"SYNCLINE_LISTEN": f"127.0.0.1:{self.port}"})
        eventually(lambda: not process.running or self._listening())
        assert process.running, process.stderr
        return process

    def _listening(self):
        try:
            return self.request("GET", "/healthz")
        except ConnectionError:
            return False

    def request(self, method, path, body=None, headers=None, timeout_s=PATIENCE_S):
        """Call the process that `up` started; return the status and the body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=timeout_s)
        try:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read()
        finally:
            connection.close()

    def use_webhook(self, api):
        """Declare the webhook that `notify` sends."""
        verify = {"type": "hmac", "hash": "sha256", "encoding": "hex", "header": "X-Signature"}
        api.connector["webhook"] = {
            "verify": verify | {"secret": "{settings.token}"},
            "datatype": "object_type",
            "id": "object_id",
        }

    def sign(self, body):
        return {"X-Signature": hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest()}

    def notify(self, api, record, datatype="contact", **options):
        """Deliver a signed event about a record; return the status."""
        body = exact.dumps({"object_type": datatype, "object_id": record["id"]}).encode()
        return self.request("POST", f"/hooks/{api.name}", body, self.sign(body), **options)[0]

    def close(self):
        """Stop everything, then fail the test if the planted secret was printed or stored."""
        places = {"the output": super().close()}
        for api in self.apis.values():
            api.go_down()
        if self.servers:
            places["Kafka or Redis"] = self.servers.contents(self.name)
            self.servers.erase_redis(self.name)
            self.servers.erase_kafka(self.name)
        for api in self.apis.values():
            assert not api.errors, api.errors[0]
        for place, text in places.items():
            for form in self._canaries:
                assert form not in text, f"the secret is in {place}: {text[max(text.find(form) - 200, 0) :][:400]}"
