"""Children under a parent's URL or embedded in it: `for_each` and `add`."""

import random
import time

import pytest

from harness import faults
from harness.http import Reply
from harness.program import eventually

LONG_AGO = "2020-01-01T00:00:00Z"


class Books:
    """Invoices, whose lines are under their URLs, two to a page."""

    def __init__(self, shop):
        self.shop = shop
        self.invoices = shop.collection("invoice")
        self.lines = {}
        self.broken, self.missing = set(), set()
        paginate = {"type": "cursor", "next": "next", "param": "after"}
        listing = {"for_each": "invoice", "path": "/invoices/{parent.id}/lines", "records": "results"}
        self.line = {"id": "id", "list": listing | {"paginate": paginate}, "add": {"invoice_id": "{parent.id}"}}
        shop.connector["datatypes"]["line"] = self.line
        shop.on("GET /invoices/*/lines", self._answer)

    def _answer(self, request, _proceed):
        invoice_id, start = request.path.split("/")[2], int(request.query.get("after", 0))
        rows = self.lines.get(invoice_id, [])
        if invoice_id not in self.invoices.records or invoice_id in self.missing:
            return Reply(404)
        if invoice_id in self.broken and start + 2 >= len(rows):
            return Reply(403, {"message": "not now"})
        return Reply(200, {"results": rows[start : start + 2], "next": start + 2 if start + 2 < len(rows) else None})

    def add(self, *skus, **fields):
        invoice = self.invoices.add(**fields)
        self.put(invoice, *skus)
        return invoice

    def put(self, invoice, *skus):
        self.lines[invoice["id"]] = [{"id": f"line-{sku}", "sku": sku} for sku in skus]

    def listed(self):
        """The invoices whose lines were asked for since the last call."""
        asked = {request.path.split("/")[2] for request in self.shop.requests("GET /invoices/*/lines")}
        self.shop.ledger.clear()
        return asked


@pytest.fixture
def books(workspace, shop, crm):
    workspace.flow("lines", "shop.line", deletes="propagate")
    return Books(shop)


@pytest.fixture
def invoices_with_lines(workspace, books):
    """The flow reads invoices in place of lines."""
    workspace.flow("lines", "shop.invoice")
    hop = {"hop": "line", "where": {"invoice_id": "{id}"}, "fields": ["sku"], "many": True}
    books.invoices.datatype["with"] = {"lines": hop}


def test_children_are_listed_under_a_parent_that_no_flow_reads(workspace, crm, books, servers):
    first, second = books.add("a", "b", "c"), books.add("d")
    books.add()
    assert workspace.sync() == {"inserted": 4}
    assert crm.contacts.one(sku="c")["invoice_id"] == first["id"]
    assert crm.contacts.one(sku="d")["invoice_id"] == second["id"]
    assert len(servers.messages(workspace.name, "shop.invoice.collect")) == 3
    assert workspace.sync() == {}


def test_a_child_that_is_no_longer_listed_or_whose_parent_is_deleted_is_deleted(workspace, crm, books):
    first, second = books.add("a", "b"), books.add("c", "d")
    workspace.sync()
    books.put(first, "a")
    books.invoices.remove(second)
    assert workspace.sync() == {"deleted": 3}
    assert crm.contacts.values("sku") == ["a"]


@pytest.mark.parametrize("has_get", [True, False])
def test_a_missing_list_deletes_children_only_if_their_parent_is_gone(workspace, crm, books, has_get):
    if has_get:  # so that only the children's list shows it
        books.invoices.use_since()
        books.line["list"]["full_scan"] = "1ms"
    else:
        del books.invoices.datatype["get"]
    first, second = books.add("a"), books.add("b")
    workspace.sync()
    books.invoices.remove(first)
    books.missing.add(second["id"])
    assert workspace.sync(status=1) == {"deleted": 1, "held": 1}
    books.missing.clear()
    assert workspace.sync() == {}
    assert crm.contacts.values("sku") == ["b"]


def test_a_child_that_moves_to_another_parent_is_updated(workspace, crm, books):
    invoices = [books.add() for _ in range(120)]
    books.put(invoices[0], "a")
    workspace.sync()
    for before, after in (0, 119), (119, 0):
        books.put(invoices[before])
        books.put(invoices[after], "a")
        assert workspace.sync() == {"updated": 1}


def test_an_incremental_scan_lists_under_changed_parents_and_a_full_one_under_all(workspace, crm, books):
    books.invoices.use_since()
    first, second = books.add("a"), books.add("b")
    workspace.sync()
    books.listed()
    books.put(first, "a", "c")
    books.put(second, "b", "d")
    books.invoices.edit(first)
    assert workspace.sync() == {"inserted": 1}
    assert books.listed() == {first["id"]}
    assert workspace.sync("--full") == {"inserted": 1}


