#include "common/base/memory.h"
#include "common/calendar/cron.h"
#include "common/calendar/moment.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <time.h>

static struct error error;

static const struct zone *zone(const char *name)
{
    const struct zone *found = name ? zone_find(text_of(name), &error) : NULL;
    assert_true(found || !name);
    return found;
}

static int64_t moment(const char *text)
{
    int64_t moment_us;
    assert_true(moment_parse(text_of(text), NULL, &moment_us, &error));
    return moment_us;
}

static const char *written(int64_t moment_us, const char *pattern, const char *zone_name)
{
    struct buffer out = {0};
    moment_write_as(&out, &(struct moment_format){pattern, zone(zone_name)}, moment_us);
    const char *text = arena_string(&test_arena, buffer_text(&out));
    buffer_free(&out);
    return text;
}

/* The moment in UTC, or the error. */
static const char *reread(const char *text, const char *pattern, const char *zone_name)
{
    int64_t moment_us;
    bool read = moment_check_pattern(pattern, &error) &&
                moment_parse_as(&(struct moment_format){pattern, zone(zone_name)}, text_of(text), &moment_us, &error);
    return read ? written(moment_us, NULL, NULL) : error.message;
}

TEST(reads_what_apis_send)
{
    static const char *const cases[][4] = {
        {"2025-06-30T20:15:00-04:00", NULL, "Asia/Tokyo", "2025-07-01T00:15:00Z"},
        {"2025-06-30 20:15:00.25+0530", NULL, NULL, "2025-06-30T14:45:00.250Z"},
        {"2025-06-30t20:15:00.123456789z", NULL, NULL, "2025-06-30T20:15:00.123456Z"},
        {"2025-06-30 20:15:00 UTC", NULL, "Europe/Oslo", "2025-06-30T20:15:00Z"},
        {"2025-06-30T20:15+02", NULL, NULL, "2025-06-30T18:15:00Z"},
        {"2024-02-29", NULL, "Europe/Oslo", "2024-02-28T23:00:00Z"},
        {"0000-01-01T00:00:00", NULL, NULL, "0000-01-01T00:00:00Z"},
        {"2025-10-26T02:30:00", NULL, "Europe/Oslo", "2025-10-26T00:30:00Z"},
        {"2025-10-26T03:00:00", NULL, "Europe/Oslo", "2025-10-26T02:00:00Z"},
        {"2025-03-30T03:00:00", NULL, "Europe/Oslo", "2025-03-30T01:00:00Z"},
        {"2025-01-01T12:00:00", NULL, "-03:30", "2025-01-01T15:30:00Z"},
        {"-1.5", "epoch_s", NULL, "1969-12-31T23:59:58.500Z"},
        {"1751314500123", "epoch_ms", NULL, "2025-06-30T20:15:00.123Z"},
        {"05-01-2025 00:30", "%d-%m-%Y %H:%M", "Europe/Oslo", "2025-01-04T23:30:00Z"},
        {"1/5/25 3:04:05.5 pm", "%-m/%-d/%y %I:%M:%S.%f %p", NULL, "2025-01-05T15:04:05.500Z"},
        {"Mon, 30 Jun 2025 20:15:00 GMT", "%a, %d %b %Y %T %Z", "Europe/Oslo", "2025-06-30T20:15:00Z"},
        {"20250630 2015 -04:00", "%Y%m%d %H%M %:z", "Europe/Oslo", "2025-07-01T00:15:00Z"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(reread(cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
}

TEST(says_why_a_text_is_no_moment)
{
    static const char *const cases[][4] = {
        {"", NULL, NULL, "is not a date"},
        {"2025-06-30T20:15:00Zx", NULL, NULL, "is not a date"},
        {"2025-06-30T20:15:00+02:", NULL, NULL, "is not a date"},
        {"2025-02-29", NULL, NULL, "impossible date"},
        {"2025-02-28T24:00:00Z", NULL, NULL, "impossible time"},
        {"2025-03-30T02:30:00", NULL, "Europe/Oslo", "clocks skip in Europe/Oslo"},
        {"2011-12-30T12:00:00", NULL, "Pacific/Apia", "clocks skip"},
        {"1751314500123", "epoch_s", NULL, "epoch_ms"},
        {"12.", "epoch_s", NULL, "not a count of seconds"},
        {"31-04-2025", "%d-%m-%Y", NULL, "impossible date"},
        {"01-04-25", "%d-%m-%Y", NULL, "does not fit"},
        {"01-04-2025 10:00", "%d-%m-%Y", NULL, "does not fit"},
        {"2025-01-01 CST", "%F %Z", NULL, "does not fit"},
        {"2025", "yyyy", NULL, "not a date pattern"},
        {"2025", "%Y%Q", NULL, "%Q"},
        {"2025", "%Y%", NULL, "stands for nothing"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(reread(cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
}

TEST(writes_patterns_on_a_zones_clock)
{
    int64_t moment_us = moment("2025-06-30T22:15:07.0421Z");
    assert_string_equal(written(moment_us, "%a %-d %B %Y, day %j, %T.%3f %Z %z", "Europe/Oslo"),
                        "Tue 1 July 2025, day 182, 00:15:07.042 CEST +0200");
    assert_string_equal(written(moment_us, "%FT%T.%f%:z %s%%", "America/St_Johns"),
                        "2025-06-30T19:45:07.042100-02:30 1751321707%");
    assert_string_equal(written(moment_us, "epoch_ms", NULL), "1751321707042");
    assert_string_equal(written(-1, "epoch_s", NULL), "-1");
}

TEST(refuses_what_is_not_a_zone)
{
    static const char *const names[] = {"", "Europe", "Europe/Olso", "Europe/../UTC", "localtime", "+25:00", "+1:00"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_null(zone_find(text_of(names[i]), &error));
        assert_contains(error.message, "unknown time zone");
    }
}

TEST(zones_and_days_agree_with_the_c_library)
{
    static const char *const names[] = {"Europe/Oslo",       "Europe/Dublin",  "America/New_York",    "America/Nuuk",
                                        "America/Santiago",  "Asia/Kolkata",   "Australia/Lord_Howe", "Pacific/Chatham",
                                        "Africa/Casablanca", "Asia/Jerusalem", "Etc/GMT+5",           "UTC"};
    srandom(1);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        setenv("TZ", names[i], 1);
        tzset();
        for (int round = 0; round < 3000; round++) {
            time_t moment_s = (random() % (250 * 365 * 48) - 70 * 365 * 48) * 1800;
            char expected[64];
            strftime(expected, sizeof expected, "%F %T %a %j %z %Z", localtime_r(&moment_s, &(struct tm){0}));
            assert_string_equal(written(moment_s * MICROSECONDS_A_SECOND, "%F %T %a %j %z %Z", names[i]), expected);
            int64_t clock_s = moment_s + zone_offset_at(zone(names[i]), moment_s)->east_s, first_s;
            assert_true(zone_moment_of(zone(names[i]), clock_s, &first_s) && first_s <= moment_s);
            assert_int_equal(first_s + zone_offset_at(zone(names[i]), first_s)->east_s, clock_s);
        }
    }
}

TEST(cron_finds_the_next_runs)
{
    static const char *const cases[][5] = {
        {"*/15 9-17 * * mon-fri", NULL, "2025-01-03T17:30:00Z", "2025-01-03T17:45:00Z", "2025-01-06T09:00:00Z"},
        {"0 0 29 FEB *", NULL, "2025-01-01T00:00:00Z", "2028-02-29T00:00:00Z", "2032-02-29T00:00:00Z"},
        {"0 0 13 * 5", NULL, "2025-01-09T00:00:00Z", "2025-01-10T00:00:00Z", "2025-01-13T00:00:00Z"},
        {"5,7 0 * * 7", NULL, "2025-01-01T00:00:00Z", "2025-01-05T00:05:00Z", "2025-01-05T00:07:00Z"},
        {"@daily", "Asia/Kathmandu", "2025-01-01T00:00:00Z", "2025-01-01T18:15:00Z", "2025-01-02T18:15:00Z"},
        {"30 2 * * *", "Europe/Oslo", "2025-03-29T12:00:00Z", "2025-03-30T01:00:00Z", "2025-03-31T00:30:00Z"},
        {"30 2 * * *", "Europe/Oslo", "2025-10-25T12:00:00Z", "2025-10-26T00:30:00Z", "2025-10-27T01:30:00Z"},
        {"30 * * * *", "Europe/Oslo", "2025-10-26T00:00:00Z", "2025-10-26T00:30:00Z", "2025-10-26T01:30:00Z"},
        {"30 * * * *", "Europe/Oslo", "2025-03-30T00:00:00Z", "2025-03-30T00:30:00Z", "2025-03-30T01:30:00Z"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cron cron;
        assert_true(cron_parse(text_of(cases[i][0]), &cron, &error));
        for (size_t run = 3; run < 5; run++)
            assert_string_equal(written(cron_next_us(&cron, zone(cases[i][1]), moment(cases[i][run - 1])), NULL, NULL),
                                cases[i][run]);
    }
}

TEST(cron_names_what_is_wrong)
{
    static const char *const cases[][2] = {
        {"0 0 2 * * *", "has 6"},      {"60 * * * *", "minute must be from 0 to 59"},
        {"*/0 * * * *", "the step"},   {"0 22-6 * * *", "runs backwards"},
        {"0 0 30 2 *", "never comes"}, {"0 0 * * monday", "not \"monday\""},
        {"1, * * * *", "comma"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(cron_parse(text_of(cases[i][0]), &(struct cron){0}, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_apis_send),
        cmocka_unit_test(says_why_a_text_is_no_moment),
        cmocka_unit_test(writes_patterns_on_a_zones_clock),
        cmocka_unit_test(refuses_what_is_not_a_zone),
        cmocka_unit_test(zones_and_days_agree_with_the_c_library),
        cmocka_unit_test(cron_finds_the_next_runs),
        cmocka_unit_test(cron_names_what_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
