"""Hops in collect and before a write, and `refs` that turn ids back into names."""

import random

import pytest

from harness import faults
from harness.program import eventually

EMPLOYER = {"hop": "firm", "where": {"id": "{record.firm_id}"}, "fields": ["name"]}


@pytest.fixture
def firms(workspace, shop, crm):
    workspace.flow()
    shop.contacts.datatype["with"] = {"firm": dict(EMPLOYER)}
    return shop.collection("firm")


def published(workspace, servers):
    return len(servers.messages(workspace.name, "shop.contact.collect"))


def employers(crm):
    return sorted((contact["firm"] or {}).get("name", "") for contact in crm.contacts)


def test_a_far_change_republishes_exactly_its_users_and_reads_nothing_more(workspace, shop, crm, firms, servers):
    acme, other = firms.add(name="Acme"), firms.add(name="Other")
    for firm in acme, acme, other:
        shop.contacts.add(firm_id=firm["id"])
    shop.contacts.add(name="Alone")
    assert workspace.sync() == {"inserted": 4}
    assert employers(crm) == ["", "Acme", "Acme", "Other"]

    firms.edit(acme, name="Apex")
    firms.edit(other, phone="not asked for")
    assert workspace.sync() == {"updated": 2}
    assert published(workspace, servers) == 6
    assert sorted(request.path for request in shop.requests()) == ["/contacts"] * 2 + ["/firms"] * 2


def test_a_far_record_that_is_deleted_or_made_later_reaches_its_users(workspace, shop, crm, firms):
    shop.contacts.add(firm_id=7)
    workspace.sync()
    firm = firms.add(id="7", name="Late")
    assert workspace.sync() == {"updated": 1}
    assert employers(crm) == ["Late"]
    firms.remove(firm)
    assert workspace.sync() == {"updated": 1}
    assert crm.writes[-1].json == {"firm": None}


@pytest.mark.parametrize("slow_side", ["/contacts", "/firms"])
def test_a_change_of_both_sides_costs_one_write(workspace, shop, crm, firms, servers, slow_side):
    workspace.flow("firms", "shop.firm", "crm.firm")
    crm.collection("firm")
    acme = firms.add(name="Acme")
    ada = shop.contacts.add(firm_id=acme["id"], city="Oslo")
    shop.on(f"GET {slow_side}", faults.slow(0.4))
    workspace.sync()
    firms.edit(acme, name="Apex")
    shop.contacts.edit(ada, city="Bergen")
    assert workspace.sync() == {"updated": 2}
    assert published(workspace, servers) == 2
    assert len(shop.requests("GET /firms")) == 2


def test_a_record_that_hops_elsewhere_is_no_longer_a_user(workspace, shop, crm, firms, servers):
    acme, other = firms.add(name="Acme"), firms.add(name="Other")
    ada = shop.contacts.add(firm_id=acme["id"])
    workspace.sync()
    shop.contacts.edit(ada, firm_id=other["id"])
    workspace.sync()
    firms.edit(acme, name="Apex")
    assert workspace.sync() == {}
    assert employers(crm) == ["Other"]


def test_hops_chain_and_follow_lists_of_ids(workspace, shop, crm, firms):
    lands = shop.collection("land")
    firms.datatype["with"] = {"land": {"hop": "land", "where": {"code": "{record.code}"}}}
    shop.contacts.datatype["with"] = {
        "firms": {"hop": "firm", "where": {"id": "{record.firm_ids}"}, "fields": ["land.name"], "many": True}
    }
    norway = lands.add(code="NO", name="Norge")
    lands.add(code="SE", name="Sverige")
    shop.contacts.add(firm_ids=[firms.add(code=code)["id"] for code in ("NO", "SE")][::-1])
    assert workspace.sync() == {"inserted": 1}
    lands.edit(norway, name="Norway")
    assert workspace.sync() == {"updated": 1}
    assert crm.contacts.one()["firms"] == [{"land": {"name": "Sverige"}}, {"land": {"name": "Norway"}}]


def test_nothing_is_published_before_the_far_side_s_first_scan(workspace, shop, crm, firms):
    shop.contacts.use_since(overlap="0s")
    shop.contacts.add(firm_id=firms.add(name="Acme")["id"], updated_at="2020-01-01T00:00:00Z")
    shop.contacts.add(name="Alone")
    shop.on("GET /firms", faults.answer(403), times=1)
    assert "shop.firm" in workspace.run("sync", status=1).stderr
    assert not crm.writes
    assert workspace.sync() == {"inserted": 2}
    assert employers(crm) == ["", "Acme"]


def test_a_source_that_is_down_ends_the_sync(workspace, shop, crm, firms):
    shop.contacts.add(firm_id=firms.add(name="Acme")["id"])
    shop.go_down()
    workspace.sync(status=1)
    shop.come_up()
    assert workspace.sync() == {"inserted": 1}


