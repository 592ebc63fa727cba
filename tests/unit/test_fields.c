#include "common/flow/fields.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static struct doc *changes_between(const char *old, const char *new, enum blanks blanks)
{
    return fields_changed(&test_arena, parsed(new), fields_hashes(&test_arena, parsed(old)), blanks);
}

static const struct path *path_of(const char *spelling)
{
    return path_parse(&test_arena, text_of(spelling), &(struct error){0});
}

static uint64_t key_of(const char *record)
{
    const struct path *paths[] = {path_of("a"), path_of("b")};
    return fields_match_key(parsed(record), &(struct paths){paths, 2});
}

TEST(a_field_is_a_leaf_or_a_whole_array)
{
    assert_json(changes_between("{\"a\":{\"b\":1,\"c\":2},\"d\":[1,2],\"e\":3}",
                                "{\"d\":[1,3],\"a\":{\"c\":2,\"b\":5}}", BLANKS_COUNT),
                "{\"d\":[1,3],\"a\":{\"b\":5}}");
    assert_json(changes_between("{\"a\":1,\"b\":2}", "{\"a\":2,\"b\":1}", BLANKS_COUNT), "{\"a\":2,\"b\":1}");
    assert_json(changes_between("{\"a\":{\"b\":1}}", "{\"a.b\":1,\"ab\":1}", BLANKS_COUNT), "{\"a.b\":1,\"ab\":1}");
    assert_null(changes_between("{\"a\":1}", "{}", BLANKS_COUNT));
}

TEST(values_that_look_alike_differ)
{
    static const char *const values[] = {"null", "\"\"",  "[]",    "{}",        "0",
                                         "0.0",  "\"0\"", "false", "\"false\"", "[null]"};
    enum { BLANK_COUNT = 4 };
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        const char *new = arena_format(&test_arena, "{\"a\":%s}", values[i]);
        assert_int_equal(!changes_between("{}", new, BLANKS_IGNORED), i < BLANK_COUNT);
        for (size_t j = 0; j < sizeof values / sizeof *values; j++)
            assert_int_equal(!changes_between(arena_format(&test_arena, "{\"a\":%s}", values[j]), new, BLANKS_COUNT),
                             i == j);
    }
}

TEST(removing_a_field_removes_what_it_leaves_empty)
{
    struct doc *record = parsed("{\"a\":{\"b\":1},\"c\":2}");
    assert_json(fields_remove(&test_arena, record, path_of("a.b")), "{\"c\":2}");
    assert_ptr_equal(fields_remove(&test_arena, record, path_of("c.d")), record);
    assert_null(fields_remove(&test_arena, parsed("{\"a\":{\"b\":1}}"), path_of("a.b")));
    assert_string_equal(fields_names(&test_arena, record), "a.b, c");
}

TEST(a_match_key_ignores_case_and_outer_spaces_and_needs_every_value)
{
    assert_int_equal(key_of("{\"a\":\" ÅSE\",\"b\":7}"), key_of("{\"b\":\"7\",\"a\":\"åse\",\"c\":1}"));
    assert_int_not_equal(key_of("{\"a\":\"x\",\"b\":\"yz\"}"), key_of("{\"a\":\"xy\",\"b\":\"z\"}"));
    assert_int_not_equal(key_of("{\"a\":0,\"b\":false}"), 0);
    assert_int_equal(key_of("{\"a\":\"x\",\"b\":\" \"}"), 0);
    assert_int_equal(key_of("{\"a\":\"x\",\"b\":[]}"), 0);
    assert_int_equal(key_of("{\"a\":\"x\"}"), 0);
}

/* Some edit of `old`, which may be absent. It drops no field, since absent never clears one. */
static struct doc *edited(struct doc *old, int depth)
{
    static const char *const leaves[] = {"null", "\"\"", "1", "1.0", "\"1\"", "true", "[]", "[1]", "[{\"a\":1}]"};
    if (old && random() % 3 == 0)
        return old;
    if (depth == 3 || (depth && random() % 2))
        return parsed(leaves[(size_t)random() % (sizeof leaves / sizeof *leaves)]);
    struct doc *object = doc_object(&test_arena, 0);
    for (const char *key = "abc"; *key; key++) {
        struct doc *before = doc_get(old, (struct text){key, 1});
        if (before || random() % 2 || *key == 'c')
            doc_add(&test_arena, object, (struct text){key, 1}, edited(before, depth + 1));
    }
    return object;
}

static struct doc *brought_to(struct doc *copy, struct doc *record, struct text known)
{
    struct doc *changes = fields_changed(&test_arena, record, known, BLANKS_COUNT);
    return changes ? doc_overlay(&test_arena, copy, changes) : copy;
}

TEST(the_changes_turn_the_old_record_into_the_new_one)
{
    srandom(1);
    for (int i = 0; i < 2000; i++) {
        struct doc *old = edited(NULL, 0);
        struct doc *new = edited(old, 0);
        struct text known = fields_hashes(&test_arena, old);
        assert_true(doc_equal(brought_to(old, new, known), new));
        assert_int_equal(!fields_changed(&test_arena, new, known, BLANKS_COUNT), doc_equal(old, new));
    }
}

TEST(after_an_unknown_outcome_the_common_hashes_serve_either_way)
{
    srandom(2);
    for (int i = 0; i < 2000; i++) {
        struct doc *old = edited(NULL, 0);
        struct doc *tried = edited(old, 0);
        struct doc *new = edited(random() % 2 ? old : tried, 0);
        struct text known =
            fields_common(&test_arena, fields_hashes(&test_arena, tried), fields_hashes(&test_arena, old));
        struct doc *copy = brought_to(random() % 2 ? old : tried, new, known);
        assert_null(fields_changed(&test_arena, new, fields_hashes(&test_arena, copy), BLANKS_COUNT));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_field_is_a_leaf_or_a_whole_array),
        cmocka_unit_test(values_that_look_alike_differ),
        cmocka_unit_test(removing_a_field_removes_what_it_leaves_empty),
        cmocka_unit_test(a_match_key_ignores_case_and_outer_spaces_and_needs_every_value),
        cmocka_unit_test(the_changes_turn_the_old_record_into_the_new_one),
        cmocka_unit_test(after_an_unknown_outcome_the_common_hashes_serve_either_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
