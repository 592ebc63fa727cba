#include "common/base/pack.h"
#include "common/base/secret.h"
#include "common/base/table.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum { KEY_COUNT = 300 };

static void assert_table_holds(const struct table *table, const struct text *keys, void *const *values)
{
    size_t count = 0;
    for (size_t i = 0; i < KEY_COUNT; i++) {
        assert_ptr_equal(table_get(table, keys[i]), values[i]);
        count += values[i] != NULL;
    }
    assert_int_equal(table->count, count);
    for (size_t position = 0; table_next(table, &position);)
        count--;
    assert_int_equal(count, 0);
}

TEST(a_table_agrees_with_an_array_through_random_changes)
{
    struct table table = {0};
    srandom(1);
    struct text keys[KEY_COUNT] = {TEXT(""), TEXT("\0"), TEXT("\0\0")};
    void *values[KEY_COUNT] = {0};
    for (size_t i = 3; i < KEY_COUNT; i++)
        keys[i] = text_of(arena_format(&test_arena, "key %zu", i));
    assert_null(table_remove(&table, keys[0]));

    for (size_t step = 0; step < 5000; step++) {
        size_t i = random() % (1 + step * KEY_COUNT / 5000); /* so that each capacity sees removals */
        if (random() % 3) {
            table_put(&table, keys[i], values[i] = &keys[random() % KEY_COUNT]);
        } else {
            assert_ptr_equal(table_remove(&table, keys[i]), values[i]);
            values[i] = NULL;
        }
        assert_table_holds(&table, keys, values);
    }
    table_free(&table);
}

TEST(packed_values_are_avro)
{
    struct buffer out = {0};
    for (const int64_t *value = (int64_t[]){-1, 1, -64, 64, 0}; *value; value++)
        pack_integer(&out, *value);
    pack_text(&out, TEXT("a\0b"));
    pack_hash(&out, 0x0807060504030201);
    assert_true(text_equal(buffer_text(&out), TEXT("\1\2\x7f\x80\1\6a\0b\1\2\3\4\5\6\7\10")));
    buffer_free(&out);
}

TEST(integers_of_every_length_come_back)
{
    struct buffer out = {0};
    for (int shift = 0; shift < 64; shift++) {
        const int64_t values[] = {INT64_MAX >> shift, INT64_MIN >> shift, 0x5a5a5a5a5a5a5a5a >> shift};
        buffer_clear(&out);
        for (size_t i = 0; i < 3; i++)
            pack_integer(&out, values[i]);
        struct unpacker unpacker = {.rest = buffer_text(&out)};
        for (size_t i = 0; i < 3; i++)
            assert_int_equal(unpack_integer(&unpacker), values[i]);
        assert_false(unpacker.failed || unpacker.rest.length);
    }
    buffer_free(&out);
}

TEST(a_length_that_is_cut_off_negative_or_too_long_fails_for_good)
{
    const struct text lengths[] = {TEXT(""), TEXT("\x80"), TEXT("\1\2"), TEXT("\6\2\2"),
                                   TEXT("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\0\2")};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        struct unpacker unpacker = {.rest = lengths[i]};
        assert_int_equal(unpack_text(&unpacker).length, 0);
        assert_int_equal(unpack_integer(&unpacker), 0);
        assert_int_equal(unpack_hash(&unpacker), 0);
        assert_true(unpacker.failed);
    }
}

static void assert_scrubbed(const char *text, const char *expected)
{
    struct buffer buffer = {0};
    buffer_append_string(&buffer, text);
    secret_scrub(&buffer);
    assert_string_equal(buffer_string(&buffer), expected);
    buffer_free(&buffer);
}

TEST(a_secret_is_scrubbed_however_it_is_escaped)
{
    secret_register(TEXT("k+y/ \"1"));
    assert_scrubbed("plain k+y/ \"1.", "plain [secret].");
    assert_scrubbed("?key=k%2By%2f%20%221&a", "?key=[secret]&a");
    assert_scrubbed("form=k%2By%2F+%221", "form=[secret]");
    assert_scrubbed("\"k\\u002By\\/ \\\"1\"", "\"[secret]\"");
    assert_scrubbed("decoded k y/ \"1k+y/ \"1", "decoded [secret][secret]");
    assert_scrubbed("only its start: k%2By%2", "only its start: k%2By%2");
}

TEST(the_longest_secret_wins_and_a_tiny_one_is_no_secret)
{
    secret_register(TEXT("abcd"));
    secret_register(TEXT("abcdefgh"));
    secret_register(TEXT("the"));
    assert_scrubbed("the abcdefgh, aabcd", "the [secret], a[secret]");
    assert_scrubbed("", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_agrees_with_an_array_through_random_changes),
        cmocka_unit_test(packed_values_are_avro),
        cmocka_unit_test(integers_of_every_length_come_back),
        cmocka_unit_test(a_length_that_is_cut_off_negative_or_too_long_fails_for_good),
        cmocka_unit_test(a_secret_is_scrubbed_however_it_is_escaped),
        cmocka_unit_test(the_longest_secret_wins_and_a_tiny_one_is_no_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
