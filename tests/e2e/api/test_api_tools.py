"""`connectors`, `probe` and a connector's Lua hooks. None of them needs a server."""

import hashlib
import hmac
import json
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from harness import faults, paging
from harness.http import Reply
from harness.program import ROOT
from harness.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    with closing(Workspace(tmp_path)) as built:
        yield built


@pytest.fixture
def contacts(crm):
    crm.contacts.use_paging(paging.Cursor(2))
    crm.contacts.use_since()
    crm.contacts.use_find()
    crm.contacts.fill(5)
    return crm.contacts


def failures(workspace, *flags):
    rows = workspace.report("probe", "crm", *flags, status=1)
    return {row["check"]: row["message"] for row in rows if row["result"] == "failed"}


def use_hooks(workspace, crm, functions):
    crm.connector["hooks"] = "hooks.lua"
    workspace.write("connectors/crm/hooks.lua", f"return {{ {functions} }}")


def test_connectors_shows_settings_and_endpoints_without_the_environment(workspace, crm):
    del workspace.environment["PLANTED_SECRET"]

    assert "crm" in [row["name"] for row in workspace.report("connectors")]
    (shown,) = workspace.report("connectors", "crm")
    assert shown["datatypes"]["contact"]["update"] == "PATCH /contacts/{id}"
    assert shown["settings"][1] == {"name": "token", "required": True, "secret": True}
    assert "GET /contacts (cursor paging)" in workspace.run("connectors", "./connectors/crm").stdout
    assert "nothing" in workspace.run("connectors", "nothing", status=2).stderr


def test_the_reference_names_every_key():
    def keys(schema):
        if isinstance(schema, dict):
            yield from schema.get("properties", {})
        for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else []:
            yield from keys(part)

    reference = Path(ROOT / "docs/connector-reference.md").read_text()
    schema = json.loads(Path(ROOT / "schemas/connector.schema.json").read_text())
    assert [key for key in set(keys(schema)) if f"`{key}`" not in reference] == []


def test_a_probe_only_reads(workspace, crm, contacts):
    crm.settings["url"] = f"http://localhost:{crm.port}/"
    rows = workspace.report("probe", "crm")

    assert [(row["check"], row["result"]) for row in rows] == [
        (c, "ok") for c in ("list", "ids", "since", "get", "find")
    ]
    assert rows[0]["message"] == "5 records on 3 pages"
    assert crm.writes == []


@pytest.mark.parametrize(("hours", "told"), [(-1000, "does not filter"), (5, "hides a record")])
def test_a_probe_finds_a_since_that_is_ignored_or_in_another_zone(workspace, crm, contacts, hours, told):
    parse = crm.parse_since
    crm.parse_since = lambda text: parse(text) + timedelta(hours=hours)

    assert told in failures(workspace)["since"]


def test_a_probe_finds_ids_that_change(workspace, crm, contacts):
    crm.on("GET /contacts", lambda *_: Reply(200, {"results": [{"id": crm.new_id()}]}))

    assert "not stable" in failures(workspace)["ids"]


def test_a_probe_names_a_wrong_login_and_a_wrong_path(workspace, crm, contacts):
    contacts.datatype["list"]["records"] = "items"
    assert '"items" is absent' in failures(workspace)["list"]

    crm.settings["token"] = "wrong"
    assert "refuses the login" in failures(workspace)["list"]


def test_a_writing_probe_reports_rewrites_and_cleans_up(workspace, crm, contacts):
    before = [dict(record) for record in contacts]
    contacts.rewrite = lambda record: record | ({"email": record["email"].lower()} if "email" in record else {})

    rows = workspace.report("probe", "crm", "--write")
    assert [request.method for request in crm.writes] == ["POST", "PATCH", "DELETE"]
    assert [row["message"].partition(":")[0] for row in rows if row["result"] != "ok"] == ["the API rewrote email"]
    assert list(contacts) == before


def test_a_writing_probe_finds_an_update_that_clears_and_a_delete_that_does_not(workspace, crm, contacts):
    contacts.datatype["update"] |= {"method": "PUT", "partial": True}
    crm.on("DELETE *", faults.answer(204))
    workspace.write("record.json", '{"name": "Trial", "city": "Oslo"}')

    found = failures(workspace, "--write", "--record", "record.json")
    assert "partial: false" in found["update"]
    assert "can still be read" in found["delete"]


def test_a_hook_signs_each_request(workspace, crm, contacts):
    def check(request, proceed):
        signed = f"{request.headers['X-Time']}{request.method}{request.target}".encode() + request.body
        genuine = (
            request.headers["X-Signature"] == hmac.new(workspace.secret.encode(), signed, hashlib.sha256).hexdigest()
        )
        return proceed() if genuine else Reply(403)

    crm.use_auth(None)
    crm.on("*", check)
    use_hooks(
        workspace,
        crm,
        """sign = function(r)
        local signature = hex(hmac("sha256", settings.token, r.time .. r.method .. r.path .. r.body))
        return { headers = { ["X-Time"] = r.time, ["X-Signature"] = signature } }
    end""",
    )

    workspace.run("probe", "crm", "--write")
    assert len(crm.writes) == 3


def test_hooks_read_a_reply_and_choose_the_next_page(workspace, crm):
    crm.contacts.datatype |= {"updated": None, "get": None, "list": {"path": "/lines", "paginate": "hook"}}
    lines = {None: b'{"id":1}\n{"id":2}\n', "2": b'{"id":3}\n', "3": b""}
    crm.on("GET /lines", lambda request, _: Reply(200, lines[request.query.get("from")]))
    use_hooks(
        workspace,
        crm,
        r"""
        read_reply = function(reply)
            return { body = map(filter(split(reply.text, "\n"), function(line) return line ~= "" end), from_json) }
        end,
        next_page = function(page)
            if #page.body > 0 then return { query = { from = page.body[#page.body].id } } end
        end""",
    )

    assert workspace.report("probe", "crm")[0]["message"] == "3 records on 3 pages"


@pytest.mark.parametrize(
    ("functions", "status", "told"),
    [
        ("sign = function() error('no key') end", 1, "no key"),
        ("sign = function() return { header = {} } end", 1, 'unknown key "header"'),
        ("read_reply = function() while true do end end", 1, "read_reply"),
        ("sing = function() end", 2, "sign"),
    ],
)
def test_a_mistake_in_a_hook_is_named(workspace, crm, functions, status, told):
    use_hooks(workspace, crm, functions)

    assert told in workspace.run("probe", "crm", status=status).output
