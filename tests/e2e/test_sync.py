"""The main job: records reach their targets, with as few calls as possible."""

import pytest

from harness import faults


def test_new_records_are_inserted_and_linked(workspace, shop, crm):
    workspace.flow(write=workspace.mapping("email", {"source": "name", "target": "person.name"}))
    ada = shop.contacts.add(name="Ada", email="ada@example.com", unmapped=1)

    (summary,) = workspace.report("sync")

    counts = {"inserted": 1, "updated": 0, "deleted": 0, "held": 0}
    assert summary.items() >= {"flow": "contacts", "target_type": "crm.contact", **counts}.items()
    assert [write.json for write in crm.writes] == [{"email": "ada@example.com", "person": {"name": "Ada"}}]
    (link,) = workspace.report("links")
    pair = {"source_id": ada["id"], "target_id": crm.contacts.one()["id"]}
    assert link.items() >= {"source_type": "shop.contact", "target_type": "crm.contact", **pair}.items()


def test_without_a_mapping_the_record_passes_less_its_id_and_time(workspace, shop, crm):
    workspace.flow()
    shop.contacts.add(name="Ada", tags=["a"])
    workspace.sync()
    assert crm.writes[0].json == {"name": "Ada", "tags": ["a"]}


def test_an_empty_source_is_no_error(workspace, shop, crm):
    workspace.flow()
    assert workspace.sync() == {}
    assert crm.writes == []


def test_each_page_is_read_once(workspace, shop, crm):
    workspace.flow()
    shop.contacts.fill(250)
    assert workspace.sync() == {"inserted": 250}
    assert len(shop.ledger) == 3
    assert crm.contacts.values("email") == shop.contacts.values("email")


def test_an_unchanged_record_costs_no_call_to_the_target(workspace, shop, crm):
    workspace.flow(write=workspace.mapping("name"))
    _, touched, changed_elsewhere = shop.contacts.fill(3)
    workspace.sync()
    crm.ledger.clear()

    shop.contacts.edit(touched)
    shop.contacts.edit(changed_elsewhere, city="Bergen")

    assert workspace.sync() == {}
    assert workspace.sync("--full") == {}
    assert crm.writes == []


def test_an_update_is_one_call_with_the_changed_fields(workspace, shop, crm):
    workspace.flow()
    ada = shop.contacts.add(name="Ada", address={"city": "Oslo", "zip": "0154"}, tags=["a", "b"], age=36)
    shop.contacts.fill(5)
    workspace.sync()
    crm.ledger.clear()

    shop.contacts.edit(ada, address={"city": "Bergen", "zip": "0154"}, tags=["a", "c"])

    assert workspace.sync() == {"updated": 1}
    (call,) = crm.ledger
    assert (call.method, call.path) == ("PATCH", f"/contacts/{crm.contacts.one(name='Ada')['id']}")
    assert call.json == {"address": {"city": "Bergen"}, "tags": ["a", "c"]}


def test_a_value_that_changes_back_is_written_back(workspace, shop, crm):
    workspace.flow()
    ada = shop.contacts.add(city="Oslo")
    for city in ("Oslo", "Bergen", "Oslo"):
        shop.contacts.edit(ada, city=city)
        workspace.sync()
        assert crm.contacts.one()["city"] == city


def test_a_target_that_rewrites_values_is_not_written_again(workspace, shop, crm):
    workspace.flow()
    crm.contacts.rewrite = lambda record: {key: value.lower()[:5] for key, value in record.items()}
    ada = shop.contacts.add(name="Ada Lovelace", city="Oslo")
    workspace.sync()
    shop.contacts.edit(ada, city="Bergen")
    workspace.sync()
    workspace.sync()
    assert [write.json for write in crm.writes[1:]] == [{"city": "Bergen"}]


def test_batches_are_full_and_paired_by_key(workspace, shop, crm):
    workspace.flow()
    crm.contacts.use_batches(20)
    crm.on("POST *", faults.altered(lambda reply: reply.body["results"].reverse() or reply))
    shop.contacts.fill(250)

    assert workspace.sync() == {"inserted": 250}

    assert sorted(len(write.json["inputs"]) for write in crm.writes) == [10] + [20] * 12
    for source_id, target_id in workspace.links():
        assert shop.contacts.records[source_id]["email"] == crm.contacts.records[target_id]["email"]


def test_concurrency_is_used_and_not_exceeded(workspace, shop, crm):
    workspace.flow()
    crm.connector["concurrency"] = 3
    crm.on("POST *", gate := faults.Gate())
    shop.contacts.fill(30)
    process = workspace.start("sync")
    gate.wait_for(3)
    gate.open()
    process.wait()
    assert (crm.most_at_once, len(crm.contacts)) == (3, 30)


