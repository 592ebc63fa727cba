"""A mapping's `ref`: ids of the source become ids of the target, across flows."""

import pytest

from harness import faults
from harness.program import eventually

BOTH_ENDS = {"from": "contact", "to": "contact"}


@pytest.fixture(autouse=True)
def orders(workspace, shop, crm):
    shop.orders, crm.orders = shop.collection("order"), crm.collection("order")
    workspace.flow()
    refer(workspace, {"source": "buyer", "target": "contact_id", "ref": BOTH_ENDS})


def refer(workspace, *rules, **options):
    mapping = workspace.mapping("number", *rules, path="order.yaml")
    workspace.flow("orders", "shop.order", "crm.order", write=mapping, **options)


def copy_id(crm, contact):
    return crm.contacts.one(email=contact["email"])["id"]


def test_an_order_gets_the_id_of_its_customers_copy(workspace, shop, crm):
    people = shop.contacts.fill(30)
    for number in range(120):
        shop.orders.add(number=number, buyer=people[number % 30]["id"])
    shop.on("GET /contacts", faults.slow(0.5))

    assert workspace.sync() == {"inserted": 150}
    for order in crm.orders:
        assert order["contact_id"] == copy_id(crm, people[order["number"] % 30])
    assert len(crm.writes) == 150
    assert shop.requests("GET /contacts/*") == []
    assert workspace.sync() == {}


def test_woken_orders_still_go_in_full_batches(workspace, shop, crm):
    crm.orders.use_batches(50, match="number")
    people = shop.contacts.fill(40)
    for number in range(200):
        shop.orders.add(number=number, buyer=people[number % 40]["id"])
    crm.on("POST /contacts", faults.slow(0.03))
    workspace.sync()
    assert (len(crm.orders), len(crm.requests("POST /orders/batch"))) == (200, 4)


def test_an_id_keeps_the_json_type_that_the_target_gave_it(workspace, shop, crm):
    numbers = iter(range(9007199254740993, 9007199254741000))
    crm.new_id = lambda: next(numbers)
    shop.orders.add(number=1, buyer=shop.contacts.add(name="Ada")["id"])
    workspace.sync()
    assert crm.orders.values("contact_id") == [9007199254740993]


def test_references_in_arrays_and_blank_ones(workspace, shop, crm):
    refer(
        workspace,
        {"source": "lines[$0].by", "target": "lines[$0].owner", "ref": "contact"},
        {"source": "watchers", "target": "watchers", "ref": "contact"},
        {"source": "buyer", "target": "contact_id", "ref": "contact"},
    )
    ada, bob = shop.contacts.fill(2)
    shop.orders.add(number=1, buyer=None, watchers=[bob["id"], ada["id"]], lines=[{"by": ada["id"]}, {"by": None}])
    workspace.sync()
    order = crm.orders.one(number=1)
    assert order["contact_id"] is None
    assert order["watchers"] == [copy_id(crm, bob), copy_id(crm, ada)]
    assert order["lines"] == [{"owner": copy_id(crm, ada)}, {"owner": None}]


def test_the_read_mapping_marks_an_id_and_the_write_mapping_asks_for_its_copy(workspace, shop, crm):
    shop.clients = shop.collection("client")
    workspace.flow("clients", "shop.client", "crm.contact")
    marking = workspace.mapping("number", {"source": "buyer", "target": "customer", "ref": "client"}, path="in.yaml")
    refer(workspace, {"source": "customer", "target": "contact_id", "ref": "contact"}, read=marking)
    client = shop.clients.add(email="client@example.com")
    shop.orders.add(number=1, buyer=client["id"])
    workspace.sync()
    assert crm.orders.values("contact_id") == [copy_id(crm, client)]


def test_what_is_needed_is_fetched_and_synced_first_to_any_depth(workspace, shop, crm):
    rule = {"source": "boss", "target": "boss_id", "ref": "contact"}
    workspace.flow(write=workspace.mapping("email", rule))
    chain = shop.contacts.fill(6)
    for person, boss in zip(chain[:3], chain[1:4], strict=True):
        shop.contacts.edit(person, boss=boss["id"])
    shop.orders.add(number=1, buyer=chain[0]["id"])

    assert workspace.sync("orders") == {"inserted": 5}
    assert [request.json.get("email") for request in crm.writes] == [*(p["email"] for p in chain[3::-1]), None]
    assert (len(shop.requests("GET /contacts/*")), shop.requests("GET /contacts")) == (4, [])


def test_without_get_one_scan_brings_what_is_needed(workspace, shop, crm):
    del shop.contacts.datatype["get"]
    shop.orders.add(number=1, buyer=shop.contacts.add(name="Ada")["id"])
    shop.orders.add(number=2, buyer="nobody")
    assert workspace.sync("orders", status=1) == {"inserted": 2, "held": 1}
    assert len(shop.requests("GET /contacts")) == 1


