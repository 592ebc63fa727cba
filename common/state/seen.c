#include "common/state/seen.h"

#include "common/base/pack.h"
#include "common/state/store.h"

enum { DELETED = 1, NUMERIC_ID = 2, FETCHED = 4, REVIVED = 8, UNJOINED = 16 };

/* KEYS: seen, listed. ARGV: cursor. A value's second byte is its flags, doubled; DELETED is the lowest of them. */
static const char unlisted_script[] =
    "local page, ids = redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', 1000), {}\n"
    "for i = 1, #page[2], 2 do\n"
    "  local deleted = string.byte(page[2][i + 1], 2) % 4 == 2\n"
    "  if not deleted and redis.call('SISMEMBER', KEYS[2], page[2][i]) == 0 then table.insert(ids, page[2][i]) end\n"
    "end\n"
    "return {page[1], ids}";

static struct seen unpack_seen(struct text value)
{
    struct unpacker unpacker = {.rest = value};
    if (!value.length || unpack_integer(&unpacker) != STORE_FORMAT)
        return (struct seen){0};
    int64_t flags = unpack_integer(&unpacker);
    struct seen seen = {.known = true,
                        .deleted = flags & DELETED,
                        .numeric_id = flags & NUMERIC_ID,
                        .fetched = flags & FETCHED,
                        .revived = flags & REVIVED,
                        .unjoined = flags & UNJOINED};
    seen.hash = unpack_hash(&unpacker);
    seen.version = unpack_integer(&unpacker);
    seen.updated_ms = unpack_integer(&unpacker);
    seen.offset = unpack_integer(&unpacker);
    seen.completed_hash = unpacker.rest.length ? unpack_hash(&unpacker) : 0;
    return unpacker.failed ? (struct seen){0} : seen;
}

struct seen *seen_get(struct redis *redis, struct arena *arena, const char *type, const struct text *ids, size_t count)
{
    const struct doc *values = redis_ask(redis, arena, "HMGET @seen:%s %*", type, ids, count);
    struct seen *seen = values ? arena_allocate(arena, count * sizeof *seen) : NULL;
    for (size_t i = 0; seen && i < count; i++)
        seen[i] = unpack_seen(doc_text(doc_at(values, i)));
    return seen;
}

void seen_put(struct redis *redis, const char *type, struct text id, const struct seen *seen)
{
    static struct buffer value;
    buffer_clear(&value);
    pack_integer(&value, STORE_FORMAT);
    pack_integer(&value, seen->deleted * DELETED + seen->numeric_id * NUMERIC_ID + seen->fetched * FETCHED +
                             seen->revived * REVIVED + seen->unjoined * UNJOINED);
    pack_hash(&value, seen->hash);
    pack_integer(&value, seen->version);
    pack_integer(&value, seen->updated_ms);
    pack_integer(&value, seen->offset);
    if (seen->completed_hash)
        pack_hash(&value, seen->completed_hash);
    redis_tell(redis, "HSET @seen:%s | %t %t", type, id, buffer_text(&value));
}

void seen_mark_listed(struct redis *redis, const char *type, const struct text *ids, size_t count)
{
    if (count)
        redis_tell(redis, "SADD @listed:%s %*", type, ids, count);
}

void seen_clear_marks(struct redis *redis, const char *type)
{
    redis_tell(redis, "UNLINK @listed:%s", type);
}

struct doc *seen_unlisted(struct redis *redis, struct arena *arena, const char *type, int64_t *cursor)
{
    const struct doc *reply =
        redis_ask(redis, arena, "EVAL %s 2 @seen:%s @listed:%s %d", unlisted_script, type, type, *cursor);
    if (reply)
        *cursor = redis_integer(doc_at(reply, 0));
    return doc_at(reply, 1);
}

void seen_mark_vanished(struct redis *redis, const char *type, const struct text *ids, size_t count)
{
    if (count)
        redis_tell(redis, "SADD @vanished:%s %*", type, ids, count);
}

void seen_clear_vanished(struct redis *redis, const char *type)
{
    redis_tell(redis, "UNLINK @vanished:%s", type);
}

bool seen_has_vanished(struct redis *redis, const char *type, struct text id)
{
    return redis_ask_integer(redis, "SISMEMBER @vanished:%s %t", type, id) > 0;
}