def test_one_read_fans_out_to_targets_with_their_own_mappings(workspace, shop, crm):
    mail = workspace.system("mail")
    workspace.write("mail.lua", "return function(source) return { to = source.email:upper() } end")
    workspace.flow(write=workspace.mapping("name"))["to"]["mail.contact"] = {"mapping": "mail.lua"}
    ada = shop.contacts.add(name="Ada", email="ada@example.com")

    assert {row["target_type"]: row["inserted"] for row in workspace.report("sync")} == {
        "crm.contact": 1,
        "mail.contact": 1,
    }
    assert len(shop.ledger) == 1

    shop.contacts.edit(ada, name="Ada King")
    workspace.sync()
    assert [write.json for write in crm.writes] == [{"name": "Ada"}, {"name": "Ada King"}]
    assert [write.json for write in mail.writes] == [{"to": "ADA@EXAMPLE.COM"}]


def test_both_sides_may_map(workspace, shop, crm):
    read = workspace.mapping({"source": "name", "target": "full_name"}, path="in.yaml")
    workspace.flow(read=read, write=workspace.mapping({"source": "full_name", "target": "title"}))
    shop.contacts.add(name="Ada")
    workspace.sync()
    assert crm.writes[0].json == {"title": "Ada"}


def test_mappings_see_the_settings_of_their_flow(workspace, shop, crm):
    write = workspace.mapping({"source": "settings.account", "target": "account"})
    workspace.flow(write=write, settings={"account": "8000"})
    shop.contacts.fill(1)
    workspace.sync()
    assert crm.writes[0].json == {"account": "8000"}


def test_a_filter_admits_a_record_once_it_matches(workspace, shop, crm):
    workspace.flow(read={"filter": "verified and age >= 18"})
    shop.contacts.add(name="Ada", verified=True, age=36)
    shop.contacts.add(name="Bo", verified=True, age=9)
    cy = shop.contacts.add(name="Cy", verified=None, age=50)
    assert workspace.sync() == {"inserted": 1}
    shop.contacts.edit(cy, verified=True)
    assert workspace.sync() == {"inserted": 1}
    assert crm.contacts.values("name") == ["Ada", "Cy"]


def test_a_lua_mapping_skips_a_record_with_nil(workspace, shop, crm):
    workspace.write(
        "some.lua", "return function(source) if source.name ~= 'Bo' then return { n = source.name } end end"
    )
    workspace.flow(write={"mapping": "some.lua"})
    shop.contacts.add(name="Ada")
    shop.contacts.add(name="Bo")
    assert workspace.sync() == {"inserted": 1}


@pytest.mark.parametrize("second_source", ["shop", "mail"])
def test_syncing_one_flow_leaves_the_other_for_later(workspace, shop, crm, second_source):
    erp = workspace.system("erp")
    shop.contacts.fill(2)
    workspace.system("mail").contacts.fill(2)
    workspace.flow("first")
    workspace.flow("second", f"{second_source}.contact", "erp.contact")

    assert workspace.sync("first") == {"inserted": 2}
    assert erp.writes == []
    assert workspace.sync("second") == {"inserted": 2}
    assert (len(crm.contacts), len(erp.contacts)) == (2, 2)


def test_a_flow_added_later_gets_what_was_read_before(workspace, shop, crm):
    shop.contacts.fill(3)
    workspace.flow()
    workspace.sync()
    erp = workspace.system("erp")
    workspace.flow("later", target="erp.contact")
    assert workspace.sync() == {"inserted": 3}
    assert (len(crm.contacts), len(erp.contacts)) == (3, 3)


def test_a_target_added_later_gets_what_was_read_before(workspace, shop, crm):
    shop.contacts.fill(3)
    flow = workspace.flow()
    workspace.sync()
    erp = workspace.system("erp")
    flow["to"]["erp.contact"] = None
    assert workspace.sync() == {"inserted": 3}
    assert (len(crm.contacts), len(erp.contacts)) == (3, 3)


def test_renaming_a_flow_changes_nothing(workspace, shop, crm):
    ada, _ = shop.contacts.fill(2)
    workspace.flow()
    workspace.sync()
    workspace.config["flows"] = {}
    workspace.flow("renamed")
    shop.contacts.edit(ada, city="Bergen")
    assert workspace.sync() == {"updated": 1}
    assert len(crm.writes) == 3


def test_a_changed_mapping_applies_to_records_as_they_change(workspace, shop, crm):
    ada, _ = shop.contacts.fill(2)
    workspace.flow(write=workspace.mapping("name"))
    workspace.sync()
    workspace.mapping("name", "city")
    shop.contacts.edit(ada, name="Ada")
    assert workspace.sync() == {"updated": 1}
    assert crm.writes[-1].json == {"name": "Ada", "city": "Oslo"}


def test_two_syncs_at_once_insert_once(workspace, shop, crm):
    workspace.flow()
    shop.contacts.fill(20)
    crm.on("POST *", faults.slow(0.2))
    for process in [workspace.start("sync"), workspace.start("sync")]:
        process.wait()
    assert len(crm.writes) == len(workspace.links()) == 20


def test_the_workspace_may_be_named_from_elsewhere(workspace, shop, crm):
    workspace.flow(write=workspace.mapping("name"))
    shop.contacts.fill(1)
    workspace.save()
    home, workspace.config = workspace.folder, None
    workspace.folder = home / "connectors"
    assert workspace.sync("-C", "..") == {"inserted": 1}
