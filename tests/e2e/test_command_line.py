"""Usage, configuration errors, and the servers that syncline starts by itself."""

import os
import pty
import re
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from harness import faults
from harness.program import PROGRAM, ROOT, eventually
from harness.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    """A workspace that names no servers."""
    with closing(Workspace(tmp_path)) as built:
        yield built


def test_version_and_help(syncline):
    assert re.fullmatch(r"syncline \d+\.\d+\.\d+\S*\n", syncline("--version").stdout)
    overview = syncline("--help").stdout
    for command in ("check", "map", "sync", "up", "run", "links", "held"):
        assert command in overview
        assert f"syncline {command}" in syncline(command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("synk", "synk"),
        ("sync --fool", "--fool"),
        ("sync contact", "contact"),
        ("sync contacts surplus", "usage"),
        ("run baker", "baker"),
        ("run share --only crm.nothing", "crm.nothing"),
        ("approve nothing", "nothing"),
        ("resend shop.nothing 1", "shop.nothing"),
        ("check -C nowhere", "nowhere"),
    ],
)
def test_wrong_usage_is_named(workspace, shop, crm, arguments, named):
    workspace.flow()
    assert named in workspace.run(*arguments.split(), status=2).stderr


def test_check_is_offline(workspace, shop, crm):
    workspace.flow()
    workspace.run("check")
    assert shop.ledger == crm.ledger == []
    assert not (workspace.folder / ".syncline").exists()


SHOP, CRM = "connectors/shop/connector.yaml", "connectors/crm/connector.yaml"


@pytest.mark.parametrize(
    ("file", "right", "wrong", "told"),
    [
        ("syncline.yaml", "every:", "evry:", "every"),
        ("syncline.yaml", "30s", "soon", "soon"),
        ("syncline.yaml", "crm.contact:", "crm.contacts:", "contacts"),
        ("syncline.yaml", "shop.contact:", "shopp.contact:", "shopp"),
        ("syncline.yaml", "./connectors/crm", "./connectors/erp", "erp"),
        ("syncline.yaml", "mapping.yaml", "lost.yaml", "lost.yaml"),
        ("syncline.yaml", "PLANTED_SECRET", "NOT_SET", "NOT_SET"),
        ("syncline.yaml", "age > 18", "age >", "Lua"),
        ("syncline.yaml", "    settings:", "\tsettings:", ""),
        (SHOP, "records:", "recrods:", "records"),
        (SHOP, "type: cursor", "type: curser", "cursor"),
        (CRM, "{settings.url}", "{settings.uri}", "uri"),
        ("mapping.yaml", "source: name", "source: names[0]", "1"),
    ],
)
def test_a_configuration_error_names_file_line_and_cause(workspace, shop, crm, file, right, wrong, told):
    workspace.flow(read={"every": "30s", "filter": "age > 18"}, write=workspace.mapping("name"))
    workspace.save()
    workspace.config = None
    text = (workspace.folder / file).read_text()
    workspace.write(file, text.replace(right, wrong, 1))
    line = text[: text.index(right)].count("\n") + 1
    for command in ("check", "sync"):
        message = workspace.run(command, status=2).stderr
        assert f"{file}:{line}" in message
        assert told in message
    assert not (workspace.folder / ".syncline").exists()


def test_a_flow_needs_the_operations_that_it_uses(workspace, shop, crm):
    workspace.flow()
    del shop.contacts.datatype["list"]
    assert "list" in workspace.run("check", status=2).stderr


def test_a_cycle_of_flows_is_refused_with_advice(workspace, shop, crm):
    workspace.system("mail")
    workspace.flow()
    workspace.flow("onwards", "crm.contact", "mail.contact")
    workspace.flow("back", "mail.contact", "shop.contact")
    assert "one flow" in workspace.run("check", status=2).stderr


def test_files_saved_on_windows_and_mounted_secrets(workspace, shop, crm):
    workspace.flow(write=workspace.mapping("name"))
    workspace.write("secrets/crm", workspace.secret + "\r\n")
    crm.settings["token"] = "${file:secrets/crm}"
    workspace.save()
    workspace.config = None
    for file in workspace.folder.rglob("*.yaml"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    shop.contacts.fill(1)
    assert workspace.sync() == {"inserted": 1}


@pytest.mark.parametrize(("named", "missing"), [("KAFKA", "REDIS"), ("REDIS", "KAFKA")])
def test_naming_only_one_server_is_an_error(workspace, shop, crm, servers, named, missing):
    workspace.flow()
    address = {"KAFKA": servers.kafka_properties["bootstrap.servers"], "REDIS": servers.redis_url}[named]
    assert f"SYNCLINE_{missing}" in workspace.run("sync", env={f"SYNCLINE_{named}": address}, status=2).stderr


def local_servers_run(workspace):
    pid_files = workspace.folder.glob(".syncline/*/pid")
    return any(Path(f"/proc/{file.read_text().strip()}/cwd").exists() for file in pid_files)


def test_local_servers_keep_their_data_and_stop_with_the_command(workspace, shop, crm):
    workspace.folder /= "a deep folder " + "x" * 100
    workspace.flow()
    shop.contacts.fill(3)
    assert workspace.sync() == {"inserted": 3}
    assert not local_servers_run(workspace)
    assert workspace.sync() == {}


def test_local_servers_are_shared_and_stop_after_a_kill(workspace, shop, crm):
    workspace.flow()
    shop.contacts.fill(3)
    process = workspace.up()
    eventually(lambda: len(workspace.links()) == 3)
    assert local_servers_run(workspace)
    process.kill()
    eventually(lambda: not local_servers_run(workspace))
    assert workspace.sync() == {}


def test_progress_is_drawn_only_on_a_terminal(workspace, shop, crm):
    workspace.flow()
    crm.on("POST *", faults.slow(0.3))
    shop.contacts.fill(20)
    assert "\r" not in workspace.run("sync").output

    shop.contacts.fill(20)
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as out:
        environment = workspace.environment | {"TERM": "xterm"}
        subprocess.run([PROGRAM, "sync"], cwd=workspace.folder, env=environment, stdout=out, stderr=out, check=True)
        assert re.search(rb"\r(?!\n)", shown.read(65536))


def test_the_demo_ends_with_one_write():
    environment = os.environ | {"SYNCLINE_PROGRAM": str(PROGRAM)}
    shown = subprocess.run([ROOT / "examples/demo/run"], env=environment, capture_output=True, text=True, check=True)
    assert "received 100 calls" in shown.stdout
    assert re.findall(r"^(?:POST|PATCH) \S+ (.*)", shown.stdout, re.MULTILINE) == ['{"city": "Lisbon"}']
