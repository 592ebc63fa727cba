#include "common/state/positions.h"

/* KEYS: ends, positions. ARGV: bookmark. */
static const char lag_script[] = "local ends, lag = redis.call('ZRANGE', KEYS[1], 0, -1, 'WITHSCORES'), 0\n"
                                 "for i = 1, #ends, 2 do\n"
                                 "  local position = redis.call('ZSCORE', KEYS[2], ARGV[1] .. '/' .. ends[i]) or 0\n"
                                 "  lag = lag + math.max(ends[i + 1] - position, 0)\n"
                                 "end\n"
                                 "return lag";

void positions_store_end(struct redis *redis, const char *topic, int partition, int64_t offset)
{
    redis_tell(redis, "ZADD @ends:%s GT | %d %d", topic, offset, (int64_t)partition);
}

void positions_store(struct redis *redis, const char *topic, const char *bookmark, int partition, int64_t offset)
{
    redis_tell(redis, "ZADD @positions:%s GT | %d %s/%d", topic, offset, bookmark, (int64_t)partition);
}

int64_t positions_load(struct redis *redis, const char *topic, const char *bookmark, int partition)
{
    return redis_ask_integer(redis, "ZSCORE @positions:%s %s/%d", topic, bookmark, (int64_t)partition);
}

int64_t positions_lag(struct redis *redis, const char *topic, const char *bookmark)
{
    return redis_ask_integer(redis, "EVAL %s 2 @ends:%s @positions:%s %s", lag_script, topic, topic, bookmark);
}

struct doc *positions_ends(struct redis *redis, struct arena *arena, const char *topic)
{
    return redis_ask(redis, arena, "ZRANGE @ends:%s 0 -1 WITHSCORES", topic);
}

void positions_forget(struct redis *redis, const char *topic)
{
    redis_tell(redis, "DEL @ends:%s @positions:%s", topic, topic);
}
