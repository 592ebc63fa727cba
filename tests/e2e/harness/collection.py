"""One kind of record in a test API: its store, its REST routes, and the datatype that declares them."""

import copy
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

from harness.http import Reply
from harness.paging import Cursor, id_order

NOT_FILTERS = {"after", "offset", "page", "limit", "updated_since", "api_key"}


class Collection:
    """Under /contacts: GET lists (any field filters, as does `updated_since`) and POST inserts; /contacts/ID takes GET,
    PATCH, PUT and DELETE; POST and PATCH /contacts/batch and POST /contacts/batch/delete take {"inputs": [...]}.
    """

    def __init__(self, api, name):
        self.api = api
        self.path = f"/{name}s"
        self.records = {}  # by the text of the id
        self.unlisted = set()  # ids that the list's index has not caught up with
        self.rewrite = lambda record: record  # what the API makes of a record that it is sent
        self.validate = lambda record: None  # a text refuses the record with 422
        self._by_idempotency_key = {}
        self.datatype = {
            "id": "id",
            "updated": "updated_at",
            "list": {"path": self.path, "records": "results"},
            "get": {"path": f"{self.path}/{{id}}"},
            "insert": {"method": "POST", "path": self.path},
            "update": {"method": "PATCH", "path": f"{self.path}/{{id}}"},
            "delete": {"method": "DELETE", "path": f"{self.path}/{{id}}"},
        }
        self.use_paging(Cursor())

    # Changes to the declaration.

    def use_paging(self, paging):
        self.paging = paging
        self.datatype["list"]["paginate"] = paging.declaration()

    def use_since(self, **options):
        self.datatype["list"] |= {"query": {"updated_since": "{since}"}, **options}

    def use_find(self, field="email", **options):
        query = {field: f"{{record.{field}}}"}
        self.datatype["find"] = {"path": self.path, "query": query, "records": "results", **options}

    def use_batches(self, size, match="email"):
        self.datatype["insert"] = {
            "method": "POST",
            "path": f"{self.path}/batch",
            "body": {"inputs": "{records}"},
            "records": "results",
            "batch": {"size": size, "match": match},
        }

    # What the system's own users do. None of it enters the ledger.

    def add(self, **fields):
        with self.api.lock:
            record = {"id": self.api.new_id(), "updated_at": self.api.stamp(), **fields}
            self.records[str(record["id"])] = record
            return record

    def fill(self, count):
        """Add people with distinct names and addresses."""
        numbers = range(len(self), len(self) + count)
        return [self.add(name=f"Person {n}", email=f"person{n}@example.com", city="Oslo") for n in numbers]

    def edit(self, record, **fields):
        with self.api.lock:
            stored = self.records[str(record["id"])]
            stored.update({"updated_at": self.api.stamp(), **fields})
            return stored

    def remove(self, record):
        with self.api.lock:
            del self.records[str(record["id"])]

    # What a test asks.

    def __len__(self):
        return len(self.records)

    def __iter__(self):
        with self.api.lock:
            return iter(list(self.records.values()))

    def values(self, field):
        return sorted(record[field] for record in self if field in record)

    def one(self, **fields):
        found = [record for record in self if fields.items() <= record.items()]
        assert len(found) == 1, f"{len(found)} records have {fields}"
        return found[0]

    # The routes. The API holds its lock while they run.

    def answer(self, request):
        rest = request.path.removeprefix(self.path).removeprefix("/")
        match request.method, rest:
            case "GET", "":
                reply = self.paging.page(request, self._listed(request.query))
            case "POST", "":
                reply = self._insert_once(request)
            case ("POST" | "PATCH", "batch") | ("POST", "batch/delete"):
                reply = self._batch("DELETE" if rest == "batch/delete" else request.method, request.json["inputs"])
            case method, record_id:
                reply = self._one(method, unquote(record_id), request.json)
        return copy.deepcopy(reply)

    def _listed(self, query):
        filters = {key: value.casefold() for key, value in query.items() if key not in NOT_FILTERS}
        rows = [row for row in self if row["id"] not in self.unlisted]
        for key, value in filters.items():
            rows = [row for row in rows if str(row.get(key)).casefold() == value]
        if "updated_since" in query:
            since = self.api.parse_since(query["updated_since"])
            rows = [row for row in rows if datetime.fromisoformat(row["updated_at"]) >= since]
        return sorted(rows, key=lambda row: id_order(row["id"]))

    def _insert_once(self, request):
        key = request.headers.get("Idempotency-Key")
        if key is None or key not in self._by_idempotency_key:
            self._by_idempotency_key[key] = self._insert(request.json)
        return self._by_idempotency_key[key]

    def _insert(self, fields):
        if problem := self.validate(fields):
            return Reply(422, {"message": problem})
        return Reply(201, self.add(**self._accept(fields)))

    def _accept(self, fields):
        return self.rewrite({key: value for key, value in fields.items() if key not in ("id", "updated_at")})

    def _one(self, method, record_id, fields):
        record = self.records.get(record_id)
        if record is None:
            return Reply(404, {"message": "no such record"})
        if method == "GET":
            return Reply(200, record)
        if method == "DELETE":
            self.remove(record)
            return Reply(204)
        if problem := self.validate(record | fields):
            return Reply(422, {"message": problem})
        if method == "PUT":
            for key in record.keys() - {"id"}:
                del record[key]
        return Reply(200, self.edit(record, **self._accept(fields)))

    def _batch(self, method, inputs):
        """One bad input refuses the whole batch."""
        if method != "DELETE" and (problem := next(filter(None, map(self.validate, inputs)), None)):
            return Reply(422, {"message": problem})
        if method == "POST":
            return Reply(201, {"results": [self._insert(fields).body for fields in inputs]})
        replies = [(fields["id"], self._one(method, str(fields["id"]), fields)) for fields in inputs]
        return Reply(200, {"results": [reply.body or {"id": key} for key, reply in replies if reply.status < 300]})


def timestamp(ago=timedelta()):
    return (datetime.now(UTC) - ago).isoformat(timespec="milliseconds").replace("+00:00", "Z")
