#include "common/base/memory.h"
#include "common/functions/decimal.h"
#include "common/functions/unicode.h"
#include "tests/unit/unit.h"

#define NINES_19 "9999999999999999999"
#define NINES_76 NINES_19 NINES_19 NINES_19 NINES_19

static struct buffer out;

static struct text changed(void (*change)(struct buffer *, struct text), const char *text)
{
    buffer_clear(&out);
    change(&out, text_of(text));
    return buffer_text(&out);
}

static struct decimal *number(const char *text)
{
    struct decimal *parsed_number = ARENA_NEW(&test_arena, struct decimal);
    assert_true(decimal_parse(text_of(text), parsed_number));
    return parsed_number;
}

#define assert_decimal(number, expected) assert_text(decimal_text(number, (char[DECIMAL_TEXT_BYTES]){0}), expected)

TEST(folding_ignores_case_and_composition)
{
    assert_text(changed(unicode_fold, "Pia@Example.COM"), "pia@example.com");
    assert_text(changed(unicode_fold, "Straße E\u0301"), "strasse é");
    assert_text(changed(unicode_fold, "ΟΔΟΣ οδος"), "οδοσ οδοσ");
    assert_text(changed(unicode_essence, "Côte d’Ivoire (2)"), "cotedivoire2");
}

TEST(bytes_that_are_not_utf8_pass_through)
{
    assert_text(changed(unicode_upper, "é\xFFz\xC3"), "É\xFFZ\xC3");
    assert_text(changed(unicode_fold, "É\xFF"), "é\xFF");
    assert_text(unicode_trim(TEXT("\u00A0\uFEFF \xA0x \x80\u3000")), "\xA0x \x80");
    assert_text(unicode_trim(TEXT(" \u200B ")), "");
    assert_int_equal(unicode_valid_length(TEXT("é\xED\xA0\x80")), 2);
}

TEST(a_decimal_is_read_strictly_and_keeps_its_scale)
{
    static const char *const read[][2] = {{"+007.50", "7.50"},
                                          {"-.05", "-0.05"},
                                          {"5.", "5"},
                                          {"-0.0", "0.0"},
                                          {"1.5E3", "1500"},
                                          {"15e-3", "0.015"},
                                          {"-." NINES_76, "-0." NINES_76}};
    for (size_t i = 0; i < COUNT_OF(read); i++)
        assert_decimal(number(read[i][0]), read[i][1]);
    static const char *const refused[] = {"", "-", ".", "1.2.3", "1,5", " 1", "1e", "e1", "0x1", "1e76", "1e-77"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(decimal_parse(text_of(refused[i]), &(struct decimal){0}));
}

TEST(a_long_result_loses_only_fraction)
{
    struct decimal result;
    assert_true(decimal_add(number(NINES_76), number("0.4"), &result));
    assert_decimal(&result, NINES_76);
    assert_false(decimal_add(number(NINES_76), number("0.5"), &result));
    assert_false(decimal_round(number(NINES_76), 1, &result));
    assert_false(decimal_divide(number(NINES_76), number("1e-76"), &result));
    assert_true(decimal_divide(number("1e-76"), number(NINES_76), &result) && decimal_is_zero(&result));
    assert_true(decimal_multiply(number("." NINES_76), number("." NINES_76), &result));
    assert_int_equal(result.scale, DECIMAL_MOST_DIGITS);
    assert_int_equal(decimal_bytes(number("-" NINES_76), (char[DECIMAL_MOST_BYTES]){0}).length, DECIMAL_MOST_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_ignores_case_and_composition),
        cmocka_unit_test(bytes_that_are_not_utf8_pass_through),
        cmocka_unit_test(a_decimal_is_read_strictly_and_keeps_its_scale),
        cmocka_unit_test(a_long_result_loses_only_fraction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