def test_a_list_that_breaks_off_deletes_nothing_and_is_tried_again(workspace, crm, books):
    books.invoices.use_since(overlap="0s")
    first, second = books.add("a", "b", "c", updated_at=LONG_AGO), books.add("d")
    workspace.sync()
    books.broken.add(first["id"])
    books.put(first, "a", "b", "e")
    books.put(second, "d", "f")
    assert workspace.sync("--full", status=1) == {"inserted": 1, "held": 1}
    assert "403" in workspace.held()[f"invoice/{first['id']}"]["reason"]

    books.broken.clear()
    assert workspace.sync() == {"inserted": 1, "deleted": 1}


def test_a_row_without_an_id_is_held_and_deletes_nothing(workspace, crm, books):
    invoice = books.add("a", "b")
    workspace.sync()
    del books.lines[invoice["id"]][0]["id"]
    assert workspace.sync(status=1) == {"held": 1}
    books.put(invoice, "a", "b")
    assert workspace.sync() == {}


def test_a_parent_list_that_fails_makes_the_scan_incomplete(workspace, shop, crm, books):
    books.add("a")
    shop.on("GET /invoices", faults.answer(403), times=1)
    assert "shop.invoice" in workspace.run("sync", status=1).stderr
    assert workspace.sync() == {"inserted": 1}


def test_embedded_associations_have_an_id_of_several_paths(workspace, shop, crm):
    workspace.flow(source="shop.membership", deletes="propagate", write=workspace.mapping("contact", "value"))
    shop.connector["datatypes"]["membership"] = {
        "id": ["contact", "value"],
        "list": {"for_each": "contact", "records": "groups"},
        "add": {"contact": "{parent.id}"},
    }
    ada, bob = shop.contacts.add(groups=[1, 2]), shop.contacts.add(groups=[2])
    assert workspace.sync() == {"inserted": 3}
    assert [source for source, _ in workspace.links()] == [f"{ada['id']}/1", f"{ada['id']}/2", f"{bob['id']}/2"]
    assert {request.path for request in shop.requests()} == {"/contacts"}

    del bob["groups"]  # which does not say that there are none
    shop.contacts.edit(ada, groups=[2, 3])
    assert workspace.sync() == {"inserted": 1, "deleted": 1}
    shop.contacts.edit(bob, groups=[])
    assert workspace.sync() == {"deleted": 1}


def test_a_child_of_two_parents_stays_while_one_has_it(workspace, shop, crm):
    workspace.flow(source="shop.tag", deletes="propagate")
    shop.connector["datatypes"]["tag"] = {"id": "id", "list": {"for_each": "contact", "records": "tags"}}
    ada, bob = (shop.contacts.add(tags=[{"id": 1, "name": "vip"}]) for _ in range(2))
    assert workspace.sync() == {"inserted": 1}
    shop.contacts.edit(ada, tags=[])
    assert workspace.sync() == {}
    shop.contacts.edit(bob, tags=None)
    assert workspace.sync() == {"deleted": 1}


def test_grandchildren_are_embedded_in_their_parent_s_details(workspace, shop, crm, books):
    workspace.flow("lines", "shop.tax", deletes="propagate")
    books.line["with"] = {"taxes": {"path": "/taxes/{id}"}}
    shop.on("GET /taxes/*", faults.answer(200, [{"code": "vat"}]))
    listing = {"for_each": "line", "records": "taxes"}
    shop.connector["datatypes"]["tax"] = {"id": ["sku", "code"], "list": listing, "add": {"sku": "{parent.sku}"}}
    invoice = books.add("a", "b")
    assert workspace.sync() == {"inserted": 2}
    books.invoices.remove(invoice)
    assert workspace.sync() == {"deleted": 2}


def test_a_parent_hops_to_its_own_children_and_is_written_once(workspace, shop, crm, books, invoices_with_lines):
    invoice = books.add("10", "9", "11", total=1)
    assert workspace.sync() == {"inserted": 1}
    assert crm.contacts.one()["lines"] == [{"sku": "9"}, {"sku": "10"}, {"sku": "11"}]
    assert len(shop.requests("GET /invoices")) == 1

    books.put(invoice, "11", "10", "9")
    assert workspace.sync() == {}
    books.put(invoice, "12")
    books.invoices.edit(invoice, total=2)
    assert workspace.sync() == {"updated": 1}
    assert crm.writes[-1].json == {"total": 2, "lines": [{"sku": "12"}]}


