#include "common/connector/reply.h"
#include "common/connector/request.h"
#include "common/crypto/crypto.h"
#include "common/http/url.h"
#include "tests/unit/connector.h"

static const int64_t noon_us = 1704110400LL * 1000000; /* 2024-01-01 */
static struct http_request sent;
static struct error error;

static bool build(const struct request *request, enum placeholder placeholder, const char *json)
{
    struct filling filling = {0};
    filling.values[placeholder] = parsed(json);
    return request_build(request, &test_arena, &filling, &sent, &error);
}

TEST(mistakes_are_named_with_their_line)
{
    static const char *const cases[][2] = {
        {"get: { path: '/c/{ID}' }",
         "connector.yaml:3: {ID} has no meaning here, where the placeholders are {settings.NAME}, {id}"},
        {"get: { path: '/c/{id}', query: { k: '{settings.tokn}' } }", "did you mean \"token\"?"},
        {"get: { path: /c }", "\"get\" must use {id}"},
        {"delete: { path: /c }", "\"delete\" must use {id}"},
        {"get: { path: '/c/{id.locale}' }", "not a part of this datatype's \"id\""},
        {"list: { path: /c, query: { a: { since } } }", "a placeholder needs quotes"},
        {"list: { path: 'https://other.test/c' }", "cannot be a whole URL"},
        {"list: { path: '/c/{since}' }", "belong in \"query\""},
        {"list: { path: /c, method: FETCH }", "must be GET, POST"},
        {"list: { path: /c, paginate: { type: cursor, param: after } }", "of type cursor needs \"next\""},
        {"list: { path: /c, paginate: { type: offset, param: o, next: n } }", "of type offset takes no \"next\""},
        {"list: { path: /c, paginate: { type: page, param: p, cap: 10 } }", "must use {last.FIELD}"},
        {"list: { path: /c, variables: { a: 1 } }", "\"variables\" needs \"graphql\""},
        {"list: { path: /c, headers: { 'a b': c } }", "cannot be the name of a header"},
        {"list: { records: results }", "\"list\" needs \"path\""},
        {"via: { datatype: company, into: a }", "needs another datatype of this connector"},
        {"find: { path: /c }", "must use a field of the record"},
        {"insert: { path: /c, body: { a: 1 } }", "must use {record}"},
        {"insert: { path: /c, batch: { size: 5 } }", "needs \"match\""},
        {"insert: { path: /c, body: '{record}', batch: { size: 5, match: a } }", "{record} has no meaning here"},
        {"update: { method: PUT, path: '/c/{id}' }", "needs \"get\""},
        {"timezone: Mars/Olympus", "Mars/Olympus"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        system_with_problems(arena_format(&test_arena, "datatypes: { contact: { id: id, %s } }", cases[i][0]));
        assert_contains(test_loader.problems.count ? test_loader.problems.items[0] : cases[i][0], cases[i][1]);
    }
}

TEST(values_stay_data_in_a_url)
{
    const struct request *get =
        datatype_of("get: { path: '/{settings.repo}/{id}?v=1', query: { q: 'id:{id}', f: [a, b] } }")->get;
    assert_true(build(get, PLACEHOLDER_ID, "\"../x+y&z=?#\\u0000\""));
    assert_text(buffer_text(&sent.url), "https://crm.test/v1/a/b%20c/..%2Fx%2By%26z%3D%3F%23%00"
                                        "?v=1&q=id%3A..%2Fx%2By%26z%3D%3F%23%00&f=a&f=b");
    assert_false(build(get, PLACEHOLDER_ID, "\"..\""));
    assert_false(build(get, PLACEHOLDER_ID, "\"\""));
}

TEST(a_value_cannot_add_a_header)
{
    const struct request *get = datatype_of("get: { path: /c, headers: { X-Id: '{id}' } }")->get;
    assert_false(build(get, PLACEHOLDER_ID, "\"1\\r\\nX-Admin: yes\""));
    assert_contains(error.message, "line break");
}

TEST(an_empty_since_is_left_out_whole)
{
    const struct listing *list =
        datatype_of("list: { path: /c, query: { q: 'after {since}', n: 5 }, headers: { Since: '{since}' }, "
                    "body: { where: { at: { gte: '{since}' } }, filters: [{ op: GT, value: '{since}' }, { op: ALL }], "
                    "text: '{ a } {{b}' } }")
            ->list;
    assert_true(request_build(&list->request, &test_arena, &(struct filling){0}, &sent, &error));
    assert_string_equal(sent.method, "POST");
    assert_text(buffer_text(&sent.url), "https://crm.test/v1/c?n=5");
    assert_text(http_header(&sent.headers, "since"), "");
    assert_text(buffer_text(&sent.body), "{\"filters\":[{\"op\":\"ALL\"}],\"text\":\"{ a } {b}\"}");
}

TEST(a_lone_placeholder_keeps_its_type)
{
    const struct request *find =
        &datatype_of("find: { path: /c, body: { a: '{record.a}', b: '{record.b}', c: 'n{record.a}' } }")->find->request;
    assert_true(build(find, PLACEHOLDER_FIELD, "{\"a\":12345678901234567890.10,\"b\":[]}"));
    assert_text(buffer_text(&sent.body), "{\"a\":12345678901234567890.10,\"b\":[],\"c\":\"n12345678901234567890.10\"}");
}

TEST(a_form_nests_with_brackets)
{
    const struct request *insert = &datatype_of("insert: { path: /c, form: '{record}' }")->insert->request;
    assert_true(build(insert, PLACEHOLDER_RECORD, "{\"a b\":\"c&d\",\"e\":null,\"f\":{\"g\":[{\"h\":1}]}}"));
    assert_text(buffer_text(&sent.body), "a%20b=c%26d&e=&f%5Bg%5D%5B0%5D%5Bh%5D=1");
    assert_text(http_header(&sent.headers, "content-type"), HTTP_FORM);
}

TEST(composite_ids_go_to_text_and_back)
{
    const struct datatype *datatype =
        system_of("datatypes: { c: { id: [doc.id, locale], get: { path: '/{id.doc.id}/{id.locale}' } } }")
            ->datatypes.items;
    struct doc *id = datatype_id(datatype, &test_arena, parsed("{\"doc\":{\"id\":\"a/+%\"},\"locale\":\"fr\"}"), NULL);
    assert_text(datatype_id_text(&test_arena, id), "a%2F%2B%25/fr");
    assert_true(doc_equal(datatype_id_from_text(datatype, &test_arena, TEXT("a%2F%2B%25/fr")), id));
    assert_null(datatype_id_from_text(datatype, &test_arena, TEXT("a")));
    assert_null(datatype_id_from_text(datatype, &test_arena, TEXT("a/b/c")));
    assert_int_equal(datatype->identity_levels, 2);
    assert_true(
        request_build(datatype->get, &test_arena, &(struct filling){.values[PLACEHOLDER_ID] = id}, &sent, &error));
    assert_text(buffer_text(&sent.url), "https://crm.test/v1/a%2F%2B%25/fr");
}

TEST(waits_are_read_in_every_form)
{
    static const struct {
        const char *value;
        int64_t wait_ms;
    } cases[] = {
        {"3", 3000},
        {"1.5", 1500},
        {"2s", 2000},
        {"0", 100},
        {"Mon, 01 Jan 2024 12:00:04 GMT", 4000},
        {"2024-01-01T12:00:05Z", 5000},
        {"1704110406", 6000},
        {"1704110407000", 7000},
        {"Mon, 01 Jan 2024 11:00:00 GMT", 0},
        {"later", 0},
        {"-1", 0},
        {"nan", 0},
        {"0x10", 0},
        {"", 0},
        {"86400", 3600000},
        {"9999999999999999999999999", LONGEST_BACKOFF_MS},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_int_equal(reply_wait_ms(text_of(cases[i].value), noon_us), cases[i].wait_ms);
}

TEST(replies_get_their_verdicts)
{
    const struct request *get =
        system_of(
            "rate_limit: { remaining: Left, reset: Again, throttled: 'code == \"SLOW\"' }\n"
            "datatypes: { c: { id: id, get: { path: '/{id}', errors: [problems], refused: 'code == \"BAD\"' } } }")
            ->datatypes.items->get;
    static const struct {
        int status;
        enum verdict verdict;
        const char *headers, *body;
        int64_t wait_ms;
    } cases[] = {
        {200, VERDICT_GOOD, "", "\xEF\xBB\xBF{\"problems\":[]}", 0},
        {200, VERDICT_GOOD, "Left: 0\nAgain: 2", "{}", 2000},
        {200, VERDICT_ERRORS, "", "{\"problems\":[\"no\"]}", 0},
        {200, VERDICT_UNCLEAR, "", "<html>", 0},
        {200, VERDICT_UNCLEAR, "", "{\"a\":[1", 0},
        {200, VERDICT_THROTTLED, "", "{\"code\":\"SLOW\"}", 0},
        {401, VERDICT_LOGGED_OUT, "", "", 0},
        {403, VERDICT_REFUSED, "", "", 0},
        {403, VERDICT_THROTTLED, "left: 0\nagain: 1704110403", "", 3000},
        {408, VERDICT_UNCLEAR, "", "", 0},
        {410, VERDICT_MISSING, "", "", 0},
        {429, VERDICT_THROTTLED, "Date: Mon, 01 Jan 2024 10:00:00 GMT\nRetry-After: Mon, 01 Jan 2024 10:00:04 GMT", "",
         4000},
        {500, VERDICT_REFUSED, "", "{\"code\":\"BAD\"}", 0},
        {500, VERDICT_UNCLEAR, "", "{\"problems\":[\"no\"]}", 0},
        {503, VERDICT_UNCLEAR, "", "", 0},
        {503, VERDICT_THROTTLED, "Retry-After: 1", "", 1000},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct judgement judgement = reply_judge(get, reply_of(cases[i].status, cases[i].headers, cases[i].body),
                                                 PARSE_ALL, &test_arena, noon_us);
        assert_int_equal(judgement.verdict, cases[i].verdict);
        assert_int_equal(judgement.wait_ms, cases[i].wait_ms);
    }
}

TEST(a_reason_holds_no_part_of_a_secret)
{
    const struct request *get = datatype_of("get: { path: '/{id}' }")->get;
    for (int padding = 385; padding < 405; padding++) {
        const char *body = arena_format(&test_arena, "%0*d canary%%2B41", padding, 0);
        assert_null(strstr(reply_judge(get, reply_of(400, "", body), PARSE_ALL, &test_arena, 0).reason, "cana"));
    }
}

TEST(links_are_resolved_and_origins_compared)
{
    static const char *const cases[][2] = {
        {"?p=2", "https://a.test/v1/c?p=2"}, {"d?p=2#top", "https://a.test/v1/d?p=2"}, {"/d", "https://a.test/d"},
        {"//b.test/d", "https://b.test/d"},  {"http://b.test", "http://b.test"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_text(url_resolve(&test_arena, TEXT("https://a.test/v1/c?p=/1"), text_of(cases[i][0])), cases[i][1]);
    assert_true(url_same_origin(TEXT("https://A.test:443/x"), TEXT("https://a.test")));
    static const char *const others[] = {"http://a.test/", "https://a.test:8443/", "https://a.test.b.test/",
                                         "https://a.test@b.test/", "file:///a.test"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_false(url_same_origin(text_of(others[i]), TEXT("https://a.test")));
    assert_text(
        http_next_link(TEXT("<a?x=1,2>; rel=\"prev\", <b;c>; title=\"next\"; rel=\"first next\", <d>; rel=last")),
        "b;c");
    assert_text(http_next_link(TEXT("<a>; rel=next, <b>; rel=last")), "a");
    assert_text(http_next_link(TEXT("<a>; rel=\"next-archive\"")), "");
}

TEST(what_is_sealed_opens_only_with_its_secret_and_label)
{
    struct text sealed = crypto_seal(&test_arena, TEXT("key"), TEXT("label"), TEXT("token"));
    struct text plain;
    assert_null(memmem(sealed.bytes, sealed.length, "token", 5));
    assert_false(crypto_unseal(&test_arena, TEXT("other"), TEXT("label"), sealed, &plain));
    assert_false(crypto_unseal(&test_arena, TEXT("key"), TEXT("other"), sealed, &plain));
    assert_false(crypto_unseal(&test_arena, TEXT("key"), TEXT("label"), TEXT("short"), &plain));
    assert_true(crypto_unseal(&test_arena, TEXT("key"), TEXT("label"), sealed, &plain));
    assert_text(plain, "token");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(values_stay_data_in_a_url),
        cmocka_unit_test(a_value_cannot_add_a_header),
        cmocka_unit_test(an_empty_since_is_left_out_whole),
        cmocka_unit_test(a_lone_placeholder_keeps_its_type),
        cmocka_unit_test(a_form_nests_with_brackets),
        cmocka_unit_test(composite_ids_go_to_text_and_back),
        cmocka_unit_test(waits_are_read_in_every_form),
        cmocka_unit_test(replies_get_their_verdicts),
        cmocka_unit_test(a_reason_holds_no_part_of_a_secret),
        cmocka_unit_test(links_are_resolved_and_origins_compared),
        cmocka_unit_test(what_is_sealed_opens_only_with_its_secret_and_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
