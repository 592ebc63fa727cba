"""Children that are written inside their parent."""

import random
import threading
import time

import pytest

from harness import faults
from harness.invoices import Invoices, quantities
from harness.program import eventually


@pytest.fixture
def lines(shop):
    return shop.collection("line")


@pytest.fixture
def books(workspace, lines, crm):
    workspace.flow("lines", "shop.line", "crm.line", deletes="propagate")
    books = Invoices(crm)
    books.serve()
    return books


def misbehave(books, *rule, **options):
    books.api.behave()
    books.api.on(*rule, **options)
    books.serve()


def add_lines(lines, invoice, skus):
    return [lines.add(invoice_id=invoice["id"], sku=sku, quantity=1) for sku in skus]


def test_one_write_a_parent_keeps_the_other_items_and_drops_the_parent_field(workspace, lines, crm, books):
    theirs = {"id": "theirs", "sku": "Z", "quantity": 9}
    invoices = [books.add(theirs, number=n) for n in range(5)]
    for sku in "ABCDEFGHIJKL":
        for invoice in invoices:
            add_lines(lines, invoice, sku)
    assert workspace.sync() == {"inserted": 60}
    assert books.sent == [[*({"sku": sku, "quantity": 1} for sku in "ABCDEFGHIJKL"), theirs]] * 5
    assert len(crm.ledger) == 10
    ids = {(invoice["id"], item["sku"]): item["id"] for invoice in invoices for item in invoice["items"]}
    assert workspace.links() == sorted((line["id"], ids[line["invoice_id"], line["sku"]]) for line in lines)
    assert workspace.sync("--full") == {}
    assert len(crm.ledger) == 10


def test_inserts_updates_and_deletes_share_a_write(workspace, lines, crm, books):
    invoice = books.add()
    a, b, c, _ = add_lines(lines, invoice, "ABCD")
    workspace.sync()
    ids = {item["sku"]: item["id"] for item in invoice["items"]}
    for item in invoice["items"]:
        item["note"] = "theirs"
    lines.edit(a, quantity=2)
    lines.edit(b, sku="B2")
    lines.remove(c)
    add_lines(lines, invoice, "E")
    assert workspace.sync("--full") == {"inserted": 1, "updated": 2, "deleted": 1}
    assert books.sent[1:] == [
        [
            {"id": ids["A"], "sku": "A", "quantity": 2, "note": "theirs"},
            {"id": ids["B"], "sku": "B2", "quantity": 1, "note": "theirs"},
            {"id": ids["D"], "sku": "D", "quantity": 1, "note": "theirs"},
            {"sku": "E", "quantity": 1},
        ]
    ]
    lines.remove(b)
    assert workspace.sync("--full") == {"deleted": 1}
    assert quantities(invoice) == [("A", 2), ("D", 1), ("E", 1)]
    assert len(crm.writes) == 3


def test_a_child_moves_to_another_parent(workspace, lines, crm, books):
    first, second = books.add(), books.add()
    (a,), (b,) = add_lines(lines, first, "A"), add_lines(lines, second, "B")
    workspace.sync()
    lines.edit(a, invoice_id=second["id"])
    lines.edit(b, quantity=2)
    assert workspace.sync() == {"updated": 2}
    assert (quantities(first), quantities(second)) == ([], [("A", 1), ("B", 2)])
    assert len(crm.writes) == 4


def test_children_can_swap_their_match_values_or_take_over_a_deleted_one(workspace, lines, books):
    invoice = books.add()
    a, b, c = add_lines(lines, invoice, "ABC")
    workspace.sync()
    lines.edit(a, sku="B", quantity=2)
    lines.edit(b, sku="A", quantity=3)
    lines.remove(c)
    lines.add(invoice_id=invoice["id"], sku="C", quantity=4)
    assert workspace.sync("--full") == {"inserted": 1, "updated": 2, "deleted": 1}
    assert quantities(invoice) == [("A", 3), ("B", 2), ("C", 4)]


def test_an_item_that_is_there_is_linked_and_only_its_differences_are_written(workspace, lines, crm, books):
    same = books.add({"id": "1", "sku": "A", "quantity": 1})
    other = books.add({"id": "2", "sku": " a", "quantity": 5, "note": "theirs"})
    add_lines(lines, same, "A")
    lines.add(invoice_id=other["id"], sku="A", quantity=1, note="")
    assert workspace.sync() == {"updated": 1}
    assert books.sent == [[{"id": "2", "sku": "A", "quantity": 1, "note": "theirs"}]]
    assert [target for _, target in workspace.links()] == ["1", "2"]
    assert len(crm.writes) == 1


