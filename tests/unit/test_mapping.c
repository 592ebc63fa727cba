#include "common/doc/number.h"
#include "common/mapping/mapping.h"
#include "common/script/expression.h"
#include "common/script/hooks.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct loader loader;

static const char *file_with(const char *ending, const char *content)
{
    char *path = (char *)arena_format(&test_arena, "/tmp/syncline-test-XXXXXX%s", ending);
    int file = mkstemps(path, (int)strlen(ending));
    assert_int_equal(write(file, content, strlen(content)), strlen(content));
    close(file);
    return path;
}

static const struct mapping *mapping_of(const char *ending, const char *content)
{
    const char *path = file_with(ending, content);
    const struct mapping *mapping = mapping_load(&loader, path, NULL);
    unlink(path);
    assert_non_null(mapping);
    return mapping;
}

static const struct node *yaml(const char *text)
{
    return node_parse(&loader, "test", text_of(text), NODE_KEEP_VARIABLES);
}

TEST(the_source_and_the_defaults_stay_as_they_were)
{
    const struct mapping *mappings[] = {
        mapping_of(".yaml", "pre: sourcedoc.a.list[1].k = 2 sourcedoc.b = nil\n"
                            "post: targetdoc.a.list[2] = 3 targetdoc.b.n = targetdoc.b.n + 1\n"
                            "mappings: [{ source: a, target: a }, { target: b, default: { n: 0 } }]"),
        mapping_of(".lua", "return function(s) s.a.list[1].k, s.a.list[2], s.b = 2, 3, { n = 1 } return s end")};
    struct doc *source = parsed("{\"a\":{\"list\":[{\"k\":1}]},\"b\":1}");
    for (size_t i = 0; i < 4; i++) {
        struct mapping_result result;
        assert_true(mapping_apply(mappings[i % 2], &test_arena, source, NULL, &result));
        assert_json(result.target, "{\"a\":{\"list\":[{\"k\":2},3]},\"b\":{\"n\":1}}");
        assert_json(source, "{\"a\":{\"list\":[{\"k\":1}]},\"b\":1}");
    }
}

TEST(a_result_stays_as_it_was_when_it_is_mapped_again)
{
    const struct mapping *mapping =
        mapping_of(".yaml", "mappings: [{ source: a, target: a }, { source: a.n + 1, target: a.n }]");
    struct mapping_result first;
    struct mapping_result second;
    assert_true(mapping_apply(mapping, &test_arena, parsed("{\"a\":{\"n\":0}}"), NULL, &first));
    assert_true(mapping_apply(mapping, &test_arena, first.target, NULL, &second));
    assert_json(first.target, "{\"a\":{\"n\":1}}");
    assert_json(second.target, "{\"a\":{\"n\":2}}");
}

TEST(a_record_with_errors_is_half_mapped)
{
    const struct mapping *mapping = mapping_of(".yaml", "post: targetdoc.t = {} error('late')\n"
                                                        "mappings: [{ source: a, target: x, type: number }, "
                                                        "{ source: a, target: y }]");
    struct mapping_result result;
    assert_false(mapping_apply(mapping, &test_arena, parsed("{\"a\":\"many\"}"), NULL, &result));
    assert_json(result.target, "{\"y\":\"many\"}");
    assert_contains(mapping_errors(&result, &test_arena), "rule for x: \"many\" is not a number; ");
    assert_contains(mapping_errors(&result, &test_arena), "post: late");
}

TEST(the_fingerprint_follows_behaviour_and_not_layout)
{
    uint64_t rules = mapping_fingerprint(mapping_of(".yaml", "mappings: [{ source: a, target: b }]"));
    assert_true(rules ==
                mapping_fingerprint(mapping_of(".yaml", "mappings: # c\n- target: b\n  source: a\n  name: n")));
    assert_true(rules != mapping_fingerprint(mapping_of(".yaml", "mappings: [{ source: b, target: a }]")));
    uint64_t script = mapping_fingerprint(mapping_of(".lua", "return function(s) return s end"));
    assert_true(script == mapping_fingerprint(mapping_of(".lua", "-- c\r\nreturn function (s)\r\nreturn s\r\nend")));
    assert_true(script != mapping_fingerprint(mapping_of(".lua", "return function(s) return s.a end")));
}

