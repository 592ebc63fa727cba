"""An event is a hint to read the record again."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import faults
from harness.program import eventually


@pytest.fixture
def process(workspace, shop, crm):
    """`up`, past its first scan and an hour from the next."""
    workspace.flow(read={"every": "1h"}, deletes="propagate")
    workspace.use_webhook(shop)
    shop.contacts.add(name="First")
    running = workspace.up()
    eventually(workspace.links)
    shop.ledger.clear()
    crm.ledger.clear()
    return running


def settle(workspace, shop, crm):
    """Send one more record through, behind whatever is under way."""
    workspace.notify(shop, shop.contacts.add(name="Last"))
    eventually(lambda: "Last" in crm.contacts.values("name"))


def test_events_insert_update_and_delete_without_a_scan(workspace, shop, crm, process):
    ada = shop.contacts.add(city="Oslo")
    for change, cities in [
        (lambda: None, ["Oslo"]),
        (lambda: shop.contacts.edit(ada, city="Bergen"), ["Bergen"]),
        (lambda: shop.contacts.remove(ada), []),
    ]:
        change()
        assert 200 <= workspace.notify(shop, ada) < 300
        eventually(lambda cities=cities: crm.contacts.values("city") == cities)
    assert shop.requests("GET /contacts") == []


def test_a_slow_read_of_an_old_state_does_not_win(workspace, shop, crm, process):
    invoice = shop.contacts.add(state="open")
    shop.on("GET *", faults.slow(1), times=1)
    workspace.notify(shop, invoice)
    eventually(lambda: shop.ledger)
    shop.contacts.edit(invoice, state="paid")
    workspace.notify(shop, invoice)
    eventually(lambda: shop.ledger[0].status and crm.contacts.values("state") == ["paid"])
    settle(workspace, shop, crm)
    assert crm.contacts.values("state") == ["paid"]


def test_one_event_delivered_four_times_is_one_write(workspace, shop, crm, process):
    ada = shop.contacts.add(name="Ada")
    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(lambda _: workspace.notify(shop, ada), range(3)))
    eventually(lambda: crm.writes)
    process.stop()
    workspace.up()
    statuses.append(workspace.notify(shop, ada))
    settle(workspace, shop, crm)
    assert [status // 100 for status in statuses] == [2] * 4
    assert len(crm.writes) == 2


def test_an_acknowledged_event_survives_a_kill(workspace, shop, crm, process):
    ada = shop.contacts.add(name="Ada")
    shop.contacts.unlisted.add(ada["id"])
    shop.on("GET /contacts/*", gate := faults.Gate(), times=1)
    assert workspace.notify(shop, ada) < 300
    gate.wait_for()
    process.kill()
    gate.drop()
    assert workspace.sync() == {"inserted": 1}


def test_a_read_that_fails_is_tried_again(workspace, shop, crm, process):
    shop.on("GET *", faults.answer(500), times=2)
    settle(workspace, shop, crm)
    assert len(shop.ledger) == 3


@pytest.mark.parametrize("note", [b'"\\u00e9\\/"  ', b'"\xff"'], ids=["odd spacing", "not UTF-8"])
def test_the_signature_covers_the_raw_bytes(workspace, shop, process, note):
    body = b'{ "object_type" :"contact",\n"object_id":"shop-1", "note":' + note + b"}"
    assert workspace.request("POST", "/hooks/shop", body, workspace.sign(body))[0] != 401
    assert workspace.request("POST", "/hooks/shop", body + b" ", workspace.sign(body))[0] == 401


def test_bad_deliveries_are_refused_and_read_nothing(workspace, shop, crm, process):
    event = b'{"object_type":"contact","object_id":"shop-1"}'
    assert workspace.request("POST", "/hooks/shop", event)[0] == 401
    assert workspace.request("POST", "/hooks/nobody", event, workspace.sign(event))[0] == 404
    assert workspace.request("POST", "/hooks/crm", event, workspace.sign(event))[0] == 404
    for body in (b"", b"<xml/>", b"[" * 100_000, b'{"object_type":"contact"}', event.replace(b"contact", b"other")):
        assert workspace.request("POST", "/hooks/shop", body, workspace.sign(body))[0] < 500
    settle(workspace, shop, crm)
    assert len(shop.ledger) == 1


def test_the_console_hands_events_to_a_separate_collect(workspace, shop, crm):
    workspace.flow(read={"every": "1h"})
    workspace.use_webhook(shop)
    workspace.up("run", "console")
    for service in ("collect", "transform", "share"):
        workspace.start("run", service)
    eventually(lambda: shop.ledger and shop.ledger[0].status)
    settle(workspace, shop, crm)