def test_a_second_child_with_the_same_match_value_is_held(workspace, lines, books):
    invoice = books.add({"sku": "T"}, {"sku": "T"})
    add_lines(lines, invoice, "AAT")
    assert workspace.sync(status=1) == {"inserted": 1, "held": 2}
    reasons = " ".join(row["reason"] for row in workspace.held().values())
    assert "already linked to" in reasons
    assert "several items" in reasons
    assert workspace.sync(status=1) == {"held": 2}
    assert len(books.sent) == 1


@pytest.mark.parametrize("id_paths", ["id", ["invoice_id", "sku"]])
@pytest.mark.parametrize("replies", [True, False])
def test_children_without_an_id_of_their_own(workspace, lines, crm, books, id_paths, replies):
    books.gives_ids = False
    books.line["id"] = id_paths
    if not replies:
        misbehave(books, "PATCH *", faults.after_storing(204))
    invoice = books.add()
    a, b = add_lines(lines, invoice, "AB")
    workspace.sync()
    assert workspace.links() == [(a["id"], f"{invoice['id']}/A"), (b["id"], f"{invoice['id']}/B")]
    assert len(crm.requests("GET *")) == (1 if replies or id_paths != "id" else 2)
    lines.edit(a, sku="A2")
    lines.remove(b)
    assert workspace.sync("--full") == {"updated": 1, "deleted": 1}
    assert invoice["items"] == [{"sku": "A2", "quantity": 1}]


def test_ids_are_read_back_if_the_reply_lacks_them(workspace, lines, books):
    misbehave(books, "PATCH *", faults.after_storing(204))
    invoice = books.add()
    (a,) = add_lines(lines, invoice, "A")
    workspace.sync()
    assert workspace.links() == [(a["id"], invoice["items"][0]["id"])]


def test_a_parent_that_is_put_is_read_once_and_keeps_its_fields(workspace, lines, crm, books):
    books.datatype["update"]["method"] = "PUT"
    add_lines(lines, books.add(number=7), "A")
    workspace.sync()
    assert [request.method for request in crm.ledger] == ["GET", "PUT"]
    assert crm.writes[0].json["number"] == 7


@pytest.mark.parametrize("mapped", ["parent", "child"])
def test_kept_items_are_sent_in_the_written_shape(workspace, lines, crm, books, mapped):
    prefix, datatype = ("items[$0].", books.datatype) if mapped == "parent" else ("", books.line)
    for key, source, target in [("read", "product.code", "sku"), ("write", "sku", "productCode")]:
        rules = [{"source": prefix + source, "target": prefix + target}, f"{prefix}quantity", "number"]
        workspace.mapping(*rules, path=f"connectors/crm/{key}.yaml")
        datatype[key] = f"{key}.yaml"
    misbehave(books, "PATCH *", faults.answer(204))
    books.line["id"] = ["invoice_id", "sku"]
    invoice = books.add(*({"product": {"code": sku}, "quantity": 9, "total": 90} for sku in "ZA"), number=7)
    add_lines(lines, invoice, "AB")
    assert workspace.sync() == {"inserted": 1, "updated": 1}
    items = [{"productCode": code, "quantity": quantity} for code, quantity in [("Z", 9), ("A", 1), ("B", 1)]]
    assert [request.json for request in crm.writes] == [{"items": items}]


def test_field_rules_hold_for_children(workspace, lines, books):
    side = workspace.config["flows"]["lines"]["to"]["crm.line"] = {"fields": {"a": "insert_only", "b": "if_empty"}}
    invoice = books.add()
    line = lines.add(invoice_id=invoice["id"], sku="A", a=1, b=1, c=1)
    workspace.sync()
    lines.edit(line, a=2, b=2, c=2)
    workspace.sync()
    assert [invoice["items"][0][field] for field in "abc"] == [1, 1, 2]
    side["fields"]["sku"] = "insert_only"
    assert "must always be written" in workspace.run("check", status=2).output


# Appending.


