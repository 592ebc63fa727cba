/*
 * A set of ids that have work waiting, oldest first. Any process may add to it. An id leaves only when its work is
 * done, and stays if it was added again meanwhile.
 */
#pragma once

#include "common/state/redis.h"

struct queue {
    struct redis *redis;
    const char *key;
};

struct queued {
    struct text *ids;
    struct text *times;
    size_t count;
};

void queue_add(const struct queue *queue, const struct text *ids, size_t count);

/* Looks at the oldest. False if Redis does not answer. */
bool queue_peek(const struct queue *queue, struct arena *arena, size_t most, struct queued *queued);
void queue_finish(const struct queue *queue, const struct queued *queued);

/* -1 if Redis does not answer. */
int64_t queue_count(const struct queue *queue);

/* For scripts that add to a queue: it sets `now`, the score to add with. */
#define QUEUE_LUA_NOW                                                                                                  \
    "local time = redis.call('TIME')\n"                                                                                \
    "local now = string.format('%d%06d', time[1], time[2])\n"
