"""Files go from a source to a target by reference, and are moved once for each content."""

import email.policy
import random
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import auth, faults
from harness.http import Reply
from harness.program import eventually

PHOTO = random.Random(1).randbytes(700_000) + b"\r\n--\r\n\0"  # more than fits in memory before the disk is used
MULTIPART = {"files": "{file}", "title": "{record.title}"}


def parts(request):
    """A multipart body's parts, in order."""
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + request.body, policy=email.policy.HTTP)
    assert message.get_content_type() == "multipart/form-data"
    assert not message.defects
    return [(part.get_param("name", header="Content-Disposition"), part) for part in message.iter_parts()]


def fields(request):
    return {name: part.get_payload(decode=True) for name, part in parts(request)}


class Shelf:
    """Serves files under /media."""

    def __init__(self, api):
        self.api = api
        self.files = {}
        self.serve()

    def serve(self):
        self.api.on("GET */media/*", self._answer)

    def _answer(self, request, _proceed):
        content = self.files.get(request.path)
        return Reply(404) if content is None else Reply(200, content, {"Content-Type": "image/png"})

    def misbehave(self, pattern, handler, **options):
        self.api.behave()
        self.api.on(pattern, handler, **options)
        self.serve()

    def behave(self):
        self.api.behave()
        self.serve()

    def put(self, name, content=PHOTO):
        self.files[f"/media/{name}"] = content
        return f"/media/{name}"

    @property
    def downloads(self):
        return self.api.requests("GET */media/*")


@pytest.fixture
def media(shop):
    return Shelf(shop)


@pytest.fixture
def cdn(workspace):
    """Another origin, which the source has not declared."""
    return Shelf(workspace.system("cdn"))


@pytest.fixture
def assets(shop):
    collection = shop.collection("asset")
    collection.datatype["file"] = {"url": "{record.url}", "name": "{record.name}"}
    return collection


@pytest.fixture
def target(workspace, crm):
    """The datatype crm.upload, to which shop.asset flows."""
    datatype = crm.connector["datatypes"]["upload"] = {
        "id": "id",
        "insert": {"method": "POST", "path": "/upload", "multipart": dict(MULTIPART)},
        "update": {"method": "PATCH", "path": "/upload/{id}", "multipart": dict(MULTIPART)},
    }
    accept_uploads(crm)
    workspace.flow("assets", "shop.asset", "crm.upload")
    return datatype


def accept_uploads(crm):
    crm.on("POST /upload", lambda request, proceed: Reply(201, [{"id": crm.new_id()}]))
    crm.on("P* /upload/*", faults.answer(204))


def test_a_file_goes_as_a_part_among_text_ones(workspace, crm, media, assets, target, servers):
    assets.add(url=media.put("1", PHOTO + b"CONTENTMARK"), name="café.png", title="Blå")

    assert workspace.sync() == {"inserted": 1}

    (upload,) = crm.writes
    assert fields(upload) == {"files": PHOTO + b"CONTENTMARK", "title": "Blå".encode()}
    file = dict(parts(upload))["files"]
    assert (file.get_filename(), file.get_content_type()) == ("café.png", "image/png")
    assert media.downloads[0].headers["Authorization"] == f"Bearer {workspace.secret}"
    assert "CONTENTMARK" not in servers.contents(workspace.name)


@pytest.mark.parametrize("content", [PHOTO, b"short", b""], ids=len)
def test_a_file_goes_as_the_whole_body(workspace, crm, media, assets, target, content):
    crm.connector["headers"] = {"Content-Type": "application/json"}
    query = {"name": "{file.name}", "size": "{file.size}"}
    target["insert"] = {"path": "/upload", "query": query, "body": "{file}"}
    assets.add(url=media.put("a%20b+c.png", content) + "?width=1")

    assert workspace.sync() == {"inserted": 1}

    (upload,) = crm.writes
    assert (upload.body, upload.headers["Content-Type"]) == (content, "image/png")
    assert upload.query == {"name": "a b+c.png", "size": str(len(content))}


