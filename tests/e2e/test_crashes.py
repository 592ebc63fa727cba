"""kill -9 and damaged stores cause no loss and no duplicates."""

import pytest

from harness import faults
from harness.paging import Cursor


@pytest.mark.parametrize("stored", [False, True])
def test_an_insert_under_way_is_pending_after_a_kill(workspace, shop, crm, stored):
    workspace.flow()
    (ada,) = shop.contacts.fill(1)
    crm.on("POST *", gate := faults.Gate(store=stored), times=1)
    process = workspace.start("sync")
    gate.wait_for()
    process.kill()
    gate.drop()

    assert workspace.sync(status=1) == {"held": 1}
    assert workspace.held()[ada["id"]]["state"] == "pending"
    assert len(crm.writes) == 1


@pytest.mark.parametrize("command", ["sync", "up"])
def test_an_update_under_way_is_finished_after_a_kill(workspace, shop, crm, command):
    workspace.flow(read={"every": "200ms"})
    (ada,) = shop.contacts.fill(1)
    workspace.sync()
    shop.contacts.edit(ada, city="Bergen")
    crm.on("PATCH *", gate := faults.Gate(), times=1)
    process = workspace.up() if command == "up" else workspace.start("sync")
    gate.wait_for()
    process.kill()
    gate.drop()

    workspace.sync()
    assert crm.contacts.one()["city"] == "Bergen"


def test_a_change_that_is_undone_while_its_update_was_cut_short_is_undone_in_the_target(workspace, shop, crm):
    workspace.flow()
    ada = shop.contacts.add(city="Oslo")
    workspace.sync()
    shop.contacts.edit(ada, city="Bergen")
    crm.on("PATCH *", faults.reset_after_storing)
    workspace.sync(status=1)
    crm.behave()
    shop.contacts.edit(ada, city="Oslo")
    workspace.sync()
    assert crm.contacts.one()["city"] == "Oslo"


def test_a_scan_goes_on_after_a_kill(workspace, shop, crm):
    workspace.flow()
    crm.contacts.datatype["insert"]["idempotency_header"] = "Idempotency-Key"
    shop.contacts.use_since()
    shop.contacts.use_paging(Cursor(size=10))
    shop.contacts.fill(50)
    shop.on("GET *", gate := faults.Gate(), skip=3, times=1)
    process = workspace.start("sync")
    gate.wait_for()
    process.kill()
    gate.drop()

    workspace.sync()
    assert crm.contacts.values("email") == shop.contacts.values("email")