TEST(targets_and_references_are_listed)
{
    const struct mapping *mapping = mapping_of(".yaml", "mappings:\n- { source: 'a:k', target: 'x:k' }\n"
                                                        "- { target: off, enabled: false }\n"
                                                        "- { source: c, target: y, ref: contact, optional: true }");
    const struct mapping_targets *targets = mapping_targets(mapping);
    assert_true(targets->complete && targets->count == 2 && targets->items[0].path->steps.items[1].iterates);
    assert_string_equal(targets->items[1].ref_from, "contact");
    assert_true(targets->items[1].ref_optional);
    assert_int_equal(mapping_first_ref(mapping)->line, 4);
    assert_false(mapping_targets(mapping_of(".yaml", "post: targetdoc.a = 1"))->complete);
}

TEST(only_absent_null_and_false_fail_a_test)
{
    const struct expression *expression = expression_compile(&loader, yaml("a"));
    const char *records[] = {"{}", "{\"a\":null}", "{\"a\":false}", "{\"a\":0}", "{\"a\":\"\"}", "{\"a\":[]}"};
    for (size_t i = 0; i < 6; i++) {
        bool holds;
        struct error error;
        assert_true(expression_test(expression, &test_arena, parsed(records[i]), NULL, &holds, &error));
        assert_int_equal(holds, i >= 3);
    }
    assert_null(expression_compile(&loader, yaml("a[$0]")));
}

TEST(hooks_are_called_by_name)
{
    const char *path = file_with(".lua", "return { sign = function(a, b, c) return a.k .. c .. settings.s end }");
    const struct hooks *hooks = hooks_load(&loader, path, NULL);
    unlink(path);
    assert_true(hooks_have(hooks, "sign") && !hooks_have(hooks, "other") && !hooks_have(hooks, NULL));
    struct hook_call call = {"sign", (struct doc *[]){parsed("{\"k\":1}"), NULL, parsed("2")}, 3, parsed("{\"s\":3}")};
    struct doc *result;
    struct error error;
    assert_true(hooks_call(hooks, &test_arena, &call, &result, &error));
    assert_json(result, "\"123\"");
    hooks_allow_only(&loader, hooks, (const char *[]){"signs", NULL});
    assert_contains(loader.problems.items[loader.problems.count - 1], "did you mean \"signs\"");
}

TEST(numbers_agree_with_the_c_library)
{
    srand48(1);
    struct arena arena = {0};
    for (int i = 0; i < 300000; i++) {
        double power = pow(10, (double)(lrand48() % 26 - 8));
        double value = i % 3 == 0   ? (drand48() - 0.5) * power
                       : i % 3 == 1 ? (double)(lrand48() % 100000 + 1) / 100 * (double)(lrand48() % 9 + 1)
                                    : power * (1 + (double)(lrand48() % 99 - 49) * 1e-16);
        const char *expected = arena_format(&arena, "%.15g", value);
        assert_string_equal(arena_string(&arena, number_from_double(&arena, value)), expected);
        assert_true(number_to_double(text_of(expected)) == strtod(expected, NULL));
        arena_reset(&arena);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_source_and_the_defaults_stay_as_they_were),
        cmocka_unit_test(a_result_stays_as_it_was_when_it_is_mapped_again),
        cmocka_unit_test(a_record_with_errors_is_half_mapped),
        cmocka_unit_test(the_fingerprint_follows_behaviour_and_not_layout),
        cmocka_unit_test(targets_and_references_are_listed),
        cmocka_unit_test(only_absent_null_and_false_fail_a_test),
        cmocka_unit_test(hooks_are_called_by_name),
        cmocka_unit_test(numbers_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
