#include "common/flow/cursor.h"
#include "tests/unit/connector.h"

#define SECONDS(count) (INT64_C(1000000) * (count))

/* A scan from 1000 to 1060 on our clock. */
static int64_t moved_s(const char *keys, int64_t cursor_s, int64_t server_started_s, int64_t newest_updated_s)
{
    struct scan_times times = {SECONDS(1000), SECONDS(server_started_s), SECONDS(newest_updated_s)};
    return cursor_after(SECONDS(cursor_s), datatype_of(keys), &times, SECONDS(1060)) / SECONDS(1);
}

TEST(the_cursor_allows_for_edits_behind_the_scan)
{
    assert_int_equal(moved_s("updated: at", 0, 0, 1030), 970);
    assert_int_equal(moved_s("updated: at", 0, 0, 500), 440);
}

TEST(neither_a_future_record_nor_our_clock_carries_it_past_the_start)
{
    assert_int_equal(moved_s("updated: at", 0, 0, 9999), 1000);
    assert_int_equal(moved_s("updated: at", 0, 400, 9999), 400);
}

TEST(it_never_goes_back)
{
    assert_int_equal(moved_s("updated: at", 800, 0, 500), 800);
    assert_int_equal(moved_s("updated: at", 800, 0, 0), 800);
    assert_int_equal(moved_s("", 800, 400, 0), 800);
}

TEST(without_update_times_it_is_the_start_of_the_scan)
{
    assert_int_equal(moved_s("", 0, 0, 0), 1000);
    assert_int_equal(moved_s("", 0, 400, 0), 400);
}

TEST(the_first_dated_reply_tells_when_the_scan_started)
{
    struct scan_times times = {.started_us = SECONDS(1000)};
    scan_times_note_page(&times, &(struct page){.asked_us = SECONDS(1000)});
    assert_int_equal(times.server_started_us, 0);
    scan_times_note_page(&times, &(struct page){.asked_us = SECONDS(1005), .server_time_us = SECONDS(405)});
    scan_times_note_page(&times, &(struct page){.asked_us = SECONDS(1006), .server_time_us = SECONDS(999)});
    assert_int_equal(times.server_started_us, SECONDS(400));
}

TEST(since_reaches_back_by_the_overlap_until_a_full_scan_is_due)
{
    const struct listing *listing =
        datatype_of("list: { path: /c, query: { since: '{since}' }, overlap: 2m, full_scan: 1h }")->list;
    assert_int_equal(cursor_since(SECONDS(1000), listing, SECONDS(1000), SECONDS(4599)), SECONDS(880));
    assert_int_equal(cursor_since(SECONDS(1000), listing, SECONDS(1000), SECONDS(4600)), 0);
    assert_int_equal(cursor_since(0, listing, SECONDS(1000), SECONDS(1001)), 0);
    assert_int_equal(cursor_since(SECONDS(1000), datatype_of("list: { path: /c }")->list, SECONDS(1000), SECONDS(1001)),
                     0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cursor_allows_for_edits_behind_the_scan),
        cmocka_unit_test(neither_a_future_record_nor_our_clock_carries_it_past_the_start),
        cmocka_unit_test(it_never_goes_back),
        cmocka_unit_test(without_update_times_it_is_the_start_of_the_scan),
        cmocka_unit_test(the_first_dated_reply_tells_when_the_scan_started),
        cmocka_unit_test(since_reaches_back_by_the_overlap_until_a_full_scan_is_due),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
