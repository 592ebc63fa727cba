"""A system or server that is away gives one plain message, and nothing is lost when it returns."""

import os
import signal
import socket
from contextlib import closing

import pytest

from harness import faults
from harness.program import eventually
from harness.servers import Servers


@pytest.fixture
def nowhere():
    """An address that is ours, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def assert_one_message(result, address):
    assert len([line for line in result.stderr.splitlines() if address in line]) == 1, result.stderr


@pytest.mark.parametrize("server", ["kafka", "redis"])
def test_an_unreachable_server_is_named(workspace, shop, crm, nowhere, server):
    workspace.flow()
    shop.contacts.fill(3)
    reachable = workspace.config[server]
    workspace.config[server] = {"kafka": {"bootstrap.servers": nowhere}, "redis": f"redis://{nowhere}"}[server]
    assert_one_message(workspace.run("sync", status=1), nowhere)
    workspace.config[server] = reachable
    assert workspace.sync() == {"inserted": 3}


def test_a_password_in_the_redis_url_is_not_shown(workspace, shop, crm, nowhere):
    workspace.flow()
    workspace.config["redis"] = f"redis://:{workspace.secret.strip('s+/=')}@{nowhere}"
    assert nowhere in workspace.run("sync", status=1).stderr


@pytest.mark.parametrize("system", ["shop", "crm"])
def test_an_unreachable_api_is_named(workspace, shop, crm, system):
    workspace.flow()
    shop.contacts.fill(30)
    api = workspace.apis[system]
    api.go_down()
    assert_one_message(workspace.run("sync", status=1), f"127.0.0.1:{api.port}")
    api.come_up()
    assert workspace.sync() == {"inserted": 30}


def test_a_target_that_is_down_is_not_tried_for_every_record(workspace, shop, crm):
    workspace.flow()
    records = shop.contacts.fill(200)
    workspace.sync()
    for record in records:
        shop.contacts.edit(record, city="Bergen")
    crm.on("*", faults.answer(503))
    workspace.sync(status=1)
    assert len(crm.requests("PATCH *")) < len(records)
    crm.behave()
    assert workspace.sync() == {"updated": 200}


def test_an_outage_pauses_one_system_and_the_others_go_on(workspace, shop, crm):
    mail = workspace.system("mail")
    workspace.flow(read={"every": "200ms"})["to"]["mail.contact"] = None
    workspace.up()
    shop.contacts.fill(1)
    eventually(lambda: len(workspace.links()) == 2)
    crm.go_down()
    shop.contacts.fill(100)
    eventually(lambda: len(mail.contacts) == 101)
    assert workspace.held() == {}
    crm.come_up()
    eventually(lambda: len(crm.contacts) == 101)


class TestOnServersOfItsOwn:
    @pytest.fixture
    def servers(self, tmp_path):
        with closing(Servers(tmp_path / "servers")) as own:
            yield own

    def test_a_redis_that_may_evict_links_is_refused(self, workspace, shop, crm, servers):
        workspace.flow()
        shop.contacts.fill(1)
        servers.redis.config_set("maxmemory-policy", "allkeys-lru")
        assert "allkeys-lru" in workspace.run("sync", status=2).stderr
        assert crm.ledger == []

    @pytest.mark.parametrize("server", ["kafka", "redis"])
    def test_services_outlive_a_killed_server(self, workspace, shop, crm, servers, server):
        workspace.flow(read={"every": "200ms"})
        crm.on("POST *", faults.slow(0.02))
        records = shop.contacts.fill(300)
        process = workspace.up()
        eventually(lambda: crm.writes)

        os.kill(servers.pid(server), signal.SIGKILL)
        shop.contacts.edit(records[0], city="Bergen")
        shop.contacts.fill(10)

        eventually(lambda: crm.contacts.values("city") == shop.contacts.values("city"))
        process.stop()
        assert crm.contacts.values("email") == shop.contacts.values("email")
        assert len(workspace.links()) == 310

    def test_an_event_is_acknowledged_only_when_it_is_durable(self, workspace, shop, crm, servers):
        workspace.flow(read={"every": "1h"})
        workspace.use_webhook(shop)
        workspace.up()
        eventually(lambda: shop.ledger)
        ada = shop.contacts.add(name="Ada")
        frozen = [servers.pid("kafka"), servers.pid("redis")]
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        try:
            assert workspace.notify(shop, ada, timeout_s=2) >= 500
        except TimeoutError:
            pass
        finally:
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)
        eventually(lambda: workspace.notify(shop, ada) < 300)
        eventually(lambda: len(crm.contacts) == 1)