@pytest.mark.parametrize(
    ("template", "url", "asked"),
    [
        ("{record.url}", "media/x", "/media/x"),
        ("{settings.url}{record.url}", "/media/x?v=1", "/media/x?v=1"),
        ("/media/{record.url}", "x?v=1#", "/media/x%3Fv%3D1%23"),
        ("/media/{id}", "", "/media/shop-1"),
    ],
)
def test_how_a_url_is_made(workspace, media, assets, target, template, url, asked):
    assets.datatype["file"] = {"url": template}
    media.files[asked.partition("?")[0]] = b"x"
    assets.add(url=url)
    assert workspace.sync() == {"inserted": 1}
    assert [request.target for request in media.downloads] == [asked]


@pytest.mark.parametrize("detailed", [False, True])
def test_the_file_travels_beside_the_mappings(workspace, crm, media, assets, target, detailed):
    workspace.write("connectors/shop/read.yaml", {"mappings": [{"source": "name", "target": "label"}]})
    assets.datatype |= {"read": "read.yaml"} | ({"with": {".": {"path": "/assets/{id}"}}} if detailed else {})
    workspace.flow(
        "assets", "shop.asset", "crm.upload", write=workspace.mapping({"source": "label", "target": "title"})
    )
    asset = assets.add(url=media.put("1"), name="a.png")
    workspace.sync()
    assets.edit(asset, url=media.put("2", b"new"))

    assert workspace.sync() == {"updated": 1}
    assert list(map(fields, crm.writes)) == [{"files": PHOTO, "title": b"a.png"}, {"files": b"new"}]


def test_a_detail_request_may_name_the_file(workspace, shop, crm, media, assets, target):
    assets.datatype["with"] = {".": {"path": "/details/{id}"}}
    shop.on("GET /details/*", faults.answer(200, {"url": media.put("1")}))
    assets.add(title="Listed without its URL")
    assert workspace.sync() == {"inserted": 1}
    assert fields(crm.writes[0])["files"] == PHOTO


def test_a_childs_url_may_use_what_only_its_parent_shows(workspace, shop, crm, media, assets, target):
    assets.datatype |= {
        "list": {"for_each": "contact", "records": "photos"},
        "add": {"owner": "{parent.id}"},
        "file": {"url": "/media/{record.owner}/{id}"},
    }
    ada = shop.contacts.add(photos=[{"id": "portrait"}])
    media.put(f"{ada['id']}/portrait")
    assert workspace.sync() == {"inserted": 1}


def test_declaring_the_file_later_is_enough(workspace, crm, media, assets, target):
    assets.datatype["file"] = {"url": "{record.misspelt}"}
    assets.add(url=media.put("1"))
    assert workspace.sync(status=1) == {"held": 1}
    assets.datatype["file"] = {"url": "{record.url}"}
    assert workspace.sync() == {"inserted": 1}


def test_once_for_each_content(workspace, crm, media, assets, target):
    asset = assets.add(url=media.put("1"), title="First")
    workspace.sync()
    assert workspace.sync("--full") == {}

    assets.edit(asset, title="Second")
    assert workspace.sync() == {"updated": 1}
    assert fields(crm.writes[-1]) == {"title": b"Second"}
    assert len(media.downloads) == 1

    assets.edit(asset, url=media.put("moved"))
    assert workspace.sync() == {}
    assets.edit(asset, likes=1)
    assert workspace.sync() == {}
    assert (len(media.downloads), len(crm.writes)) == (2, 2)

    assets.edit(asset, url=media.put("retouched", PHOTO + b"!"))
    assert workspace.sync() == {"updated": 1}
    assert fields(crm.writes[-1]) == {"files": PHOTO + b"!"}


def test_a_version_says_when_to_download(workspace, crm, media, assets, target):
    assets.datatype["file"]["version"] = "{record.checksum}"
    asset = assets.add(url=media.put("1") + "?signature=a", checksum="a")
    workspace.sync()
    assets.edit(asset, url="/media/1?signature=b")
    assert workspace.sync() == {}
    assert len(media.downloads) == 1

    media.put("1", b"replaced in place")
    assets.edit(asset, checksum="b")
    assert workspace.sync() == {"updated": 1}
    assert fields(crm.writes[-1]) == {"files": b"replaced in place"}