def test_append_sends_only_new_items(workspace, lines, books):
    books.use_append()
    assert '"delete"' in workspace.run("check", status=2).output
    del workspace.config["flows"]["lines"]["deletes"]
    invoice = books.add({"id": "1", "sku": "A", "quantity": 1}, {"id": "2", "sku": "Z", "quantity": 9})
    _, b, _ = add_lines(lines, invoice, "ABC")
    assert workspace.sync() == {"inserted": 2}
    lines.edit(b, quantity=2)
    add_lines(lines, invoice, "D")
    assert workspace.sync(status=1) == {"inserted": 1, "held": 1}
    assert [[item["sku"] for item in items] for items in books.sent] == [["B", "C"], ["D"]]

    books.via["only"] = ["insert", "update"]
    workspace.run("retry")
    assert workspace.sync() == {"updated": 1}
    assert quantities(invoice) == [("A", 1), ("B", 2), ("C", 1), ("D", 1), ("Z", 9)]


def test_a_child_can_be_appended_and_then_written_by_its_own_requests(workspace, lines, crm, books):
    books.use_append()
    books.line |= {"update": {"path": "/invoices/{record.invoice_id}/{id}"}, "delete": {"path": "/items/{id}"}}
    misbehave(books, "* /*/*", faults.answer(204), when=lambda request: "items" not in (request.json or {}), skip=1)
    invoice = books.add()
    a, b = add_lines(lines, invoice, "AB")
    workspace.sync()
    ids = dict(workspace.links())
    lines.edit(a, quantity=2)
    lines.remove(b)
    assert workspace.sync("--full") == {"updated": 1, "deleted": 1}
    assert {request.path for request in crm.writes[1:]} == {
        f"/invoices/{invoice['id']}/{ids[a['id']]}",
        f"/items/{ids[b['id']]}",
    }


def test_an_append_without_match_is_never_repeated(workspace, lines, books):
    books.use_append()
    del books.via["match"], workspace.config["flows"]["lines"]["deletes"]
    invoice = books.add()
    add_lines(lines, invoice, "AA")
    assert workspace.sync() == {"inserted": 2}
    assert {target for _, target in workspace.links()} == {item["id"] for item in invoice["items"]}
    misbehave(books, "PATCH *", faults.reset_after_storing)
    (b,) = add_lines(lines, invoice, "B")
    workspace.sync(status=1)
    workspace.sync(status=1)
    assert (workspace.held()[b["id"]]["state"], len(invoice["items"])) == ("pending", 3)


# Unknown outcomes.


@pytest.mark.parametrize("appends", [False, True])
@pytest.mark.parametrize(("fault", "writes"), [(faults.reset_after_storing, 1), (faults.answer(500), 2)])
def test_an_unknown_outcome_is_settled_by_reading_the_parent(workspace, lines, books, appends, fault, writes):
    del workspace.config["flows"]["lines"]["deletes"]
    if appends:
        books.use_append()
    misbehave(books, "PATCH *", fault, times=1)
    invoice = books.add()
    add_lines(lines, invoice, "ABC")
    assert workspace.sync() == {"inserted": 3}
    assert (quantities(invoice), len(books.sent)) == ([("A", 1), ("B", 1), ("C", 1)], writes)


@pytest.mark.parametrize("stored", [True, False])
def test_what_changes_after_a_crash_leaves_no_item_behind(workspace, lines, books, stored):
    invoice, other = books.add(), books.add()
    (renamed,) = add_lines(lines, invoice, "R")
    workspace.sync()
    lines.edit(renamed, sku="R2")
    a, b, c = add_lines(lines, invoice, "ABC")
    misbehave(books, "PATCH *", gate := faults.Gate(store=stored), times=1)
    process = workspace.start("sync")
    gate.wait_for()
    process.kill()
    gate.drop()
    lines.edit(renamed, sku="R3")
    lines.edit(a, sku="A2")
    lines.edit(b, invoice_id=other["id"])
    lines.remove(c)
    workspace.sync("--full")
    assert (quantities(invoice), quantities(other)) == ([("A2", 1), ("R3", 1)], [("B", 1)])


# Bad input.


def test_children_of_a_parent_that_is_gone_can_move_or_be_deleted(workspace, lines, books):
    gone, other = books.add(), books.add()
    a, b, c = add_lines(lines, gone, "ABC")
    workspace.sync()
    books.invoices.remove(gone)
    lines.edit(a, invoice_id=other["id"])
    lines.edit(b, quantity=2)
    lines.remove(c)
    assert workspace.sync("--full", status=1) == {"updated": 1, "deleted": 1, "held": 1}
    assert (quantities(other), list(workspace.held())) == ([("A", 1)], [b["id"]])


