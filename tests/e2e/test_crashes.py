"""kill -9 and damaged stores cause no loss and no duplicates."""

import random

import pytest

from harness import faults
from harness.paging import Cursor
from harness.program import eventually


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


@pytest.mark.parametrize("keyed", [False, True], ids=["plain", "with idempotency keys"])
def test_kills_at_random_moments(workspace, shop, crm, keyed):
    workspace.flow()
    crm.connector["concurrency"] = concurrency = 4
    if keyed:
        crm.contacts.datatype["insert"]["idempotency_header"] = "Idempotency-Key"
    crm.on("*", faults.slow(0.01))
    records, chance, kills = shop.contacts.fill(400), random.Random(1), 3
    for number in range(kills):
        goal = len(crm.writes) + chance.randrange(1, 90)
        process = workspace.start("sync")
        eventually(lambda goal=goal, process=process: len(crm.writes) >= goal or not process.running)
        process.kill()
        for record in chance.sample(records, 40):
            shop.contacts.edit(record, city=f"City {number}")

    workspace.sync(status=None)  # finishes a scan that was cut short
    workspace.sync(status=None)

    held, links = workspace.held(), dict(workspace.links())
    assert len(held) <= (0 if keyed else kills * 2 * concurrency)
    assert all(row["state"] == "pending" for row in held.values())
    assert len(set(crm.contacts.values("email"))) == len(crm.contacts)
    for record in records:
        assert record["id"] in held or crm.contacts.records[links[record["id"]]]["city"] == record["city"]


def test_an_emptied_kafka_loses_nothing(workspace, shop, crm, servers):
    workspace.flow()
    ada, *_ = shop.contacts.fill(5)
    workspace.sync()
    servers.erase_kafka(workspace.name)
    shop.contacts.edit(ada, city="Bergen")
    assert workspace.sync() == {"updated": 1}
    assert len(crm.writes) == 6


def test_an_emptied_redis_causes_no_duplicates(workspace, shop, crm, servers):
    workspace.flow()
    shop.contacts.fill(5)
    workspace.sync()
    servers.erase_redis(workspace.name)
    assert workspace.sync(status=1) == {"held": 5}
    assert {row["state"] for row in workspace.held().values()} == {"approval"}
    assert len(crm.writes) == 5
