#include "common/state/queue.h"

/* KEYS: queue. ARGV: ids. */
static const char add_script[] = QUEUE_LUA_NOW "for i = 1, #ARGV do redis.call('ZADD', KEYS[1], now, ARGV[i]) end";

/* KEYS: queue. ARGV: ids, and then their times. */
static const char finish_script[] =
    "for i = 1, #ARGV / 2 do\n"
    "  if redis.call('ZSCORE', KEYS[1], ARGV[i]) == ARGV[#ARGV / 2 + i] then redis.call('ZREM', KEYS[1], ARGV[i]) end\n"
    "end";

void queue_add(const struct queue *queue, const struct text *ids, size_t count)
{
    if (count)
        redis_tell(queue->redis, "EVAL %s 1 @%s %*", add_script, queue->key, ids, count);
}

bool queue_peek(const struct queue *queue, struct arena *arena, size_t most, struct queued *queued)
{
    const struct doc *pairs =
        redis_ask(queue->redis, arena, "ZRANGE @%s 0 %d WITHSCORES", queue->key, (int64_t)most - 1);
    size_t count = pairs ? pairs->length / 2 : 0;
    *queued = (struct queued){ARENA_ARRAY(arena, struct text, count), ARENA_ARRAY(arena, struct text, count), count};
    for (size_t i = 0; i < count; i++) {
        queued->ids[i] = doc_text(pairs->items[2 * i]);
        queued->times[i] = doc_text(pairs->items[2 * i + 1]);
    }
    return pairs;
}

void queue_finish(const struct queue *queue, const struct queued *queued)
{
    if (queued->count)
        redis_tell(queue->redis, "EVAL %s 1 @%s %* %*", finish_script, queue->key, queued->ids, queued->count,
                   queued->times, queued->count);
}

int64_t queue_count(const struct queue *queue)
{
    return redis_ask_integer(queue->redis, "ZCARD @%s", queue->key);
}