def test_an_imported_link_finds_its_item_by_id(workspace, lines, books):
    invoice = books.add({"id": "1", "sku": "OLD", "quantity": 5})
    (a,) = add_lines(lines, invoice, "A")
    workspace.write("links.csv", f"source_type,source_id,target_type,target_id\nshop.line,{a['id']},crm.line,1\n")
    workspace.run("links", "import", "links.csv")
    assert workspace.sync() == {"updated": 1}
    assert invoice["items"] == [{"id": "1", "sku": "A", "quantity": 1}]


def test_a_child_without_its_parent_holds_only_itself_and_recovers(workspace, lines, books):
    invoice, missing = books.add(), books.add()
    books.invoices.remove(missing)
    add_lines(lines, invoice, "A")
    (early,) = add_lines(lines, missing, "B")
    orphan, nameless = lines.add(sku="C", quantity=1), lines.add(invoice_id=invoice["id"], sku=" ", quantity=1)
    assert workspace.sync(status=1) == {"inserted": 1, "held": 3}
    held = workspace.held()
    assert f"crm.invoice {missing['id']}, is not there" in held[early["id"]]["reason"]
    assert '"invoice_id", which should hold the id of that, is absent' in held[orphan["id"]]["reason"]
    assert '"sku", which is blank' in held[nameless["id"]]["reason"]
    books.invoices.records[missing["id"]] = missing
    lines.edit(orphan, invoice_id=invoice["id"])
    lines.edit(nameless, sku="D")
    assert workspace.sync() == {"inserted": 3}


def test_a_refused_child_holds_up_only_itself(workspace, lines, books):
    books.refuses = lambda item: item["sku"] == "C"
    invoice = books.add()
    bad = add_lines(lines, invoice, "ABCDEFG")[2]
    assert workspace.sync(status=1) == {"inserted": 6, "held": 1}
    assert "bad item" in workspace.held()[bad["id"]]["reason"]
    books.refuses = lambda item: False
    assert workspace.sync() == {"inserted": 1}
    assert [sku for sku, _ in quantities(invoice)] == list("ABCDEFG")


def test_a_list_that_the_parent_does_not_show_is_not_replaced(workspace, lines, books):
    invoice = books.add()
    add_lines(lines, invoice, "A")
    workspace.sync()
    add_lines(lines, invoice, "B")
    for shown, reason in [({}, 'gives no "items"'), ({"items": {"nodes": []}}, "not a list")]:
        misbehave(books, "GET *", faults.answer(200, {"id": invoice["id"]} | shown))
        assert workspace.sync(status=1) == {"held": 1}
        assert reason in workspace.report("held")[0]["reason"]
    assert len(books.sent) == 1


def test_an_item_that_the_target_leaves_out_is_held(workspace, lines, books):
    invoice = books.add()
    misbehave(books, "PATCH *", faults.answer(200, invoice))
    add_lines(lines, invoice, "A")
    assert workspace.sync(status=1) == {"held": 1}
    assert "left this item out" in workspace.report("held")[0]["reason"]


def test_an_item_that_someone_removed_is_not_made_again_until_resend(workspace, lines, books):
    invoice = books.add()
    (a,) = add_lines(lines, invoice, "A")
    workspace.sync()
    invoice["items"].clear()
    lines.edit(a, quantity=2)
    assert workspace.sync() == {}
    workspace.run("resend", "shop.line", a["id"])
    assert workspace.sync() == {"inserted": 1}


def test_a_mass_delete_of_children_waits_for_approval(workspace, lines, books):
    invoice = books.add()
    many = add_lines(lines, invoice, map(str, range(31)))
    workspace.sync()
    for line in many[1:]:
        lines.remove(line)
    assert workspace.sync("--full", status=1) == {"held": 30}
    workspace.run("approve", "lines")
    assert workspace.sync() == {"deleted": 30}
    assert (quantities(invoice), len(books.sent)) == ([("0", 1)], 2)


# Together with the parent's own flow.


def test_children_follow_their_parent_by_reference(workspace, shop, lines, crm, books):
    orders = shop.collection("order")
    workspace.flow("invoices", "shop.order", "crm.invoice")
    reference = {"source": "order_id", "target": "invoice_id", "ref": {"from": "order", "to": "invoice"}}
    workspace.config["flows"]["lines"]["to"]["crm.line"] = workspace.mapping("sku", reference)
    books.invoices.validate = lambda invoice: invoice["number"] == 0 and "no zeros"
    for number in range(6):
        order = orders.add(number=number)
        for sku in "ABCDE":
            lines.add(order_id=order["id"], sku=sku)
    assert workspace.sync(status=1) == {"inserted": 30, "held": 6}
    orders.edit(orders.one(number=0), number=6)
    assert workspace.sync() == {"inserted": 6}
    assert [len(invoice["items"]) for invoice in books.invoices] == [5] * 6
    assert len(crm.requests("PATCH *")) == 6


