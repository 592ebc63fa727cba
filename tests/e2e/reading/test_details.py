"""A datatype's `read` mapping, and the detail requests of `with`."""

import pytest

from harness import faults
from harness.http import Reply
from harness.program import eventually

CITY = {"source": "city", "target": "town"}


@pytest.fixture
def notes(workspace, shop, crm):
    """Each contact has notes under a URL of its own."""
    workspace.flow()
    stored = {}
    shop.contacts.datatype["with"] = {"notes": {"path": "/notes/{id}", "records": "results"}}
    shop.on("GET /notes/*", lambda request, _: Reply(200, {"results": stored.get(request.path[7:], [])}))
    return stored


def break_notes(shop, record, status):
    """Returns what mends them."""
    broken = {f"/notes/{record['id']}"}
    shop.on("GET *", faults.answer(status), when=lambda request: request.path in broken, first=True)
    return broken.clear


def use_read(workspace, shop, *rules):
    workspace.mapping(*rules, path="connectors/shop/read.yaml")
    shop.contacts.datatype["read"] = "read.yaml"


def test_read_reshapes_a_record_whose_id_and_deletion_are_seen_raw(workspace, shop, crm):
    workspace.flow(deletes="propagate", read={"filter": "town == 'Oslo'"})
    use_read(workspace, shop, CITY)
    shop.contacts.datatype["deleted"] = {"when": "archived"}
    (ada,) = shop.contacts.fill(1)
    assert workspace.sync() == {"inserted": 1}
    assert crm.writes[0].json == {"town": "Oslo"}
    assert workspace.links()[0][0] == ada["id"]

    shop.contacts.edit(ada, archived=True)
    assert workspace.sync() == {"deleted": 1}


def test_a_record_that_read_fails_on_is_held_until_the_mapping_is_mended(workspace, shop, crm):
    workspace.flow()
    shop.contacts.use_since(overlap="0s")
    use_read(workspace, shop, CITY | {"require": True})
    nameless = shop.contacts.add(name="Nobody", updated_at="2020-01-01T00:00:00Z")
    shop.contacts.fill(1)
    assert workspace.sync(status=1) == {"inserted": 1, "held": 1}
    assert '"read" mapping of shop.contact' in workspace.held()[nameless["id"]]["reason"]

    use_read(workspace, shop, CITY | {"default": "Nowhere"})
    assert workspace.sync() == {"inserted": 1}
    assert crm.contacts.values("town") == ["Nowhere", "Oslo"]


def test_a_read_script_may_skip_records_and_sees_no_secret(workspace, shop, crm):
    workspace.flow()
    workspace.write("connectors/shop/read.lua", "return function(s) return s.keep and { seen = settings } or nil end")
    shop.contacts.datatype["read"] = "read.lua"
    shop.contacts.add(keep=True)
    shop.contacts.add(keep=False)
    assert workspace.sync() == {"inserted": 1}
    assert crm.contacts.one()["seen"] == {"url": shop.url}


def test_details_are_merged_in_order_before_the_filter(workspace, shop, crm):
    workspace.flow(read={"filter": "owner.name == 'Eve'"})
    shop.contacts.datatype["with"] = {
        ".": {"path": "/full/{id}", "records": "data"},
        "owner": {"path": "/owners/{record.owner_id}"},
    }
    ada, bob, _ = shop.contacts.fill(3)
    owners = {ada["id"]: "Eve", bob["id"]: "Max"}
    shop.on("GET /full/*", lambda r, _: Reply(200, {"data": {"city": "Bergen", "owner_id": owners.get(r.path[6:])}}))
    shop.on("GET /owners/*", lambda request, _: Reply(200, {"name": request.path[8:]}))
    assert workspace.sync() == {"inserted": 1}
    assert crm.contacts.one(name=ada["name"], city="Bergen", owner={"name": "Eve"})
    assert len(shop.requests("GET /owners/*")) == 2


