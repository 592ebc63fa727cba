#include "common/api/health.h"

#include "common/base/log.h"
#include "common/http/url.h"

#include <inttypes.h>
#include <sys/param.h>

enum { SHORTEST_PAUSE_MS = 10, BRIEF_PAUSE_MS = 10000, QUIET_MS = 60000 };

void health_start(struct health *health, const struct system *system, enum patience patience)
{
    *health = (struct health){.system = system, .patience = patience, .window = (size_t)system->concurrency};
}

size_t health_allowance(const struct health *health, int64_t now_ms)
{
    if (health->given_up || now_ms < health->paused_until_ms)
        return 0;
    return health->condition == CONDITION_WELL ? health->window : 1;
}

static void describe(struct health *health, const struct judgement *judgement, int64_t wait_ms)
{
    const char *name = health->system->origin.name;
    struct text origin = url_origin(text_of(health->system->base_url));
    if (judgement->verdict == VERDICT_THROTTLED) {
        error_format(&health->trouble, "%s at %.*s is throttling; calls pause for %g s", name, TEXT_ARGUMENTS(origin),
                     (double)wait_ms / 1e3);
        return;
    }
    const char *what = judgement->verdict == VERDICT_UNREACHABLE  ? "is unreachable"
                       : judgement->verdict == VERDICT_LOGGED_OUT ? "refuses the login"
                                                                  : "fails every call";
    error_format(&health->trouble, "%s at %.*s %s: %s", name, TEXT_ARGUMENTS(origin), what, judgement->reason);
}

static void narrow_window(struct health *health)
{
    health->window = MAX(health->window / 2, 1);
    health->successes = 0;
    health->era++;
}

static void consider_giving_up(struct health *health)
{
    const char *name = health->system->origin.name;
    if (health->patience == API_WAITS)
        return;
    if (health->condition == CONDITION_THROTTLED) {
        health->given_up = health->paused_until_ms - health->troubled_since_ms > LONGEST_THROTTLING_MS;
        if (health->given_up)
            log_message("gave up on %s for this run, as the throttling lasts over 15 minutes", name);
    } else if (health->attempts >= health->system->retry->attempts) {
        health->given_up = true;
        log_message("gave up on %s for this run, after %" PRId64 " attempts", name, health->attempts);
    }
}

static void pause_calls(struct health *health, enum condition condition, const struct observation *observation,
                        int64_t now_ms)
{
    const struct judgement *judgement = observation->judgement;
    bool is_news = observation->era == health->era;
    if (!is_news && judgement->wait_ms <= MAX(health->paused_until_ms - now_ms, 0))
        return;
    if (health->condition != condition) {
        if (condition == CONDITION_THROTTLED)
            narrow_window(health);
        health->condition = condition;
        health->attempts = 0;
        health->troubled_since_ms = now_ms;
        health->announced = false;
    }
    health->era += is_news;
    health->attempts += is_news;
    int64_t wait_ms = judgement->wait_ms ? judgement->wait_ms : system_retry_wait_ms(health->system, health->attempts);
    health->paused_until_ms = MAX(health->paused_until_ms, now_ms + MAX(wait_ms, SHORTEST_PAUSE_MS));
    describe(health, judgement, wait_ms);
    bool is_routine = condition == CONDITION_THROTTLED && wait_ms < BRIEF_PAUSE_MS && now_ms < health->quiet_until_ms;
    if (!health->announced && !is_routine) {
        log_message("%s", health->trouble.message);
        health->announced = true;
        health->quiet_until_ms = now_ms + QUIET_MS;
    }
    consider_giving_up(health);
}

static void recover(struct health *health)
{
    if (health->announced)
        log_message("%s is answering again", health->system->origin.name);
    health->condition = CONDITION_WELL;
    health->announced = false;
}

/* A request that has failed before says something about its record, and nothing about the system. */
static bool is_new_failure(struct health *health, uint64_t request_hash)
{
    for (size_t i = 0; i < MIN(health->failure_count, REMEMBERED_FAILURES); i++)
        if (health->failures[i] == request_hash)
            return false;
    health->failures[health->failure_count++ % REMEMBERED_FAILURES] = request_hash;
    return true;
}

static void note_failure(struct health *health, const struct observation *observation, int64_t now_ms)
{
    if (is_new_failure(health, observation->request_hash) && ++health->streak >= FAILING_STREAK)
        pause_calls(health, CONDITION_FAILING, observation, now_ms);
}

static void note_answer(struct health *health, const struct observation *observation, int64_t now_ms)
{
    health->streak = 0;
    if (health->condition != CONDITION_WELL && observation->era == health->era)
        recover(health);
    if (observation->judgement->wait_ms) /* it has no calls left */
        pause_calls(health, CONDITION_THROTTLED, observation, now_ms);
    if (health->window < (size_t)health->system->concurrency && ++health->successes >= health->window) {
        health->window++;
        health->successes = 0;
    }
}

void health_observe(struct health *health, const struct observation *observation, int64_t now_ms)
{
    enum verdict verdict = observation->judgement->verdict;
    if (health->given_up)
        return;
    if (verdict == VERDICT_THROTTLED)
        pause_calls(health, CONDITION_THROTTLED, observation, now_ms);
    else if (verdict == VERDICT_UNREACHABLE || verdict == VERDICT_LOGGED_OUT)
        pause_calls(health, CONDITION_DOWN, observation, now_ms);
    else if (verdict == VERDICT_UNCLEAR)
        note_failure(health, observation, now_ms);
    else
        note_answer(health, observation, now_ms);
    if (observation->took_ms > health->system->timeout_ms / 2 && observation->era == health->era)
        narrow_window(health);
}
