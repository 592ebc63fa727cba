"""on_exit, fields, override, schedules and chains."""

import pytest

from harness.program import eventually


@pytest.mark.parametrize(
    ("on_exit", "cities"),
    [(None, ["Oslo"]), ("freeze", ["Oslo"]), ("keep", ["Bergen"]), ("delete", [])],
)
def test_a_record_that_leaves_the_filter(workspace, shop, crm, on_exit, cities):
    workspace.flow(read={"filter": "active"} | ({"on_exit": on_exit} if on_exit else {}))
    ada = shop.contacts.add(active=True, city="Oslo")
    shop.contacts.add(active=False, city="never linked")
    workspace.sync()

    shop.contacts.edit(ada, active=False, city="Bergen")
    workspace.sync()
    assert crm.contacts.values("city") == cities

    shop.contacts.edit(ada, active=True, city="Bodø")
    workspace.sync()
    assert crm.contacts.values("city") == ["Bodø"]


def test_exits_count_towards_approval(workspace, shop, crm):
    workspace.flow(read={"filter": "city == 'Oslo'", "on_exit": "delete"})
    records = shop.contacts.fill(26)
    workspace.sync()
    for record in records:
        shop.contacts.edit(record, city="Bergen")
    assert workspace.sync(status=1) == {"held": 26}
    workspace.run("approve", "contacts")
    assert workspace.sync() == {"deleted": 26}


def test_never_and_insert_only(workspace, shop, crm):
    workspace.flow(write={"fields": {"cost": "never", "notes": "insert_only", "address.zip": "never"}})
    ada = shop.contacts.add(name="Ada", cost=1, notes="first", address={"city": "Oslo", "zip": "0154"})
    workspace.sync()
    shop.contacts.edit(ada, cost=2, notes="second")
    assert workspace.sync() == {}
    shop.contacts.edit(ada, name="Ada King")
    workspace.sync()
    inserted = {"name": "Ada", "notes": "first", "address": {"city": "Oslo"}}
    assert [write.json for write in crm.writes] == [inserted, {"name": "Ada King"}]


def test_if_empty_fills_a_blank_and_keeps_what_someone_entered(workspace, shop, crm):
    workspace.flow(write={"fields": {"photo": "if_empty"}})
    records = [shop.contacts.add(name=name, photo="") for name in ("Ada", "Bo")]
    workspace.sync()
    crm.contacts.edit(crm.contacts.one(name="Bo"), photo="theirs")
    for record in records:
        shop.contacts.edit(record, photo="ours")
    assert workspace.sync() == {"updated": 1}
    assert [crm.contacts.one(name=name)["photo"] for name in ("Ada", "Bo")] == ["ours", "theirs"]


def test_never_on_the_source_keeps_its_field_from_the_targets(workspace, shop, crm):
    workspace.flow(read={"fields": {"stock": "never"}})
    shop.contacts.add(name="Ada", stock=8)
    workspace.sync()
    assert crm.writes[0].json == {"name": "Ada"}


def test_an_override_is_laid_over_the_connector(workspace, shop, crm):
    workspace.flow()
    workspace.config["systems"]["shop"]["override"] = {"datatypes": {"contact": {"list": {"query": {"city": "Bodø"}}}}}
    shop.contacts.fill(2)
    shop.contacts.add(city="Bodø")
    assert workspace.sync() == {"inserted": 1}


def test_one_connector_serves_two_systems(workspace, shop, crm):
    workspace.config["systems"]["crm"]["connector"] = "./connectors/shop"
    workspace.flow()
    shop.contacts.fill(2)
    assert workspace.sync() == {"inserted": 2}
    assert len(crm.contacts) == 2


def test_one_sync_runs_a_chain_to_its_end(workspace, shop, crm):
    mail = workspace.system("mail")
    workspace.flow("second", "crm.contact", "mail.contact")
    workspace.flow("first")
    (ada,) = shop.contacts.fill(1)
    assert workspace.sync() == {"inserted": 2}
    shop.contacts.edit(ada, city="Bergen")
    assert workspace.sync() == {"updated": 2}
    assert mail.contacts.one()["city"] == "Bergen"


def test_two_flows_may_feed_one_target(workspace, shop, crm):
    fair = workspace.system("fair")
    workspace.flow()
    workspace.flow("leads", "fair.contact")
    shop.contacts.add(id="1", name="Ada")
    fair.contacts.add(id="1", name="Bo")
    assert {row["flow"]: row["inserted"] for row in workspace.report("sync")} == {"contacts": 1, "leads": 1}
    assert crm.contacts.values("name") == ["Ada", "Bo"]


def test_a_cron_source_waits_for_its_time_but_not_under_sync(workspace, shop, crm):
    fair = workspace.system("fair")
    workspace.flow(read={"cron": "0 2 29 2 *", "timezone": "Europe/Oslo"})
    workspace.flow("leads", "fair.contact", read={"every": "200ms"})
    shop.contacts.fill(1)
    assert workspace.sync() == {"inserted": 1}
    workspace.up()
    eventually(lambda: len(fair.ledger) > 5)
    assert len(shop.ledger) == 1
