"""A connector's `refs` on writing: names and paths become ids, of records that are found or made."""

import pytest

from harness import faults
from harness.program import eventually


@pytest.fixture(autouse=True)
def ref(workspace, shop, crm):
    shop.items, crm.items, crm.groups = shop.collection("item"), crm.collection("item"), crm.collection("group")
    ref = {"to": "group", "by": "name", "create": True}
    crm.items.datatype["refs"] = {"group": ref}
    workspace.flow("items", "shop.item", "crm.item")
    return ref


def path_of(crm, group_id):
    group = crm.groups.records[group_id]
    return [*(path_of(crm, group["parent_id"]) if group.get("parent_id") else []), group["name"]]


def test_a_name_is_found_without_case_or_else_made_once(workspace, shop, crm, ref):
    ref["body"] = {"colour": "red"}
    shoes = crm.groups.add(name="Shoes")
    for number in range(60):
        shop.items.add(number=number, group=["SHOES ", "Hats", "hats"][number % 3])

    assert workspace.sync() == {"inserted": 60}
    (made,) = crm.requests("POST /groups")
    assert (made.json["name"].lower(), made.json["colour"]) == ("hats", "red")
    hats = crm.groups.one(colour="red")
    assert all(item["group"] == (hats if item["number"] % 3 else shoes)["id"] for item in crm.items)
    assert (len(crm.writes), len(crm.requests("GET /groups"))) == (61, 1)
    assert len(workspace.links()) == 60


def test_a_known_name_costs_no_call(workspace, shop, crm):
    item = shop.items.add(number=1, group="Hats")
    workspace.sync()
    crm.ledger.clear()
    shop.items.edit(item, number=2)
    workspace.sync()
    assert [request.json for request in crm.ledger] == [{"number": 2}]


@pytest.mark.parametrize("root", [{}, {"parent_id": None}, {"parent_id": 0}])
def test_a_path_is_made_from_its_root(workspace, shop, crm, ref, root):
    ref["parent"] = "parent_id"
    crm.groups.add(name="Women", **root)
    paths = [["Women", "Shoes", "Boots"], ["Men", "Shoes"], ["Women", "Shoes"], ["Shoes"], "Men"]
    for number, path in enumerate(paths * 3):
        shop.items.add(number=number % len(paths), group=path)
    workspace.sync()
    for item in crm.items:
        path = paths[item["number"]]
        assert path_of(crm, item["group"]) == (path if isinstance(path, list) else [path])
    assert crm.groups.values("name") == ["Boots", "Men", "Shoes", "Shoes", "Shoes", "Women"]


def test_many_names_give_an_array_of_ids(workspace, shop, crm, ref):
    ref["many"] = True
    shop.items.add(number=1, group=["b", "a"])
    shop.items.add(number=2, group=[])
    shop.items.add(number=3, group=None)
    workspace.sync()
    ids = [crm.groups.one(name=name)["id"] for name in "ba"]
    assert [crm.items.one(number=number)["group"] for number in (1, 2, 3)] == [ids, [], None]


def test_without_create_a_record_waits_until_its_name_exists(workspace, shop, crm, ref):
    del ref["create"]
    crm.groups.add(name="Shoes")
    shop.items.add(number=1, group="Shoes")
    item = shop.items.add(number=2, group="Hats")
    assert workspace.sync(status=1) == {"inserted": 1, "held": 1}
    (row,) = workspace.report("held")
    assert row["source_id"] == item["id"]
    assert 'crm.group "Hats"' in row["reason"]
    assert "no record has that name" in row["reason"]

    hats = crm.groups.add(name="Hats")
    assert workspace.sync() == {"inserted": 1}
    assert crm.items.one(number=2)["group"] == hats["id"]


def test_a_parent_that_is_refused_holds_its_users_until_it_is_not(workspace, shop, crm):
    crm.groups.validate = lambda record: record["name"] == "Hats" and "no more groups"
    item = shop.items.add(number=1, group="Hats")
    shop.items.add(number=2, group="Shoes")
    assert workspace.sync(status=1) == {"inserted": 1, "held": 1}
    assert "no more groups" in workspace.held()[item["id"]]["reason"]
    crm.groups.validate = lambda record: None
    assert workspace.sync() == {"inserted": 1}


def test_a_name_whose_insert_had_no_answer_is_looked_up_not_made_again(workspace, shop, crm):
    crm.on("POST /groups", faults.reset_after_storing, times=1)
    shop.items.add(number=1, group="Hats")
    assert workspace.sync() == {"inserted": 1}
    assert crm.items.values("group") == crm.groups.values("id")


def test_several_processes_make_each_name_once(workspace, shop, crm, ref):
    ref["parent"] = "parent_id"
    crm.on("POST /groups", faults.slow(0.2))
    for service in ("preshare", "preshare", "share", "share", "transform"):
        workspace.start("run", service)
    for number in range(80):
        shop.items.add(number=number, group=["All", f"Group {number % 8}"])
    workspace.sync()
    eventually(lambda: len(crm.items) == 80)
    assert len(crm.groups) == 9


def test_a_ref_to_an_unknown_datatype_is_refused(workspace, ref):
    ref["to"] = "grup"
    assert 'did you mean "group"' in workspace.run("check", status=2).stderr
