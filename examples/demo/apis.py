"""Two small APIs on loopback: a shop with customers, and an empty CRM. Prints both addresses, then serves."""

import json
import os
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

Record = dict[str, Any]

CUSTOMER_COUNT = 5000
PAGE_SIZE = 250
CRM_LATENCY_S = 0.2
FIRST_NAMES = ["Zoë", "Amir", "Lucía", "Noah", "Ingrid", "Kenji", "Olu"]
LAST_NAMES = ["van der Berg", "Haddad", "García", "O'Neill", "Sørensen"]
CITIES = ["Amsterdam", "Oslo", "Stuttgart", "Montréal"]


def timestamp(minutes_ago: int = 0) -> str:
    return (datetime.now(UTC) - timedelta(minutes=minutes_ago)).strftime("%Y-%m-%dT%H:%M:%SZ")


def customer(number: int) -> Record:
    return {
        "id": number,
        "email": f"customer{number}@example.com",
        "verified_email": True,
        "first_name": FIRST_NAMES[number % len(FIRST_NAMES)],
        "last_name": LAST_NAMES[number % len(LAST_NAMES)],
        "address": {"city": CITIES[number % len(CITIES)]},
        "total_spent": f"{number * 37 % 900}.{number % 100:02}",
        "state": "enabled" if number % 3 else "invited",
        "updated_at": timestamp(minutes_ago=CUSTOMER_COUNT - number + 60),
    }


customers = {number: customer(number) for number in range(1, CUSTOMER_COUNT + 1)}
contacts: dict[str, Record] = {}
writes: list[str] = []
lock = threading.Lock()


class JsonHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def body(self) -> Any:
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def reply(self, status: int, value: Record | str) -> None:
        is_text = isinstance(value, str)
        content = (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) + "\n").encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "text/plain" if is_text else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


class Shop(JsonHandler):
    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        after, since = int(query.get("after", 0)), query.get("updated_since", "")
        rest = [each for each in customers.values() if each["id"] > after and each["updated_at"] >= since]
        page = rest[:PAGE_SIZE]
        self.reply(200, {"customers": page, "next": str(page[-1]["id"]) if len(rest) > PAGE_SIZE else None})

    def do_PATCH(self) -> None:
        edited = customers[int(self.path.rpartition("/")[2])]
        edited.update(self.body(), updated_at=timestamp())
        self.reply(200, edited)


class Crm(JsonHandler):
    def do_GET(self) -> None:
        """The writes that arrived since the last look, one a line."""
        with lock:
            self.reply(200, "".join(writes))
            writes.clear()

    def write(self) -> None:
        body = self.body()
        if self.headers["Authorization"] != f"Bearer {os.environ['CRM_TOKEN']}":
            return self.reply(401, {"message": "wrong token"})
        time.sleep(CRM_LATENCY_S)
        with lock:
            writes.append(f"{self.command} {self.path} {json.dumps(body, ensure_ascii=False)}\n")
            if self.command == "POST":
                made = [each | {"id": f"c{number}"} for number, each in enumerate(body["inputs"], len(contacts) + 1)]
                contacts.update({each["id"]: each for each in made})
                self.reply(201, {"results": made})
            else:
                edited = contacts[self.path.rpartition("/")[2]]
                edited.update(body)
                self.reply(200, edited)

    do_POST = do_PATCH = write


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 64
    servers = [ThreadingHTTPServer(("127.0.0.1", 0), handler) for handler in (Shop, Crm)]
    print(*(f"http://127.0.0.1:{server.server_port}" for server in servers), flush=True)
    threading.Thread(target=servers[0].serve_forever, daemon=True).start()
    servers[1].serve_forever()