def test_lines_that_are_embedded_on_both_sides(workspace, shop, crm, books):
    orders = shop.collection("order")
    embedded = {"list": {"for_each": "order", "records": "rows"}, "add": {"order_id": "{parent.id}"}}
    shop.connector["datatypes"]["line"] = {"id": "id", **embedded}
    books.line |= {"list": {"for_each": "invoice", "records": "items"}, "add": {"invoice_id": "{parent.id}"}}
    workspace.flow("invoices", "shop.order", "crm.invoice", write=workspace.mapping("number", path="invoice.yaml"))
    reference = {"source": "order_id", "target": "invoice_id", "ref": {"from": "order", "to": "invoice"}}
    workspace.config["flows"]["lines"]["to"]["crm.line"] = workspace.mapping("sku", "quantity", reference)
    rows = [{"id": sku, "sku": sku, "quantity": 1} for sku in "ABCD"]
    order = orders.add(number=1, rows=rows[:3])
    assert workspace.sync() == {"inserted": 4}
    orders.edit(order, rows=[rows[1] | {"quantity": 2}, *rows[2:]])
    assert workspace.sync() == {"inserted": 1, "updated": 1, "deleted": 1}
    assert quantities(books.invoices.one()) == [("B", 2), ("C", 1), ("D", 1)]
    assert len(crm.requests("PATCH *")) == 2


def test_no_parent_is_written_twice_at_once_by_several_processes(workspace, shop, lines, books):
    orders = shop.collection("order")
    workspace.flow("invoices", "shop.order", "crm.invoice", read={"every": "100ms"})
    workspace.config["flows"]["lines"]["from"]["shop.line"] = {"every": "100ms"}
    originals = [orders.add(number=number) for number in range(2)]
    workspace.sync()
    writing, overlaps, lock = set(), [], threading.Lock()

    def slowly(request, proceed):
        with lock:
            overlaps.extend(writing & {request.path})
            writing.add(request.path)
        time.sleep(0.05)
        reply = proceed()
        with lock:
            writing.discard(request.path)
        return reply

    misbehave(books, "PATCH *", slowly)
    workspace.up()
    workspace.start("run", "share")
    for turn in range(40):
        for order in originals:
            orders.edit(order, turn=turn)
            add_lines(lines, books.invoices.one(number=order["number"]), [f"{turn}a", f"{turn}b"])
        time.sleep(0.08)
    eventually(lambda: all(len(one.get("items", [])) == 80 and one.get("turn") == 39 for one in books.invoices))
    assert not overlaps


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_under_random_faults_end_in_step(workspace, lines, crm, books, seed):
    chance, luck = random.Random(seed), random.Random(seed)
    workspace.config["flows"]["lines"]["deletes"] = {"mode": "propagate", "approve_over": 1000}
    crm.connector["retry"] = {"attempts": 2, "wait": "1ms"}
    troubles = [faults.reset_after_storing, faults.answer(500), faults.answer(422), faults.after_storing(204)]
    misbehave(books, "PATCH *", lambda *call: luck.choice(troubles)(*call), when=lambda _: luck.random() < 0.4)
    invoices = [books.add({"sku": "theirs"}) for _ in range(3)]
    seats = [(invoice["id"], sku) for invoice in invoices for sku in "ABCD"]
    for turn in range(8):
        for _ in range(5):
            taken = {(line["invoice_id"], line["sku"]): line for line in lines}
            seat, other = chance.sample(seats, 2)
            if seat not in taken:
                lines.add(invoice_id=seat[0], sku=seat[1], quantity=turn)
            elif chance.random() < 0.2:
                lines.remove(taken[seat])
            else:
                lines.edit(taken[seat], invoice_id=other[0], sku=other[1], quantity=turn)
                if other in taken:
                    lines.edit(taken[other], invoice_id=seat[0], sku=seat[1])
        workspace.sync("--full", status=None)
    crm.behave()
    books.serve()
    workspace.sync("--full", status=None)
    workspace.sync()
    for invoice in invoices:
        wanted = [(line["sku"], line["quantity"]) for line in lines if line["invoice_id"] == invoice["id"]]
        assert quantities(invoice) == [*sorted(wanted), ("theirs", None)]
