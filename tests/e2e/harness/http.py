"""The test API's HTTP layer: a server on loopback that records each request and lets a handler break any rule."""

import contextlib
import socket
import struct
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from harness import exact


@dataclass
class Request:
    method: str
    target: str  # path and query, byte for byte
    headers: Message
    body: bytes
    time: float = field(default_factory=time.monotonic)
    status: int | None = None  # of the reply, once there is one

    @cached_property
    def path(self):
        return urlsplit(self.target).path

    @cached_property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @cached_property
    def json(self):
        """The body's value, whether it came as JSON or as a form."""
        if self.headers.get_content_type() == "application/x-www-form-urlencoded":
            return dict(parse_qsl(self.body.decode(), keep_blank_values=True))
        return exact.loads(self.body) if self.body else None

    def __repr__(self):
        return f"<{self.method} {self.target} {self.body[:200].decode(errors='replace')} -> {self.status}>"


@dataclass
class Reply:
    status: int | None = 200  # None resets the connection
    body: object = None  # bytes are sent as they are, and anything else as JSON
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None  # close after this many bytes of the body; without a status, close instead of resetting
    pause_s: float = 0  # after each tenth of the body

    @property
    def content(self):
        if self.body is None:
            return b""
        return self.body if isinstance(self.body, bytes) else exact.dumps(self.body).encode()


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with contextlib.suppress(OSError):  # the program may be killed at any time
            super().handle()
        self.server.connections.discard(self.connection)

    def _serve(self):
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        if len(body) < size:
            raise ConnectionError
        reply = self.server.answer(Request(self.command, self.path, self.headers, body))
        if reply.status is None:
            abrupt = reply.cut_at is None
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", abrupt, 0))
            self.rfile.close()  # which would keep the socket open
            self.connection.close()
            raise ConnectionError
        content = reply.content
        self.send_response_only(reply.status)
        usual = {"Date": self.date_time_string(), "Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (usual | reply.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self._write(content[: reply.cut_at], reply.pause_s)
        self.close_connection |= reply.cut_at is not None

    def _write(self, content, pause_s):
        step = len(content) // (10 if pause_s else 1) + 1
        for start in range(0, len(content), step):
            self.wfile.write(content[start : start + step])
            if pause_s:
                time.sleep(pause_s)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, answer, port=0, tls=None):
        super().__init__(("127.0.0.1", port), _Connection)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.answer = answer
        self.connections = set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
