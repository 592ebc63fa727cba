"""deploy/local-servers, as its callers see it."""

import os
import signal
import socket
import stat
from contextlib import closing, suppress
from pathlib import Path
from shutil import rmtree

import confluent_kafka as kafka
import pytest
from confluent_kafka.admin import AdminClient, NewTopic

from harness.program import eventually
from harness.servers import Servers


def alive(pid):
    return Path(f"/proc/{pid}/cwd").exists()


def pids(servers):
    return [servers.pid("kafka"), servers.pid("redis")]


def store(servers):
    servers.redis.set("kept", "in Redis")
    servers.admin.create_topics([NewTopic("kept.topic", 1)])["kept.topic"].result()
    servers.produce("kept.topic", [("key", "in Kafka")])


def assert_stored(servers):
    assert servers.redis.get("kept") == b"in Redis"
    assert [message.value() for message in servers.messages("kept")] == [b"in Kafka"]


def test_callers_share_the_servers_and_the_last_stops_them(tmp_path):
    first = Servers(tmp_path)
    with closing(Servers(tmp_path)) as second:
        started = pids(first)
        store(first)
        first.close()
        assert_stored(second)
        assert pids(second) == started
    assert not any(map(alive, started))


def test_data_outlasts_a_stop_and_a_move_to_a_deep_odd_folder(tmp_path):
    with closing(Servers(tmp_path / "first")) as servers:
        store(servers)
    moved = (tmp_path / "first").rename(tmp_path / ("Mine døde, 100% $HOME " + "x" * 120))
    with closing(Servers(moved)) as servers:
        assert_stored(servers)


def test_only_the_owner_is_admitted(servers):
    assert stat.S_IMODE(servers.folder.stat().st_mode) == 0o700
    assert (servers.folder / ".gitignore").read_text() == "*\n"
    for pid in (*pids(servers), servers.lender.pid):
        assert servers.kafka_properties["sasl.password"] not in Path(f"/proc/{pid}/cmdline").read_text()
    for change in ({"sasl.password": "wrong"}, {"security.protocol": "PLAINTEXT"}):
        with pytest.raises(kafka.KafkaException):
            AdminClient(servers.kafka_properties | change | {"log_level": 0}).list_topics(timeout=1)


def restarted(folder, sign):
    with suppress(FileNotFoundError):
        return (folder / "log.previous").exists() and sign.lower() in (folder / "log").read_text().lower()


def test_killed_servers_come_back_at_the_same_address(tmp_path):
    with closing(Servers(tmp_path)) as servers:
        store(servers)
        killed = pids(servers)
        for pid in killed:
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: restarted(tmp_path / "kafka", "Server started") and restarted(tmp_path / "redis", "Ready"))
        del servers.admin  # whose connection may not have noticed yet
        assert_stored(servers)


def test_everything_killed_and_the_port_taken(tmp_path):
    servers = Servers(tmp_path)
    store(servers)
    killed = [servers.lender.pid, *pids(servers)]
    for pid in killed:
        os.kill(pid, signal.SIGKILL)
    servers.close()
    eventually(lambda: not any(map(alive, killed)))
    (tmp_path / "redis/pid").write_text(f"{os.getpid()}\n")  # the id has gone to another process
    port = int(servers.kafka_properties["bootstrap.servers"].rpartition(":")[2])
    with eventually(lambda: listen(port)), closing(Servers(tmp_path)) as again:
        assert_stored(again)


def listen(port):
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        return None


def test_servers_of_a_killed_caller_are_adopted(tmp_path):
    first = Servers(tmp_path)
    started = pids(first)
    first.lender.kill()
    first.close()
    with closing(Servers(tmp_path)) as second:
        assert pids(second) == started
    assert not any(map(alive, started))


def test_servers_end_when_their_folder_is_deleted(tmp_path):
    with closing(Servers(tmp_path / "gone")) as servers:
        started = pids(servers)
        (tmp_path / "gone/users.lock").unlink()
        rmtree(tmp_path / "gone", ignore_errors=True)
        eventually(lambda: not any(map(alive, started)))
