/* Turns: who may call a system now, given its concurrency, its health, its login and its rate limit. */
#include "common/api/call.h"
#include "common/api/oauth.h"
#include "common/base/clock.h"
#include "common/base/memory.h"

#include <stdlib.h>
#include <sys/param.h>

/* A writer that returns turns may be waiting for more, and must not be woken in a tight loop. */
enum { RETURNED_TURN_DELAY_MS = 2 };

struct http_client *api_new_client(const struct system *system)
{
    const struct tls *tls = system->tls;
    return http_client_new(&(struct http_settings){system->timeout_ms, (size_t)system->largest_reply_mb << 20,
                                                   tls->ca_file, tls->certificate_file, tls->key_file});
}

static void on_timer(void *context)
{
    api_pump(context);
}

static void on_login(void *context, const struct judgement *failure)
{
    struct api *api = context;
    if (failure)
        api_observe(api, &(struct observation){.judgement = failure, .era = api->health.era});
    api_pump(api);
}

struct api *api_open(const struct system *system, struct redis *redis, enum patience patience)
{
    struct api *api = memory_zeroed(1, sizeof *api);
    api->system = system;
    api->redis = redis;
    api->client = api_new_client(system);
    api->timer = timer_new(on_timer, api);
    if (system->auth && system->auth->type == AUTH_OAUTH2)
        api->oauth = oauth_open(system, redis, on_login, api);
    budget_start(&api->budget, system, redis);
    health_start(&api->health, system, patience);
    TAILQ_INIT(&api->queue);
    TAILQ_INIT(&api->all);
    TAILQ_INIT(&api->waiters);
    TAILQ_INIT(&api->spare_waiters);
    return api;
}

void api_stop(struct api *api)
{
    api->stopped = true;
    for (struct call *call = TAILQ_FIRST(&api->all); call; call = TAILQ_NEXT(call, in_all))
        if (call->state == CALL_RESTING)
            call_end_later(call, VERDICT_UNSENT, api_why_ended(api));
        else if (call->abandon)
            call->abandon(call);
    api_send_queued(api);
}

void api_close(struct api *api)
{
    while (!TAILQ_EMPTY(&api->all))
        TAILQ_FIRST(&api->all)->discard(TAILQ_FIRST(&api->all));
    TAILQ_CONCAT(&api->waiters, &api->spare_waiters, in_line);
    for (struct waiter *waiter = TAILQ_FIRST(&api->waiters), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, in_line);
        free(waiter);
    }
    if (api->oauth)
        oauth_close(api->oauth);
    http_client_free(api->client);
    if (api->anonymous_client)
        http_client_free(api->anonymous_client);
    budget_free(&api->budget);
    timer_free(api->timer);
    free(api);
}

const char *api_trouble(const struct api *api)
{
    const struct health *health = &api->health;
    bool is_over = health->condition == CONDITION_THROTTLED && !health->given_up && !api_is_paused(api);
    return health->condition == CONDITION_WELL || is_over ? NULL : health->trouble.message;
}

bool api_has_given_up(const struct api *api)
{
    return api->health.given_up;
}

const char *api_why_ended(const struct api *api)
{
    return api->health.given_up ? api->health.trouble.message : api->stopped ? "syncline is stopping" : NULL;
}

bool api_is_paused(const struct api *api)
{
    return api->health.condition != CONDITION_WELL && clock_steady_ms() < api->health.paused_until_ms;
}

void api_observe(struct api *api, const struct observation *observation)
{
    int64_t now_ms = clock_steady_ms() + 1; /* rounded up, so that no pause is shorter than was asked */
    int64_t paused_until_ms = api->health.paused_until_ms;
    health_observe(&api->health, observation, now_ms);
    if (api->health.condition == CONDITION_THROTTLED && api->health.paused_until_ms > paused_until_ms)
        budget_share_pause(&api->budget, api->health.paused_until_ms - now_ms);
}

static void join_shared_pause(struct api *api, int64_t now_ms)
{
    const struct judgement throttling = {VERDICT_THROTTLED, .wait_ms = budget_shared_pause_ms(&api->budget, now_ms)};
    if (throttling.wait_ms)
        health_observe(&api->health, &(struct observation){.judgement = &throttling, .era = api->health.era}, now_ms);
    if (api->health.given_up)
        timer_start(api->timer, 0);
}

