"""Services that keep running: together under `up`, or as separate processes."""

import os
import signal
import time

import pytest

from harness import faults
from harness.http import Reply
from harness.program import eventually

OFTEN = {"every": "200ms"}


def run_apart(workspace, *services):
    return [workspace.start("run", service) for service in services or ("collect", "transform", "share")]


def scans_pass(api, count=3):
    goal = len(api.ledger) + count
    eventually(lambda: len(api.ledger) >= goal)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_up_follows_changes_until_it_is_stopped(workspace, shop, crm, how):
    workspace.flow(read=OFTEN)
    process = workspace.up()
    assert workspace.request("GET", "/healthz")[0] == 200
    ada = shop.contacts.add(city="Oslo")
    eventually(lambda: crm.contacts.values("city") == ["Oslo"])
    shop.contacts.edit(ada, city="Bergen")
    eventually(lambda: crm.contacts.values("city") == ["Bergen"])
    scans_pass(shop)
    process.stop(how)
    assert workspace.sync() == {}
    assert len(crm.writes) == 2


def test_separate_processes_do_the_same(workspace, shop, crm):
    workspace.flow(read=OFTEN)
    ada, *_ = shop.contacts.fill(50)
    processes = run_apart(workspace, "share", "transform", "collect")
    eventually(lambda: len(crm.contacts) == 50)
    shop.contacts.edit(ada, city="Bergen")
    eventually(lambda: "Bergen" in crm.contacts.values("city"))
    for process in processes:
        process.stop()
    assert len(crm.writes) == 51


def test_only_limits_a_service_to_one_datatype(workspace, shop, crm):
    mail = workspace.system("mail")
    workspace.flow(read=OFTEN)["to"]["mail.contact"] = None
    shop.contacts.fill(3)
    run_apart(workspace, "collect", "transform")
    workspace.start("run", "share", "--only", "mail.contact")
    eventually(lambda: len(mail.contacts) == 3)
    scans_pass(shop)
    assert crm.writes == []


def test_two_of_each_service_insert_once(workspace, shop, crm):
    workspace.flow(read=OFTEN)
    crm.on("POST *", faults.slow(0.5))
    records = shop.contacts.fill(20)
    processes = run_apart(workspace) + run_apart(workspace)
    eventually(lambda: crm.writes)
    for record in records:
        shop.contacts.edit(record, city="Bergen")
    eventually(lambda: crm.contacts.values("city") == ["Bergen"] * 20)
    for process in processes:
        process.stop()
    assert len(crm.requests("POST *")) == len(workspace.links()) == 20


def test_sync_beside_running_services_triggers_them_and_waits(workspace, shop, crm):
    workspace.flow(read={"every": "1h"})
    shop.contacts.fill(2)
    workspace.up()
    eventually(lambda: len(workspace.links()) == 2)
    shop.contacts.fill(3)
    assert workspace.sync() == {"inserted": 3}
    assert len(crm.writes) == 5


def test_a_clean_stop_waits_for_inserts_under_way(workspace, shop, crm):
    workspace.flow()
    shop.contacts.fill(40)
    crm.on("POST *", faults.slow(0.5))
    process = workspace.start("sync")
    eventually(lambda: crm.writes)
    process.stop(status=None)
    crm.behave()
    workspace.sync()
    assert len(crm.writes) == len(workspace.links()) == 40


def test_edits_during_a_write_fold_into_one_later_write(workspace, shop, crm):
    workspace.flow(read=OFTEN)
    crm.on("POST *", gate := faults.Gate())
    ada = shop.contacts.add(version=0)
    workspace.up()
    gate.wait_for()
    for version in (1, 2, 3):
        shop.contacts.edit(ada, version=version)
        scans_pass(shop)
    gate.open()
    eventually(lambda: crm.contacts.values("version") == [3])
    assert [write.json for write in crm.writes] == [{"version": 0}, {"version": 3}]


def test_a_write_longer_than_the_poll_limit_costs_nothing(workspace, shop, crm):
    workspace.config["kafka"] |= {"max.poll.interval.ms": "6000", "session.timeout.ms": "6000"}
    workspace.flow()
    shop.contacts.fill(1)
    crm.on("POST *", faults.slow(9))
    processes = run_apart(workspace)
    eventually(lambda: crm.writes)
    processes += run_apart(workspace, "share")  # a rebalance in mid-call
    eventually(workspace.links)
    for process in processes:
        process.stop()
    assert workspace.sync() == {}
    assert len(crm.writes) == 1


def test_a_stalled_target_slows_the_reading_and_memory_stays_bounded(workspace, shop, crm):
    pages, filler = 4000, os.urandom(2000).hex()

    def endless(request, _proceed):
        page = int(request.query.get("after", 0))
        rows = ",".join(f'{{"id":"{page}-{row}","text":"{filler}"}}' for row in range(100))
        following = f'"{page + 1}"' if page + 1 < pages else "null"
        return Reply(200, f'{{"results":[{rows}],"paging":{{"next":{following}}}}}'.encode())

    def reading_has_stopped():
        return shop.ledger[-1].time + 2 < time.monotonic()

    workspace.flow()
    shop.on("GET *", endless)
    crm.connector["timeout"] = "2m"
    crm.on("POST *", gate := faults.Gate())
    process = workspace.up()
    gate.wait_for()
    eventually(reading_has_stopped)
    assert len(shop.ledger) < pages
    assert process.peak_mb < 200
    process.kill()
    gate.drop()


def test_a_script_that_never_ends_on_any_record_does_not_keep_a_stop_waiting(workspace, shop, crm):
    workspace.write("endless.lua", "return function(source) while true do end end")
    workspace.flow(write={"mapping": "endless.lua"})
    shop.contacts.fill(2000)
    process = workspace.up()
    eventually(lambda: len(shop.requests("GET /contacts")) > 5)
    assert workspace.request("GET", "/healthz")[0] == 200
    process.stop()
