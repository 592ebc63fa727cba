#include "common/state/lease.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <stdlib.h>
#include <sys/random.h>

enum { TERM_MS = 3000, RENEW_EVERY_MS = 700, ASK_AGAIN_MS = 200 };

/*
 * KEYS: holders, members. ARGV: token, slot count, term, whether a member, and a number that turns the members' order.
 * Returns a letter for each slot, and whether our share is still incomplete.
 */
static const char renew_script[] =
    "local token, count, term = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])\n"
    "local time = redis.call('TIME')\n"
    "local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"
    "redis.call('ZREMRANGEBYSCORE', KEYS[2], 0, now)\n"
    "if ARGV[4] == '1' then redis.call('ZADD', KEYS[2], now + term, token) end\n"
    "local members = redis.call('ZRANGE', KEYS[2], 0, -1)\n"
    "table.sort(members)\n"
    "local share = #members == 0 and count or 0\n"
    "for rank, member in ipairs(members) do\n"
    "  local extra = (rank + ARGV[5]) % #members < count % #members and 1 or 0\n"
    "  if member == token then share = math.floor(count / #members) + extra end\n"
    "end\n"
    "local slots, free = {}, {}\n"
    "local function keep(slot)\n"
    "  redis.call('HSET', KEYS[1], slot - 1, string.format('%s %d', token, now + term))\n"
    "  slots[slot], share = share > 0 and '+' or '>', share - 1\n"
    "end\n"
    "for slot = 1, count do\n"
    "  local holder, expiry = string.match(redis.call('HGET', KEYS[1], slot - 1) or '- 0', '(%S+) (%d+)')\n"
    "  slots[slot] = '-'\n"
    "  if holder == token then keep(slot) elseif tonumber(expiry) <= now then table.insert(free, slot) end\n"
    "end\n"
    "for _, slot in ipairs(free) do if share > 0 then keep(slot) end end\n"
    "return {table.concat(slots), share > 0 and 1 or 0}";

static const char give_back_script[] =
    "if string.match(redis.call('HGET', KEYS[1], ARGV[2]) or '-', '%S+') == ARGV[1] then\n"
    "  redis.call('HDEL', KEYS[1], ARGV[2])\n"
    "end";

struct lease {
    struct redis *redis;
    const char *group;
    enum standing standing;
    int64_t token;
    int64_t next_renewal_ms;
    int64_t current_until_ms;
    int slot_count;
    char slots[];
};

struct lease *lease_new(struct redis *redis, const char *group, int slot_count, enum standing standing)
{
    struct lease *lease = memory_zeroed(1, sizeof *lease + (size_t)slot_count);
    *lease = (struct lease){.redis = redis, .group = group, .standing = standing, .slot_count = slot_count};
    if (getentropy(&lease->token, sizeof lease->token) != 0)
        abort();
    memset(lease->slots, SLOT_FOREIGN, (size_t)slot_count);
    return lease;
}

void lease_free(struct lease *lease)
{
    for (int slot = 0; slot < lease->slot_count; slot++)
        if (lease->slots[slot] != SLOT_FOREIGN)
            lease_give_back(lease, slot);
    redis_tell(lease->redis, "ZREM @members:%s %d", lease->group, lease->token);
    free(lease);
}

bool lease_renew(struct lease *lease)
{
    int64_t now_ms = clock_steady_ms();
    if (now_ms < lease->next_renewal_ms)
        return false;
    struct arena scratch = {0};
    const struct doc *reply =
        redis_ask(lease->redis, &scratch, "EVAL %s 2 @holders:%s @members:%s %d %d %d %d %d", renew_script,
                  lease->group, lease->group, lease->token, (int64_t)lease->slot_count, (int64_t)TERM_MS,
                  (int64_t)(lease->standing == AS_MEMBER), (int64_t)(text_hash(text_of(lease->group), 0) & UINT16_MAX));
    struct text slots = doc_text(doc_at(reply, 0));
    bool answered = slots.length == (size_t)lease->slot_count;
    bool changed = answered && memcmp(slots.bytes, lease->slots, slots.length) != 0;
    if (answered) {
        memcpy(lease->slots, slots.bytes, slots.length);
        lease->current_until_ms = now_ms + TERM_MS;
    }
    lease->next_renewal_ms = now_ms + (!answered || redis_integer(doc_at(reply, 1)) ? ASK_AGAIN_MS : RENEW_EVERY_MS);
    arena_free(&scratch);
    return changed;
}

enum slot lease_slot(const struct lease *lease, int slot)
{
    return (enum slot)lease->slots[slot];
}

void lease_give_back(struct lease *lease, int slot)
{
    redis_tell(lease->redis, "EVAL %s 1 @holders:%s %d %d", give_back_script, lease->group, lease->token,
               (int64_t)slot);
    lease->slots[slot] = SLOT_FOREIGN;
}

bool lease_is_current(const struct lease *lease)
{
    return clock_steady_ms() < lease->current_until_ms;
}
