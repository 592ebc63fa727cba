#include "common/connector/refs.h"
#include "common/flow/resolve.h"
#include "tests/unit/unit.h"

static const struct route customers = {.source_type = "shop.customer", .target_type = "crm.category"};

static const struct path *path_of(const char *spelling)
{
    return path_parse_pattern(&test_arena, text_of(spelling), &(struct error){0});
}

static struct doc *find_link(void *links, const struct need *need)
{
    return doc_get(links, need->id);
}

static struct resolution resolved(const char *field, struct reference how, const char *json)
{
    struct doc *links = parsed("{\"7\":\"c7\", \"8\":80, \"shoes\":1, \"/men\":2, \"2/shoes\":3}");
    struct reference *reference = ARENA_NEW(&test_arena, struct reference);
    *reference =
        (struct reference){.path = path_of(field), .dependency = &customers, .ref = how.ref, .optional = how.optional};
    struct route route = {.references = {reference, 1}};
    struct doc *record = parsed(json);
    struct resolution resolution =
        resolve_references(&(struct resolver){&test_arena, find_link, links}, &route, record);
    assert_true(doc_equal(record, parsed(json)));
    return resolution;
}

static const struct reference by_id = {0};

static struct reference by_name(const char *parent, bool many)
{
    struct ref *ref = ARENA_NEW(&test_arena, struct ref);
    *ref = (struct ref){.by = path_of("name"), .parent = parent ? path_of(parent) : NULL, .many = many};
    ref->body = parsed("{\"visible\":true}");
    return (struct reference){.ref = ref};
}

static void assert_resolves(const char *field, struct reference how, const char *json, const char *expected)
{
    struct resolution resolution = resolved(field, how, json);
    assert_null(resolution.problem);
    assert_int_equal(resolution.unmet.count, 0);
    assert_json(resolution.record, expected);
}

TEST(ids_are_replaced_wherever_the_path_leads)
{
    assert_resolves("to", by_id, "{\"to\":7,\"n\":7}", "{\"to\":\"c7\",\"n\":7}");
    assert_resolves("a.to", by_id, "{\"a\":{\"to\":[\"8\",null,7]}}", "{\"a\":{\"to\":[80,\"c7\"]}}");
    assert_resolves("l[$0].to", by_id, "{\"l\":[{\"to\":8},{\"n\":1}]}", "{\"l\":[{\"to\":80},{\"n\":1}]}");
    assert_resolves("l[2]", by_id, "{\"l\":[7,8]}", "{\"l\":[7,80]}");
}

TEST(absent_and_null_refer_to_nothing)
{
    assert_resolves("a.to", by_id, "{\"a\":{}}", "{\"a\":{}}");
    assert_resolves("l[$0].to", by_id, "{\"l\":null}", "{\"l\":null}");
    assert_resolves("to", by_id, "{\"to\":null}", "{\"to\":null}");
    assert_resolves("to", by_name(NULL, false), "{\"to\":\"\"}", "{\"to\":null}");
    assert_resolves("to", by_name(NULL, true), "{\"to\":\"\"}", "{\"to\":[]}");
}

TEST(a_missing_link_blocks_unless_it_is_optional)
{
    struct resolution needed = resolved("to", by_id, "{\"to\":[7,9]}");
    assert_true(needed.is_blocked);
    assert_int_equal(needed.unmet.count, 1);
    assert_string_equal(need_describe(&test_arena, needed.unmet.items), "shop.customer 9");

    struct resolution optional = resolved("a.to", (struct reference){.optional = true}, "{\"a\":{\"to\":9},\"n\":1}");
    assert_false(optional.is_blocked);
    assert_int_equal(optional.unmet.count, 1);
    assert_json(optional.record, "{\"n\":1}");
}

TEST(names_are_found_without_case_and_below_their_parent)
{
    assert_resolves("to", by_name(NULL, false), "{\"to\":\" SHOES \"}", "{\"to\":1}");
    assert_resolves("to", by_name("up", false), "{\"to\":[\"Men\",\"\",\"Shoes\"]}", "{\"to\":3}");
    assert_resolves("to", by_name("up", true), "{\"to\":[\"Men\",[\"Men\",\"Shoes\"]]}", "{\"to\":[2,3]}");
}

TEST(the_first_missing_name_of_a_path_is_the_one_to_make)
{
    struct resolution resolution = resolved("to", by_name("up", false), "{\"to\":[\"Men\",\" Hats \",\"Wool\"]}");
    assert_int_equal(resolution.unmet.count, 1);
    assert_json(need_record(&test_arena, resolution.unmet.items), "{\"visible\":true,\"name\":\"Hats\",\"up\":2}");
    assert_string_equal(need_describe(&test_arena, resolution.unmet.items), "crm.category \"Hats\"");
}

TEST(what_can_be_neither_id_nor_name_is_a_problem)
{
    assert_contains(resolved("to", by_id, "{\"to\":true}").problem, "to must be an id");
    assert_contains(resolved("to", by_name(NULL, false), "{\"to\":\"  \"}").problem, "to must be a name");
    assert_contains(resolved("to", by_name(NULL, true), "{\"to\":\"Men\"}").problem, "an array of names");
    assert_contains(resolved("to", by_id, arena_format(&test_arena, "{\"to\":\"%03000d\"}", 7)).problem, "so long");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_are_replaced_wherever_the_path_leads),
        cmocka_unit_test(absent_and_null_refer_to_nothing),
        cmocka_unit_test(a_missing_link_blocks_unless_it_is_optional),
        cmocka_unit_test(names_are_found_without_case_and_below_their_parent),
        cmocka_unit_test(the_first_missing_name_of_a_path_is_the_one_to_make),
        cmocka_unit_test(what_can_be_neither_id_nor_name_is_a_problem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
