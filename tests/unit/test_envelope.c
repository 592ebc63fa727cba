#include "common/bus/envelope.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static struct envelope sample(void)
{
    return (struct envelope){
        .source_type = TEXT("shop.order"),
        .id = TEXT("a\0b"),
        .version = INT64_C(1700000000000000),
        .run = -1,
        .change = CHANGE_RECORD_IF_LINKED,
        .record = TEXT("{\"price\":19.90}"),
        .file = {.url = TEXT("https://shop.test/1.png"), .name = TEXT("1.png"), .edition = INT64_MIN},
    };
}

static struct text encoded(struct envelope envelope)
{
    struct buffer out = {0};
    envelope_encode(&out, &envelope);
    struct text bytes = arena_copy(&test_arena, buffer_text(&out));
    buffer_free(&out);
    return bytes;
}

/* From a block of exactly that size, so that the sanitizer sees any read past it, or any text that points past it. */
static bool decodes(struct text bytes)
{
    char *block = memcpy(malloc(bytes.length), bytes.bytes, bytes.length);
    struct envelope envelope;
    bool whole = envelope_decode((struct text){block, bytes.length}, &envelope);
    if (whole) {
        assert_in_range(envelope.change, CHANGE_RECORD, CHANGE_REREAD);
        assert_in_range(encoded(envelope).length, 1, bytes.length);
    }
    free(block);
    return whole;
}

TEST(every_field_comes_back)
{
    struct envelope sent = sample();
    struct envelope got;
    assert_true(envelope_decode(encoded(sent), &got));
    assert_true(text_equal(got.source_type, sent.source_type) && text_equal(got.id, sent.id));
    assert_true(got.version == sent.version && got.run == sent.run && got.change == sent.change);
    assert_true(text_equal(got.record, sent.record) && text_equal(got.file.url, sent.file.url));
    assert_true(text_equal(got.file.name, sent.file.name) && got.file.edition == sent.file.edition);

    assert_true(envelope_decode(encoded((struct envelope){.id = TEXT("7")}), &got));
    assert_int_equal(got.record.length + got.file.url.length + got.file.name.length, 0);
}

TEST(only_a_whole_envelope_decodes)
{
    struct text whole = encoded(sample());
    for (size_t length = 0; length <= whole.length + 1; length++)
        assert_int_equal(decodes((struct text){whole.bytes, length}), length == whole.length);
}

TEST(another_frame_an_unknown_change_and_an_unusable_id_are_refused)
{
    for (size_t i = 0; i < 5; i++) {
        struct text bytes = encoded(sample());
        ((char *)bytes.bytes)[i] ^= 0x40;
        assert_false(decodes(bytes));
    }
    assert_false(decodes(encoded((struct envelope){.id = TEXT("7"), .change = CHANGE_REREAD + 1})));
    const char *long_id = arena_zeroed(&test_arena, ENVELOPE_LONGEST_ID + 1, 1);
    assert_false(decodes(encoded((struct envelope){.id = {long_id, 0}})));
    assert_true(decodes(encoded((struct envelope){.id = {long_id, ENVELOPE_LONGEST_ID}})));
    assert_false(decodes(encoded((struct envelope){.id = {long_id, ENVELOPE_LONGEST_ID + 1}})));
}

TEST(random_damage_stays_within_the_message)
{
    enum { ROUNDS = 20000 };
    size_t refused = 0;
    srandom(1);
    for (size_t round = 0; round < ROUNDS; round++) {
        struct text bytes = encoded(sample());
        for (size_t hits = 1 + random() % 4; hits; hits--)
            ((char *)bytes.bytes)[random() % bytes.length] = (char)random();
        refused += !decodes(bytes);
    }
    assert_in_range(refused, 1, ROUNDS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_comes_back),
        cmocka_unit_test(only_a_whole_envelope_decodes),
        cmocka_unit_test(another_frame_an_unknown_change_and_an_unusable_id_are_refused),
        cmocka_unit_test(random_damage_stays_within_the_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