def test_a_hop_that_is_added_edited_or_removed_takes_effect(workspace, shop, crm, firms, servers):
    for collection in shop.contacts, firms:
        collection.use_since(overlap="0s")
    old = {"updated_at": "2020-01-01T00:00:00Z"}
    shop.contacts.add(firm_id=firms.add(name="Acme", city="Oslo", **old)["id"], **old)
    shop.contacts.add(name="Alone")
    firms.add(name="Recent")
    hops = shop.contacts.datatype.pop("with")
    workspace.sync()
    shop.contacts.datatype["with"] = hops
    workspace.sync()
    assert crm.contacts.one(firm={"name": "Acme"})
    hops["firm"]["fields"] = ["name", "city"]
    assert workspace.sync() == {"updated": 1}
    assert crm.writes[-1].json == {"firm": {"city": "Oslo"}}
    assert len(servers.redis.keys(f"{workspace.name}:index:*:values")) == 1
    del shop.contacts.datatype["with"]
    workspace.sync()
    assert not servers.redis.keys(f"{workspace.name}:bases:*")


def test_read_comes_after_the_hops_and_may_drop_the_far_id(workspace, shop, crm, firms):
    workspace.mapping({"source": "firm.name", "target": "employer", "require": True}, path="connectors/shop/c.yaml")
    workspace.mapping({"source": "title", "target": "name"}, path="connectors/shop/f.yaml")
    shop.contacts.datatype["read"], firms.datatype["read"] = "c.yaml", "f.yaml"
    shop.contacts.add(firm_id="f")
    for _ in range(2):
        assert workspace.sync(status=1) == {"held": 1}
    firms.add(id="f", title="Acme")
    assert workspace.sync() == {"inserted": 1}
    assert crm.writes[0].json == {"employer": "Acme"}


def test_several_collect_processes_that_are_killed_converge(workspace, shop, crm, firms):
    workspace.flow(read={"every": "200ms"})
    chance = random.Random(6)
    all_firms = [firms.add(name=f"Firm {number}") for number in range(5)]
    people = [shop.contacts.add(name=f"P{n}", firm_id=chance.choice(all_firms)["id"]) for n in range(40)]
    for service in "transform", "share":
        workspace.start("run", service)
    collectors = [workspace.start("run", "collect") for _ in range(2)]

    def agree():
        wanted = {person["name"]: firms.records[person["firm_id"]]["name"] for person in people}
        return {contact["name"]: contact["firm"]["name"] for contact in crm.contacts} == wanted

    eventually(agree)
    for turn in range(3):
        firms.edit(chance.choice(all_firms), name=f"Renamed {turn}")
        shop.contacts.edit(chance.choice(people), firm_id=chance.choice(all_firms)["id"])
        count = len(shop.requests("GET /firms"))
        eventually(lambda count=count: len(shop.requests("GET /firms")) > count)
        collectors.pop(0).kill()
        collectors.append(workspace.start("run", "collect"))
    eventually(agree)
    firms.edit(firms.records[people[0]["firm_id"]], name="Last")
    workspace.sync()
    assert agree()
    assert len(crm.contacts) == 40


def test_ids_are_read_as_names_and_paths_that_follow_a_renaming(workspace, shop, crm):
    workspace.flow()
    groups, tags = shop.collection("group"), shop.collection("tag")
    in_group = {"to": "group", "by": "name", "parent": "parent_id"}
    groups.datatype["refs"] = {"parent_id": in_group}
    shop.contacts.datatype["refs"] = {"group": in_group, "tags": {"to": "tag", "by": "name", "many": True}}
    root = groups.add(id=1, name="Europe", parent_id=0)
    groups.add(id=2, name="Norway", parent_id=1)
    groups.add(id=3, name="Asia", parent_id=None)
    red, blue = tags.add(name="red"), tags.add(name="blue")
    shop.contacts.add(group=2, tags=[blue["id"], {"id": red["id"]}])
    shop.contacts.add(group=3, tags=[])
    shop.contacts.add(group=0)
    assert workspace.sync() == {"inserted": 3}
    assert crm.contacts.one(group=["Europe", "Norway"], tags=["blue", "red"])
    assert crm.contacts.one(group=["Asia"], tags=[])
    assert "tags" not in crm.contacts.one(group=None)

    groups.edit(root, name="EU")
    assert workspace.sync() == {"updated": 1}
    assert crm.writes[-1].json == {"group": ["EU", "Norway"]}


