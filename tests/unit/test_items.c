#include "common/flow/fields.h"
#include "services/share/items.h"
#include "tests/unit/connector.h"

static struct items items;
static struct error error;

/* Reads invoice 7, whose lines go through these keys of `via`. */
static bool read_invoice(const char *keys, const char *invoice)
{
    const struct system *system = system_of(arena_format(
        &test_arena,
        "datatypes:\n"
        "  line: { id: [invoice_id, sku], via: { datatype: invoice, parent: invoice_id, into: a.items, %s } }\n"
        "  invoice: { id: id, get: { path: '/i/{id}' }, update: { path: '/i/{id}' } }\n",
        keys));
    items_free(&items);
    items = (struct items){.via = system->datatypes.items->via, .arena = &test_arena, .parent_id = parsed("7")};
    return items_read(&items, parsed(invoice), &error);
}

static void read_items(const char *keys, const char *list)
{
    assert_true(read_invoice(keys, arena_format(&test_arena, "{\"id\":7,\"a\":{\"items\":%s,\"b\":1}}", list)));
}

static struct item *item_like(const char *child)
{
    return items_find(&items, fields_match_key(parsed(child), &items.via->match));
}

static struct doc *sent_list(void)
{
    struct write update = {0};
    assert_true(items_write(&items, &update, &error));
    assert_int_equal(doc_get(update.sent, TEXT("a"))->length + update.sent->length, 2);
    return path_get(items.via->into, update.sent);
}

#define REPLACE "list: replace, match: sku"
#define THREE "[{\"sku\":\"A\",\"n\":1,\"x\":{\"y\":1.50}},{\"sku\":\"B\"},{\"sku\":\"C\",\"invoice_id\":7}]"

TEST(replace_keeps_the_other_items_in_their_order)
{
    read_items(REPLACE, THREE);
    assert_true(items_change(&items, item_like("{\"sku\":\" a\"}"), parsed("{\"n\":2,\"x\":{\"z\":null}}")));
    item_like("{\"sku\":\"B\"}")->is_removed = true;
    items_add(&items, parsed("{\"sku\":\"D\"}"));
    assert_int_equal(items_count(&items), 3);
    assert_json(sent_list(), "[{\"sku\":\"A\",\"n\":2,\"x\":{\"y\":1.50,\"z\":null}},{\"sku\":\"C\"},{\"sku\":\"D\"}]");
}

TEST(append_sends_only_what_is_new_or_changed)
{
    read_items("list: append, match: sku", THREE);
    assert_false(items_change(&items, item_like("{\"sku\":\"A\"}"), parsed("{\"n\":1}")));
    assert_false(items_change(&items, item_like("{\"sku\":\"A\"}"), NULL));
    assert_true(items_change(&items, item_like("{\"sku\":\"B\"}"), parsed("{\"n\":1}")));
    items_add(&items, parsed("{\"sku\":\"D\"}"));
    assert_json(sent_list(), "[{\"sku\":\"B\",\"n\":1},{\"sku\":\"D\"}]");
}

TEST(items_that_cannot_be_matched_are_kept)
{
    read_items(REPLACE, "[3,null,{},{\"sku\":\"\"},{\"sku\":\"T\"},{\"sku\":\"t\"}]");
    assert_null(items_find(&items, 0));
    assert_true(item_like("{\"sku\":\"T\"}")->has_twin);
    assert_json(sent_list(), "[3,null,{},{\"sku\":\"\"},{\"sku\":\"T\"},{\"sku\":\"t\"}]");
}

TEST(an_id_can_be_made_of_the_parent_and_the_item)
{
    read_items("list: replace, match: [invoice_id, sku]", THREE);
    struct item *item = item_like("{\"sku\":\"B\"}");
    assert_true(items.via->id_follows_from_seat);
    assert_json(items_id_of(&items, item->raw), "{\"invoice_id\":7,\"sku\":\"B\"}");
    assert_ptr_equal(items_find_by_id(&items, parsed("{\"invoice_id\":\"7\",\"sku\":\"B\"}")), item);
    assert_null(items_find_by_id(&items, parsed("{\"invoice_id\":8,\"sku\":\"B\"}")));
}

TEST(without_match_items_that_are_alike_are_claimed_from_the_end)
{
    read_items("list: append", "[{\"n\":1,\"id\":1},{\"n\":1,\"id\":2},{\"n\":2,\"id\":3}]");
    assert_ptr_equal(items_claim_alike(&items, parsed("{\"n\":1}")), items.all.items[1]);
    assert_ptr_equal(items_claim_alike(&items, parsed("{\"n\":1}")), items.all.items[0]);
    assert_null(items_claim_alike(&items, parsed("{\"n\":1}")));
}

TEST(a_list_may_be_null_or_absent_but_nothing_else)
{
    read_items(REPLACE, "null");
    assert_true(items.is_shown);
    assert_json(sent_list(), "[]");
    assert_true(read_invoice(REPLACE, "{\"id\":7}"));
    assert_false(items.is_shown);
    assert_false(read_invoice(REPLACE, "{\"a\":{\"items\":\"A,B\"}}"));
    assert_string_equal(error.message, "its \"a.items\" is a string, not a list");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replace_keeps_the_other_items_in_their_order),
        cmocka_unit_test(append_sends_only_what_is_new_or_changed),
        cmocka_unit_test(items_that_cannot_be_matched_are_kept),
        cmocka_unit_test(an_id_can_be_made_of_the_parent_and_the_item),
        cmocka_unit_test(without_match_items_that_are_alike_are_claimed_from_the_end),
        cmocka_unit_test(a_list_may_be_null_or_absent_but_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
