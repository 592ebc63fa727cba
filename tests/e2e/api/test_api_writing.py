"""The shapes of writes: batches, PUT, forms and fields that travel apart."""

from dataclasses import replace

import pytest

from harness import faults
from harness.http import Reply


@pytest.fixture(autouse=True)
def people(workspace, shop, crm):
    workspace.flow(deletes="propagate")
    return shop.contacts.fill(3)


def states(workspace):
    return {source_id: row["state"] for source_id, row in workspace.held().items()}


def test_results_out_of_order_are_paired_and_a_missing_one_is_pending(workspace, crm, people):
    crm.contacts.use_batches(10)
    crm.on("POST *", faults.altered(lambda reply: replace(reply, body={"results": reply.body["results"][::-2]})))

    assert workspace.sync(status=1) == {"inserted": 2, "held": 1}
    middle = crm.writes[0].json["inputs"][1]["email"]
    paired = [person for person in people if person["email"] != middle]
    assert workspace.links() == [(person["id"], crm.contacts.one(email=person["email"])["id"]) for person in paired]
    assert list(states(workspace).values()) == ["pending"]


def test_an_error_in_a_partial_success_fails_only_the_input_that_it_names(workspace, crm, people):
    def partly(request, _proceed):
        results = [crm.contacts.add(**row) for row in request.json["inputs"] if row["name"] != "Person 1"]
        return Reply(207, {"results": results, "errors": [{"message": "no vowels", "emails": [people[1]["email"]]}]})

    crm.contacts.use_batches(10)
    crm.on("POST /contacts/batch", partly)

    assert workspace.sync(status=1) == {"inserted": 2, "held": 1}
    assert states(workspace) == {people[1]["id"]: "failed"}
    assert "no vowels" in workspace.held()[people[1]["id"]]["reason"]
    workspace.sync(status=1)
    assert len(crm.writes) == 1


def test_a_batch_that_is_refused_whole_is_halved(workspace, shop, crm):
    shop.contacts.fill(61)
    crm.contacts.use_batches(64)
    crm.contacts.validate = lambda record: record["name"] == "Person 40" and "not this one"

    assert workspace.sync(status=1) == {"inserted": 63, "held": 1}
    assert len(crm.contacts) == 63
    assert len(crm.writes) == 13


def test_equal_match_values_never_share_a_call(workspace, shop, crm, people):
    twin = shop.contacts.add(name="Twin", email=people[0]["email"].upper())
    crm.contacts.use_batches(10)

    assert workspace.sync() == {"inserted": 4}
    assert sorted(len(request.json["inputs"]) for request in crm.writes) == [1, 3]
    assert (twin["id"], crm.contacts.one(name="Twin")["id"]) in workspace.links()


def test_wrapped_inputs_and_results_pair_by_position(workspace, crm, people):
    def result(row):
        if row["name"] == "Person 0":
            return {"status": "error", "code": "INVALID_DATA"}
        return {"status": "success", "details": {"id": crm.contacts.add(**row)["id"]}}

    crm.on("POST /bulk", lambda request, _: Reply(207, {"data": [result(row["fields"]) for row in request.json]}))
    batch = {"size": 10, "match": "position", "each": {"body": {"fields": "{record}"}}}
    crm.contacts.datatype["insert"] = {
        "path": "/bulk",
        "records": "data",
        "batch": batch | {"result": "details", "status": "status"},
    }

    assert workspace.sync(status=1) == {"inserted": 2, "held": 1}
    assert "INVALID_DATA" in workspace.held()[people[0]["id"]]["reason"]


def test_updates_and_deletes_go_in_batches(workspace, shop, crm, people):
    shape = {"body": {"inputs": "{records}"}, "records": "results", "batch": {"size": 10}}
    crm.contacts.datatype["update"] = {"path": "/contacts/batch", **shape}
    crm.contacts.datatype["delete"] = {"method": "POST", "path": "/contacts/batch/delete", **shape}
    workspace.sync()

    for person in people:
        shop.contacts.edit(person, city="Bergen")
    assert workspace.sync() == {"updated": 3}
    assert crm.contacts.values("city") == ["Bergen"] * 3
    shop.contacts.remove(people[0])
    shop.contacts.remove(people[1])
    assert workspace.sync() == {"deleted": 2}
    assert [len(request.json["inputs"]) for request in crm.writes[3:]] == [3, 2]


