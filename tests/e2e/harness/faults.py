"""Handlers for `Api.on`: the ways in which real APIs misbehave."""

import gzip
import threading
import time
from collections import deque
from dataclasses import replace

from harness.http import Reply
from harness.program import PATIENCE_S, eventually


def answer(status, body=None, headers=None):
    """Reply without doing the work."""
    return lambda request, proceed: Reply(status, body, headers or {})


def after_storing(status, body=None):
    """Do the work, then reply with something else."""
    return altered(lambda reply: Reply(status, body))


def altered(change):
    """Do the work, then send `change(reply)`."""
    return lambda request, proceed: change(proceed())


reset = answer(None)
reset_after_storing = after_storing(None)
close_after_storing = altered(lambda reply: Reply(None, cut_at=0))
cut_off = altered(lambda reply: replace(reply, cut_at=len(reply.content) // 2))
half_json = altered(lambda reply: replace(reply, body=reply.content[: len(reply.content) // 2]))
gzipped = altered(lambda reply: Reply(reply.status, gzip.compress(reply.content), {"Content-Encoding": "gzip"}))


def echo_request(status):
    """Refuse, and quote the request with its credentials."""
    return lambda request, proceed: Reply(status, {"message": f"bad request {request.target} {request.headers}"})


def slow(seconds):
    """Do the work at once, and reply late."""

    def handler(_request, proceed):
        reply = proceed()
        time.sleep(seconds)
        return reply

    return handler


def throttle(requests, per_s, retry_after="1"):
    """Answer 429 beyond so many requests in any window."""
    admitted, lock = deque(maxlen=requests), threading.Lock()

    def handler(request, proceed):
        with lock:
            if len(admitted) == requests and request.time - admitted[0] < per_s:
                return Reply(429, {"message": "slow down"}, {"Retry-After": retry_after})
            admitted.append(request.time)
        return proceed()

    return handler


class Gate:
    """Keeps requests waiting until `open`. With `store`, the work is done first and only the reply waits."""

    def __init__(self, store=False):
        self.store = store
        self.arrived = []
        self._opened = threading.Event()
        self._dropping = False

    def __call__(self, request, proceed):
        reply = proceed() if self.store else None
        self.arrived.append(request)
        if not self._opened.wait(2 * PATIENCE_S) or self._dropping:
            return Reply(None)
        return reply or proceed()

    def wait_for(self, count=1):
        eventually(lambda: len(self.arrived) >= count)

    def open(self):
        self._opened.set()

    def drop(self):
        """Reset the waiting requests' connections."""
        self._dropping = True
        self.open()
