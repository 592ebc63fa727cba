#include "common/state/store.h"

int64_t store_format(struct redis *redis)
{
    return redis_ask_integer(redis, "HGET @store format");
}

int64_t store_begin(struct redis *redis)
{
    store_ring(redis);
    return redis_ask_integer(redis, "HSETNX @store format %d", (int64_t)STORE_FORMAT);
}

const char *store_eviction_policy(struct redis *redis, struct arena *arena)
{
    const struct doc *info = redis_ask(redis, arena, "INFO memory");
    for (struct text lines = doc_text(info); lines.length;) {
        struct text value = text_cut(&lines, '\n');
        if (text_is(text_cut(&value, ':'), "maxmemory_policy"))
            return arena_string(arena, text_trim(value));
    }
    return info ? "noeviction" : NULL;
}

void store_ring(struct redis *redis)
{
    redis_tell(redis, "HINCRBY @store bell 1");
}

int64_t store_bell(struct redis *redis)
{
    struct arena scratch = {0};
    const struct doc *reply = redis_ask(redis, &scratch, "HMGET @store format bell");
    int64_t bell = !reply ? -1 : redis_integer(doc_at(reply, 0)) ? redis_integer(doc_at(reply, 1)) : 0;
    arena_free(&scratch);
    return bell;
}

void store_post(struct redis *redis, const char *board, const char *subject, const char *note)
{
    if (note)
        redis_tell(redis, "SET @%s:%s %s EX 3", board, subject, note);
    else
        redis_tell(redis, "DEL @%s:%s", board, subject);
}

const char *store_read_post(struct redis *redis, struct arena *arena, const char *board, const char *subject)
{
    const struct doc *note = redis_ask(redis, arena, "GET @%s:%s", board, subject);
    return doc_is(note, DOC_STRING) ? note->bytes : NULL;
}

void store_schema(struct redis *redis, uint32_t id, struct text schema)
{
    redis_tell(redis, "HSET @schemas %d %t", (int64_t)id, schema);
}
