"""Logins, OAuth tokens and TLS. The workspace fails any test that prints or stores a token."""

import base64
import hashlib
import json
import re
import ssl
import subprocess
import urllib.error
import urllib.request
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from harness import auth, faults, paging
from harness.http import Reply
from harness.program import eventually


@pytest.fixture
def oauth(workspace, shop, crm):
    workspace.flow()
    crm.use_auth(auth.OAuth(rotating=True))
    shop.contacts.fill(1)
    workspace.sync()
    return crm.auth


def sync_after_expiry(workspace, shop, oauth, status=0):
    oauth.valid.clear()
    shop.contacts.fill(1)
    return workspace.run("sync", status=status)


@pytest.mark.parametrize("kind", [auth.Basic, auth.KeyInHeader, auth.KeyInQuery, auth.OAuth])
def test_each_login_works_and_stays_out_of_an_error_that_quotes_it(workspace, shop, crm, kind):
    workspace.flow()
    shop.use_auth(kind())
    shop.contacts.use_paging(paging.Link(2))
    crm.use_auth(kind())
    shop.contacts.fill(5)
    crm.on("POST /contacts", faults.echo_request(400), times=1)

    assert workspace.sync(status=1) == {"inserted": 4, "held": 1}
    assert "[secret]" in next(iter(workspace.held().values()))["reason"]
    assert all(request.target.count("api_key") <= 1 for request in shop.ledger)


def test_a_wrong_login_stops_the_system_and_a_later_run_goes_on(workspace, shop, crm):
    workspace.flow(match=[])
    shop.contacts.fill(50)
    crm.on("*", faults.answer(401))
    assert "refuses the login" in workspace.run("sync", status=1).stderr
    assert len(crm.ledger) < 15

    crm.behave()
    assert workspace.sync() == {"inserted": 50}


def test_a_token_is_kept_between_runs_and_a_rotated_one_is_presented(workspace, shop, crm, oauth):
    shop.contacts.fill(1)
    workspace.sync()
    assert oauth.granted == 1

    for _ in range(2):
        sync_after_expiry(workspace, shop, oauth)
    assert (oauth.granted, len(crm.requests("POST /token")), len(crm.contacts)) == (3, 3, 4)


def test_two_processes_that_meet_expiry_together_refresh_once(workspace, shop, crm):
    crm.use_auth(auth.OAuth(rotating=True))
    crm.connector["concurrency"] = 10
    gate = faults.Gate()
    crm.on("POST /token", faults.slow(0.3))
    for name in "lead", "customer":
        shop.collection(name).fill(10)
        crm.collection(name)
        crm.on(f"POST /{name}s", gate)
        workspace.flow(name, f"shop.{name}", f"crm.{name}")
    for service in ["collect"], ["transform"], ["share", "--only", "crm.lead"], ["share", "--only", "crm.customer"]:
        workspace.start("run", *service)
    gate.wait_for(20)

    crm.auth.valid.clear()
    gate.open()
    eventually(lambda: sum(request.status == 201 for request in crm.writes) == 20)
    assert len(crm.requests("POST /token")) == 2


def test_a_rotated_token_is_stored_before_it_is_used(workspace, shop, crm, oauth):
    gate = faults.Gate()
    crm.on("* /contacts*", gate, times=1, when=lambda request: "access-2" in request.headers["Authorization"])
    crm.contacts.datatype["insert"]["upsert"] = True
    oauth.valid.clear()
    shop.contacts.fill(1)
    process = workspace.start("sync")
    gate.wait_for()
    process.kill()
    gate.drop()

    sync_after_expiry(workspace, shop, oauth)
    assert oauth.granted == 3


def test_a_stop_waits_for_a_refresh_that_is_under_way(workspace, shop, crm, oauth):
    crm.on("POST /token", faults.slow(1), times=1)
    oauth.valid.clear()
    shop.contacts.fill(1)
    process = workspace.start("sync")
    eventually(lambda: oauth.granted == 2)
    process.stop(status=None)

    sync_after_expiry(workspace, shop, oauth)
    assert len(crm.contacts) == 3


def test_a_reply_without_a_refresh_token_or_with_an_error_erases_nothing(workspace, shop, crm, oauth):
    def access_only(_request, _proceed):
        oauth.valid.add("only-access")
        return Reply(200, {"access_token": "only-access"})

    crm.on("POST /token", access_only, times=1)
    sync_after_expiry(workspace, shop, oauth)
    crm.on("POST /token", faults.answer(200, {"error": "busy"}))
    assert "busy" in sync_after_expiry(workspace, shop, oauth, status=1).stderr

    crm.behave()
    workspace.sync()
    assert (oauth.granted, len(crm.contacts)) == (2, 3)