def test_details_are_read_side_by_side_and_only_for_what_changed(workspace, shop, crm, notes):
    shop.connector["concurrency"] = 4
    people = shop.contacts.fill(10)
    shop.on("GET /notes/*", gate := faults.Gate(), first=True)
    process = workspace.start("sync")
    gate.wait_for(4)
    assert not crm.writes
    gate.open()
    process.wait()
    assert shop.most_at_once == 4

    notes[people[3]["id"]] = ["called"]
    shop.contacts.edit(people[3])
    assert workspace.sync() == {"updated": 1}
    assert workspace.sync("--full") == {}
    assert len(shop.requests("GET /notes/*")) == 11
    assert crm.writes[-1].json == {"notes": ["called"]}


def test_without_an_update_time_a_full_sync_reads_details_again(workspace, shop, crm, notes):
    del shop.contacts.datatype["updated"]
    (ada,) = shop.contacts.fill(1)
    workspace.sync()
    notes[ada["id"]] = ["called"]
    assert workspace.sync() == {}
    assert len(shop.requests("GET /notes/*")) == 1
    assert workspace.sync("--full") == {"updated": 1}


def test_a_paged_detail_gives_all_its_rows(workspace, shop, crm):
    workspace.flow()
    tags = shop.collection("tag")
    paginate = {"type": "cursor", "next": "next", "param": "after"}
    shop.contacts.datatype["with"] = {"tags": {"path": tags.path, "records": "rows", "paginate": paginate}}
    pages = {None: {"rows": ["a", "b"], "next": "2"}, "2": {"rows": [], "next": "3"}, "3": {"rows": ["c"]}}
    shop.on("GET /tags", lambda request, _: Reply(200, pages[request.query.get("after")]))
    shop.contacts.fill(1)
    workspace.sync()
    assert crm.contacts.one()["tags"] == ["a", "b", "c"]


@pytest.mark.parametrize("has_get", [True, False])
@pytest.mark.parametrize("status", [404, 500])
def test_a_detail_that_fails_holds_its_record_past_the_cursor(workspace, shop, crm, notes, has_get, status):
    shop.contacts.use_since(overlap="0s")
    if not has_get:
        del shop.contacts.datatype["get"]
    old = shop.contacts.add(name="Old", updated_at="2020-01-01T00:00:00Z")
    shop.contacts.fill(3)
    mend = break_notes(shop, old, status)
    assert workspace.sync(status=1) == {"inserted": 3, "held": 1}
    assert workspace.sync(status=1) == {"held": 1}
    assert f"GET /notes/{{id}} with {status}" in workspace.held()[old["id"]]["reason"]

    mend()
    assert workspace.sync() == {"inserted": 1}
    assert crm.contacts.one(name="Old")["notes"] == []
    assert "updated_since" in shop.requests("GET /contacts")[-1].query


@pytest.mark.parametrize("has_get", [True, False])
def test_a_held_record_that_is_deleted_is_let_go(workspace, shop, crm, notes, has_get):
    if not has_get:
        del shop.contacts.datatype["get"]
    (ada,) = shop.contacts.fill(1)
    break_notes(shop, ada, 404)
    workspace.sync(status=1)
    shop.contacts.remove(ada)
    assert workspace.sync() == {}


@pytest.mark.parametrize("body", [[1, 2], b"<html>", "text"])
def test_a_detail_that_cannot_be_merged_holds_its_record(workspace, shop, crm, body):
    workspace.flow()
    shop.contacts.datatype["with"] = {".": {"path": "/full/{id}"}}
    shop.on("GET /full/*", faults.answer(200, body))
    (ada,) = shop.contacts.fill(1)
    assert workspace.sync(status=1) == {"held": 1}
    assert "/full/{id}" in workspace.held()[ada["id"]]["reason"]


def test_a_webhook_reads_the_details_again(workspace, shop, crm, notes):
    workspace.use_webhook(shop)
    (ada,) = shop.contacts.fill(1)
    workspace.up()
    eventually(lambda: len(crm.contacts))
    for text in "first", "second":
        notes[ada["id"]] = [text]
        workspace.notify(shop, ada)
        eventually(lambda text=text: crm.contacts.one()["notes"] == [text])


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_details_under_way_are_read_again_after_a_stop(workspace, shop, crm, notes, how):
    shop.contacts.fill(20)
    shop.on("GET /notes/*", gate := faults.Gate(), skip=5, times=3, first=True)
    process = workspace.up()
    gate.wait_for()
    getattr(process, how)()
    gate.drop()
    assert workspace.held() == {}
    assert workspace.sync() == {"inserted": 20}
