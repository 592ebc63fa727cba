"""Nothing is deleted on suspicion, and a mass delete waits for approval."""

import pytest

from harness import faults
from harness.paging import Cursor


@pytest.fixture
def records(workspace, shop, crm):
    """Thirty synced records, on three pages, in a flow that propagates deletes."""
    workspace.flow(deletes="propagate")
    shop.contacts.use_paging(Cursor(size=10))
    added = shop.contacts.fill(30)
    workspace.sync()
    crm.ledger.clear()
    return added


def test_deletes_are_ignored_by_default(workspace, shop, crm):
    workspace.flow()
    ada, _ = shop.contacts.fill(2)
    workspace.sync()
    shop.contacts.remove(ada)
    assert workspace.sync() == {}
    assert len(crm.contacts) == 2


def test_a_record_that_is_absent_and_gone_is_deleted_once(workspace, shop, crm, records):
    shop.contacts.remove(records[0])
    assert workspace.sync() == {"deleted": 1}
    assert workspace.sync() == {}
    assert crm.contacts.values("email") == shop.contacts.values("email")
    assert (len(crm.writes), len(workspace.links())) == (1, 29)


def test_a_record_that_returns_is_inserted_again(workspace, shop, records):
    shop.contacts.remove(records[0])
    workspace.sync()
    shop.contacts.add(**records[0])
    assert workspace.sync() == {"inserted": 1}


def test_a_record_that_is_only_absent_from_the_list_stays(workspace, shop, records):
    shop.contacts.unlisted.add(records[0]["id"])
    assert workspace.sync() == {}


@pytest.mark.parametrize("status", [403, 500])
def test_a_look_up_that_fails_deletes_nothing(workspace, shop, crm, records, status):
    shop.contacts.remove(records[0])
    shop.on("GET /contacts/*", faults.answer(status))
    workspace.sync(status=None)
    assert crm.writes == []
    shop.behave()
    assert workspace.sync() == {"deleted": 1}


def test_an_incomplete_scan_suspects_nothing(workspace, shop, crm, records):
    shop.on("GET /contacts", faults.answer(200, {"message": "maintenance"}), skip=1)
    shop.on("GET /contacts/*", faults.answer(404))
    workspace.sync(status=1)
    assert crm.writes == []


def test_a_restart_between_pages_suspects_nothing(workspace, shop, crm, records):
    shop.contacts.edit(records[15], city="Bergen")
    shop.on("GET /contacts", gate := faults.Gate(), skip=1, times=1)
    shop.on("GET /contacts/*", faults.answer(404))
    process = workspace.start("sync")
    gate.wait_for()
    process.kill()
    gate.drop()
    assert workspace.sync() == {"updated": 1}


def test_only_a_full_scan_finds_deletes(workspace, shop, records):
    shop.contacts.use_since()
    workspace.sync()
    shop.contacts.remove(records[0])
    assert workspace.sync() == {}
    assert workspace.sync("--full") == {"deleted": 1}


def test_a_tombstone_deletes(workspace, shop, records):
    shop.contacts.datatype["deleted"] = {"when": "archived"}
    shop.contacts.edit(records[0], archived=True)
    shop.contacts.add(name="never seen alive", archived=True)
    assert workspace.sync() == {"deleted": 1}


def test_a_list_of_deleted_records_deletes(workspace, shop, records):
    shop.contacts.datatype["deleted"] = {"list": {"path": "/bins", "records": "results"}}
    del shop.contacts.datatype["get"]
    shop.on("GET /bins", faults.answer(200, {"results": [{"id": records[0]["id"]}]}))
    shop.contacts.remove(records[0])
    assert workspace.sync() == {"deleted": 1}


def test_a_copy_that_is_already_gone_is_no_error(workspace, shop, crm, records):
    shop.contacts.remove(records[0])
    crm.contacts.remove(crm.contacts.one(email=records[0]["email"]))
    workspace.sync()
    assert len(workspace.links()) == 29


@pytest.mark.parametrize(("limit", "deletes"), [(25, "propagate"), (2, {"mode": "propagate", "approve_over": 2})])
def test_a_mass_delete_waits_whole_for_approval(workspace, shop, crm, records, limit, deletes):
    workspace.flow(deletes=deletes)
    for record in records[: limit + 1]:
        shop.contacts.remove(record)
    shop.contacts.edit(records[-1], city="Bergen")

    assert workspace.sync(status=1) == {"updated": 1, "held": limit + 1}
    assert {row["state"] for row in workspace.held().values()} == {"approval"}

    workspace.run("approve", "contacts")
    assert workspace.sync() == {"deleted": limit + 1}


def test_deletes_add_up_over_an_hour(workspace, shop, records):
    workspace.flow(deletes={"mode": "propagate", "approve_over": 2})
    for record in records[:2]:
        shop.contacts.remove(record)
    assert workspace.sync() == {"deleted": 2}
    shop.contacts.remove(records[2])
    assert workspace.sync(status=1) == {"held": 1}


def test_a_record_that_returns_before_approval_is_spared(workspace, shop, crm, records):
    workspace.flow(deletes={"mode": "propagate", "approve_over": 1})
    for record in records[:2]:
        shop.contacts.remove(record)
    workspace.sync(status=1)
    shop.contacts.add(**records[0])
    workspace.sync(status=1)
    workspace.run("approve", "contacts")
    assert workspace.sync() == {"deleted": 1}
    assert crm.contacts.values("email") == shop.contacts.values("email")


def test_a_copy_that_someone_else_deleted_is_reported_once_and_not_made_again(workspace, shop, crm, records):
    ada = records[0]
    crm.contacts.remove(crm.contacts.one(email=ada["email"]))
    for city in ("Bergen", "Bodø"):
        shop.contacts.edit(ada, city=city)
        workspace.sync(status=None)
    assert [write.status for write in crm.writes] == [404]
    assert len([row for row in workspace.report("activity") if "resend" in row["message"]]) == 1

    workspace.run("resend", "shop.contact", ada["id"])
    assert workspace.sync() == {"inserted": 1}
    assert crm.contacts.one(email=ada["email"])["city"] == "Bodø"


def test_deletes_that_first_waited_for_their_inserts_still_need_approval(workspace, shop, crm):
    workspace.flow(deletes={"mode": "propagate", "approve_over": 1})
    crm.contacts.use_find()
    crm.on("POST /contacts", faults.reset_after_storing)
    crm.on("GET /contacts", faults.answer(200, {"results": []}))
    people = shop.contacts.fill(4)
    workspace.sync(status=1)
    for person in people[1:]:
        shop.contacts.remove(person)
    workspace.sync("--full", status=1)
    crm.behave()
    workspace.sync(status=1)
    assert [row["state"] for row in workspace.report("held")] == ["approval"] * 3
    assert len(crm.contacts) == 4
