#include "common/connector/paging.h"
#include "common/connector/reply.h"
#include "tests/unit/connector.h"

static struct pager pager;
static struct http_request sent;
static struct page_rows rows;
static struct error error;

static void start(const char *keys)
{
    pager_free(&pager);
    pager_start(&pager, datatype_of(arena_format(&test_arena, "list: { path: /c, %s }", keys))->list, 0, TEXT(""));
}

/* What follows the path in the next request. */
static const char *asked(void)
{
    assert_true(pager_request(&pager, &test_arena, &sent, &error));
    return buffer_string(&sent.url) + strlen("https://crm.test/v1/c");
}

static enum page_end answer_with(int status, const char *headers, const char *body)
{
    asked();
    const struct http_reply *reply = reply_of(status, headers, body);
    struct judgement judgement = reply_judge(&pager.listing->request, reply, PARSE_PAGE, &test_arena, 0);
    return pager_take(&pager, &test_arena, buffer_text(&sent.url), reply, judgement.body, &rows, &error);
}

/* JSON may be written with single quotes here. */
static enum page_end answer(const char *body)
{
    char *json = (char *)arena_string(&test_arena, text_of(body));
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return answer_with(200, "", json);
}

#define CURSOR "records: r, paginate: { type: cursor, param: after, next: next, more: more }"

TEST(a_cursor_is_encoded_once_and_a_short_page_is_no_end)
{
    start(CURSOR);
    assert_string_equal(asked(), "");
    assert_int_equal(answer("{'r':[],'next':'x+y&z='}"), PAGE_NOT_LAST);
    assert_string_equal(asked(), "?after=x%2By%26z%3D");
    assert_int_equal(answer("{'r':[{'id': 1.10}],'next':'t','more':false}"), PAGE_LAST);
    assert_text(rows.items[0], "{\"id\": 1.10}");
}

TEST(a_cycle_or_a_repeated_page_fails)
{
    start(CURSOR);
    answer("{'r':[{'id':1}],'next':'t1'}");
    answer("{'r':[{'id':2}],'next':'t2'}");
    assert_int_equal(answer("{'r':[{'id':3}],'next':'t1'}"), PAGE_BAD);
    assert_contains(error.message, "cycle");
    start(CURSOR);
    answer("{'r':[{'id':1}],'next':'t1'}");
    assert_int_equal(answer("{'r':[{'id':1}],'next':'t2'}"), PAGE_BAD);
    start(CURSOR);
    assert_int_equal(answer("{'r':[{'id':1}],'more':true}"), PAGE_BAD);
}

TEST(only_a_declared_shape_is_an_empty_list)
{
    static const char *const shapes[] = {"[]", "{}", "{'r':null}", "{'r':{}}", ""};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        start(CURSOR);
        assert_int_equal(answer(shapes[i]), PAGE_BAD);
    }
    assert_int_equal(answer_with(204, "", ""), PAGE_LAST);
    assert_int_equal(answer_with(304, "", ""), PAGE_LAST);
    start("records: r, empty: []");
    assert_int_equal(answer("[]"), PAGE_LAST);
    start("records: r, empty: null");
    assert_int_equal(answer("{'r':null}"), PAGE_LAST);
    assert_int_equal(answer("{}"), PAGE_BAD);
}

TEST(offsets_overlap_by_a_row_to_notice_a_deletion)
{
    for (int deleted = 0; deleted < 2; deleted++) {
        start("paginate: { type: offset, param: o, size_param: n, size: 3 }");
        assert_string_equal(asked(), "?n=3&o=0");
        answer("[{'id':1},{'id':2},{'id':3}]");
        assert_string_equal(asked(), "?n=3&o=2");
        assert_int_equal(answer(deleted ? "[{'id':4}]" : "[{'id':3},{'id':4}]"), PAGE_NOT_LAST);
        assert_int_equal(rows.count, 1);
        assert_string_equal(asked(), deleted ? "?n=3&o=3" : "?n=3&o=4");
        assert_int_equal(answer("[]"), PAGE_LAST);
        assert_int_equal(pager.at.shifted, deleted);
    }
}