def test_an_update_with_the_file_as_its_body(workspace, crm, media, assets, target):
    target["update"] = {"method": "PUT", "path": "/upload/{id}", "query": {"title": "{record.title}"}, "body": "{file}"}
    asset = assets.add(url=media.put("1"), title="First")
    workspace.sync()
    assets.edit(asset, likes=1)
    assert workspace.sync() == {}

    assets.edit(asset, title="Second")
    assert workspace.sync() == {"updated": 1}
    assert (crm.writes[-1].query, crm.writes[-1].body) == ({"title": "Second"}, PHOTO)


def test_an_update_with_the_file_apart(workspace, crm, media, assets, target):
    content = {"method": "PUT", "path": "/upload/{id}/content", "body": "{file}"}
    target["update"] = {"path": "/upload/{id}", "body": {"title": "{record.title}"}, "apart": {"file": content}}
    asset = assets.add(url=media.put("1"), title="First")
    workspace.sync()
    for edit in ({"title": "Second"}, {"url": media.put("2", b"2")}, {"title": "Third", "url": media.put("3", b"3")}):
        assets.edit(asset, **edit)
        assert workspace.sync() == {"updated": 1}

    assert [(request.method, request.body) for request in crm.writes[1:]] == [
        ("PATCH", b'{"title":"Second"}'),
        ("PUT", b"2"),
        ("PATCH", b'{"title":"Third"}'),
        ("PUT", b"3"),
    ]


def test_new_content_that_no_update_takes_is_held_until_resend(workspace, crm, media, assets, target):
    del target["update"]
    asset = assets.add(url=media.put("1"))
    workspace.sync()
    assets.edit(asset, url=media.put("moved"))
    assert workspace.sync() == {}

    assets.edit(asset, url=media.put("2", b"new"))
    assert workspace.sync(status=1) == {"held": 1}
    assert "its file changed" in workspace.held()[asset["id"]]["reason"]
    workspace.run("resend", "shop.asset", asset["id"])
    assert workspace.sync() == {"inserted": 1}
    assert [fields(request)["files"] for request in crm.writes] == [PHOTO, b"new"]


def test_new_content_goes_by_an_upsert(workspace, crm, media, assets, target):
    del target["update"]
    target["insert"]["upsert"] = True
    asset = assets.add(url=media.put("1"))
    workspace.sync()
    assets.edit(asset, url=media.put("2", b"new"))
    assert workspace.sync() == {"updated": 1}
    assert fields(crm.writes[-1]) == {"files": b"new"}


def redirect_to(url):
    return faults.answer(302, headers={"Location": url})


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (faults.cut_off, "cut off"),
        (faults.reset, "/media/bad: "),
        (faults.answer(401), "401"),
        (faults.answer(403), "403"),
        (faults.answer(404), "404"),
        (faults.answer(500), "500"),
        (faults.answer(206, b"some"), "206"),
        (faults.slow(2), "silent for the timeout"),
        (faults.altered(lambda reply: replace(reply, pause_s=2)), "silent for the timeout"),
        (faults.answer(200, bytes(2 << 20)), "limit of 1 MiB"),
        (lambda *call: faults.gzipped(None, lambda: Reply(200, bytes(2 << 20))), "limit of 1 MiB"),
        (redirect_to("/media/bad"), "more than 5 times"),
    ],
)
def test_a_failed_download_holds_its_record_and_recovers(workspace, shop, crm, media, assets, target, fault, reason):
    shop.connector["timeout"] = "1s"
    crm.connector["retry"]["attempts"] = 2
    assets.datatype["file"]["largest_mb"] = 1
    bad = assets.add(url=media.put("bad") + "?signature=SIGNED")
    assets.add(url=media.put("good", b"good"))
    media.misbehave("GET /media/bad", fault)

    assert workspace.sync(status=1) == {"inserted": 1, "held": 1}
    held = workspace.held()[bad["id"]]
    assert held["state"] == "failed"
    assert reason in held["reason"]
    assert "SIGNED" not in held["reason"]

    media.behave()
    assert workspace.sync() == {"inserted": 1}
    assert [fields(request)["files"] for request in crm.writes] == [b"good", PHOTO]


