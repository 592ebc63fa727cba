#include "services/share/decision.h"
#include "tests/unit/unit.h"

static enum action action_for(enum link_state state, enum change change, int64_t version)
{
    return decide_action(&(struct link){.state = state, .version = 5},
                         &(struct envelope){.change = change, .version = version});
}

TEST(each_state_and_change_has_its_action)
{
    static const enum action actions[][3] = {
        /* a record, one to write only if it is linked, and a delete */
        [LINK_NONE] = {ACTION_INSERT, ACTION_NONE, ACTION_NONE},
        [LINK_INTENT] = {ACTION_SETTLE, ACTION_SETTLE, ACTION_SETTLE},
        [LINK_MADE] = {ACTION_COMPARE, ACTION_COMPARE, ACTION_DELETE},
        [LINK_ADOPTED] = {ACTION_COMPARE, ACTION_COMPARE, ACTION_DELETE},
        [LINK_DELETING] = {ACTION_COMPARE, ACTION_COMPARE, ACTION_DELETE},
        [LINK_DELETED] = {ACTION_INSERT, ACTION_NONE, ACTION_NONE},
        [LINK_GONE] = {ACTION_NONE, ACTION_NONE, ACTION_NONE},
    };
    for (enum link_state link = LINK_NONE; link <= LINK_GONE; link++) {
        for (enum change change = CHANGE_RECORD; change <= CHANGE_DELETED; change++) {
            assert_int_equal(action_for(link, change, 4), ACTION_NONE);
            assert_int_equal(action_for(link, change, 5), actions[link][change]);
            assert_int_equal(action_for(link, change, 6), actions[link][change]);
        }
    }
}

TEST(a_child_between_two_parents_counts_as_linked)
{
    const struct link link = {.state = LINK_DELETED, .seat.parent_id = parsed("7")};
    assert_int_equal(decide_action(&link, &(struct envelope){.change = CHANGE_RECORD_IF_LINKED}), ACTION_INSERT);
    assert_int_equal(decide_action(&link, &(struct envelope){.change = CHANGE_DELETED}), ACTION_NONE);
}

/* Its field `a.b` has that policy. */
static const struct side *side_with(enum field_policy policy)
{
    struct side *side = ARENA_NEW(&test_arena, struct side);
    side->datatype = ARENA_NEW(&test_arena, struct datatype);
    struct field_rule *rule = LIST_ADD(&test_arena, &side->fields);
    rule->policy = policy;
    rule->path = path_parse(&test_arena, TEXT("a.b"), &(struct error){0});
    return side;
}

static struct shapes shapes_of(const char *json)
{
    struct doc *record = parsed(json);
    return (struct shapes){record, record};
}

TEST(changes_leave_out_insert_only_fields_and_at_first_blanks)
{
    const struct side *to = side_with(FIELD_INSERT_ONLY);
    struct link link = {.state = LINK_MADE, .sent = fields_hashes(&test_arena, parsed("{\"c\":1,\"d\":1}"))};
    struct shapes shapes = shapes_of("{\"a\":{\"b\":2},\"c\":1,\"d\":null}");
    assert_json(decide_changes(&test_arena, to, &link, shapes), "{\"d\":null}");
    assert_null(decide_changes(&test_arena, to, &link, shapes_of("{\"a\":{\"b\":2}}")));
    link.state = LINK_ADOPTED;
    assert_null(decide_changes(&test_arena, to, &link, shapes));
}

TEST(an_if_empty_field_is_written_only_over_a_blank)
{
    const struct side *to = side_with(FIELD_IF_EMPTY);
    struct shapes shapes = shapes_of("{\"a\":{\"b\":2},\"c\":1}");
    assert_true(changes_need_read(&test_arena, to, shapes, shapes.written));
    assert_false(changes_need_read(&test_arena, to, shapes, parsed("{\"c\":1}")));
    assert_false(changes_need_read(&test_arena, to, shapes, NULL));
    assert_json(changes_after_read(&test_arena, to, shapes, shapes.written, parsed("{\"a\":{\"b\":0}}")), "{\"c\":1}");
    assert_ptr_equal(changes_after_read(&test_arena, to, shapes, shapes.written, parsed("{\"a\":{\"b\":\"\"}}")),
                     shapes.written);
    shapes = shapes_of("{\"a\":{\"b\":null}}");
    assert_null(changes_after_read(&test_arena, to, shapes, shapes.written, parsed("{}")));
}

TEST(only_a_field_that_reads_back_with_its_old_value_was_ignored)
{
    struct text before = fields_hashes(&test_arena, parsed("{\"a\":1,\"b\":1,\"c\":1,\"d\":1,\"e\":1}"));
    struct doc *changes = parsed("{\"a\":2,\"b\":2,\"c\":2,\"d\":2}");
    assert_json(changes_ignored(&test_arena, changes, parsed("{\"a\":1,\"b\":2,\"c\":2.0,\"e\":1}"), before),
                "{\"a\":1}");
    assert_null(changes_ignored(&test_arena, changes, changes, before));
    assert_null(changes_ignored(&test_arena, changes, NULL, before));
}

TEST(the_newer_change_wins_and_a_tie_goes_to_the_new_mapping_or_the_approved_delete)
{
    const struct envelope record = {.version = 5};
    const struct envelope delete = {.version = 5, .change = CHANGE_DELETED};
    assert_true(change_supersedes(&(struct envelope){.version = 6}, true, &delete));
    assert_false(change_supersedes(&(struct envelope){.version = 4}, false, &record));
    assert_true(change_supersedes(&record, false, &record));
    assert_false(change_supersedes(&record, true, &record));
    assert_true(change_supersedes(&delete, true, &delete));
    assert_false(change_supersedes(&delete, false, &delete));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_state_and_change_has_its_action),
        cmocka_unit_test(a_child_between_two_parents_counts_as_linked),
        cmocka_unit_test(changes_leave_out_insert_only_fields_and_at_first_blanks),
        cmocka_unit_test(an_if_empty_field_is_written_only_over_a_blank),
        cmocka_unit_test(only_a_field_that_reads_back_with_its_old_value_was_ignored),
        cmocka_unit_test(the_newer_change_wins_and_a_tie_goes_to_the_new_mapping_or_the_approved_delete),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
