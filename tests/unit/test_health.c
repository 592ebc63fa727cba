#include "common/api/health.h"
#include "tests/unit/connector.h"

static struct health health;
static int64_t now_ms;

static void start(enum patience patience)
{
    health_start(&health, system_of("retry: { attempts: 3, wait: 100ms }\ndatatypes: { contact: { id: id } }"),
                 patience);
    now_ms = 1000;
}

static void observe_in_era(unsigned era, enum verdict verdict, int64_t wait_ms, uint64_t request)
{
    const struct judgement judgement = {verdict, .reason = "no", .wait_ms = wait_ms};
    health_observe(&health, &(struct observation){&judgement, era, 1, request}, now_ms);
}

static void observe(enum verdict verdict, int64_t wait_ms, uint64_t request)
{
    observe_in_era(health.era, verdict, wait_ms, request);
}

/* Moves the clock to the end of the pause, and says how far that was. */
static int64_t wait_out(void)
{
    int64_t started_ms = now_ms;
    while (!health_allowance(&health, now_ms))
        now_ms++;
    return now_ms - started_ms;
}

TEST(an_outage_is_probed_with_one_call_at_doubling_waits)
{
    start(API_WAITS);
    for (int i = 0; i < 8; i++)
        observe_in_era(0, VERDICT_UNREACHABLE, 0, 0);
    observe_in_era(0, VERDICT_GOOD, 0, 0);
    for (int64_t wait_ms = 100; wait_ms < 2000; wait_ms *= 2) {
        assert_int_equal(wait_out(), wait_ms);
        assert_int_equal(health_allowance(&health, now_ms), 1);
        observe(VERDICT_UNREACHABLE, 0, 0);
    }
    assert_string_equal(health.trouble.message, "crm at https://crm.test is unreachable: no");
    wait_out();
    observe(VERDICT_REFUSED, 0, 0);
    assert_int_equal(health_allowance(&health, now_ms), 8);
}

TEST(a_run_gives_up_on_an_outage_but_not_on_throttling)
{
    start(API_GIVES_UP);
    for (int i = 0; i < 100; i++) {
        observe(VERDICT_THROTTLED, 1500, 0);
        assert_int_equal(wait_out(), 1500);
    }
    for (int i = 0; i < 3; i++) {
        assert_false(health.given_up);
        observe(VERDICT_LOGGED_OUT, 0, 0);
    }
    assert_true(health.given_up);
    start(API_GIVES_UP);
    observe(VERDICT_THROTTLED, LONGEST_THROTTLING_MS + 1, 0);
    assert_true(health.given_up);
}

TEST(records_that_always_fail_are_no_outage)
{
    start(API_GIVES_UP);
    for (uint64_t i = 0; i < 1000; i++)
        observe(VERDICT_UNCLEAR, 0, i % (FAILING_STREAK - 1));
    assert_int_equal(health_allowance(&health, now_ms), 8);
    observe(VERDICT_UNCLEAR, 0, 1000);
    assert_int_equal(health_allowance(&health, now_ms), 0);
}

TEST(a_slow_system_gets_fewer_calls_until_it_recovers)
{
    start(API_WAITS);
    for (int i = 0; i < 8; i++)
        health_observe(&health, &(struct observation){&(struct judgement){0}, 0, 20000, 0}, now_ms);
    assert_in_range(health_allowance(&health, now_ms), 4, 5);
    for (int i = 0; i < 30; i++)
        observe(VERDICT_GOOD, 0, 0);
    assert_int_equal(health_allowance(&health, now_ms), 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_outage_is_probed_with_one_call_at_doubling_waits),
        cmocka_unit_test(a_run_gives_up_on_an_outage_but_not_on_throttling),
        cmocka_unit_test(records_that_always_fail_are_no_outage),
        cmocka_unit_test(a_slow_system_gets_fewer_calls_until_it_recovers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