def test_running_services_try_a_download_again(workspace, media, assets, target):
    workspace.flow("assets", "shop.asset", "crm.upload", read={"every": "200ms"})
    assets.add(url="/media/late")
    workspace.up()
    eventually(workspace.held)
    media.put("late")
    eventually(workspace.links)


@pytest.mark.parametrize("kind", [auth.KeyInQuery, auth.KeyInHeader, auth.OAuth])
def test_a_download_logs_in_at_home_only(workspace, shop, cdn, assets, target, kind):
    def guarded(request, _proceed):
        return shop.auth.intercept(shop, request) or Reply(302, None, {"Location": cdn.api.url + cdn.put("1")})

    shop.use_auth(kind())
    if kind is auth.OAuth:
        shop.on("GET /private", lambda request, proceed: shop.auth.valid.clear() or proceed(), times=1)
    shop.on("GET /private", guarded)
    assets.datatype["file"]["origins"] = [cdn.api.url]
    assets.add(url="/private")

    assert workspace.sync() == {"inserted": 1}
    assert [request.status for request in shop.requests("GET /private")] == [401] * (kind is auth.OAuth) + [302]
    assert "canary" not in f"{cdn.downloads[0].target} {cdn.downloads[0].headers}"


def test_a_matched_record_is_not_uploaded_again(workspace, crm, media, assets, target):
    del target["update"]
    target["list"] = {"path": "/contacts", "records": "results"}
    workspace.flow("assets", "shop.asset", "crm.upload", match=["title"])
    crm.contacts.add(title="Known")
    asset = assets.add(url=media.put("1"), title="Known")
    assert workspace.sync() == {}
    assets.edit(asset, url=media.put("2", b"new"))
    assert workspace.sync(status=1) == {"held": 1}
    assert not crm.writes


def test_many_bad_files_pause_nothing(workspace, media, assets, target):
    for number in range(40):
        assets.add(url=media.put(f"bad{number}"))
    assets.add(url=media.put("good"))
    media.misbehave("GET /media/bad*", faults.answer(500))
    assert workspace.sync(status=1) == {"inserted": 1, "held": 40}


def test_a_throttled_download_waits(workspace, media, assets, target):
    assets.add(url=media.put("1"))
    media.misbehave("GET /media/*", faults.answer(429, headers={"Retry-After": "0.05"}), times=4)
    assert workspace.sync() == {"inserted": 1}


@pytest.mark.parametrize("redirected", [False, True])
def test_another_origin_must_be_declared_and_gets_no_credentials(
    workspace, shop, media, cdn, assets, target, redirected
):
    shop.connector["headers"] = {"X-Key": "{settings.token}"}
    url = cdn.api.url + cdn.put("1")
    media.misbehave("GET /media/1", redirect_to(url))
    asset = assets.add(url="/media/1" if redirected else url)

    assert workspace.sync(status=1) == {"held": 1}
    assert f"{cdn.api.url}, an origin that shop.asset does not declare" in workspace.held()[asset["id"]]["reason"]
    assert not cdn.api.ledger

    assets.datatype["file"]["origins"] = [cdn.api.url]
    assert workspace.sync() == {"inserted": 1}
    (download,) = cdn.api.ledger
    assert "canary" not in f"{download.target} {download.headers}"


def test_a_declared_origin_cannot_lead_to_another(workspace, crm, cdn, assets, target):
    assets.datatype["file"]["origins"] = cdn.api.url
    cdn.misbehave("GET /media/1", redirect_to(f"{crm.url}/contacts"))
    assets.add(url=f"{cdn.api.url}/media/1")
    assert workspace.sync(status=1) == {"held": 1}
    assert not crm.ledger


