"""activity, status and diff."""

from datetime import datetime

import pytest


@pytest.fixture
def refused(workspace, shop, crm):
    """The one record of three that the target refused."""
    workspace.flow()
    records = shop.contacts.fill(3)
    crm.contacts.validate = lambda record: record["name"] == records[1]["name"] and "that name is taken"
    workspace.sync(status=1)
    return records[1]


def test_activity_tells_what_went_well_and_what_did_not(workspace, refused):
    rows = workspace.report("activity")
    assert all(datetime.fromisoformat(row["time"]) for row in rows)
    assert "success" in {row["level"] for row in rows}
    (failure,) = [row for row in rows if row["level"] == "failed"]
    assert "that name is taken" in failure["message"]
    assert "that name is taken" in workspace.run("activity").stdout


def test_status_names_the_flow_and_what_it_holds(workspace, refused):
    assert any(row.get("flow") == "contacts" and row.get("held") == 1 for row in workspace.report("status"))
    assert "contacts" in workspace.run("status").stdout


@pytest.mark.parametrize("command", ["activity", "held", "links", "status"])
def test_reports_work_before_the_first_run(workspace, shop, crm, command):
    workspace.flow()
    assert workspace.run(command).stderr == ""
    assert shop.ledger == crm.ledger == []


def test_diff_lists_what_is_missing_extra_or_different_and_writes_nothing(workspace, shop, crm):
    workspace.flow()
    _, changed, lost = shop.contacts.fill(3)
    workspace.sync()
    assert workspace.report("diff", "contacts") == []

    crm.contacts.edit(crm.contacts.one(email=changed["email"]), city="Bergen", theirs="not mapped")
    crm.contacts.remove(crm.contacts.one(email=lost["email"]))
    extra, new = crm.contacts.add(name="Extra"), shop.contacts.add(name="New")
    rows = workspace.report("diff", "contacts", status=None)

    found = {(row.get("source_id") or row["target_id"]): row["state"] for row in rows}
    assert found == {changed["id"]: "different", lost["id"]: "missing", new["id"]: "missing", extra["id"]: "extra"}
    assert len(crm.writes) == 3
    assert workspace.sync() == {"inserted": 1}


def test_resend_inserts_a_linked_record_anew(workspace, shop, crm):
    workspace.flow()
    ada, _ = shop.contacts.fill(2)
    workspace.sync()
    workspace.run("resend", "shop.contact", ada["id"])
    assert workspace.sync() == {"inserted": 1}
    assert dict(workspace.links())[ada["id"]] == list(crm.contacts)[-1]["id"]


def test_map_takes_a_record_of_the_workspace_by_its_id(workspace, shop, crm):
    workspace.flow(write=workspace.mapping("name"))
    collected = shop.contacts.add(name="Ada")
    workspace.sync()
    new = shop.contacts.add(name="Bo")
    command = ["map", "mapping.yaml", "--from", "shop.contact"]

    assert workspace.run(*command, collected["id"]).rows == [{"name": "Ada"}]
    assert workspace.run(*command, new["id"]).rows == [{"name": "Bo"}]
    assert "nobody" in workspace.run(*command, "nobody", status=1).stderr
    assert len(crm.writes) == 1