/* How many more calls may start, as far as is known without asking anyone. If time is what lacks, the timer is set. */
static size_t room(struct api *api, int64_t now_ms)
{
    int64_t until_ms = MAX(api->health.paused_until_ms, api->budget.ask_again_ms);
    if (now_ms < until_ms) {
        timer_start_within(api->timer, until_ms - now_ms);
        return 0;
    }
    size_t allowance = health_allowance(&api->health, now_ms);
    return allowance > api->turns_out ? allowance - api->turns_out : 0;
}

static size_t grant_turns(struct api *api, size_t wanted)
{
    int64_t now_ms = clock_steady_ms();
    if (!wanted || !room(api, now_ms))
        return 0;
    join_shared_pause(api, now_ms);
    wanted = MIN(wanted, room(api, now_ms));
    if (!wanted || (api->oauth && !oauth_is_ready(api->oauth)))
        return 0;
    size_t granted = budget_take(&api->budget, wanted, now_ms);
    if (granted < wanted)
        timer_start_within(api->timer, api->budget.ask_again_ms - now_ms);
    api->turns_out += granted;
    return granted;
}

/* A write that waited out a pause would keep its intent open, and could be stale by then. */
static void call_off_queued(struct api *api)
{
    const char *ended = api_why_ended(api);
    if (!ended && !api_is_paused(api))
        return;
    for (struct call *call = TAILQ_FIRST(&api->queue), *next; call; call = next) {
        next = TAILQ_NEXT(call, in_queue);
        if (ended || call->is_write) {
            TAILQ_REMOVE(&api->queue, call, in_queue);
            call_end_later(call, VERDICT_UNSENT, ended ? ended : api->health.trouble.message);
        }
    }
}

void api_send_queued(struct api *api)
{
    while (!TAILQ_EMPTY(&api->queue) && !api_why_ended(api) && grant_turns(api, 1)) {
        struct call *call = TAILQ_FIRST(&api->queue);
        TAILQ_REMOVE(&api->queue, call, in_queue);
        call->has_turn = true;
        call_send(call);
    }
    if (!TAILQ_EMPTY(&api->queue))
        call_off_queued(api);
}

static bool has_news_for_writers(struct api *api)
{
    if (api->stopped || api->health.given_up)
        return !api->stopped;
    return TAILQ_EMPTY(&api->queue) && room(api, clock_steady_ms()) && (!api->oauth || oauth_is_ready(api->oauth));
}

/* A writer that wants more goes to the end of the line, so each is woken at most once here. */
void api_pump(struct api *api)
{
    api_send_queued(api);
    const struct waiter *last = TAILQ_LAST(&api->waiters, waiters);
    for (bool more = last; more && has_news_for_writers(api);) {
        struct waiter *waiter = TAILQ_FIRST(&api->waiters);
        more = waiter != last;
        TAILQ_REMOVE(&api->waiters, waiter, in_line);
        TAILQ_INSERT_HEAD(&api->spare_waiters, waiter, in_line);
        waiter->wake(waiter->context);
    }
}

static void add_waiter(struct api *api, void (*wake)(void *context), void *context)
{
    struct waiter *waiter = NULL;
    for (waiter = TAILQ_FIRST(&api->waiters); waiter; waiter = TAILQ_NEXT(waiter, in_line))
        if (waiter->wake == wake && waiter->context == context)
            return;
    waiter = TAILQ_FIRST(&api->spare_waiters);
    if (waiter)
        TAILQ_REMOVE(&api->spare_waiters, waiter, in_line);
    else
        waiter = memory_allocate(sizeof *waiter);
    *waiter = (struct waiter){.wake = wake, .context = context};
    TAILQ_INSERT_TAIL(&api->waiters, waiter, in_line);
}

size_t api_take_turns(struct api *api, size_t wanted, void (*wake)(void *context), void *context)
{
    if (api_why_ended(api))
        return 0;
    size_t granted = TAILQ_EMPTY(&api->queue) ? grant_turns(api, wanted) : 0;
    if (granted < wanted && wake)
        add_waiter(api, wake, context);
    return granted;
}

void api_return_turns(struct api *api, size_t count)
{
    api->turns_out -= count;
    budget_return(&api->budget, count);
    if (count && (!TAILQ_EMPTY(&api->queue) || !TAILQ_EMPTY(&api->waiters)))
        timer_start_within(api->timer, RETURNED_TURN_DELAY_MS);
}