def test_urls_that_name_no_file_of_the_source(workspace, shop, crm, cdn, assets, target):
    own = workspace.write("own.txt", "not to be sent")
    urls = {
        None: "gives none",
        "": "gives none",
        own.as_uri(): "not plain http",
        f"{shop.url}@127.0.0.1:{cdn.api.port}/media/1": "not plain http",
        f"//127.0.0.1:{cdn.api.port}/media/1": "does not declare",
        "/media/" + "x" * 9000: "longer than the limit",
    }
    expected = {assets.add(url=url)["id"]: reason for url, reason in urls.items()}
    assert workspace.sync(status=1) == {"held": len(urls)}
    for source_id, held in workspace.held().items():
        assert expected[source_id] in held["reason"]
    assert not crm.writes
    assert not cdn.api.ledger


def test_a_disk_that_takes_no_file_holds_the_record(workspace, media, assets, target):
    asset = assets.add(url=media.put("1"))
    assert workspace.sync(status=1, env={"TMPDIR": str(workspace.folder / "spool")}) == {"held": 1}
    assert "TMPDIR" in workspace.held()[asset["id"]]["reason"]

    (workspace.folder / "spool").mkdir()
    assert workspace.sync(env={"TMPDIR": str(workspace.folder / "spool")}) == {"inserted": 1}
    assert not list((workspace.folder / "spool").iterdir())


def test_names_stay_text(workspace, crm, media, assets, target):
    assets.add(url=media.put("1"), name='a"; name="title"\r\nX-Part: 1\\', title="--\r\n")
    workspace.sync()
    file = dict(parts(crm.writes[0]))["files"]
    assert file.get_filename() == "a%22; name=%22title%22%0D%0AX-Part: 1%5C"
    assert fields(crm.writes[0]) == {"files": PHOTO, "title": b"--\r\n"}


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_an_end_during_the_download_leaves_no_doubt(workspace, crm, media, assets, target, how):
    assets.add(url=media.put("1"))
    media.misbehave("GET /media/1", gate := faults.Gate(), times=1)
    process = workspace.up()
    gate.wait_for()
    getattr(process, how)()
    gate.drop()

    assert workspace.sync() == {"inserted": 1}
    assert len(crm.writes) == 1


def test_an_upload_without_a_reply_is_not_sent_again(workspace, crm, media, assets, target):
    crm.behave()
    crm.on("POST /upload", faults.reset)
    asset = assets.add(url=media.put("1"))
    workspace.sync(status=1)
    workspace.sync(status=1)
    assert workspace.held()[asset["id"]]["state"] == "pending"
    assert len(crm.writes) == 1


def test_a_repeated_upload_needs_no_second_download(workspace, crm, media, assets, target):
    target["insert"]["idempotency_header"] = "Idempotency-Key"
    crm.behave()
    crm.on("POST /upload", faults.answer(429, headers={"Retry-After": "0.05"}), times=1)
    crm.on("POST /upload", faults.reset, times=1)
    accept_uploads(crm)
    assets.add(url=media.put("1"))

    assert workspace.sync() == {"inserted": 1}
    assert [fields(request)["files"] for request in crm.writes] == [PHOTO] * 3
    assert len(media.downloads) == 1


def test_an_update_of_unknown_outcome_is_not_trusted(workspace, crm, media, assets, target):
    asset = assets.add(url=media.put("1"))
    workspace.sync()
    crm.behave()
    crm.on("PATCH /upload/*", faults.reset)
    assets.edit(asset, url=media.put("2", b"perhaps stored"))
    workspace.sync(status=1)

    crm.behave()
    accept_uploads(crm)
    assets.edit(asset, url="/media/1")
    workspace.sync()
    assert fields(crm.writes[-1]) == {"files": PHOTO}


class SlowReader(BaseHTTPRequestHandler):
    def do_POST(self):
        left = int(self.headers["Content-Length"])
        while left and (piece := self.rfile.read(min(left, 1 << 20))):
            left -= len(piece)
            time.sleep(0.02)
        self.wfile.write(b'HTTP/1.0 201 Created\r\n\r\n{"id": %d}' % (self.headers["Content-Length"] == "100000000"))


class Refuser(BaseHTTPRequestHandler):
    def do_POST(self):
        self.wfile.write(b"HTTP/1.1 413 Too Large\r\nContent-Length: 7\r\nConnection: close\r\n\r\ntoo big")


