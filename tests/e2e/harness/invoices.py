"""Invoices whose lines can be written only by updating the invoice."""

from harness.http import Reply


class Invoices:
    """Adds the datatypes `invoice` and `line`. PATCH and PUT replace `items`, or with `appends` add to them."""

    def __init__(self, api):
        self.api = api
        self.invoices = api.collection("invoice")
        self.datatype = self.invoices.datatype
        self.via = {"datatype": "invoice", "parent": "invoice_id", "into": "items", "list": "replace", "match": "sku"}
        self.line = api.connector["datatypes"]["line"] = {"id": "id", "via": self.via}
        self.appends = False
        self.gives_ids = True
        self.refuses = lambda item: False

    def serve(self):
        """Comes after any faults, which go in front of it."""
        self.api.on("P[AU]* /invoices/*", self._update)

    def use_append(self):
        self.appends = True
        self.via["list"] = "append"

    def add(self, *items, **fields):
        return self.invoices.add(items=list(items), **fields)

    @property
    def sent(self):
        """The lists of all updates so far, each in the order of its SKUs."""
        lists = [request.json["items"] for request in self.api.writes if "items" in (request.json or {})]
        return [sorted(items, key=lambda item: item["sku"]) for items in lists]

    def _update(self, request, proceed):
        invoice = self.invoices.records.get(request.path.rpartition("/")[2])
        if invoice is None or "items" not in request.json:
            return proceed()
        if any(map(self.refuses, request.json["items"])):
            return Reply(422, {"message": "bad item"})
        with self.api.lock:
            items = {item.get("id", id(item)): item for item in invoice.get("items", [])} if self.appends else {}
            for sent in request.json["items"]:
                item = ({"id": self.api.new_id()} if self.gives_ids else {}) | sent
                key = item.get("id", id(item))
                items[key] = items.get(key, {}) | item
            return Reply(200, dict(self.invoices.edit(invoice, **request.json | {"items": list(items.values())})))


def quantities(invoice):
    return sorted((item["sku"], item.get("quantity")) for item in invoice["items"])
