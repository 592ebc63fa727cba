"""An old message that reaches share after a newer one, as it can after a crash or from a slow read."""

import pytest

from harness import faults


@pytest.fixture
def deliver_again(workspace, servers):
    """Puts the message with that city on the share topic once more."""

    def deliver(city):
        topic = f"{workspace.name}.crm.contact.share"
        message = next(each for each in servers.messages(workspace.name, topic) if city.encode() in each.value())
        servers.produce(topic, [(message.key(), message.value())], partition=message.partition())

    return deliver


def test_an_older_version_does_not_release_a_newer_one_that_is_held(workspace, shop, crm, deliver_again):
    workspace.flow()
    ada = shop.contacts.add(name="Ada", city="Oslo")
    workspace.sync()
    crm.contacts.validate = lambda record: record["city"] == "Bergen" and "not yet"
    shop.contacts.edit(ada, city="Bergen")
    workspace.sync(status=1)
    deliver_again("Oslo")
    assert workspace.sync(status=1) == {"held": 1}
    crm.contacts.validate = lambda record: None
    workspace.run("retry")
    workspace.sync()
    assert crm.contacts.values("city") == ["Bergen"]


@pytest.mark.parametrize("upserts", [False, True])
def test_an_older_version_is_not_written_over_one_of_unknown_outcome(workspace, shop, crm, deliver_again, upserts):
    workspace.flow()
    if upserts:
        crm.contacts.datatype["insert"]["upsert"] = True
        crm.on("POST *", faults.answer(422), times=1)
    ada = shop.contacts.add(name="Ada", city="Oslo")
    workspace.sync(status=None)
    shop.contacts.edit(ada, city="Bergen")
    crm.on("P*", faults.answer(422), times=1, skip=1)
    crm.on("P*", faults.after_storing(500), times=1)
    workspace.sync(status=1)
    deliver_again("Oslo")
    workspace.sync(status=1)
    assert [request.json["city"] for request in crm.writes] == ["Oslo", "Bergen", "Bergen"]