@contextmanager
def served_by(api, handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        api.settings["url"] = f"http://127.0.0.1:{server.server_port}"
        try:
            yield
        finally:
            server.shutdown()


def test_a_refusal_before_the_upload_ends_is_definite(workspace, crm, media, assets, target):
    for _ in range(12):
        assets.add(url=media.put("1", bytes(5_000_000)))
    with served_by(crm, Refuser):
        workspace.sync(status=1)
    assert {(held["state"], "413" in held["reason"]) for held in workspace.held().values()} == {("failed", True)}


def test_a_large_file_outlasts_the_timeout_in_little_memory(workspace, shop, crm, media, assets, target):
    shop.connector["timeout"] = crm.connector["timeout"] = "1500ms"
    target["insert"] = {"path": "/upload", "body": "{file}"}
    asset = assets.add(url=media.put("1", bytes(100_000_000)))
    media.misbehave("GET /media/1", faults.altered(lambda reply: replace(reply, pause_s=0.2)))
    with served_by(crm, SlowReader):
        process = workspace.up()
        assert eventually(lambda: workspace.links() or workspace.held()) == [(asset["id"], "1")]
    assert process.peak_mb < 50 or "sanitized" in str(process.popen.args[0])
    assert len(media.downloads) == 1


def test_multipart_of_text_alone(workspace, shop, crm):
    crm.contacts.datatype["insert"]["multipart"] = "{record}"
    crm.on("POST /contacts", faults.answer(201, {"id": 1}))
    workspace.flow()
    shop.contacts.add(name="Ada", age=36, tags=["a", "b"], address={"city": "Oslo"}, note=None)

    assert workspace.sync() == {"inserted": 1}
    sent = [(name, part.get_payload()) for name, part in parts(crm.writes[0])]
    assert sent == [
        ("name", "Ada"),
        ("age", "36"),
        ("tags", "a"),
        ("tags", "b"),
        ("address", '{"city":"Oslo"}'),
        ("note", ""),
    ]


def test_check_refuses_a_source_without_a_file(workspace, assets, target):
    del assets.datatype["file"]
    assert (
        'crm.upload is written with {file}, but shop.asset declares no "file"'
        in workspace.run("check", status=2).output
    )


@pytest.mark.parametrize(
    ("insert", "file", "message"),
    [
        ({"body": {"data": "{file}"}}, {}, "{file} must stand alone"),
        ({"form": "{file}"}, {}, "{file} must stand alone"),
        ({"multipart": {"a": "{file}", "b": "{file}"}}, {}, "{file} must stand alone"),
        ({"multipart": {"a": "{file}", "b": "of {file}"}}, {}, "{file} must stand alone"),
        ({"body": "{file}", "query": {"a": "{file}"}}, {}, "{file} must stand alone"),
        ({"body": "{file}", "query": {"a": "{file.colour}"}}, {}, "no {file.colour}"),
        ({"query": {"a": "{file.name}"}}, {}, "only beside {file}"),
        ({"multipart": ["{record}"]}, {}, "must be a map"),
        ({"multipart": MULTIPART, "body": "{record}"}, {}, "only one of"),
        ({"multipart": MULTIPART, "batch": {"size": 2, "match": "position"}}, {}, "{file} has no meaning here"),
        ({"body": "{file}"}, {"origins": ["cdn.example.com"]}, "an origin is a scheme and a host"),
        ({"body": "{file}"}, {"origins": ["https://cdn.example.com/media"]}, "an origin is a scheme and a host"),
        ({"body": "{file}"}, {"url": "{record.url}?key={settings.token}"}, 'cannot hold the secret "token"'),
        ({"body": "{file}"}, {"url": None}, '"url"'),
    ],
)
def test_check_refuses_a_bad_declaration(workspace, assets, target, insert, file, message):
    target["insert"] = {"path": "/upload", **insert}
    assets.datatype["file"] |= file
    output = workspace.run("check", status=2).output
    assert message in output
    assert "connector.yaml:" in output
