"""Records that the target already holds: `match`, the first run's guard, and imported links."""

import json
import signal

import pytest

from harness import faults
from harness.program import eventually


@pytest.fixture(params=["list", "find"])
def matching(request, workspace, shop, crm):
    """A flow that matches on email, into a target that can be listed or else searched."""
    workspace.flow(match=["email"])
    if request.param == "find":
        crm.contacts.use_find()
        del crm.contacts.datatype["list"]


def test_a_match_is_linked_and_only_differences_are_written(workspace, shop, crm, matching):
    theirs = crm.contacts.add(email="ada@example.com", name="Ada", city="Bergen", note="theirs")
    ours = shop.contacts.add(email="ada@example.com", name="Ada", city="Oslo")
    shop.contacts.fill(1)

    assert workspace.sync() == {"inserted": 1, "updated": 1}
    assert (ours["id"], theirs["id"]) in workspace.links()
    assert [write.json for write in crm.requests("PATCH *")] == [{"city": "Oslo"}]


def test_a_match_that_agrees_costs_no_write(workspace, shop, crm, matching):
    crm.contacts.fill(5)
    shop.contacts.fill(5)
    assert workspace.sync() == {}
    assert len(workspace.links()) == 5


def test_a_blank_replaces_nothing_when_records_are_joined(workspace, shop, crm, matching):
    theirs = crm.contacts.add(email="ada@example.com", phone="555", city="Oslo")
    ours = shop.contacts.add(email="ada@example.com", phone="", city=None)
    workspace.sync()
    shop.contacts.edit(ours, name="Ada")
    workspace.sync()
    assert (theirs["phone"], theirs["city"], theirs["name"]) == ("555", "Oslo", "Ada")


def test_several_matches_hold_the_record(workspace, shop, crm, matching):
    for api in (crm, crm, shop):
        ours = api.contacts.add(email="ada@example.com")
    assert workspace.sync(status=1) == {"held": 1}
    assert "match" in workspace.held()[ours["id"]]["reason"]
    assert crm.writes == []


@pytest.mark.parametrize("already_there", [False, True])
def test_a_second_record_that_matches_a_linked_one_is_held(workspace, shop, crm, matching, already_there):
    if already_there:
        crm.contacts.add(email="ada@example.com")
    for name in ("Ada", "Also Ada"):
        shop.contacts.add(email="ada@example.com", name=name)
    assert workspace.sync(status=1)["held"] == 1
    assert len(crm.contacts) == len(workspace.links()) == 1


def test_look_ups_that_overtake_each_other_insert_nothing(workspace, shop, crm):
    workspace.flow(match=["email"])
    crm.contacts.use_find()
    crm.contacts.add(email="ada@example.com")
    gates = [faults.Gate() for _ in range(4)]
    for number, gate in enumerate(gates):
        shop.contacts.add(email="ada@example.com", name=f"Ada {number}")
        crm.on("GET /contacts", gate, times=1)
    process = workspace.start("sync")
    gates[-1].wait_for()
    process.popen.send_signal(signal.SIGSTOP)  # so that it finds all answers at once, the last one first
    for gate in reversed(gates):
        gate.open()
        eventually(lambda gate=gate: gate.arrived[0].status)
    process.popen.send_signal(signal.SIGCONT)

    process.wait(status=1)
    assert len(crm.contacts) == 1


def test_empty_values_match_nothing(workspace, shop, crm, matching):
    for api in (shop, crm):
        api.contacts.add(email="")
        api.contacts.add(email=None)
        api.contacts.add(name="none")
    assert workspace.sync() == {"inserted": 3}


def test_nothing_is_inserted_while_the_target_cannot_be_read(workspace, shop, crm, matching):
    crm.contacts.fill(1)
    shop.contacts.fill(2)
    crm.on("GET *", faults.answer(500))
    workspace.sync(status=1)
    assert crm.writes == []
    crm.behave()
    assert workspace.sync() == {"inserted": 1}


def test_a_record_that_the_target_got_since_the_last_run_is_matched(workspace, shop, crm, matching):
    shop.contacts.fill(1)
    workspace.sync()
    crm.contacts.fill(1)
    shop.contacts.fill(1)
    assert workspace.sync() == {}
    assert len(workspace.links()) == 2


def test_text_is_compared_trimmed_and_without_case(workspace, shop, crm):
    workspace.flow(match=["name"])
    crm.contacts.add(name=" ZOË ")
    shop.contacts.add(name="zoë")
    workspace.sync()
    assert len(crm.contacts) == len(workspace.links()) == 1


def test_all_fields_of_a_match_must_agree_in_the_shape_of_the_target(workspace, shop, crm):
    workspace.flow(write=workspace.mapping({"source": "name", "target": "person.name"}, "city"))
    workspace.config["flows"]["contacts"]["match"] = ["person.name", "city"]
    crm.contacts.add(person={"name": "Ada"}, city="Oslo")
    shop.contacts.add(name="Ada", city="Oslo")
    shop.contacts.add(name="Ada", city="Bergen")
    assert workspace.sync() == {"inserted": 1}
    assert crm.writes[0].json["city"] == "Bergen"


def test_a_first_run_into_a_full_target_waits_for_approval(workspace, shop, crm):
    workspace.flow()
    crm.contacts.fill(1)
    shop.contacts.fill(3)
    for _ in range(2):
        assert workspace.sync(status=1) == {"held": 3}
        workspace.run("retry")
    assert {row["state"] for row in workspace.held().values()} == {"approval"}
    assert crm.writes == []

    workspace.run("approve", "contacts")
    assert workspace.sync() == {"inserted": 3}
    shop.contacts.fill(1)
    assert workspace.sync() == {"inserted": 1}


FORMATS = {
    "links.jsonl": lambda row: json.dumps(row) + "\n",
    "links.csv": lambda row: f"{','.join(row)}\n{','.join(row.values())}\n",
    "spreadsheet.csv": lambda row: f"\ufeff{';'.join(row)}\r\n{';'.join(row.values())}\r\n;;;\r\n",
}


@pytest.mark.parametrize("file", FORMATS)
def test_imported_links_turn_inserts_into_updates(workspace, shop, crm, file):
    workspace.flow()
    ours, theirs = shop.contacts.add(name="Ada King"), crm.contacts.add(name="Ada")
    row = {"source_type": "shop.contact", "source_id": ours["id"], "target_type": "crm.contact"}
    workspace.write(file, FORMATS[file](row | {"target_id": theirs["id"]}))
    workspace.run("links", "import", file)
    assert workspace.sync() == {"updated": 1}
    assert crm.contacts.values("name") == ["Ada King"]


def test_a_bad_row_stops_an_import_and_is_named(workspace, shop, crm):
    workspace.flow()
    rows = "source_type,source_id,target_type,target_id\nshop.contact,1,crm.contact,1\nshop.contact,2,crm.nothing,2\n"
    workspace.write("links.csv", rows)
    assert "links.csv:3" in workspace.run("links", "import", "links.csv", status=2).stderr
    assert workspace.links() == []
