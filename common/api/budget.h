/*
 * What the processes that call one system share through Redis: its rate limit, and the pauses that it asks for.
 *
 * The limit holds for any period, as the system sees it. So each call has a ticket, which counts until a period after
 * the latest moment at which the request can have arrived. Without Redis, calls are spaced evenly.
 */
#pragma once

#include "common/connector/connector.h"
#include "common/state/redis.h"

struct budget {
    const struct system *system;
    struct redis *redis;
    struct arena arena;
    char owner[17];       /* makes this process's tickets its own */
    int64_t next_spent;   /* the tickets from here... */
    int64_t next_granted; /* ...to here are in hand */
    int64_t ask_again_ms; /* before then there are no tickets to be had */
    int64_t next_pause_check_ms;
    int64_t redis_ahead_ms;
    int64_t shortest_call_ms;
    int64_t call_count;
};

void budget_start(struct budget *budget, const struct system *system, struct redis *redis);
void budget_free(struct budget *budget);

/* How many tickets it got. If that is too few, see `ask_again_ms`. */
size_t budget_take(struct budget *budget, size_t wanted, int64_t now_ms);
void budget_return(struct budget *budget, size_t count);

/* Spends a ticket in hand, which is then settled when its call ends. */
int64_t budget_spend(struct budget *budget);
void budget_settle(struct budget *budget, int64_t ticket, int64_t sent_ms, int64_t now_ms);

void budget_share_pause(struct budget *budget, int64_t wait_ms);

/* What is left of a shared pause. It asks Redis a few times a second, and gives 0 in between. */
int64_t budget_shared_pause_ms(struct budget *budget, int64_t now_ms);