def test_a_parent_waits_while_its_children_cannot_be_listed(workspace, crm, books, invoices_with_lines):
    bad = books.add("a")
    books.add("b")
    books.broken.add(bad["id"])
    for totals in {"inserted": 1, "held": 2}, {"held": 2}:
        assert workspace.sync(status=1) == totals
    assert workspace.held()[bad["id"]]["state"] == "waiting"

    books.broken.clear()
    assert workspace.sync() == {"inserted": 1}
    assert crm.writes[-1].json == {"lines": [{"sku": "a"}]}


@pytest.mark.parametrize("about", ["invoice", "line"])
def test_a_webhook_lists_the_children_again(workspace, shop, crm, books, about):
    workspace.use_webhook(shop)
    books.invoices.use_since()
    invoice = books.add("a")
    workspace.up()
    eventually(lambda: len(crm.contacts))
    books.lines[invoice["id"]][0]["sku"] = "z"
    assert workspace.notify(shop, invoice if about == "invoice" else {"id": "line-a"}, about) < 300
    eventually(lambda: crm.contacts.values("sku") == ["z"])


def test_a_kill_while_children_are_listed_loses_none(workspace, shop, crm, books, invoices_with_lines):
    books.invoices.use_since(overlap="0s")
    for number in range(150):
        books.add(f"s{number}", updated_at=LONG_AGO)
    books.add("last")
    shop.on("GET /invoices/*/lines", gate := faults.Gate(), skip=120, times=1, first=True)
    process = workspace.start("sync")
    gate.wait_for()
    process.kill()
    gate.drop()
    assert workspace.sync() == {"inserted": 151}
    assert all(len(invoice["lines"]) == 1 for invoice in crm.contacts)


@pytest.fixture
def remarks(workspace, shop, crm):
    """The target's remarks are listed under its contacts."""
    workspace.flow(target="crm.remark")
    stored = crm.collection("remark")
    stored.datatype["list"] = {"for_each": "contact", "path": "/under/{parent.id}"}
    crm.on("GET /under/*", lambda request, _: Reply(200, [r for r in stored if r.get("on") == request.path[7:]]))
    crm.contacts.fill(130)
    return stored


def test_a_target_that_is_listed_under_parents_is_seen_to_be_empty_or_not(workspace, shop, crm, remarks):
    shop.contacts.add(text="new")
    old = remarks.add(on=list(crm.contacts)[-1]["id"])
    assert workspace.sync(status=1) == {"held": 1}
    remarks.remove(old)
    workspace.run("approve", "contacts")
    assert workspace.sync() == {"inserted": 1}


def test_a_target_that_is_listed_under_parents_is_matched(workspace, shop, crm, remarks):
    workspace.flow(target="crm.remark", match=["text"])
    remarks.add(on=list(crm.contacts)[-1]["id"], text="old")
    shop.contacts.add(text="old")
    shop.contacts.add(text="new")
    crm.on("GET /under/*", faults.answer(403), skip=7, times=1, first=True)
    assert workspace.sync(status=1) == {"held": 2}
    assert workspace.sync() == {"inserted": 1}
    assert remarks.values("text") == ["new", "old"]


def test_probe_lists_children(workspace, books):
    books.add("a", "b", "c")
    assert "3 records" in workspace.run("probe", "shop", status=None).output


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_and_kills_end_in_agreement(workspace, shop, crm, books, servers, seed):
    chance = random.Random(seed)
    products = shop.collection("product")
    for collection in products, books.invoices:
        collection.use_since()
    books.line["with"] = {"product": {"hop": "product", "where": {"id": "{record.sku}"}, "fields": ["price"]}}
    hop = {"hop": "line", "where": {"invoice_id": "{id}"}, "fields": ["product.price"], "many": True}
    books.invoices.datatype["with"] = {"lines": hop}
    workspace.flow("lines", "shop.invoice")
    stock = [products.add(id=str(number), price=number) for number in range(30)]
    invoices = [books.add(number=number) for number in range(8)]
    workspace.sync()
    for _ in range(6):
        with shop.lock:
            owners = {product["id"]: chance.randrange(12) for product in stock}
            for number, invoice in enumerate(invoices):
                books.put(invoice, *(sku for sku, owner in owners.items() if owner == number))
                books.invoices.edit(invoice)
            products.edit(chance.choice(stock), price=chance.randrange(1000))
        process = workspace.start("sync")
        time.sleep(chance.uniform(0, 0.25))
        process.kill()
        for lease in servers.redis.keys(f"{workspace.name}:holders:*"):  # as if it had lapsed
            servers.redis.delete(lease)
    workspace.sync()
    for invoice in invoices:
        prices = [{"product": {"price": products.records[line["sku"]]["price"]}} for line in books.lines[invoice["id"]]]
        assert crm.contacts.one(number=invoice["number"])["lines"] == prices
