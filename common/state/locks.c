#include "common/state/locks.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/table.h"

#include <stdlib.h>
#include <sys/random.h>

enum { TERM_MS = 5000, RENEW_EVERY_MS = 700 };

/* KEYS: holders by name, ends of terms by holder. ARGV: token, term, names. Returns a letter for each name. */
static const char take_script[] = "local time, taken = redis.call('TIME'), {}\n"
                                  "local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"
                                  "redis.call('ZREMRANGEBYSCORE', KEYS[2], 0, now)\n"
                                  "redis.call('ZADD', KEYS[2], now + ARGV[2], ARGV[1])\n"
                                  "for i = 3, #ARGV do\n"
                                  "  local holder = redis.call('HGET', KEYS[1], ARGV[i]) or ARGV[1]\n"
                                  "  local free = holder == ARGV[1] or not redis.call('ZSCORE', KEYS[2], holder)\n"
                                  "  if free then redis.call('HSET', KEYS[1], ARGV[i], ARGV[1]) end\n"
                                  "  taken[i - 2] = free and '+' or '-'\n"
                                  "end\n"
                                  "return table.concat(taken)";

static const char release_script[] =
    "if redis.call('HGET', KEYS[1], ARGV[2]) == ARGV[1] then redis.call('HDEL', KEYS[1], ARGV[2]) end";

struct lock {
    size_t times;
    char name[];
};

struct locks {
    struct redis *redis;
    int64_t token;
    int64_t next_renewal_ms;
    struct table held;
};

struct locks *locks_new(struct redis *redis)
{
    struct locks *locks = memory_zeroed(1, sizeof *locks);
    locks->redis = redis;
    if (getentropy(&locks->token, sizeof locks->token) != 0)
        abort();
    return locks;
}

static void let_go(const struct locks *locks, struct text name)
{
    redis_tell(locks->redis, "EVAL %s 1 @locks %d %t", release_script, locks->token, name);
}

void locks_free(struct locks *locks)
{
    if (!locks)
        return;
    size_t position = 0;
    for (const struct table_slot *slot; (slot = table_next(&locks->held, &position));) {
        let_go(locks, slot->key);
        free(slot->value);
    }
    table_free(&locks->held);
    free(locks);
}

static const struct doc *ask(struct locks *locks, struct arena *arena, const struct text *names, size_t count)
{
    locks->next_renewal_ms = clock_steady_ms() + RENEW_EVERY_MS;
    return redis_ask(locks->redis, arena, "EVAL %s 2 @locks @lockers %d %d %*", take_script, locks->token,
                     (int64_t)TERM_MS, names, count);
}

void locks_renew(struct locks *locks)
{
    if (!locks || !locks->held.count || clock_steady_ms() < locks->next_renewal_ms)
        return;
    struct arena scratch = {0};
    ask(locks, &scratch, NULL, 0);
    arena_free(&scratch);
}

static void note_taken(struct locks *locks, struct text name)
{
    struct lock *lock = table_get(&locks->held, name);
    if (!lock) {
        lock = memory_zeroed(1, sizeof *lock + name.length);
        table_put(&locks->held, (struct text){memcpy(lock->name, name.bytes, name.length), name.length}, lock);
    }
    lock->times++;
}

const bool *locks_take(struct locks *locks, struct arena *arena, const struct text *names, size_t count)
{
    struct text letters = doc_text(ask(locks, arena, names, count));
    bool *taken = letters.length == count ? ARENA_ARRAY(arena, bool, count) : NULL;
    for (size_t i = 0; taken && i < count; i++) {
        taken[i] = letters.bytes[i] == '+';
        if (taken[i])
            note_taken(locks, names[i]);
    }
    return taken;
}

bool locks_confirm(struct locks *locks, struct text name)
{
    struct arena scratch = {0};
    locks_renew(locks);
    const struct doc *holder = redis_ask(locks->redis, &scratch, "HGET @locks %t", name);
    bool ours = text_equal(doc_text(holder), doc_text(doc_integer(&scratch, locks->token)));
    arena_free(&scratch);
    return ours;
}

void locks_release(struct locks *locks, struct text name)
{
    struct lock *lock = table_get(&locks->held, name);
    if (--lock->times)
        return;
    let_go(locks, name);
    free(table_remove(&locks->held, name));
}