def test_a_reference_to_nothing_holds_only_its_record_until_there_is_one(workspace, shop, crm):
    shop.orders.add(number=1, buyer=shop.contacts.add(name="Ada")["id"])
    orphan = shop.orders.add(number=2, buyer="later")
    assert workspace.sync(status=1) == {"inserted": 2, "held": 1}
    (row,) = workspace.report("held")
    assert (row["source_id"], row["state"]) == (orphan["id"], "waiting")
    assert row["reason"] == "it waits for shop.contact later, which was not found there"
    assert len(shop.requests("GET /contacts/later")) == 1

    shop.contacts.unlisted.add(shop.contacts.add(id="later", name="Late")["id"])
    assert workspace.sync() == {"inserted": 2}


def test_a_dependency_that_is_filtered_out_is_named(workspace, shop, crm):
    workspace.flow(read={"filter": "verified"})
    ada = shop.contacts.add(name="Ada", verified=False)
    order = shop.orders.add(number=1, buyer=ada["id"])
    workspace.sync(status=1)
    assert 'the flow "contacts" filters out' in workspace.held()[order["id"]]["reason"]
    shop.contacts.edit(ada, verified=True)
    assert workspace.sync() == {"inserted": 2}


def test_a_dependency_that_is_refused_is_named_with_its_reason(workspace, shop, crm):
    crm.contacts.validate = lambda record: record["name"] == "?" and "that is no name"
    ada = shop.contacts.add(name="?")
    order = shop.orders.add(number=1, buyer=ada["id"])
    assert workspace.sync(status=1) == {"held": 2}
    assert "that is no name" in workspace.held()[order["id"]]["reason"]
    shop.contacts.edit(ada, name="Ada")
    assert workspace.sync() == {"inserted": 2}


def test_a_waiting_record_follows_its_changes(workspace, shop, crm):
    ada = shop.contacts.add(name="Ada", email="ada@example.com")
    order = shop.orders.add(number=1, buyer="nobody")
    workspace.sync(status=1)
    shop.orders.edit(order, buyer=ada["id"])
    assert workspace.sync() == {"inserted": 1}
    assert crm.orders.values("contact_id") == [copy_id(crm, ada)]
    shop.contacts.add(id="nobody", name="Late")
    assert workspace.sync() == {"inserted": 1}


def test_an_imported_link_releases_what_waits_for_it(workspace, shop, crm):
    shop.orders.add(number=1, buyer="archived")
    workspace.sync(status=1)
    workspace.write("links.csv", "source_type,source_id,target_type,target_id\nshop.contact,archived,crm.contact,77\n")
    workspace.run("links", "import", "links.csv")
    assert workspace.sync() == {"inserted": 1}
    assert crm.orders.values("contact_id") == ["77"]


@pytest.mark.parametrize("optional", [False, True])
def test_a_cycle_is_shown_or_resolved_through_optional(workspace, shop, crm, optional):
    rule = {"source": "last_order", "target": "order_id", "ref": {"from": "order", "to": "order"}}
    workspace.flow(write=workspace.mapping("email", rule | ({"optional": True} if optional else {})))
    ada = shop.contacts.add(email="ada@example.com")
    order = shop.orders.add(number=1, buyer=ada["id"])
    shop.contacts.edit(ada, last_order=order["id"])

    if optional:
        assert workspace.sync() == {"inserted": 2, "updated": 1}
        assert crm.contacts.values("order_id") == crm.orders.values("id")
        assert crm.orders.values("contact_id") == crm.contacts.values("id")
    else:
        assert workspace.sync(status=1) == {"held": 2}
        chain = f"waits for shop.contact {ada['id']}, which waits for shop.order {order['id']}, which closes a cycle"
        assert chain in workspace.held()[order["id"]]["reason"]


def test_a_value_that_is_no_id_is_held(workspace, shop, crm):
    order = shop.orders.add(number=1, buyer=True)
    workspace.sync(status=1)
    row = workspace.held()[order["id"]]
    assert (row["state"], row["reason"]) == ("failed", "contact_id must be an id, not a boolean")


def test_separate_processes_release_a_record_as_soon_as_its_link_exists(workspace, shop, crm):
    for flow in workspace.config["flows"].values():
        flow["from"] = {source: {"every": "1h"} for source in flow["from"]}
    gate = faults.Gate()
    crm.on("POST /contacts", gate)
    ada = shop.contacts.add(name="Ada")
    orders = [shop.orders.add(number=number, buyer=ada["id"]) for number in range(20)]
    for service in ("collect", "transform", "preshare", "preshare", "share"):
        workspace.start("run", service)
    eventually(lambda: len(workspace.held()) == len(orders))
    assert {row["state"] for row in workspace.report("held")} == {"waiting"}
    gate.open()
    eventually(lambda: len(crm.orders) == len(orders) and not workspace.held())
    assert len(crm.writes) == 21


def test_a_ref_without_a_flow_is_refused(workspace, shop, crm):
    del workspace.config["flows"]["contacts"]
    message = workspace.run("check", status=2).stderr
    assert "order.yaml:" in message
    assert "from shop.contact to crm.contact" in message
