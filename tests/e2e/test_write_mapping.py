"""A target that reads one shape and takes another: the datatype's `read` and `write`."""

import pytest

from harness import faults

READ = [
    {"source": "profile.name", "target": "name"},
    {"source": "profile.mail", "target": "email"},
    {"source": "place.city", "target": "city"},
]
WRITE = [
    {"source": "name", "target": "fullName", "require": True},
    {"source": "email", "target": "emailAddress"},
    {"source": "city", "target": "cityName", "missing": "unknown"},
]
STORED_AT = {"fullName": ("profile", "name"), "emailAddress": ("profile", "mail"), "cityName": ("place", "city")}


@pytest.fixture(autouse=True)
def asymmetric(workspace, shop, crm):
    """The CRM takes flat fields, and gives them back nested."""

    def nest(request, proceed):
        assert request.json.keys() <= STORED_AT.keys()
        reply = proceed()
        for flat, (group, key) in STORED_AT.items():
            record = crm.contacts.records[reply.body["id"]]
            if flat in record:
                record.setdefault(group, {})[key] = record.pop(flat)
        return faults.Reply(reply.status, record)

    for method in ("POST", "PATCH", "PUT"):
        crm.on(f"{method} /contacts*", nest)
    workspace.write("connectors/crm/read.yaml", {"mappings": READ})
    workspace.write("connectors/crm/write.yaml", {"mappings": WRITE})
    crm.contacts.datatype |= {"read": "read.yaml", "write": "write.yaml"}


def bodies(api):
    return [request.json for request in api.writes]


def test_the_whole_record_is_mapped_and_the_changed_outputs_are_sent(workspace, shop, crm):
    workspace.flow()
    ada = shop.contacts.add(name="Ada", city="Oslo", age=36)
    assert workspace.sync() == {"inserted": 1}
    shop.contacts.edit(ada, age=37)
    assert workspace.sync() == {}
    shop.contacts.edit(ada, city="Bergen")
    assert workspace.sync() == {"updated": 1}
    assert bodies(crm) == [{"fullName": "Ada", "cityName": "Oslo"}, {"cityName": "Bergen"}]


def test_a_mapping_error_holds_only_its_record(workspace, shop):
    workspace.flow()
    shop.contacts.add(name="Ada")
    nameless = shop.contacts.add(city="Oslo")
    assert workspace.sync(status=1) == {"inserted": 1, "held": 1}
    assert 'the "write" mapping of crm.contact failed' in workspace.held()[nameless["id"]]["reason"]
    shop.contacts.edit(nameless, name="Bo")
    assert workspace.sync() == {"inserted": 1}


def test_a_record_that_the_mapping_skips_is_not_written(workspace, shop, crm):
    workspace.flow()
    workspace.write("connectors/crm/write.lua", "return function(r) return r.name and { fullName = r.name } end")
    crm.contacts.datatype["write"] = "write.lua"
    shop.contacts.add(name="Ada")
    shop.contacts.add(city="Oslo")
    assert workspace.sync() == {"inserted": 1}


@pytest.mark.parametrize("by", ["list", "find"])
def test_match_speaks_of_the_record_as_it_is_read(workspace, shop, crm, by):
    workspace.flow(match=["email"])
    twin = crm.contacts.add(profile={"name": "Ada", "mail": "ada@example.com"}, place={"city": "Oslo"})
    if by == "find":
        crm.contacts.use_find()
        crm.on("GET /contacts", faults.answer(200, {"results": [twin]}))
    shop.contacts.add(name="Ada", email="ada@example.com", city="Bergen")
    assert workspace.sync() == {"updated": 1}
    assert bodies(crm) == [{"cityName": "Bergen"}]
    assert ("email" in crm.ledger[0].query) == (by == "find")


def test_field_rules_cover_the_outputs_that_follow_from_the_field(workspace, shop, crm):
    workspace.flow(write={"fields": {"city": "insert_only", "email": "if_empty"}})
    ada = shop.contacts.add(name="Ada", city="Oslo", email="ada@example.com")
    bo = shop.contacts.add(name="Bo", city="Oslo")
    workspace.sync()
    crm.ledger.clear()
    shop.contacts.edit(ada, name="Ada L", city="Bergen", email="new@example.com")
    shop.contacts.edit(bo, email="bo@example.com")
    assert workspace.sync() == {"updated": 2}
    assert sorted(bodies(crm), key=str) == [{"emailAddress": "bo@example.com"}, {"fullName": "Ada L"}]


def test_a_put_lays_the_changes_over_the_written_shape_of_a_fresh_read(workspace, shop, crm):
    workspace.flow()
    crm.contacts.datatype["update"]["method"] = "PUT"
    ada = shop.contacts.add(name="Ada", city="Oslo")
    workspace.sync()
    copy = crm.contacts.one()
    copy["profile"]["mail"] = "theirs@example.com"
    shop.contacts.edit(ada, city="Bergen")
    assert workspace.sync() == {"updated": 1}
    assert bodies(crm)[1] == {"fullName": "Ada", "emailAddress": "theirs@example.com", "cityName": "Bergen"}

    del copy["profile"]["name"]
    shop.contacts.edit(ada, city="Bodø")
    assert workspace.sync(status=1) == {"held": 1}
    assert "cannot be kept" in workspace.held()[ada["id"]]["reason"]
    assert len(crm.writes) == 2


def test_a_url_sees_the_fields_under_both_names(workspace, shop, crm):
    workspace.flow()
    crm.contacts.datatype["insert"]["query"] = {"read": "{record.city}", "written": "{record.fullName}"}
    shop.contacts.add(name="Ada", city="Oslo")
    workspace.sync()
    assert crm.writes[0].query == {"read": "Oslo", "written": "Ada"}


def test_a_reply_that_keeps_the_old_value_is_noticed(workspace, shop, crm):
    workspace.flow()
    ada = shop.contacts.add(name="Ada", city="Oslo")
    workspace.sync()
    crm.behave()
    crm.on("PATCH /contacts/*", faults.answer(200, crm.contacts.one()))
    shop.contacts.edit(ada, city="Bergen")
    workspace.sync()
    assert any("kept the old value of cityName" in row["message"] for row in workspace.report("activity"))


def test_diff_compares_the_records_as_they_are_read(workspace, shop, crm):
    workspace.flow()
    shop.contacts.add(name="Ada", city="Oslo")
    workspace.sync()
    assert workspace.report("diff", "contacts") == []
    crm.contacts.one()["place"]["city"] = "Bergen"
    assert [row["detail"] for row in workspace.run("diff", "contacts", "--json", status=None).rows] == ["city"]
