"""The cursor saves work, and never passes a change unseen."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness import faults
from harness.collection import timestamp
from harness.paging import Cursor
from harness.program import eventually


@pytest.fixture
def synced(workspace, shop, crm):
    """Sync an old record and a recent one, with `since` declared as the test has left it."""

    def run(**options):
        workspace.flow()
        shop.contacts.use_since(**options)
        old = shop.contacts.add(name="old", updated_at=timestamp(timedelta(days=3)))
        shop.contacts.add(name="recent")
        assert workspace.sync() == {"inserted": 2}
        return old

    return run


def test_the_first_scan_reads_all_and_the_next_reaches_back_by_the_overlap(workspace, shop, synced):
    synced(overlap="10m")
    workspace.sync()
    first, second = shop.ledger
    assert first.query == {}
    since = datetime.strptime(second.query["updated_since"], "%Y-%m-%dT%H:%M:%S%z")
    reach = datetime.fromisoformat(shop.contacts.one(name="recent")["updated_at"]) - since
    assert timedelta(minutes=9) < reach < timedelta(minutes=11)


def test_a_record_listed_late_arrives_by_the_overlap(workspace, shop, synced):
    synced()
    shop.contacts.add(name="late", updated_at=timestamp(timedelta(minutes=2)))
    assert workspace.sync() == {"inserted": 1}


def test_a_record_later_than_the_overlap_arrives_by_a_full_sync(workspace, shop, synced):
    synced()
    shop.contacts.add(name="very late", updated_at=timestamp(timedelta(hours=1)))
    assert workspace.sync() == {}
    assert workspace.sync("--full") == {"inserted": 1}


def test_a_full_scan_comes_by_itself(workspace, shop, synced):
    synced(full_scan="2s")
    shop.contacts.add(name="very late", updated_at=timestamp(timedelta(hours=1)))
    assert eventually(workspace.sync) == {"inserted": 1}


def test_a_change_under_the_same_timestamp_is_seen(workspace, shop, synced):
    synced()
    shop.contacts.one(name="recent")["city"] = "Bergen"
    assert workspace.sync() == {"updated": 1}


def test_a_source_whose_clock_is_behind_loses_nothing(workspace, shop, synced):
    shop.clock_behind = timedelta(minutes=20)
    shop.contacts.edit(synced(overlap="2m"), city="Bergen")
    assert workspace.sync() == {"updated": 1}


def test_a_record_from_the_future_does_not_carry_the_cursor_along(workspace, shop, synced):
    old = synced()
    shop.contacts.add(name="future", updated_at=timestamp(-timedelta(days=365)))
    workspace.sync()
    shop.contacts.edit(old, city="Bergen")
    assert workspace.sync() == {"updated": 1}


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo"])
def test_since_is_written_in_the_zone_that_the_source_filters_in(workspace, shop, synced, zone):
    pattern = "%Y-%m-%d %H:%M:%S"
    shop.contacts.datatype |= {"time_format": pattern, "timezone": zone}
    shop.parse_since = lambda text: datetime.strptime(text, pattern).replace(tzinfo=ZoneInfo(zone))
    shop.contacts.edit(synced(), city="Bergen")
    assert workspace.sync() == {"updated": 1}
    since = shop.parse_since(shop.ledger[-1].query["updated_since"])
    assert timedelta(minutes=4) < datetime.fromisoformat(timestamp()) - since < timedelta(minutes=10)


def test_editing_a_mapping_keeps_the_cursor(workspace, shop, synced):
    synced()
    shop.contacts.add(name="meanwhile")
    workspace.flow(write=workspace.mapping("name"))
    assert workspace.sync() == {"inserted": 1}
    assert "updated_since" in shop.ledger[-1].query


def test_a_failed_scan_moves_no_cursor(workspace, shop, crm):
    workspace.flow()
    shop.contacts.use_since()
    shop.contacts.use_paging(Cursor(size=1))
    shop.contacts.add(name="recent")
    shop.contacts.add(name="old", updated_at=timestamp(timedelta(days=3)))
    shop.on("GET *", faults.answer(400), when=lambda request: "after" in request.query)
    workspace.sync(status=1)
    shop.behave()
    workspace.sync()
    assert crm.contacts.values("name") == ["old", "recent"]


def test_a_lagging_list_does_not_bring_an_old_version_back(workspace, shop, crm):
    workspace.flow()
    ada = shop.contacts.add(city="Bergen")
    workspace.sync()
    stale = ada | {"city": "Oslo", "updated_at": timestamp(timedelta(minutes=1))}
    shop.on("GET /contacts", faults.answer(200, {"results": [stale], "paging": {}}))
    assert workspace.sync() == {}
    assert crm.contacts.one()["city"] == "Bergen"