@pytest.mark.parametrize(("parent_id", "reason"), [(9, "shop.group 9, which has not been read"), (1, "own ancestor")])
def test_an_id_without_a_name_waits(workspace, shop, crm, parent_id, reason):
    workspace.flow()
    groups = shop.collection("group")
    shop.contacts.datatype["refs"] = {"group": {"to": "group", "by": "name", "parent": "parent_id"}}
    group = groups.add(id=1, name="Norway", parent_id=parent_id)
    ada = shop.contacts.add(group=1)
    shop.contacts.fill(1)
    assert workspace.sync(status=1) == {"inserted": 1, "held": 1}
    assert reason in workspace.held()[ada["id"]]["reason"]
    groups.edit(group, parent_id=None)
    assert workspace.sync() == {"inserted": 1}


@pytest.fixture
def zones(workspace, shop, crm):
    workspace.flow()
    crm.contacts.datatype["before_write"] = {
        "zone": {"hop": "zone", "where": {"city": "{record.city}"}, "fields": ["code"]}
    }
    return crm.collection("zone")


def test_a_write_is_completed_from_the_target_and_waits_for_what_is_not_there(workspace, shop, crm, zones):
    zones.add(city="Oslo", code=1)
    crm.on("GET /zones", faults.slow(0.3))
    _, bob, _ = shop.contacts.add(city="Oslo"), shop.contacts.add(city="Bergen"), shop.contacts.add(name="Nowhere")
    assert workspace.sync(status=1) == {"inserted": 2, "held": 1}
    assert crm.contacts.one(city="Oslo")["zone"] == {"code": 1}
    held = workspace.held()[bob["id"]]
    assert held["state"] == "waiting"
    assert 'crm.zone whose city is "Bergen"' in held["reason"]

    zones.add(city="Bergen", code=5)
    assert workspace.sync() == {"inserted": 1}
    assert crm.writes[-1].json == {"city": "Bergen", "zone": {"code": 5}}


def test_a_waiting_write_is_woken_by_the_far_side(workspace, shop, crm, zones):
    workspace.use_webhook(crm)
    workspace.flow(read={"every": "1h"})
    shop.contacts.add(city="Bergen")
    workspace.up()
    eventually(workspace.held)
    workspace.notify(crm, zones.add(city="Bergen", code=5), "zone")
    eventually(lambda: len(crm.contacts))
    assert len(shop.requests("GET /contacts")) == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"with": {"c": {"hop": "contact", "where": {"id": "{record.c}"}}}}, "contact -> firm -> contact"),
        ({"with": {"c": {"hop": "firm", "where": {"id": "{record.c}"}}}}, "firm -> firm"),
        ({"with": {"c": {"hop": "crm.contact", "where": {"id": "{id}"}}}}, "same connector"),
        ({"with": {"c": {"hop": "contcat", "where": {"id": "{id}"}}}}, 'did you mean "contact"'),
        ({"with": {"c": {"hop": "land"}}}, 'needs "where"'),
        ({"with": {"c": {"hop": "land", "where": "id"}}}, '"where" must map'),
        ({"with": {"c": {"hop": "land", "where": {"id": "{id}"}, "path": "/x"}}}, 'takes no "path"'),
        ({"with": {"c": {"hop": "land", "where": {"id": "{id}"}}, "d": {"path": "/{record.c.x}"}}}, "a hop fills"),
        ({"with": {"c": {"many": True}}}, 'must be a request with "path"'),
        ({"with": {"c": None}}, 'must be a request with "path"'),
        ({"before_write": {"c": {"path": "/x"}}}, 'a hop needs "hop"'),
        ({"add": {"c": "{parent.id}"}}, "{parent.id} has no meaning here"),
        ({"list": {"for_each": "firm", "records": "x"}}, "its own ancestor"),
        ({"list": {"for_each": "land"}}, 'needs "records"'),
        ({"list": {"for_each": "land", "path": "/firms"}}, "must use its parent"),
        ({"read": "nowhere.yaml"}, "nowhere.yaml"),
    ],
)
def test_check_refuses(workspace, shop, firms, keys, message):
    shop.collection("land")
    firms.datatype.update(keys)
    assert message in workspace.run("check", status=2).output


def test_a_record_that_is_fetched_for_a_reference_is_completed_on_both_sides(workspace, shop, crm, firms, zones):
    orders, sales = shop.collection("order"), crm.collection("sale")
    rule = {"source": "buyer", "target": "buyer", "ref": {"from": "contact", "to": "contact"}}
    workspace.flow("orders", "shop.order", "crm.sale", write=workspace.mapping(rule))
    zones.add(city="Oslo", code=1)
    orders.add(buyer=shop.contacts.add(city="Oslo", firm_id=firms.add(name="Acme")["id"])["id"])
    assert workspace.sync("orders") == {"inserted": 2}
    assert sales.one()["buyer"] == crm.contacts.one(firm={"name": "Acme"}, zone={"code": 1})["id"]
