"""Values arrive exactly as they left."""

import pytest

from harness import exact, faults

AWKWARD = (
    '{"price":19.90,"big":12345678901234567890123,"tiny":1e-30,"sum":0.30000000000000004,"minus":-0.0,"zip":"0042",'
    '"none":null,"empty":"","zero":0,"no":false,"tags":[],"meta":{},"nested":[[],{},[null]],'
    '"nul":"ab\\u0000cd","text":"Zo\\u00eb \\ud83d\\ude00 \\"\\\\\\n","a.b":1}'
)


@pytest.mark.parametrize("batched", [False, True])
def test_awkward_values_keep_their_text(workspace, shop, crm, batched):
    workspace.flow()
    if batched:
        crm.contacts.use_batches(10, match="zip")
    shop.contacts.add(**exact.loads(AWKWARD))
    workspace.sync()
    sent = crm.writes[0].json
    assert exact.dumps(sent["inputs"][0] if batched else sent) == AWKWARD


def test_awkward_values_survive_being_held(workspace, shop, crm):
    workspace.flow()
    shop.contacts.add(**exact.loads(AWKWARD))
    crm.on("POST *", faults.answer(422, {"message": "not today"}))
    workspace.sync(status=1)
    crm.behave()
    workspace.run("retry")
    workspace.sync()
    assert exact.dumps(crm.writes[-1].json) == AWKWARD


def test_each_kind_of_emptiness_is_a_change(workspace, shop, crm):
    workspace.flow()
    kinds = [8, 0, False, "", None, [], {}, "0", exact.Number("0.0"), exact.Number("0.00")]
    records = [shop.contacts.add(n=index, value=value) for index, value in enumerate(kinds[:-1])]
    workspace.sync()
    for record, value in zip(records, kinds[1:], strict=True):
        shop.contacts.edit(record, value=value)
    assert workspace.sync() == {"updated": len(records)}
    assert [exact.dumps(crm.contacts.one(n=n)["value"]) for n in range(len(records))] == [*map(exact.dumps, kinds[1:])]


def test_an_absent_field_clears_nothing(workspace, shop, crm):
    workspace.flow()
    ada = shop.contacts.add(name="Ada", phone="555")
    workspace.sync()
    del ada["phone"]
    shop.contacts.edit(ada, name="Ada King")
    workspace.sync()
    assert crm.writes[-1].json == {"name": "Ada King"}


def test_the_order_of_keys_is_no_change(workspace, shop, crm):
    workspace.flow()
    ada = shop.contacts.add(name="Ada", lines=[{"sku": "a", "count": 1}])
    workspace.sync()
    shop.contacts.edit(ada, name=ada.pop("name"), lines=[{"count": 1, "sku": "a"}])
    assert workspace.sync() == {}


def test_ids_are_opaque(workspace, shop, crm):
    workspace.flow()
    ids = [12345678901234567890, 12345678901234567891, "007", 7, "a/b?c=d#e", "ü %41", "x:y|z", "{id}"]
    records = [shop.contacts.add(id=each, name=str(each)) for each in ids]
    crm.new_id = iter(ids).__next__
    workspace.sync()
    for record in records:
        shop.contacts.edit(record, twin=record["name"])

    assert workspace.sync() == {"updated": len(ids)}
    assert all(record["twin"] == record["name"] for record in crm.contacts)
    assert workspace.links() == sorted((record["name"], str(record["id"])) for record in crm.contacts)


def test_a_record_of_half_a_megabyte_passes(workspace, shop, crm):
    workspace.flow()
    shop.contacts.add(text="ø" * 250_000)
    workspace.sync()
    assert crm.contacts.one()["text"] == "ø" * 250_000
