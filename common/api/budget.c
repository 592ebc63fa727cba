#include "common/api/budget.h"

#include "common/crypto/crypto.h"

#include <sys/param.h>

enum { PAUSE_CHECK_MS = 100, POLL_MS = 20, LONGEST_JOURNEY_MS = 1000, WARM_UP_CALLS = 20 };

/* A sorted set holds the tickets, each with the time from which its period runs. */
static const char take_script[] =
    "local limit, period, journey = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])\n"
    "local wanted, owner, first = tonumber(ARGV[4]), ARGV[5], tonumber(ARGV[6])\n"
    "local time = redis.call('TIME')\n"
    "local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"
    "redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - period)\n"
    "local granted = math.max(0, math.min(wanted, limit - redis.call('ZCARD', KEYS[1])))\n"
    "for ticket = first, first + granted - 1 do\n"
    "    redis.call('ZADD', KEYS[1], now + journey, owner .. ticket)\n"
    "end\n"
    "if granted > 0 then redis.call('PEXPIRE', KEYS[1], 2 * period + 60000) end\n"
    "local oldest = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2]\n"
    "return {granted, now, oldest + period - now}";

static const char pause_script[] = "if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[1]) then\n"
                                   "    redis.call('SET', KEYS[1], 1, 'PX', ARGV[1])\n"
                                   "end";

void budget_start(struct budget *budget, const struct system *system, struct redis *redis)
{
    *budget = (struct budget){.system = system, .redis = redis, .shortest_call_ms = INT64_MAX};
    if (system->rate_limit->requests)
        memcpy(budget->owner, crypto_hex(&budget->arena, crypto_random(&budget->arena, 8)).bytes, sizeof budget->owner);
}

void budget_free(struct budget *budget)
{
    arena_free(&budget->arena);
}

/* With a little added, for rounding and for clocks that drift. */
static int64_t period_ms(const struct rate_limit *limit)
{
    return limit->per_ms + MIN(limit->per_ms / 200, 50) + 2;
}

/* How long a request is assumed to need to arrive, until its reply shows that it was quicker. */
static int64_t journey_ms(const struct rate_limit *limit)
{
    return MIN(limit->per_ms / 4, LONGEST_JOURNEY_MS);
}

size_t budget_take(struct budget *budget, size_t wanted, int64_t now_ms)
{
    const struct rate_limit *limit = budget->system->rate_limit;
    if (!limit->requests)
        return wanted;
    if (now_ms < budget->ask_again_ms)
        return 0;
    arena_reset(&budget->arena);
    const struct doc *reply =
        !budget->redis ? NULL
                       : redis_ask(budget->redis, &budget->arena, "EVAL %s 1 @budget:%s %d %d %d %d %s %d", take_script,
                                   budget->system->origin.name, limit->requests, period_ms(limit), journey_ms(limit),
                                   (int64_t)wanted, budget->owner, budget->next_granted);
    size_t granted = reply ? (size_t)redis_integer(doc_at(reply, 0)) : 1;
    budget->next_granted += (int64_t)granted;
    if (!reply) {
        budget->ask_again_ms = now_ms + howmany(period_ms(limit), limit->requests);
        return granted;
    }
    budget->redis_ahead_ms = redis_integer(doc_at(reply, 1)) - now_ms;
    int64_t wait_ms = redis_integer(doc_at(reply, 2));
    if (granted < wanted) /* settling may yet bring a ticket's time forward by the journey */
        budget->ask_again_ms = now_ms + MAX(wait_ms - journey_ms(limit), MIN(wait_ms, POLL_MS));
    return granted;
}

static bool is_shared(const struct budget *budget)
{
    return budget->redis && budget->system->rate_limit->requests;
}

void budget_return(struct budget *budget, size_t count)
{
    for (size_t i = 0; i < count && is_shared(budget); i++) {
        redis_tell(budget->redis, "ZREM @budget:%s %s%d", budget->system->origin.name, budget->owner,
                   budget_spend(budget));
        budget->ask_again_ms = 0;
    }
}

int64_t budget_spend(struct budget *budget)
{
    return budget->next_spent++;
}

void budget_settle(struct budget *budget, int64_t ticket, int64_t sent_ms, int64_t now_ms)
{
    if (!is_shared(budget))
        return;
    /* A call that took longer than the quickest may have lost that time on its way there. The first calls also connect.
     */
    budget->shortest_call_ms = MIN(budget->shortest_call_ms, now_ms - sent_ms);
    int64_t arrived_ms = now_ms - (++budget->call_count > WARM_UP_CALLS ? budget->shortest_call_ms : 0);
    arrived_ms = MIN(arrived_ms, sent_ms + journey_ms(budget->system->rate_limit));
    redis_tell(budget->redis, "ZADD @budget:%s XX %d %s%d", budget->system->origin.name,
               arrived_ms + budget->redis_ahead_ms, budget->owner, ticket);
}

void budget_share_pause(struct budget *budget, int64_t wait_ms)
{
    arena_reset(&budget->arena);
    if (budget->redis && wait_ms > 0)
        redis_ask(budget->redis, &budget->arena, "EVAL %s 1 @throttled:%s %d", pause_script,
                  budget->system->origin.name, wait_ms);
}

int64_t budget_shared_pause_ms(struct budget *budget, int64_t now_ms)
{
    if (!budget->redis || now_ms < budget->next_pause_check_ms)
        return 0;
    budget->next_pause_check_ms = now_ms + PAUSE_CHECK_MS;
    arena_reset(&budget->arena);
    int64_t left_ms =
        redis_integer(redis_ask(budget->redis, &budget->arena, "PTTL @throttled:%s", budget->system->origin.name));
    return MAX(left_ms, 0);
}
