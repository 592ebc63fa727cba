"""Throttling, rate limits and outages. Times are only checked from below, which no slow machine can break."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from harness import faults
from harness.http import Reply
from harness.program import eventually


def in_two_seconds(_request, _proceed):
    later = datetime.now(UTC) + timedelta(hours=1)
    return Reply(
        429,
        None,
        {
            "Retry-After": format_datetime(later + timedelta(seconds=2), usegmt=True),
            "Date": format_datetime(later, usegmt=True),
        },
    )


@pytest.mark.parametrize(
    ("throttling", "wait_s"),
    [
        (faults.answer(429, None, {"Retry-After": "1.5"}), 1.5),
        (faults.answer(503, None, {"Retry-After": "1"}), 1),
        (faults.answer(429, None, {"X-Reset": "1"}), 1),
        (faults.answer(429, None, {"Retry-After": "later"}), 0.02),
        (in_two_seconds, 2),
    ],
)
def test_the_wait_that_is_asked_for_is_kept(workspace, shop, crm, throttling, wait_s):
    workspace.flow()
    shop.contacts.fill(1)
    crm.connector["rate_limit"] = {"reset": "X-Reset"}
    crm.on("POST /contacts", throttling, times=1)

    assert workspace.sync() == {"inserted": 1}
    assert crm.writes[1].time - crm.writes[0].time >= wait_s


def test_an_absurd_wait_is_bounded_and_shown(workspace, shop, crm):
    workspace.flow()
    shop.on("GET *", faults.answer(429, None, {"Retry-After": "9" * 25}))

    process = workspace.up()
    eventually(lambda: "pause for 30 s" in process.stderr)
    process.stop()
    assert len(shop.ledger) == 1


def test_throttling_uses_up_no_attempts(workspace, shop, crm):
    workspace.flow()
    shop.contacts.fill(2)
    for api, pattern in (shop, "GET *"), (crm, "POST *"):
        api.on(pattern, faults.answer(429, None, {"Retry-After": "0.02"}), times=20)

    assert workspace.run("sync").stderr.count("is throttling") == 2
    assert len(crm.contacts) == 2


def test_no_calls_left_pauses_before_any_refusal(workspace, shop, crm):
    workspace.flow()
    shop.contacts.fill(101)
    shop.connector["rate_limit"] = {"remaining": "X-Left", "reset": "X-Reset"}
    spent = {"X-Left": "0", "X-Reset": "1"}
    shop.on("GET *", faults.altered(lambda reply: Reply(200, reply.body, spent)), times=1)

    assert workspace.sync() == {"inserted": 101}
    assert shop.ledger[1].time - shop.ledger[0].time >= 1


@pytest.fixture
def two_writers(workspace, shop, crm):
    """Starts two processes that each write 30 records to the crm."""
    for name in "lead", "customer":
        shop.collection(name).fill(30)
        crm.collection(name)
        workspace.flow(name, f"shop.{name}", f"crm.{name}")

    def start():
        for service in ["collect"], ["transform"], ["share", "--only", "crm.lead"], ["share", "--only", "crm.customer"]:
            workspace.start("run", *service)

    return start


def test_one_budget_serves_all_processes(crm, two_writers):
    crm.connector["rate_limit"] = {"requests": 20, "per": "1s"}
    two_writers()

    eventually(lambda: len(crm.writes) == 60)
    times = sorted(request.time for request in crm.ledger)
    assert min(later - earlier for earlier, later in zip(times, times[20:], strict=False)) >= 1


def test_throttling_in_one_process_pauses_the_other(workspace, servers, crm, two_writers):
    crm.connector["concurrency"] = 1
    gates = {"/leads": faults.Gate(), "/customers": faults.Gate()}
    for path, gate in gates.items():
        crm.on(f"POST {path}", gate, times=1)
    crm.on("POST /leads", faults.answer(429, None, {"Retry-After": "3"}), times=1)
    crm.on("POST /customers", faults.slow(0.3), times=1)
    two_writers()
    for gate in gates.values():
        gate.wait_for()

    gates["/leads"].open()
    eventually(lambda: servers.redis.keys(f"*{workspace.name}*throttled*"))
    gates["/customers"].open()
    eventually(lambda: len(crm.writes) == 61)
    assert crm.writes[2].time - crm.writes[1].time >= 3


def test_a_few_records_that_always_fail_block_nothing(workspace, shop, crm):
    workspace.flow()
    crm.contacts.datatype["insert"]["upsert"] = True
    shop.contacts.fill(60)
    crm.on("POST *", faults.answer(500), when=lambda request: len(request.json["name"]) == len("Person 0"))

    result = workspace.run("sync", status=1)
    assert (len(crm.contacts), len(workspace.held())) == (50, 10)
    assert "fails every call" not in result.output


def test_a_system_that_fails_every_call_is_only_probed(workspace, shop, crm):
    workspace.flow()
    shop.contacts.fill(200)
    crm.on("POST *", faults.answer(502))

    assert workspace.run("sync", status=1).stderr.count(f"syncline: crm at {crm.url} fails every call") == 1
    assert len(crm.writes) < 30
    crm.behave()
    assert workspace.sync(status=1)["inserted"] > 170


def test_an_outage_has_one_message_at_each_end(workspace, shop, crm):
    workspace.flow(match=[])
    shop.contacts.fill(20)
    crm.go_down()
    process = workspace.up()
    eventually(lambda: f"crm at {crm.url} is unreachable" in process.stderr)

    crm.come_up()
    eventually(lambda: len(crm.contacts) == 20)
    stderr = process.stop().stderr
    assert (stderr.count("is unreachable"), stderr.count("is answering again")) == (1, 1)
    assert workspace.held() == {}
