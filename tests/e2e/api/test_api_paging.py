"""Every scan ends as complete or incomplete, whatever the paging and however bad the reply."""

import gzip
from dataclasses import replace

import pytest

from harness import faults, paging
from harness.http import Reply
from harness.program import eventually


@pytest.fixture(autouse=True)
def people(workspace, shop, crm):
    workspace.flow()
    shop.contacts.use_paging(paging.Cursor(10))
    return shop.contacts.fill(25)


def with_token(token, **keys):
    return faults.altered(lambda reply: replace(reply, body=reply.body | {"paging": {"next": token, **keys}}))


@pytest.mark.parametrize("style", [paging.Cursor, paging.Keyset, paging.Link, paging.Offset, paging.Page])
def test_each_style_reads_everything_though_the_api_caps_the_page_size(workspace, shop, crm, style):
    shop.contacts.use_paging(style(10))
    shop.contacts.paging.size = 7

    assert workspace.sync() == {"inserted": 25}
    assert crm.contacts.values("email") == shop.contacts.values("email")
    assert len(shop.ledger) <= 6


def test_a_declared_total_saves_the_empty_page(workspace, shop):
    shop.contacts.use_paging(paging.Page(10))
    shop.contacts.datatype["list"]["paginate"]["total"] = {"header": "x-total-count"}

    assert workspace.sync() == {"inserted": 25}
    assert [request.query["page"] for request in shop.ledger] == ["1", "2", "3"]


@pytest.mark.parametrize(("style", "total"), [(paging.Offset, None), (paging.Page, None), (paging.Page, "total")])
def test_a_deletion_under_a_scan_hides_no_other_record(workspace, shop, crm, people, style, total):
    def delete_first(_request, proceed):
        shop.contacts.remove(people[0])
        return proceed()

    shop.contacts.use_paging(style(10))
    shop.contacts.datatype["list"]["paginate"]["total"] = total
    shop.on("GET /contacts", delete_first, times=1, skip=1)

    workspace.sync()
    assert set(crm.contacts.values("email")) >= set(shop.contacts.values("email"))


def test_rows_that_are_shuffled_between_pages_make_the_scan_incomplete(workspace, shop, people):
    shop.contacts.use_paging(paging.Page(10))
    repeat = faults.answer(200, {"results": people[5:15]})
    shop.on("GET /contacts", repeat, when=lambda request: request.query["page"] == "2")

    assert "moved" in workspace.run("sync", status=1).output


def test_a_result_cap_is_a_failure_and_not_an_end(workspace, shop):
    shop.contacts.use_paging(paging.Page(10))
    shop.on("GET /contacts", faults.answer(400, {"message": "too deep"}), skip=2)

    assert "too deep" in workspace.run("sync", status=1).output


def test_a_query_starts_anew_before_a_declared_cap(workspace, shop, people):
    def search(request, _proceed):
        after = paging.id_order(request.json["filters"][0]["above"] if "filters" in request.json else "")
        start = request.json.get("after", 0)
        rows = [row for row in people if paging.id_order(row["id"]) > after]
        page = {"results": rows[start : start + 5], "next": start + 5 if start + 5 < len(rows) else None}
        return Reply(400) if start + 5 > 10 else Reply(200, page)

    shop.on("POST /search", search)
    shop.contacts.datatype["list"] = {
        "path": "/search",
        "body": {"filters": [{"field": "id", "above": "{last.id}"}]},
        "records": "results",
        "paginate": {"type": "cursor", "param": "after", "next": "next", "cap": 10},
    }

    assert workspace.sync() == {"inserted": 25}
    assert len(shop.ledger) == 5


def test_a_false_more_ends_the_scan_despite_a_token(workspace, shop):
    shop.contacts.datatype["list"]["paginate"]["more"] = "paging.has_more"
    shop.on("GET /contacts", with_token("again", has_more=False), skip=2)

    assert workspace.sync() == {"inserted": 25}
    assert len(shop.ledger) == 3


def test_tokens_in_a_cycle_fail_the_scan(workspace, shop, people):
    shop.on("GET /contacts", with_token(people[9]["id"]), skip=2)

    assert "cycle" in workspace.run("sync", status=1).output


def test_a_token_travels_in_headers_and_is_encoded_once_in_a_query(workspace, shop):
    declared = shop.contacts.datatype["list"]["paginate"]
    declared["next"] = {"header": "X-Next"}
    shop.on("GET /contacts", faults.answer(200, {"results": []}, {"X-Next": "x+y&z="}), times=1)
    workspace.sync()
    assert shop.ledger[1].target == "/contacts?after=x%2By%26z%3D"

    declared |= {"in": "header", "param": "X-Cursor"}
    shop.on("GET /contacts", faults.answer(200, {"results": []}, {"X-Next": "x+y&z="}), times=1)
    workspace.sync()
    assert (shop.ledger[-1].target, shop.ledger[-1].headers["X-Cursor"]) == ("/contacts", "x+y&z=")


