#include "common/state/needs.h"

/*
 * "needs" is a sorted set of ids by stage. "waiters" is sorted by its members: LENGTH:ID, the shelf's name, a space,
 * and the waiting record's id. The scripts take the prefix of the shelves' queues as an argument.
 */
#define WAITERS_FUNCTION                                                                                               \
    "local function waiters(id, most)\n"                                                                               \
    "  local start = #id .. ':' .. id\n"                                                                               \
    "  return redis.call('ZRANGEBYLEX', KEYS[2], '[' .. start, '(' .. start .. '\\255', 'LIMIT', 0, most), #start + "  \
    "1\n"                                                                                                              \
    "end\n"

/* KEYS: needs, waiters, store. ARGV: the prefix, then the ids. */
static const char wake_script[] = WAITERS_FUNCTION "local woken = false\n"
                                                   "for i = 2, #ARGV do\n"
                                                   "  if redis.call('ZREM', KEYS[1], ARGV[i]) == 1 then\n"
                                                   "    local members, start = waiters(ARGV[i], -1)\n"
                                                   "    for _, member in ipairs(members) do\n"
                                                   "      local shelf, id = string.match(member, '(%S+) (.*)', start)\n"
                                                   "      redis.call('ZADD', ARGV[1] .. shelf, 'XX', 0, id)\n"
                                                   "      woken = redis.call('ZREM', KEYS[2], member)\n"
                                                   "    end\n"
                                                   "  end\n"
                                                   "end\n"
                                                   "if woken then redis.call('HINCRBY', KEYS[3], 'bell', 1) end";

/* KEYS: needs, waiters. ARGV: the prefix, the stage. Drops waiters that are no longer held, and needs without any. */
static const char list_script[] =
    WAITERS_FUNCTION "local function is_awaited(id)\n"
                     "  while true do\n"
                     "    local members, start = waiters(id, 1)\n"
                     "    if #members == 0 then return false end\n"
                     "    local shelf, waiter = string.match(members[1], '(%S+) (.*)', start)\n"
                     "    if redis.call('ZSCORE', ARGV[1] .. shelf, waiter) then return true end\n"
                     "    redis.call('ZREM', KEYS[2], members[1])\n"
                     "  end\n"
                     "end\n"
                     "local awaited, ids = {}\n"
                     "repeat\n"
                     "  ids = redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[2], ARGV[2], 'LIMIT', 0, 1000)\n"
                     "  for _, id in ipairs(ids) do\n"
                     "    if is_awaited(id) then table.insert(awaited, id) else redis.call('ZREM', KEYS[1], id) end\n"
                     "  end\n"
                     "until #ids == 0 or #awaited > 0\n"
                     "return awaited";

_Static_assert(QUEUE_DUE == 0 && NEED_NEW == 0, "the commands here spell these as 0");

void needs_add(const struct ledger *dependency, struct text id, const struct shelf *shelf, struct text waiter_id)
{
    redis_tell(dependency->redis, "ZADD @needs:%s | 0 %t", dependency->name, id);
    redis_tell(dependency->redis, "ZADD @waiters:%s | 0 %d:%t%s%s%t", dependency->name, (int64_t)id.length, id,
               shelf->name, " ", waiter_id);
}

void needs_wake(const struct ledger *dependency, const struct text *ids, size_t count)
{
    if (count)
        redis_tell(dependency->redis, "EVAL %s 3 @needs:%s @waiters:%s @store @queues: %*", wake_script,
                   dependency->name, dependency->name, ids, count);
}

bool needs_wake_made(const struct ledger *dependency)
{
    struct buffer *made = &dependency->links->made;
    struct arena scratch = {0};
    LIST_OF(struct text) ids = {0};
    for (struct unpacker unpacker = {.rest = buffer_text(made)}; unpacker.rest.length;)
        *LIST_ADD(&scratch, &ids) = unpack_text(&unpacker);
    needs_wake(dependency, ids.items, ids.count);
    buffer_free(made);
    arena_free(&scratch);
    return ids.count > 0;
}

struct doc *needs_list(const struct ledger *dependency, struct arena *arena, enum need_stage stage)
{
    return redis_ask(dependency->redis, arena, "EVAL %s 2 @needs:%s @waiters:%s @queues: %d", list_script,
                     dependency->name, dependency->name, (int64_t)stage);
}

void needs_advance(const struct ledger *dependency, struct text id, enum need_stage stage)
{
    redis_tell(dependency->redis, "ZADD @needs:%s XX | %d %t", dependency->name, (int64_t)stage, id);
}

void needs_renew(const struct ledger *dependency)
{
    redis_tell(dependency->redis, "ZUNIONSTORE @needs:%s 1 @needs:%s WEIGHTS 0", dependency->name, dependency->name);
}

int64_t needs_count_open(const struct ledger *dependency)
{
    return redis_ask_integer(dependency->redis, "ZCOUNT @needs:%s 0 %d", dependency->name, (int64_t)NEED_UNREAD);
}

bool needs_is_pursued(const struct ledger *dependency, struct text id)
{
    return redis_ask_integer(dependency->redis, "ZSCORE @needs:%s %t", dependency->name, id) == NEED_PURSUED;
}
