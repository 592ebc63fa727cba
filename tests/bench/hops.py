"""Records that hop to one that changes."""

import contextlib
import json
import os
import random
import shutil
import statistics
import subprocess
import threading
from collections import Counter
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from against_limits import row
from measuring import Cost, measure
from stage import HERE, PAGE_SIZE, Row, Stage, Trial

PAGED = {"records": "rows", "paginate": {"type": "cursor", "next": "next", "param": "after"}}
SHOP = {
    "company": {"id": "id", "list": {"path": "/companies", **PAGED}},
    "contact": {
        "id": "id",
        "list": {"path": "/contacts", "query": {"since": "{since}"}, **PAGED},
        "with": {"company": {"hop": "company", "where": {"id": "{record.company_id}"}, "fields": ["name"]}},
    },
}
BATCH = {"method": "POST", "path": "/people", "batch": {"size": 100, "match": "position"}}
ERP = {"person": {"id": "id", "insert": BATCH, "update": BATCH}}


class Directory(ThreadingHTTPServer):
    """A shop with one company and its contacts, and an ERP that counts the company names that it is sent."""

    def __init__(self, count: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.count = count
        self.company = "Acme"
        self.reads = 0
        self.written: Counter[tuple[str, int]] = Counter()
        self.lock = threading.Lock()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Directory

    def reply(self, body: object) -> None:
        content = json.dumps(body).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        with self.server.lock:
            self.server.reads += 1
        if url.path == "/companies":
            self.reply({"rows": [{"id": 1, "name": self.server.company}]})
            return
        start, count = int(query.get("after", 0)), 0 if "since" in query else self.server.count
        numbers = range(start + 1, min(start + PAGE_SIZE, count) + 1)
        rows = [{"id": n, "number": n, "email": f"p{n}@example.com", "company_id": 1} for n in numbers]
        self.reply({"rows": rows, "next": start + PAGE_SIZE if start + PAGE_SIZE < count else None})

    def do_POST(self) -> None:
        people: list[dict[str, Any]] = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        ids = [person.get("id") or person["number"] for person in people]
        with self.server.lock:
            self.server.written.update((person["company"]["name"], n) for person, n in zip(people, ids, strict=True))
        self.reply([{"id": n} for n in ids])


@contextlib.contextmanager
def serving(count: int) -> Iterator[Directory]:
    with Directory(count) as directory:
        threading.Thread(target=directory.serve_forever, daemon=True).start()
        try:
            yield directory
        finally:
            directory.shutdown()


def rename_company(stage: Stage, count: int) -> tuple[Cost, Cost]:
    """What the first sync costs, and the one after the renaming."""
    name = f"bench{random.randrange(2**32)}"
    with serving(count) as directory:
        folder = shutil.copytree(HERE / "workspace", stage.folder / name)
        environment = os.environ | stage.servers | {"BENCH_NAME": name}
        trial = Trial(f"http://127.0.0.1:{directory.server_port}", folder, environment)
        flows = {"people": {"from": {"shop.contact": None}, "to": {"erp.person": None}}}
        trial.configure(flows, shop={"datatypes": SHOP}, erp={"datatypes": ERP})
        first = measure([stage.program, "sync"], **trial.placement)
        directory.reads = 0
        subprocess.run([stage.program, "sync"], check=True, **trial.placement)
        first.calls, directory.reads, directory.company = directory.reads, 0, "Apex"
        again = measure([stage.program, "sync"], **trial.placement)
        again.calls = directory.reads
        if directory.written != Counter((company, n + 1) for company in ("Acme", "Apex") for n in range(count)):
            raise SystemExit(f"each of {count} contacts was due twice, but {directory.written.total()} writes came")
    return first, again


def one_company_changes(stage: Stage) -> Iterator[Row]:
    """10,000 contacts, and then 100,000, that hop to one company, which is renamed"""
    count = stage.scaled(10_000)
    rename_company(stage, count)  # warms the broker
    small, large = ([rename_company(stage, size) for _ in range(stage.rounds)] for size in (count, 10 * count))

    def median(runs: list[tuple[Cost, Cost]], figure: str, of_run: int = 1) -> float:
        return float(statistics.median(getattr(run[of_run], figure) for run in runs))

    yield row("reads of the source", median(large, "calls"), median(large, "calls", 0), "a sync with no change")
    large_us = median(large, "cpu_s") * 1e5 / count
    yield row("CPU us a contact", large_us, median(large, "cpu_s", 0) * 1e5 / count, "their first sync")
    yield row("CPU us a contact", large_us, median(small, "cpu_s") * 1e6 / count, "a tenth of the contacts")
    yield row("seconds", median(large, "wall_s"), median(small, "wall_s"), "a tenth of the contacts")
    yield row("peak MB", median(large, "peak_mb"), median(small, "peak_mb"), "a tenth of the contacts")
