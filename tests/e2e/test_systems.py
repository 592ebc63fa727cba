"""A linked system that has moved, been renamed or vanished."""

import pytest


@pytest.fixture(autouse=True)
def ada(workspace, shop, crm):
    workspace.flow()
    ada = shop.contacts.add(name="Ada", city="Oslo")
    workspace.sync()
    shop.contacts.edit(ada, city="Bergen")
    return ada


def test_a_new_host_stops_the_run_until_it_is_confirmed(workspace, crm):
    crm.settings["url"] = f"http://localhost:{crm.port}"
    message = workspace.run("sync", status=2).stderr
    assert "linked at 127.0.0.1, and is now at localhost" in message
    assert "syncline system confirm crm" in message
    assert len(crm.writes) == 1

    workspace.run("system", "confirm", "crm")
    assert workspace.sync() == {"updated": 1}


@pytest.mark.parametrize("old", ["shop", "crm"])
def test_a_new_name_stops_the_run_until_the_links_are_moved(workspace, crm, ada, old):
    workspace.config["systems"]["new"] = workspace.config["systems"].pop(old)
    workspace.flow(**{"source" if old == "shop" else "target": "new.contact"})
    assert f"syncline system rename {old} NEW" in workspace.run("sync", status=2).stderr

    workspace.run("system", "rename", old, "new")
    assert workspace.sync() == {"updated": 1}
    assert [request.json for request in crm.writes[1:]] == [{"city": "Bergen"}]
    (link,) = workspace.report("links")
    assert "new.contact" in (link["source_type"], link["target_type"])


def test_a_system_that_is_gone_keeps_its_links_for_its_return(workspace, crm):
    system, flow = workspace.config["systems"].pop("crm"), workspace.config["flows"].pop("contacts")
    workspace.run("sync", status=2)
    workspace.run("system", "confirm", "crm")
    assert workspace.sync() == {}

    workspace.config["systems"]["crm"], workspace.config["flows"]["contacts"] = system, flow
    assert workspace.sync() == {"updated": 1}


@pytest.mark.parametrize("arguments", ["confirm nothing", "rename crm shop", "rename nothing crm"])
def test_wrong_names_change_nothing(workspace, arguments):
    workspace.run("system", *arguments.split(), status=2)
    assert workspace.sync() == {"updated": 1}