def test_a_next_link_is_sent_byte_for_byte(workspace, shop):
    shop.contacts.use_paging(paging.Link())
    shop.contacts.datatype["list"]["query"] = {"limit": 100}
    link = f'<{shop.url}/contacts?after=x%2By%26z%3D>; rel="next"'
    shop.on("GET /contacts", faults.answer(200, {"results": []}, {"Link": link}), times=1)

    workspace.sync()
    assert [request.target for request in shop.ledger] == ["/contacts?limit=100", "/contacts?after=x%2By%26z%3D"]


@pytest.mark.parametrize("status", [200, 302, 307])
def test_a_link_or_redirect_to_another_origin_is_not_followed(workspace, shop, status):
    other = workspace.system("other")
    shop.contacts.use_paging(paging.Link())
    headers = {"Link": f'<{other.url}/contacts>; rel="next"', "Location": f"{other.url}/contacts"}
    shop.on("GET /contacts", faults.answer(status, {"results": []}, headers))

    assert "not followed" in workspace.run("sync", status=1).output
    assert other.ledger == []


def test_a_redirect_within_the_origin_is_followed(workspace, shop):
    shop.contacts.use_paging(paging.Cursor())
    shop.contacts.datatype["list"]["path"] = "/old"
    shop.on("GET /old", faults.answer(301, None, {"Location": "/contacts"}))

    assert workspace.sync() == {"inserted": 25}


def test_graphql_pages_by_a_variable(workspace, shop, people):
    def answer(request, _proceed):
        start = request.json["variables"].get("after", 0)
        info = {"endCursor": start + 10, "hasNextPage": start + 10 < len(people)}
        return Reply(200, {"data": {"edges": [{"node": row} for row in people[start : start + 10]], "pageInfo": info}})

    query = "query($after: Int) { edges(after: $after) { node {id} } }"
    workspace.write("connectors/shop/people.graphql", f"\ufeff{query}\r\n")
    shop.on("POST /graphql", answer)
    shop.contacts.datatype["list"] = {
        "path": "/graphql",
        "graphql": "people.graphql",
        "variables": {"filter": "updated > {since}"},
        "records": "data.edges",
        "unwrap": "node",
        "paginate": {
            "type": "cursor",
            "param": "after",
            "next": "data.pageInfo.endCursor",
            "more": "data.pageInfo.hasNextPage",
        },
    }

    assert workspace.sync() == {"inserted": 25}
    assert [request.json for request in shop.ledger[:2]] == [
        {"query": query, "variables": {}},
        {"query": query, "variables": {"after": 10}},
    ]


BAD_REPLIES = {
    "errors": (faults.answer(200, {"results": None, "errors": [{"message": "boom"}]}), "boom"),
    "html": (faults.answer(200, b"<html>Please sign in</html>"), "not JSON"),
    "half of the JSON": (faults.half_json, "not valid JSON"),
    "half of the bytes": (faults.cut_off, "cut off"),
    "another shape": (faults.answer(200, []), "no list of records"),
    "nothing": (faults.answer(200), "no JSON"),
    "deep": (faults.answer(200, b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}"), "levels deep"),
    "not UTF-8": (faults.answer(200, b'{"results":[{"id":"\xff"}]}'), "UTF-8"),
    "explosive": (faults.answer(200, gzip.compress(b" " * (8 << 20)), {"Content-Encoding": "gzip"}), "too large"),
    "server error": (faults.answer(500, {"message": "oops"}), "oops"),
}


@pytest.mark.parametrize("kind", BAD_REPLIES)
def test_a_bad_page_fails_the_scan_by_name_and_loses_nothing(workspace, shop, crm, kind):
    handler, named = BAD_REPLIES[kind]
    shop.connector["largest_reply_mb"] = 1
    shop.contacts.use_since()
    shop.contacts.datatype["list"]["errors"] = ["errors"]
    shop.on("GET /contacts", handler, when=lambda request: "after" in request.query)
    assert named in workspace.run("sync", status=1).output

    shop.behave()
    workspace.sync()
    assert len(crm.contacts) == 25
    assert not any("updated_since" in request.query for request in shop.ledger)


@pytest.mark.parametrize("fault", [faults.answer(500), faults.reset, faults.half_json, faults.gzipped])
def test_a_passing_fault_or_gzip_costs_at_most_one_repeat(workspace, shop, fault):
    shop.on("GET /contacts", fault, times=1, skip=1)

    assert workspace.sync() == {"inserted": 25}
    assert len(shop.ledger) <= 4


@pytest.mark.parametrize("reply", [faults.answer(204), faults.answer(304), faults.answer(200, [])])
def test_declared_ways_of_saying_none(workspace, shop, reply):
    shop.contacts.datatype["list"]["empty"] = []
    shop.on("GET /contacts", reply)

    assert workspace.sync() == {}


def test_a_stored_token_that_has_expired_starts_the_scan_anew(workspace, shop, crm):
    gate = faults.Gate()
    shop.on("GET /contacts", gate, skip=2)
    process = workspace.up()
    gate.wait_for()
    eventually(lambda: len(workspace.links()) == 20)
    process.stop(status=None)
    gate.drop()

    shop.behave()
    shop.ledger.clear()
    shop.on("GET /contacts", faults.answer(400, {"message": "expired"}), times=1)
    assert workspace.sync() == {"inserted": 5}
    assert ["after" in request.query for request in shop.ledger[:2]] == [True, False]
