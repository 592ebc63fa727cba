#include "common/state/ledger.h"

#include "common/base/memory.h"
#include "common/state/store.h"

/* KEYS: queues, recent deletes. ARGV: the limit, and the queues that are proposed, awaiting approval and due. */
static const char judge_script[] =
    "local now, ids = tonumber(redis.call('TIME')[1]), redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[2], ARGV[2])\n"
    "if #ids == 0 then return 0 end\n"
    "redis.call('ZREMRANGEBYSCORE', KEYS[2], 0, now - 3600)\n"
    "local awaiting = redis.call('ZCOUNT', KEYS[1], ARGV[3], ARGV[3])\n"
    "local held = awaiting > 0 or #ids + redis.call('ZCARD', KEYS[2]) > tonumber(ARGV[1])\n"
    "for _, id in ipairs(ids) do\n"
    "  redis.call('ZADD', KEYS[1], held and ARGV[3] or ARGV[4], id)\n"
    "  if not held then redis.call('ZADD', KEYS[2], now, id) end\n"
    "end\n"
    "return held and #ids or 0";

struct ledger *ledger_new(struct arena *arena, struct redis *redis, const struct route *route)
{
    struct subject subject = {
        .flow = route->flow->origin.name, .source_type = route->source_type, .target_type = route->target_type};
    struct ledger *ledger = ARENA_NEW(arena, struct ledger);
    *ledger = (struct ledger){
        .route = route,
        .redis = redis,
        .name = arena_format(arena, "%s:%s", route->source_type, route->target_type),
        .subject = subject,
        .unmapped = shelf_new(arena, redis, "transform", subject),
        .unprepared = shelf_new(arena, redis, "preshare", subject),
        .unwritten = shelf_new(arena, redis, "share", subject),
        .links = links_new(arena, redis, route->source_type, route->target_type),
    };
    return ledger;
}

bool ledger_can_refer_to(const struct ledger *ledger, const struct link *link, int64_t now_us)
{
    enum { NAME_TRUSTED_US = 300 * 1000 * 1000 };
    return (link->state == LINK_MADE || link->state == LINK_ADOPTED) &&
           (!ledger->route->is_of_names || now_us - link->version < NAME_TRUSTED_US);
}

void ledger_add_tally(const struct ledger *ledger, const struct tally *tally)
{
    static const char *const names[] = {"inserted", "updated", "deleted"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (tally->counts[i])
            redis_tell(ledger->redis, "HINCRBY @tally:%s %s %d", ledger->name, names[i], tally->counts[i]);
}

bool ledger_read_tally(const struct ledger *ledger, struct tally *tally)
{
    struct arena scratch = {0};
    const struct doc *values =
        redis_ask(ledger->redis, &scratch, "HMGET @tally:%s inserted updated deleted", ledger->name);
    for (size_t i = 0; i < COUNT_OF(tally->counts); i++)
        tally->counts[i] = redis_integer(doc_at(values, i));
    arena_free(&scratch);
    return values;
}

int64_t ledger_count_held(const struct ledger *ledger, enum held_queue first, enum held_queue last)
{
    int64_t unmapped = shelf_count(ledger->unmapped, first, last);
    int64_t unwritten = shelf_count(ledger->unwritten, first, last);
    int64_t unprepared = shelf_count(ledger->unprepared, first, last);
    return unmapped < 0 || unprepared < 0 || unwritten < 0 ? -1 : unmapped + unprepared + unwritten;
}

int64_t ledger_judge_deletes(const struct ledger *ledger)
{
    int64_t held = redis_ask_integer(ledger->redis, "EVAL %s 2 @queues:%s @deletes:%s %d %d %d %d", judge_script,
                                     ledger->unwritten->name, ledger->name, ledger->route->flow->deletes->approve_over,
                                     (int64_t)QUEUE_PROPOSED, (int64_t)QUEUE_MASS_DELETE, (int64_t)QUEUE_DUE);
    store_ring(ledger->redis);
    return held;
}

enum first_run first_run_load(struct redis *redis, const char *target_type)
{
    return (enum first_run)redis_ask_integer(redis, "HGET @first_runs %s", target_type);
}

void first_run_store(struct redis *redis, const char *target_type, enum first_run verdict)
{
    redis_tell(redis, "HSET @first_runs %s %d", target_type, (int64_t)verdict);
}
