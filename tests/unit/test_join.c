#include "common/connector/join.h"

#include "common/connector/completion.h"
#include "services/collect/novelty.h"
#include "tests/unit/connector.h"

/* The contact of a connector that also has the datatype "far". */
static const struct datatype *contact_with(const char *keys)
{
    const char *far = "far: { id: id, list: { path: /far } }";
    return system_of(arena_format(&test_arena, "datatypes: { contact: { id: id, %s }, %s }", keys, far))
        ->datatypes.items;
}

/* Joins a record with far ones, given as a JSON array. */
static struct joined joined_with(const struct join *join, const char *record, const char *far_records)
{
    struct table found = {0};
    const struct doc *records = parsed(far_records);
    for (size_t i = 0; i < records->length; i++) {
        struct join_entry entry = join_entry_of(join, &test_arena, records->items[i], NULL);
        LIST_EACH (key, &entry.keys) {
            if (!table_get(&found, *key))
                table_put(&found, *key, doc_array(&test_arena, 0));
            doc_push(&test_arena, table_get(&found, *key), entry.value);
        }
    }
    struct joined joined = join_record(join, &test_arena, parsed(record), NULL, &found);
    table_free(&found);
    return joined;
}

TEST(a_hop_compares_every_part_by_its_text)
{
    const struct join *hop =
        contact_with("with: { f: { hop: far, where: { a: '{record.a}', b: '{record.b}' }, fields: [n.x] } }")
            ->joins.items[0];
    const char *far = "[{\"a\":\"1\",\"b\":23,\"n\":{\"x\":1.50,\"y\":2}},{\"a\":\"\",\"b\":\"\"}]";
    assert_json(joined_with(hop, "{\"a\":1,\"b\":\"23\"}", far).record,
                "{\"a\":1,\"b\":\"23\",\"f\":{\"n\":{\"x\":1.50}}}");
    assert_json(joined_with(hop, "{\"a\":12,\"b\":3}", far).record, "{\"a\":12,\"b\":3,\"f\":null}");
    assert_json(joined_with(hop, "{\"a\":\"\",\"b\":\"\"}", far).record, "{\"a\":\"\",\"b\":\"\",\"f\":null}");
    assert_int_equal(joined_with(hop, "{\"a\":1}", far).keys.count, 0);
}

TEST(an_array_on_either_side_matches_by_each_item)
{
    const struct join *hop =
        contact_with("with: { f: { hop: far, where: { k: '{record.k}' }, fields: id, many: true } }")->joins.items[0];
    const char *far = "[{\"id\":1,\"k\":[7,8]},{\"id\":2,\"k\":9},{\"id\":3,\"k\":[]}]";
    assert_json(doc_get(joined_with(hop, "{\"k\":[9,8]}", far).record, TEXT("f")), "[{\"id\":2},{\"id\":1}]");
    assert_json(doc_get(joined_with(hop, "{\"k\":[]}", far).record, TEXT("f")), "[]");
}

TEST(a_hop_before_a_write_must_find_what_the_record_names)
{
    const struct join *hop =
        contact_with("before_write: { .: { hop: far, where: { k: '{record.k}' }, fields: n } }")->write_joins.items[0];
    const char *far = "[{\"k\":1,\"n\":2}]";
    assert_json(joined_with(hop, "{\"k\":1}", far).record, "{\"k\":1,\"n\":2}");
    assert_contains(joined_with(hop, "{\"k\":5}", far).lack, "crm.far whose k is \"5\"");
    assert_null(joined_with(hop, "{\"k\":null}", far).lack);
}

TEST(a_path_depends_on_every_ancestor)
{
    const struct join *names = contact_with("refs: { f: { to: far, by: n, parent: up } }")->joins.items[0];
    const char *far =
        "[{\"id\":1,\"n\":\"a\",\"up\":0},{\"id\":2,\"n\":\"b\",\"up\":1},{\"id\":3,\"n\":\"c\",\"up\":3}]";
    struct joined joined = joined_with(names, "{\"f\":2}", far);
    assert_json(joined.record, "{\"f\":[\"a\",\"b\"]}");
    assert_int_equal(joined.keys.count, 2);
    assert_contains(joined_with(names, "{\"f\":3}", far).lack, "its own ancestor");
    assert_contains(joined_with(names, "{\"f\":4}", far).lack, "crm.far 4, which has not been read");
    assert_json(joined_with(names, "{}", far).record, "{}");
}

TEST(an_absent_embedded_list_is_not_an_empty_one)
{
    const struct datatype *child =
        contact_with("list: { for_each: far, records: rows }, add: { of.id: '{parent.id}' }");
    assert_null(completion_embedded(child, &test_arena, parsed("{}")));
    assert_json(completion_embedded(child, &test_arena, parsed("{\"rows\":null}")), "[]");
    assert_json(completion_embedded(child, &test_arena, parsed("{\"rows\":{\"id\":1}}")), "[{\"id\":1}]");
    assert_json(completion_child(child, &test_arena, parsed("7"), parsed("{\"id\":1}")),
                "{\"value\":7,\"of\":{\"id\":1}}");
}

TEST(details_are_read_again_only_for_a_cause_and_a_current_reading)
{
    const struct seen seen = {.known = true, .version = 10, .updated_ms = 5};
    const struct source_traits traits = {0};
    assert_false(novelty_may_be_in_details(&(struct reading){.version = 20, .updated_ms = 5}, &seen, &traits, false));
    assert_true(novelty_may_be_in_details(&(struct reading){.version = 20, .updated_ms = 5}, &seen, &traits, true));
    assert_false(novelty_may_be_in_details(&(struct reading){.version = 9, .updated_ms = 5}, &seen, &traits, true));
    assert_false(novelty_may_be_in_details(&(struct reading){.version = 20, .updated_ms = 4}, &seen, &traits, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hop_compares_every_part_by_its_text),
        cmocka_unit_test(an_array_on_either_side_matches_by_each_item),
        cmocka_unit_test(a_hop_before_a_write_must_find_what_the_record_names),
        cmocka_unit_test(a_path_depends_on_every_ancestor),
        cmocka_unit_test(an_absent_embedded_list_is_not_an_empty_one),
        cmocka_unit_test(details_are_read_again_only_for_a_cause_and_a_current_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
