"""A person who can be inserted only as the contact of a new customer."""

import pytest

from harness import faults


@pytest.fixture(autouse=True)
def customers(workspace, crm):
    def with_contact(fields):
        return fields | {"contact": crm.contacts.add(**fields["contact"])}

    customers = crm.collection("customer")
    customers.rewrite = with_contact
    del crm.contacts.datatype["insert"]
    crm.contacts.datatype["via"] = {
        "datatype": "customer",
        "only": ["insert"],
        "into": "contact",
        "body": {"name": "{record.company}"},
        "generated_id": "contact.id",
    }
    workspace.flow()
    return customers


def test_the_insert_makes_a_carrier_and_updates_go_direct(workspace, shop, crm):
    ada = shop.contacts.add(name="Ada", company="Acme")
    assert workspace.sync() == {"inserted": 1}
    copy = crm.contacts.one()
    assert workspace.links() == [(ada["id"], copy["id"])]
    shop.contacts.edit(ada, name="Ada L")
    assert workspace.sync() == {"updated": 1}
    assert [(request.path, request.json) for request in crm.writes] == [
        ("/customers", {"name": "Acme", "contact": {"name": "Ada", "company": "Acme"}}),
        (f"/contacts/{copy['id']}", {"name": "Ada L"}),
    ]
    assert workspace.report("diff", "contacts") == []


def test_the_id_is_by_default_that_of_what_the_reply_holds_at_into(workspace, shop, crm):
    del crm.contacts.datatype["via"]["generated_id"]
    ada = shop.contacts.add(name="Ada")
    workspace.sync()
    assert workspace.links() == [(ada["id"], crm.contacts.one()["id"])]


def test_a_batch_of_the_carrier_is_used_and_halved(workspace, shop, crm, customers):
    customers.use_batches(10, match="name")
    customers.validate = lambda fields: fields["name"] == "C3" and "not that one"
    people = [shop.contacts.add(name=f"P{n}", company=f"C{n}") for n in range(8)]
    assert workspace.sync(status=1) == {"inserted": 7, "held": 1}
    assert len(crm.writes[0].json["inputs"]) == 8
    del people[3]
    assert workspace.links() == sorted((one["id"], crm.contacts.one(name=one["name"])["id"]) for one in people)


def test_the_idempotency_key_of_the_carrier_settles_a_lost_reply(workspace, shop, crm, customers):
    customers.datatype["insert"]["idempotency_header"] = "Idempotency-Key"
    crm.on("POST /customers", faults.reset_after_storing, times=1)
    shop.contacts.add(name="Ada")
    assert workspace.sync() == {"inserted": 1}
    assert (len(crm.writes), len(customers), len(crm.contacts)) == (2, 1, 1)


def test_a_reply_without_the_generated_id_is_not_sent_again(workspace, shop, crm):
    crm.on("POST /customers", faults.after_storing(201, {"id": "customer"}))
    ada = shop.contacts.add(name="Ada")
    workspace.sync(status=1)
    held = workspace.held()[ada["id"]]
    assert held["state"] == "pending"
    assert 'no id of a contact at "contact.id"' in held["reason"]
    workspace.sync(status=1)
    assert len(crm.writes) == 1


def test_a_look_up_of_the_record_itself_settles_a_lost_reply(workspace, shop, crm):
    crm.contacts.use_find()
    crm.on("POST /customers", faults.reset_after_storing)
    ada = shop.contacts.add(name="Ada", email="ada@example.com")
    assert workspace.sync() == {"inserted": 1}
    assert (len(crm.writes), workspace.links()) == (1, [(ada["id"], crm.contacts.one()["id"])])


def test_the_id_of_an_existing_carrier_is_not_taken_for_the_record(workspace, shop, crm, customers):
    customers.datatype["insert"]["existing_id"] = "twin"
    crm.on("POST /customers", faults.answer(409, {"twin": "customer-1"}))
    shop.contacts.add(name="Ada")
    assert workspace.sync(status=1) == {"held": 1}
    assert workspace.links() == []


def test_the_write_mapping_of_the_carrier_shapes_it(workspace, shop, crm, customers):
    workspace.mapping({"source": "name", "target": "title", "require": True}, path="connectors/crm/customer.yaml")
    customers.datatype["write"] = "customer.yaml"
    shop.contacts.add(name="Ada", company="Acme")
    bo = shop.contacts.add(name="Bo")
    assert workspace.sync(status=1) == {"inserted": 1, "held": 1}
    assert [request.json for request in crm.writes] == [
        {"title": "Acme", "contact": {"name": "Ada", "company": "Acme"}}
    ]
    assert "crm.customer" in workspace.held()[bo["id"]]["reason"]


CHILD = {"parent": "customer_id", "list": "replace", "match": "email", "only": None, "body": None, "generated_id": None}


@pytest.mark.parametrize(
    ("keys", "lacking", "problem"),
    [
        ({"datatype": "client"}, None, 'another datatype of this connector, which "client" is not'),
        ({"datatype": "contact"}, None, 'which "contact" is not'),
        ({"datatype": None}, None, '"datatype"'),
        ({"into": None}, None, '"into"'),
        ({"into": "."}, None, '"into" must name a field'),
        ({"only": ["create"]}, None, 'not "create"'),
        ({"only": ["insert", "update"]}, None, 'its own "update"'),
        ({"list": "replace"}, None, '"list" needs "parent"'),
        ({"body": "{record}"}, None, '"body" must be a map'),
        ({"body": {"name": "{since}"}}, None, "since"),
        ({"generated_id": ["a", "b"]}, None, "as many paths"),
        ({}, "insert", 'customer needs its own "insert"'),
        (CHILD, "get", 'customer needs its own "get"'),
        (CHILD, "update", 'customer needs its own "update"'),
        (CHILD | {"list": None}, None, '"parent" needs "list"'),
        (CHILD | {"list": "merge"}, None, "merge"),
        (CHILD | {"match": None}, None, 'needs "match"'),
        (CHILD | {"match": "customer_id"}, None, 'a field other than "parent"'),
        (CHILD | {"generated_id": "id"}, None, 'does not go with "parent"'),
    ],
)
def test_check_refuses_a_via_that_cannot_work(workspace, crm, customers, keys, lacking, problem):
    via = crm.contacts.datatype["via"] | keys
    crm.contacts.datatype["via"] = {key: value for key, value in via.items() if value}
    customers.datatype.pop(lacking, None)
    output = workspace.run("check", status=2).output
    assert problem in output
    assert "connector.yaml:" in output
