#include "common/base/memory.h"
#include "tests/unit/unit.h"

static struct text padded(const char *json)
{
    char *bytes = arena_zeroed(&test_arena, strlen(json) + BUFFER_PADDING, 1);
    return (struct text){memcpy(bytes, json, strlen(json) + 1), strlen(json)};
}

TEST(values_come_back_as_they_were)
{
    static const char *const samples[] = {
        "{\"a\":19.990,\"b\":123456789012345678901234567890,\"c\":-0,\"d\":1E+400}",
        "[null,true,false,\"\",[],{},[[]]]",
        "{\"a\\\"b\":\"ab\\u0000cd\\n\\\\\",\"\":\"é\"}",
        "\"text\"",
        "12",
        "null",
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        assert_json(parsed(samples[i]), samples[i]);
    assert_json(parsed(" { \"a\" : [ 1 , \"\\ud83d\\ude00\\/\" ] }\r\n"), "{\"a\":[1,\"😀/\"]}");
}

TEST(malformed_json_is_refused)
{
    static const char *const samples[] = {
        "",           " ",          "{",
        "[1,",        "[1,]",       "{\"a\":}",
        "{\"a\":1,}", "{\"a\" 1}",  "{\"a\":\"b\":1}",
        "[01]",       "[1.]",       "[nul]",
        "[truex]",    "{} x",       "{}{}",
        "[1]]",       "1 2",        "\"a\" \"b\"",
        "[\"\\x\"]",  "[\"\xff\"]", "[\"a\nb\"]",
        "{1:2}",      "[1}",        "{\"a\":[}",
        "[\"a\"b]",   "<html>",     "[[]",
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct error error;
        if (json_parse_copy(&test_arena, text_of(samples[i]), &error))
            fail_msg("accepted %s", samples[i]);
        assert_contains(error.message, "not valid JSON");
    }
}

TEST(nesting_has_a_limit)
{
    enum { DEPTH = 100000 };
    char *json = arena_zeroed(&test_arena, 2 * DEPTH + 1, 1);
    memset(json, '[', DEPTH);
    memset(json + DEPTH, ']', DEPTH);
    struct error error;
    assert_null(json_parse_copy(&test_arena, text_of(json), &error));
    assert_contains(error.message, "200 levels");
}

TEST(the_records_of_a_page_stay_unparsed)
{
    struct error error;
    const struct path *records = path_parse(&test_arena, TEXT("data.rows"), &error);
    struct text json = padded("{\"data\":{\"rows\":[{\"a\": [1]} , {}, 7],\"next\":{\"rows\":[{}]}}}");
    struct doc *page = json_parse_page(&test_arena, json, records, &error);
    struct doc *rows = path_get(records, page);
    assert_int_equal(rows->length, 3);
    assert_true(doc_is(rows->items[0], DOC_RAW));
    assert_text(doc_text(rows->items[0]), "{\"a\": [1]}");
    assert_text(doc_text(rows->items[1]), "{}");
    assert_true(doc_is(path_get(path_parse(&test_arena, TEXT("data.next.rows[1]"), &error), page), DOC_OBJECT));
    struct doc *top = json_parse_levels(&test_arena, padded("{\"id\":1,\"list\":[ ],\"more\":{\"a\":[2]}}"), 1, &error);
    assert_json(top, "{\"id\":1,\"list\":[ ],\"more\":{\"a\":[2]}}");
}

TEST(wide_objects_keep_every_member)
{
    struct doc *object = doc_object(&test_arena, 0);
    for (int i = 0; i < 2000; i++)
        doc_set(&test_arena, object, text_of(arena_format(&test_arena, "k%d", i % 1000)), doc_integer(&test_arena, i));
    doc_remove(object, TEXT("k5"));
    assert_int_equal(object->length, 999);
    assert_null(doc_get(object, TEXT("k5")));
    assert_json(doc_get(doc_copy_shallow(&test_arena, object), TEXT("k999")), "1999");
}

TEST(hashes_tell_blanks_apart_and_ignore_member_order)
{
    struct doc *blanks =
        parsed("[null,\"\",0,\"0\",false,[],{},[null],[[]],[1,2],[2,1],{\"a\":1,\"b\":2},{\"a\":2,\"b\":1}]");
    for (uint32_t i = 0; i < blanks->length; i++) {
        for (uint32_t j = 0; j < blanks->length; j++) {
            assert_int_equal(doc_hash(blanks->items[i], 1) == doc_hash(blanks->items[j], 1), i == j);
            assert_int_equal(doc_equal(blanks->items[i], blanks->items[j]), i == j);
        }
    }
    assert_int_equal(doc_hash(parsed("{\"a\":1,\"b\":[2]}"), 0), doc_hash(parsed("{\"b\":[2],\"a\":1}"), 0));
}

TEST(paths_reach_odd_keys_and_count_from_one)
{
    struct error error;
    struct doc *doc = parsed("{\"a.b\":[{\"c-d\":7}]}");
    assert_json(path_get(path_parse(&test_arena, TEXT("[\"a.b\"][1].c-d"), &error), doc), "7");
    assert_null(path_parse(&test_arena, TEXT("a[0]"), &error));
    assert_contains(error.message, "count from 1");
    assert_null(path_parse(&test_arena, TEXT("a..b"), &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_back_as_they_were),
        cmocka_unit_test(malformed_json_is_refused),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(the_records_of_a_page_stay_unparsed),
        cmocka_unit_test(wide_objects_keep_every_member),
        cmocka_unit_test(hashes_tell_blanks_apart_and_ignore_member_order),
        cmocka_unit_test(paths_reach_odd_keys_and_count_from_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