def test_a_token_is_renewed_before_it_expires(workspace, shop, crm):
    workspace.flow()
    crm.use_auth(auth.OAuth(expires_in=1))
    crm.connector["concurrency"] = 1
    crm.connector["auth"]["client_auth"] = "basic"
    crm.on("POST /contacts", faults.slow(0.6))
    shop.contacts.fill(3)

    workspace.sync()
    assert crm.auth.granted >= 2


def test_login_uses_pkce_and_its_tokens_serve_later_runs(workspace, shop, crm):
    def redeem(request, _proceed):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(request.json["code_verifier"].encode()).digest())
        assert (challenge.decode().rstrip("="), request.json["code"]) == (asked["code_challenge"], "the-code")
        return Reply(200, {"access_token": "expired", "refresh_token": f"refresh-0-{workspace.secret}"})

    def come_back(state):
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return browser.open(f"{asked['redirect_uri']}?{urlencode({'code': 'the-code', 'state': state})}")

    workspace.flow()
    shop.contacts.fill(1)
    crm.use_auth(auth.OAuth(rotating=True))
    crm.connector["auth"] |= {"refresh_token": None, "authorize_url": "/authorize", "scope": "read write"}
    assert "syncline login crm" in workspace.run("sync", status=1).stderr

    crm.on("POST /token", redeem, times=1)
    process = workspace.start("login", "crm", "--port", "0")
    address = eventually(lambda: re.search(r"http\S+/authorize\S+", process.stdout))[0]
    asked = dict(parse_qsl(urlsplit(address).query))
    assert (asked["scope"], asked["code_challenge_method"]) == ("read write", "S256")
    with pytest.raises(urllib.error.HTTPError) as refusal:
        come_back("forged")
    refusal.value.close()
    come_back(asked["state"]).close()
    process.wait()
    assert workspace.sync() == {"inserted": 1}


def make_certificate(folder, name, address):
    command = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name}"
    files = f"-keyout {name}.key -out {name}.pem -addext subjectAltName=IP:{address}"
    subprocess.run(["openssl", *command.split(), *files.split()], cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.pem", folder / f"{name}.key"


@pytest.mark.parametrize(
    ("address", "given", "works"),
    [
        ("127.0.0.1", ["ca_file", "certificate", "key"], True),
        ("127.0.0.1", ["certificate", "key"], False),
        ("127.0.0.1", ["ca_file"], False),
        ("127.0.0.2", ["ca_file", "certificate", "key"], False),
    ],
)
def test_tls_is_verified_both_ways(workspace, tmp_path, address, given, works):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*make_certificate(tmp_path, "server", address))
    context.load_verify_locations(make_certificate(tmp_path, "client", "127.0.0.1")[0])
    context.verify_mode = ssl.CERT_REQUIRED
    shop = workspace.system("shop", tls=context)
    files = {"ca_file": "../../server.pem", "certificate": "../../client.pem", "key": "../../client.key"}
    shop.connector["tls"] = {key: files[key] for key in given}

    workspace.run("probe", "shop", status=0 if works else 1)
    assert bool(shop.ledger) == works


def test_a_401_from_one_endpoint_does_not_stop_writes_for_ever(workspace, shop, crm):
    crm.collection("deal")
    shop.collection("deal")
    workspace.flow("deals", "crm.deal", "shop.deal")
    workspace.flow(match=[], read={"every": "200ms"})
    crm.on("GET /deals", faults.answer(401))
    process = workspace.up()
    eventually(lambda: "refuses the login" in process.stderr)

    shop.contacts.fill(3)
    eventually(lambda: len(crm.contacts) == 3)


def test_a_hook_verifies_deliveries_and_a_challenge_is_answered(workspace, shop, crm):
    workspace.flow(read={"every": "1h"})
    shop.connector["hooks"] = "hooks.lua"
    shop.connector["webhook"] = {"verify": "hook", "id": "id", "challenge": "challenge"}
    check = 'from_base64(delivery.headers["x-proof"] or "") == hash("sha1", settings.token .. delivery.body)'
    workspace.write("connectors/shop/hooks.lua", f"return {{ verify_webhook = function(delivery) return {check} end }}")
    workspace.up()
    eventually(lambda: shop.ledger and shop.ledger[0].status)
    body = json.dumps({"id": shop.contacts.add(name="Ada")["id"]})
    proof = base64.b64encode(hashlib.sha1((workspace.secret + body).encode()).digest())

    assert workspace.request("POST", "/hooks/shop", '{"challenge": "abc"}') == (200, b"abc")
    assert workspace.request("POST", "/hooks/shop", body)[0] == 401
    assert workspace.request("POST", "/hooks/shop", body, {"X-Proof": proof})[0] == 200
    eventually(lambda: len(crm.contacts) == 1)
