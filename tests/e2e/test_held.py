"""A record that cannot be mapped or written is held with its reason, and the others go on."""

import os

import pytest

from harness import faults


def named(name):
    return lambda request: request.json.get("name") == name


@pytest.fixture
def ada(workspace, shop, crm):
    """The one record, of three in a flow, that a test makes trouble for."""
    workspace.flow()
    shop.contacts.fill(1)
    record = shop.contacts.add(name="Ada", city="Oslo")
    shop.contacts.fill(1)
    return record


def test_a_mapping_error_holds_the_record_until_it_is_mended(workspace, shop, crm, ada):
    workspace.flow(write=workspace.mapping("name", {"source": "email", "target": "mail", "require": True}))

    assert workspace.sync(status=1) == {"inserted": 2, "held": 1}
    held = workspace.held()[ada["id"]]
    assert (held["source_type"], held["state"]) == ("shop.contact", "failed")
    assert "mail" in held["reason"]
    assert ada["id"] in workspace.run("held").stdout

    shop.contacts.edit(ada, email="ada@example.com")
    assert workspace.sync() == {"inserted": 1}
    assert workspace.held() == {}


def test_retry_maps_again_with_the_mended_mapping(workspace, crm, ada):
    workspace.flow(write=workspace.mapping("name", {"source": "email", "target": "mail", "require": True}))
    workspace.sync(status=1)
    workspace.mapping("name", {"source": "email", "target": "mail"})
    workspace.run("retry")
    assert workspace.sync() == {"inserted": 1}


def test_on_error_warn_writes_the_rest_of_the_record(workspace, crm, ada):
    write = workspace.mapping("name", {"source": "email", "target": "mail", "require": True})
    workspace.flow(write=write | {"on_error": "warn"})
    assert workspace.sync() == {"inserted": 3}
    assert any(row["level"] == "warning" and "mail" in row["message"] for row in workspace.report("activity"))


def test_a_filter_that_fails_holds_the_record(workspace, ada):
    workspace.flow(read={"filter": "#email > 3"})
    assert workspace.sync(status=1) == {"inserted": 2, "held": 1}
    assert list(workspace.held()) == [ada["id"]]


def test_a_record_without_an_id_is_reported(workspace, shop, crm):
    workspace.flow()
    shop.on("GET *", faults.answer(200, {"results": [{"name": "nobody"}, 7, {"id": "1", "name": "Ada"}], "paging": {}}))
    workspace.sync(status=1)
    assert crm.contacts.values("name") == ["Ada"]
    assert any("id" in row["reason"] for row in workspace.held().values())


def test_a_record_too_large_for_a_message_is_held(workspace, shop, ada):
    shop.contacts.edit(ada, photo=os.urandom(10_000_000).hex())
    assert workspace.sync(status=1)["inserted"] == 2
    assert "large" in workspace.held()[ada["id"]]["reason"]
    shop.contacts.edit(ada, photo="small")
    assert workspace.sync() == {"inserted": 1}


def test_a_refusal_waits_for_retry(workspace, crm, ada):
    crm.on("POST *", faults.answer(422, {"message": "no such city"}), when=named("Ada"))
    assert workspace.sync(status=1) == {"inserted": 2, "held": 1}
    assert "no such city" in workspace.held()[ada["id"]]["reason"]

    crm.behave()
    assert workspace.sync(status=1) == {"held": 1}
    assert len(crm.writes) == 3

    workspace.run("retry", "contacts")
    assert workspace.sync() == {"inserted": 1}


def test_a_refused_update_is_part_of_the_next(workspace, shop, crm, ada):
    workspace.sync()
    crm.on("PATCH *", faults.answer(422), times=1)
    shop.contacts.edit(ada, city="Bergen")
    workspace.sync(status=1)
    shop.contacts.edit(ada, age=36)
    assert workspace.sync() == {"updated": 1}
    assert crm.writes[-1].json == {"city": "Bergen", "age": 36}


def test_undoing_a_refused_change_ends_the_hold(workspace, shop, crm, ada):
    workspace.sync()
    crm.on("PATCH *", faults.answer(422))
    shop.contacts.edit(ada, city="Atlantis")
    workspace.sync(status=1)
    shop.contacts.edit(ada, city="Oslo")
    assert workspace.sync() == {}


def test_an_update_is_tried_again_in_the_run_and_then_in_later_runs(workspace, shop, crm, ada):
    workspace.sync()
    crm.on("PATCH *", faults.answer(500))
    shop.contacts.edit(ada, city="Bergen")
    workspace.sync(status=1)
    assert len(crm.requests("PATCH *")) == crm.connector["retry"]["attempts"]
    assert workspace.held()[ada["id"]]["state"] == "failed"
    crm.behave()
    assert workspace.sync() == {"updated": 1}


