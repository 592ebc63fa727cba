#include "common/state/bases.h"

/* KEYS: bases, queue. ARGV: cursor. */
static const char enqueue_script[] = QUEUE_LUA_NOW "local page = redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', 500)\n"
                                                   "for i = 1, #page[2], 2 do\n"
                                                   "  redis.call('ZADD', KEYS[2], now, page[2][i])\n"
                                                   "end\n"
                                                   "return page[1]";

/* KEYS: children by parent, each child's number of parents, its last parent, orphans. ARGV: parent, complete, ids. */
static const char children_script[] = QUEUE_LUA_NOW
    "local had, has, kept = {}, {}, {}\n"
    "for id in string.gmatch(redis.call('HGET', KEYS[1], ARGV[1]) or '', '[^\\255]+') do had[id] = true end\n"
    "for i = 3, #ARGV do has[ARGV[i]] = true end\n"
    "for id in pairs(has) do\n"
    "  table.insert(kept, id)\n"
    "  if not had[id] then\n"
    "    redis.call('HINCRBY', KEYS[2], id, 1)\n"
    "    redis.call('HSET', KEYS[3], id, ARGV[1])\n"
    "    redis.call('ZREM', KEYS[4], id)\n"
    "  end\n"
    "end\n"
    "for id in pairs(had) do\n"
    "  if not has[id] and ARGV[2] == '0' then\n"
    "    table.insert(kept, id)\n"
    "  elseif not has[id] and redis.call('HINCRBY', KEYS[2], id, -1) <= 0 then\n"
    "    redis.call('HDEL', KEYS[2], id)\n"
    "    redis.call('HDEL', KEYS[3], id)\n"
    "    redis.call('ZADD', KEYS[4], now, id)\n"
    "  end\n"
    "end\n"
    "if #kept == 0 then return redis.call('HDEL', KEYS[1], ARGV[1]) end\n"
    "return redis.call('HSET', KEYS[1], ARGV[1], table.concat(kept, '\\255'))";

void bases_put(struct redis *redis, const char *type, const struct envelope *envelope)
{
    static struct buffer key;
    static struct buffer value;
    if (envelope->change == CHANGE_DELETED) {
        redis_tell(redis, "HDEL @bases:%s | %t", type, envelope->id);
        return;
    }
    buffer_clear(&key);
    buffer_format(&key, "bases:%s", type);
    buffer_clear(&value);
    envelope_encode(&value, envelope);
    redis_tell(redis, "HSET @%s | %t %t", buffer_string(&key), envelope->id, buffer_text(&value));
}

struct envelope *bases_get(struct redis *redis, struct arena *arena, const char *type, const struct text *ids,
                           size_t count)
{
    const struct doc *values = redis_ask(redis, arena, "HMGET @bases:%s %*", type, ids, count);
    struct envelope *bases = values ? ARENA_ARRAY(arena, struct envelope, count) : NULL;
    for (size_t i = 0; bases && i < count; i++)
        if (!envelope_decode(doc_text(doc_at(values, i)), &bases[i]))
            bases[i] = (struct envelope){0};
    return bases;
}

bool bases_enqueue(const struct queue *queue, const char *type, int64_t *cursor)
{
    int64_t next =
        redis_ask_integer(queue->redis, "EVAL %s 2 @bases:%s @%s %d", enqueue_script, type, queue->key, *cursor);
    *cursor = next < 0 ? *cursor : next;
    return next >= 0;
}

void bases_erase(struct redis *redis, const char *type)
{
    redis_tell(redis, "UNLINK @bases:%s", type);
}

void children_put(const struct queue *orphans, const char *child_type, struct text parent_id, const struct text *ids,
                  size_t count, bool complete)
{
    redis_tell(orphans->redis, "EVAL %s 4 @children:%s @parent_counts:%s @parents:%s @%s %t %d %*", children_script,
               child_type, child_type, child_type, orphans->key, parent_id, (int64_t)complete, ids, count);
}

struct text children_parent(struct redis *redis, struct arena *arena, const char *child_type, struct text id)
{
    return doc_text(redis_ask(redis, arena, "HGET @parents:%s %t", child_type, id));
}