TEST(numbered_pages_end_at_their_total_and_notice_rows_that_move)
{
    static const struct {
        const char *second;
        bool shifted;
    } cases[] = {{"{'r':[{'id':3}],'t':3}", false},
                 {"{'r':[{'id':2}],'t':3}", true},
                 {"{'r':[],'t':2}", true},
                 {"{'r':[],'t':3}", true}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start("records: r, paginate: { type: page, param: p, total: t }");
        answer("{'r':[{'id':1},{'id':2}],'t':3}");
        assert_string_equal(asked(), "?p=2");
        assert_int_equal(answer(cases[i].second), PAGE_LAST);
        assert_int_equal(pager.at.shifted, cases[i].shifted);
    }
}

TEST(a_link_is_used_as_it_came_and_only_on_the_same_origin)
{
    start("query: { a: 1 }, paginate: link");
    answer_with(200, "Link: <https://crm.test/v1/c>; rel=prev\nLink: </v1/c?after=x%2By%26z%3D>; rel=\"next\"", "[]");
    assert_string_equal(asked(), "?after=x%2By%26z%3D");
    answer_with(200, "Link: <https://other.test/v1/c?key=canary%2B41>; rel=\"next\"", "[]");
    assert_text(pager_resume(&pager, &test_arena), "");
    assert_false(pager_request(&pager, &test_arena, &sent, &error));
    assert_contains(error.message, "another origin");
}

TEST(a_key_that_rows_share_cannot_skip_them_silently)
{
    static const struct {
        const char *second;
        enum page_end end;
    } cases[] = {{"[]", PAGE_BAD},
                 {"[{'id':4,'k':3}]", PAGE_BAD},
                 {"[{'id':2,'k':2},{'id':3,'k':2}]", PAGE_LAST},
                 {"[{'id':2,'k':2},{'id':3,'k':2},{'id':4,'k':2}]", PAGE_BAD}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start("paginate: { type: keyset, param: from, next: k }");
        answer("[{'id':1,'k':1},{'id':2,'k':2},{'id':3,'k':2}]");
        assert_string_equal(asked(), "?from=2");
        assert_int_equal(answer(cases[i].second), cases[i].end);
    }
}

TEST(a_query_starts_anew_before_its_cap)
{
    start("records: r, body: { f: [{ gt: '{last.id}' }] }, paginate: { type: cursor, param: page.after, next: next, "
          "cap: 5 }");
    answer("{'r':[{'id':1},{'id':2}],'next':2}");
    asked();
    assert_text(buffer_text(&sent.body), "{\"page\":{\"after\":2}}");
    answer("{'r':[{'id':3},{'id':4}],'next':4}");
    asked();
    assert_text(buffer_text(&sent.body), "{\"f\":[{\"gt\":4}]}");
    assert_int_equal(answer("{'r':[{'id':5},{'id':6}],'next':2}"), PAGE_NOT_LAST);
}

TEST(a_scan_resumes_only_with_the_same_since)
{
    start(CURSOR ", query: { since: '{since}' }");
    answer("{'r':[{'id':1}],'next':'t1'}");
    struct text resume = pager_resume(&pager, &test_arena);
    const struct listing *listing = pager.listing;
    pager_free(&pager);
    assert_true(pager_start(&pager, listing, 0, resume));
    assert_string_equal(asked(), "?after=t1");
    pager_free(&pager);
    assert_false(pager_start(&pager, listing, 1704110400999999, resume));
    assert_string_equal(asked(), "?since=2024-01-01T12%3A00%3A00Z");
}

TEST(rows_are_unwrapped)
{
    start("records: edges, unwrap: node");
    answer("{'edges':[{'cursor':'a','node':{'id':1}},7]}");
    assert_text(rows.items[0], "{\"id\":1}");
    assert_text(rows.items[1], "7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cursor_is_encoded_once_and_a_short_page_is_no_end),
        cmocka_unit_test(a_cycle_or_a_repeated_page_fails),
        cmocka_unit_test(only_a_declared_shape_is_an_empty_list),
        cmocka_unit_test(offsets_overlap_by_a_row_to_notice_a_deletion),
        cmocka_unit_test(numbered_pages_end_at_their_total_and_notice_rows_that_move),
        cmocka_unit_test(a_link_is_used_as_it_came_and_only_on_the_same_origin),
        cmocka_unit_test(a_key_that_rows_share_cannot_skip_them_silently),
        cmocka_unit_test(a_query_starts_anew_before_its_cap),
        cmocka_unit_test(a_scan_resumes_only_with_the_same_since),
        cmocka_unit_test(rows_are_unwrapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