def test_only_the_record_that_failed_is_sent_again(workspace, crm, ada):
    crm.on("POST *", faults.answer(503, headers={"Retry-After": "0"}), times=1, when=named("Ada"))
    assert workspace.sync() == {"inserted": 3}
    assert (len(crm.writes), len(crm.contacts)) == (4, 3)


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(faults.reset_after_storing, id="reset"),
        pytest.param(faults.cut_off, id="cut off"),
        pytest.param(faults.slow(3), id="timeout"),
        pytest.param(faults.after_storing(500), id="500"),
        pytest.param(faults.after_storing(201, {}), id="no id"),
    ],
)
def test_an_insert_of_unknown_outcome_is_never_sent_again(workspace, shop, crm, ada, fault):
    crm.connector |= {"timeout": "2s", "concurrency": 1}  # so that Ada's connection is a reused one
    crm.on("POST *", fault, when=named("Ada"))
    assert workspace.sync(status=1) == {"inserted": 2, "held": 1}
    crm.behave()

    workspace.run("retry")
    shop.contacts.edit(ada, city="Bergen")
    workspace.sync("--full", status=1)

    assert workspace.held()[ada["id"]]["state"] == "pending"
    assert len(crm.writes) == 3


def test_a_connection_closed_in_silence_does_not_make_the_client_resend(workspace, shop, crm):
    workspace.flow()
    shop.contacts.fill(6)
    crm.connector["concurrency"] = 1
    crm.on("POST *", faults.close_after_storing, skip=2, times=1)
    assert workspace.sync(status=1) == {"inserted": 5, "held": 1}
    assert crm.contacts.values("email") == shop.contacts.values("email")


def test_resend_settles_a_pending_insert(workspace, crm, ada):
    crm.on("POST *", faults.reset, times=1, when=named("Ada"))
    workspace.sync(status=1)
    workspace.run("resend", "shop.contact", ada["id"])
    assert workspace.sync() == {"inserted": 1}
    assert crm.contacts.one(name="Ada")


def test_an_imported_link_settles_a_pending_insert(workspace, shop, crm, ada):
    crm.on("POST *", faults.reset_after_storing, times=1, when=named("Ada"))
    workspace.sync(status=1)
    shop.contacts.edit(ada, city="Bergen")
    workspace.sync(status=1)

    row = f"shop.contact,{ada['id']},crm.contact,{crm.contacts.one(name='Ada')['id']}"
    workspace.write("links.csv", f"source_type,source_id,target_type,target_id\n{row}\n")
    workspace.run("links", "import", "links.csv")
    workspace.sync()

    assert crm.contacts.one(name="Ada")["city"] == "Bergen"


def test_an_idempotency_key_settles_an_unknown_insert(workspace, crm, ada):
    crm.contacts.datatype["insert"]["idempotency_header"] = "Idempotency-Key"
    crm.on("POST *", faults.reset_after_storing, times=1, when=named("Ada"))
    assert workspace.sync() == {"inserted": 3}
    assert (ada["id"], crm.contacts.one(name="Ada")["id"]) in workspace.links()
    assert len({write.headers["Idempotency-Key"] for write in crm.writes}) == 3


def test_an_upsert_is_simply_repeated(workspace, crm, ada):
    crm.contacts.datatype["insert"]["upsert"] = True
    crm.on("POST *", faults.reset, times=1, when=named("Ada"))
    assert workspace.sync() == {"inserted": 3}


def test_a_look_up_settles_an_unknown_insert(workspace, crm, ada):
    crm.contacts.use_find("name")
    crm.on("POST *", faults.reset_after_storing, times=1, when=named("Ada"))
    workspace.sync()
    assert (ada["id"], crm.contacts.one(name="Ada")["id"]) in workspace.links()


@pytest.mark.parametrize("consistent", [False, True])
def test_an_empty_look_up_proves_nothing_unless_it_is_consistent(workspace, crm, ada, consistent):
    crm.contacts.use_find("name", consistent=consistent)
    crm.on("POST *", faults.reset, times=1, when=named("Ada"))
    workspace.sync(status=0 if consistent else 1)
    assert len(crm.contacts) == (3 if consistent else 2)


def test_a_later_run_looks_again_when_the_index_has_caught_up(workspace, crm, ada):
    crm.contacts.use_find("name")
    crm.on("POST *", faults.reset_after_storing, times=1, when=named("Ada"))
    crm.on("GET /contacts", faults.answer(200, {"results": [], "paging": {}}))
    workspace.sync(status=1)
    crm.behave()
    workspace.sync()
    assert len(crm.writes) == len(workspace.links()) == 3


def test_a_secret_that_an_error_quotes_is_not_kept(workspace, crm, ada):
    crm.on("POST *", faults.echo_request(400))
    workspace.sync(status=1)
    assert "bad request" in workspace.held()[ada["id"]]["reason"]