def test_a_put_keeps_what_someone_else_entered(workspace, shop, crm, people):
    crm.contacts.datatype["update"]["method"] = "PUT"
    workspace.sync()
    copy = crm.contacts.edit(crm.contacts.one(name="Person 0"), owner="Grace")
    shop.contacts.edit(people[0], city="Bergen")

    assert workspace.sync() == {"updated": 1}
    assert crm.contacts.one(id=copy["id"], name="Person 0", city="Bergen", owner="Grace")


def test_a_field_apart_has_its_own_request_when_it_changed(workspace, shop, crm, people):
    labels = {"method": "PUT", "path": "/labels/{id}", "body": {"names": "{record.labels}"}}
    crm.contacts.datatype["update"]["apart"] = {"labels": labels}
    crm.on("PUT /labels/*", faults.answer(204))
    workspace.sync()

    for change in [{"labels": ["a"], "city": "Bergen"}, {"labels": []}, {"city": "Bodø"}]:
        shop.contacts.edit(people[0], **change)
        assert workspace.sync() == {"updated": 1}
    assert [(request.method, request.json) for request in crm.writes[3:]] == [
        ("PATCH", {"city": "Bergen"}),
        ("PUT", {"names": ["a"]}),
        ("PUT", {"names": []}),
        ("PATCH", {"city": "Bodø"}),
    ]


def test_a_form_carries_any_text(workspace, shop, crm):
    crm.contacts.datatype["insert"]["form"] = "{record}"
    shop.contacts.add(name="a&b=c + 100% é")

    workspace.sync()
    assert crm.contacts.one(name="a&b=c + 100% é")


def test_a_duplicate_error_links_to_the_record_that_it_names(workspace, shop, crm, people):
    workspace.sync()
    existing = crm.contacts.add(name="Ada")
    ada = shop.contacts.add(name="Ada")
    crm.contacts.datatype["insert"]["existing_id"] = 'string.match(message, "Existing ID: (.+)")'
    crm.on("POST /contacts", faults.answer(409, {"message": f"Taken. Existing ID: {existing['id']}"}))

    workspace.sync()
    assert (ada["id"], existing["id"]) in workspace.links()


@pytest.mark.parametrize(
    ("status", "declared", "state"),
    [(500, {}, "pending"), (500, {"refused": 'code == "INVALID"'}, "failed"), (200, {"errors": ["code"]}, "failed")],
)
def test_a_connector_can_make_a_failure_definite(workspace, crm, people, status, declared, state):
    crm.contacts.datatype["insert"] |= declared
    crm.on(
        "POST *", faults.answer(status, {"code": "INVALID"}), when=lambda request: request.json["name"] == "Person 0"
    )

    assert workspace.sync(status=1) == {"inserted": 2, "held": 1}
    assert states(workspace) == {people[0]["id"]: state}


def test_a_composite_id_names_its_parts_in_a_path(workspace, shop, crm, people):
    crm.contacts.datatype |= {
        "id": ["id", "city"],
        "get": None,
        "delete": {"path": "/contacts/{id.id}"},
        "update": {"path": "/contacts/{id.id}", "query": {"in": "{id.city}"}},
    }
    workspace.sync()
    shop.contacts.edit(people[0], name="Ada")

    assert workspace.sync() == {"updated": 1}
    assert crm.writes[-1].target == f"/contacts/{crm.contacts.one(name='Ada')['id']}?in=Oslo"


@pytest.mark.parametrize(("declared", "method"), [(True, "PUT"), ("version", "PATCH"), ({"header": "ETag"}, "PATCH")])
def test_an_edit_between_the_read_and_the_write_is_noticed_by_if_match(workspace, shop, crm, people, declared, method):
    workspace.sync()
    crm.contacts.datatype["update"] |= {"method": method, "if_match": declared}
    copy = crm.contacts.edit(crm.contacts.one(name="Person 0"), version="1")

    def read_then_edit(_request, proceed):
        reply = proceed()
        crm.contacts.edit(copy, version="2", notes="theirs")
        return Reply(200, reply.body, {"ETag": reply.body["version"]})

    crm.on("GET /contacts/*", read_then_edit)
    crm.on(f"{method} *", lambda request, go: go() if request.headers["If-Match"] == copy["version"] else Reply(412))
    shop.contacts.edit(people[0], city="Bergen")

    assert workspace.sync() == {"updated": 1}
    assert [request.headers["If-Match"] for request in crm.requests(f"{method} *")] == ["1", "2"]
    assert (copy["city"], copy["notes"]) == ("Bergen", "theirs")
