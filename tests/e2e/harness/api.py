"""A test API: collections behind a login, a ledger of every request, and misbehaviour that a test switches on."""

import itertools
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from fnmatch import fnmatchcase

from harness.auth import Bearer
from harness.collection import Collection, timestamp
from harness.http import Reply, Server


@dataclass(eq=False)
class Rule:
    pattern: str
    handler: Callable
    times: float
    skip: int
    when: Callable

    def takes(self, request):
        if self.times <= 0 or not matches(self.pattern, request) or not self.when(request):
            return False
        self.skip -= 1
        self.times -= self.skip < 0
        return self.skip < 0


def matches(pattern, request):
    return fnmatchcase(f"{request.method} {request.path}", pattern)


class Api:
    """`connector` and `settings` are what the workspace writes for this system; a test may change them at any time."""

    def __init__(self, name, secret, tls=None):
        self.name = name
        self.secret = secret
        self.lock = threading.RLock()
        self.ledger = []
        self.errors = []  # exceptions in handlers, which fail the test
        self.most_at_once = 0
        self.clock_behind = timedelta()
        self.parse_since = datetime.fromisoformat
        self._in_flight = 0
        self._rules = []
        self._collections = []
        self._ids = itertools.count(1)
        self._tls = tls
        self._server = Server(self._answer, tls=tls)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.settings = {"url": self.url, "token": "${PLANTED_SECRET}"}
        self.connector = {
            "name": name,
            "version": 1,
            "settings": {"url": {}, "token": {"secret": True}},
            "base_url": "{settings.url}",
            "retry": {"attempts": 3, "wait": "20ms"},
            "datatypes": {},
        }
        self.use_auth(Bearer())
        self.contacts = self.collection("contact")

    def collection(self, name):
        """Add the datatype `name`, served under its plural."""
        self._collections.append(Collection(self, name))
        self.connector["datatypes"][name] = self._collections[-1].datatype
        return self._collections[-1]

    def use_auth(self, auth):
        """None admits every request, and leaves the connector's `auth` to the test."""
        self.auth = auth
        self.connector.pop("auth", None)
        if auth:
            self.connector["auth"] = auth.declaration(self)

    def on(self, pattern, handler, times=float("inf"), skip=0, when=lambda request: True, first=False):
        """Pass requests that match, say, "PATCH /contacts/*" to `handler(request, proceed)`, which returns a Reply.

        `proceed()` gives the reply of the later rules, the login check and the collections. The first `skip` matches
        are left alone, and the rule ends after `times` more. `first` puts it before the earlier rules.
        faults.py has the usual handlers.
        """
        with self.lock:
            self._rules.insert(0 if first else len(self._rules), Rule(pattern, handler, times, skip, when))

    def behave(self):
        """Drop every rule."""
        with self.lock:
            self._rules.clear()

    def requests(self, pattern="*"):
        return [request for request in list(self.ledger) if matches(pattern, request)]

    @property
    def writes(self):
        return [request for request in list(self.ledger) if request.method != "GET"]

    def go_down(self):
        """Refuse connections until `come_up`."""
        if self._server:
            self._server.close()
        self._server = None

    def come_up(self):
        self._server = Server(self._answer, self.port, self._tls)

    def new_id(self):
        return f"{self.name}-{next(self._ids)}"

    def stamp(self):
        return timestamp(self.clock_behind)

    def _answer(self, request):
        with self.lock:
            self.ledger.append(request)
            self._in_flight += 1
            self.most_at_once = max(self.most_at_once, self._in_flight)
            rules = list(self._rules)
        try:
            reply = self._through(rules, request)
        except Exception:
            self.errors.append(traceback.format_exc())
            reply = Reply(500)
        with self.lock:
            self._in_flight -= 1
        request.status = reply.status
        date = format_datetime(datetime.now(UTC) - self.clock_behind, usegmt=True)
        return replace(reply, headers={"Date": date} | reply.headers)

    def _through(self, rules, request):
        with self.lock:
            index = next((index for index, rule in enumerate(rules) if rule.takes(request)), None)
            if index is None:
                return (self.auth and self.auth.intercept(self, request)) or self._route(request)
        return rules[index].handler(request, lambda: self._through(rules[index + 1 :], request))

    def _route(self, request):
        for collection in self._collections:
            if f"{request.path}/".startswith(f"{collection.path}/"):
                return collection.answer(request)
        return Reply(404, {"message": "no such path"})
