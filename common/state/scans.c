#include "common/state/scans.h"

#include "common/base/memory.h"
#include "common/state/store.h"

enum { REQUEST_MEMBERS = 6 };

static const struct {
    const char *name;
    size_t offset;
} numbers[] = {
    {"asked", offsetof(struct scans, asked)},
    {"full_asked", offsetof(struct scans, full_asked)},
    {"distrust_before_us", offsetof(struct scans, distrust_before_us)},
    {"asked_us", offsetof(struct scans, asked_us)},
    {"wanted_us", offsetof(struct scans, wanted_us)},
    {"full_wanted_us", offsetof(struct scans, full_wanted_us)},
    {"served", offsetof(struct scans, served)},
    {"listed_us", offsetof(struct scans, listed_us)},
    {"list_failed", offsetof(struct scans, list_failed)},
    {"settled_us", offsetof(struct scans, settled_us)},
    {"recipe", offsetof(struct scans, recipe)},
    {"cursor_us", offsetof(struct scans, cursor_us)},
    {"last_full_us", offsetof(struct scans, last_full_us)},
    {"last_end_us", offsetof(struct scans, last_end_us)},
    {"running", offsetof(struct scans, running)},
    {"since_us", offsetof(struct scans, since_us)},
    {"started_us", offsetof(struct scans, times.started_us)},
    {"server_started_us", offsetof(struct scans, times.server_started_us)},
    {"newest_updated_us", offsetof(struct scans, times.newest_updated_us)},
    {"page_count", offsetof(struct scans, page_count)},
    {"record_count", offsetof(struct scans, record_count)},
};

/* KEYS: scans, store. ARGV: the wish. */
static const char ask_script[] = "local number, time = redis.call('HINCRBY', KEYS[1], 'asked', 1), redis.call('TIME')\n"
                                 "local now = string.format('%d%06d', time[1], time[2])\n"
                                 "redis.call('HSET', KEYS[1], 'asked_us', now)\n"
                                 "if ARGV[1] >= '1' then redis.call('HSET', KEYS[1], 'full_asked', number) end\n"
                                 "if ARGV[1] == '2' then redis.call('HSET', KEYS[1], 'distrust_before_us', now) end\n"
                                 "redis.call('HINCRBY', KEYS[2], 'bell', 1)\n"
                                 "return number";

/* KEYS: scans. ARGV: field, time. */
static const char raise_script[] = "if tonumber(redis.call('HGET', KEYS[1], ARGV[1]) or 0) < tonumber(ARGV[2]) then\n"
                                   "  redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])\n"
                                   "end";

bool scans_load(struct redis *redis, struct arena *arena, const char *type, struct scans *scans)
{
    struct text names[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        names[i] = text_of(numbers[i].name);
    const struct doc *values =
        redis_ask(redis, arena, "HMGET @scans:%s failure resume %*", type, names, COUNT_OF(names));
    scans->failure = doc_text(doc_at(values, 0));
    scans->resume = doc_text(doc_at(values, 1));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *(int64_t *)((char *)scans + numbers[i].offset) = redis_integer(doc_at(values, 2 + i));
    return values;
}

void scans_store(struct redis *redis, const char *type, const struct scans *scans)
{
    struct arena scratch = {0};
    const char *key = arena_format(&scratch, "scans:%s", type);
    redis_tell(redis, "HSET @%s | %t %t", key, TEXT("failure"), scans->failure);
    redis_tell(redis, "HSET @%s | %t %t", key, TEXT("resume"), scans->resume);
    for (size_t i = REQUEST_MEMBERS; i < COUNT_OF(numbers); i++) {
        int64_t value = *(const int64_t *)((const char *)scans + numbers[i].offset);
        redis_tell(redis, "HSET @%s | %t %t", key, text_of(numbers[i].name), doc_text(doc_integer(&scratch, value)));
    }
    arena_free(&scratch);
}

int64_t scans_ask(struct redis *redis, const char *type, enum scan_wish wish)
{
    return redis_ask_integer(redis, "EVAL %s 2 @scans:%s @store %d", ask_script, type, (int64_t)wish);
}

static void raise_time(struct redis *redis, const char *type, const char *field, int64_t time_us)
{
    redis_tell(redis, "EVAL %s 1 @scans:%s %s %d", raise_script, type, field, time_us);
}

void scans_want(struct redis *redis, const char *type, int64_t after_us, bool in_full)
{
    raise_time(redis, type, "wanted_us", after_us);
    if (in_full)
        raise_time(redis, type, "full_wanted_us", after_us);
}

void scans_distrust(struct redis *redis, const char *type, int64_t before_us)
{
    raise_time(redis, type, "distrust_before_us", before_us);
}
