#include "common/base/memory.h"
#include "common/functions/address.h"
#include "common/functions/name.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>

static struct buffer room, joined;

static const char *parts(struct text first, struct text second, struct text third)
{
    return arena_format(&test_arena, "%.*s|%.*s|%.*s", TEXT_ARGUMENTS(first), TEXT_ARGUMENTS(second),
                        TEXT_ARGUMENTS(third));
}

static const char *name_parts(struct text line)
{
    struct name name = name_split(line, &room);
    return parts(name.first, name.infix, name.last);
}

static const char *address_parts(struct text line)
{
    struct address address = address_split(line, &room);
    return parts(address.street, address.number, address.addition);
}

/* Each line of the file is a text, " => " and its parts. */
static void check_cases(const char *path, const char *(*split)(struct text))
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    size_t count = 0, wrong = 0;
    for (char line[200], *arrow; fgets(line, sizeof line, file);) {
        arrow = strstr(line, " => ");
        if (!arrow || line[0] == '#')
            continue;
        const char *actual = split((struct text){line, (size_t)(arrow - line)});
        count++;
        if (!text_is(text_trim(text_of(arrow + 4)), actual)) {
            print_error("%s instead of %s", actual, line);
            wrong++;
        }
    }
    fclose(file);
    assert_true(count > 0 && wrong == 0);
}

TEST(names_follow_their_countrys_custom)
{
    check_cases("tests/unit/cases/names.txt", name_parts);
}

TEST(addresses_follow_their_countrys_custom)
{
    check_cases("tests/unit/cases/addresses.txt", address_parts);
}

TEST(an_address_is_joined_in_its_countrys_order)
{
    static const char *const cases[][2] = {
        {"Oude Haven 112 B", "NL"}, {"Kerkstraat 12-2", NULL}, {"221B Baker Street", "GB"},
        {"12 bis rue Haute", "FR"}, {"4 Elm St, Apt 7", "US"}, {"Dorpsplein", "US"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct address address = address_split(text_of(cases[i][0]), &room);
        buffer_clear(&joined);
        address_join(&joined, &address, cases[i][1]);
        assert_text(buffer_text(&joined), cases[i][0]);
    }
}

static void count_bytes(const char *text, const char *ignored, int counts[256], int step)
{
    for (; *text; text++)
        counts[(unsigned char)*text] += strchr(ignored, *text) ? 0 : step;
}

TEST(a_split_never_drops_or_repeats_text)
{
    static const char *const pieces[] = {
        " ",  " ",   " ",   " ",   " ",   " ",   ", ",  ",",      "-",    "/",     ".",   "#",   "\t", "van",
        "De", "der", "in",  "'t",  "y",   "Jr",  "Mc",  "Carmen", "Åse",  "Smith", "B",   "12",  "7",  "1945",
        "2e", "bis", "1/2", "rue", "Via", "Mai", "Apt", "Street", "laan", "nr",    "s/n", "\xFF"};
    srandom(1);
    for (int round = 0; round < 60000; round++) {
        buffer_clear(&joined);
        for (long count = random() % (round % 50 ? 12 : 200); count > 0; count--) {
            buffer_append_string(&joined, pieces[random() % COUNT_OF(pieces)]);
            buffer_append_string(&joined, random() % 2 ? " " : "");
        }
        bool is_name = round % 2;
        const char *line = buffer_string(&joined), *ignored = is_name ? " \t,|" : " \t,|-/.";
        const char *split = (is_name ? name_parts : address_parts)(text_of(line));
        int counts[256] = {0};
        count_bytes(line, ignored, counts, 1);
        count_bytes(split, ignored, counts, -1);
        if (memcmp(counts, (int[256]){0}, sizeof counts) != 0)
            fail_msg("\"%s\" became \"%s\"", line, split);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_follow_their_countrys_custom),
        cmocka_unit_test(addresses_follow_their_countrys_custom),
        cmocka_unit_test(an_address_is_joined_in_its_countrys_order),
        cmocka_unit_test(a_split_never_drops_or_repeats_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
