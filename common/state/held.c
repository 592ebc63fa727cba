#include "common/state/held.h"

#include "common/base/clock.h"
#include "common/base/pack.h"
#include "common/base/secret.h"
#include "common/state/store.h"

enum { LONGEST_REASON = 4000, MOVED_AT_ONCE = 5000 };

/* KEYS: shelf. ARGV: ids. Returns the positions of those that are held. */
static const char contains_script[] =
    "local found = {}\n"
    "for i = 1, #ARGV do\n"
    "  if redis.call('HEXISTS', KEYS[1], ARGV[i]) == 1 then table.insert(found, i - 1) end\n"
    "end\n"
    "return found";

/* KEYS: queues. ARGV: from, to, at most how many. */
static const char move_script[] =
    "local ids = redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[1], ARGV[1], 'LIMIT', 0, ARGV[3])\n"
    "for _, id in ipairs(ids) do redis.call('ZADD', KEYS[1], ARGV[2], id) end\n"
    "return #ids";

/* KEYS: queues. ARGV: queue, skipped, count. By rank, because LIMIT walks past all that it skips. */
static const char list_script[] =
    "local first = redis.call('ZCOUNT', KEYS[1], '-inf', '(' .. ARGV[1]) + ARGV[2]\n"
    "local last = math.min(first + ARGV[3], redis.call('ZCOUNT', KEYS[1], '-inf', ARGV[1])) - 1\n"
    "return last < first and {} or redis.call('ZRANGE', KEYS[1], first, last)";

struct shelf *shelf_new(struct arena *arena, struct redis *redis, const char *service, struct subject subject)
{
    struct shelf *shelf = ARENA_NEW(arena, struct shelf);
    const char *name =
        arena_format(arena, "%s:%s:%s", service, subject.source_type, subject.target_type ? subject.target_type : "");
    *shelf = (struct shelf){redis, service, subject, name};
    return shelf;
}

bool shelves_list(struct arena *arena, struct redis *redis, struct shelves *shelves)
{
    const struct doc *names = redis_ask(redis, arena, "ZRANGE @shelves 0 -1");
    for (size_t i = 0; doc_at(names, i); i++) {
        struct text rest = doc_text(names->items[i]);
        const char *service = arena_string(arena, text_cut(&rest, ':'));
        struct subject subject = {.source_type = arena_string(arena, text_cut(&rest, ':'))};
        subject.target_type = rest.length ? rest.bytes : NULL;
        *LIST_ADD(arena, shelves) = shelf_new(arena, redis, service, subject);
    }
    return names;
}

void shelf_hold_quietly(const struct shelf *shelf, const struct envelope *envelope, enum held_state state,
                        enum held_queue queue, const char *reason)
{
    struct buffer clean = {0};
    buffer_append_string(&clean, reason);
    secret_scrub(&clean);
    struct buffer value = {0};
    pack_integer(&value, STORE_FORMAT);
    pack_integer(&value, state);
    pack_integer(&value, clock_wall_us());
    pack_text(&value, text_shorten(buffer_text(&clean), LONGEST_REASON));
    envelope_encode(&value, envelope);
    redis_tell(shelf->redis, "HSET @held:%s | %t %t", shelf->name, envelope->id, buffer_text(&value));
    redis_tell(shelf->redis, "ZADD @queues:%s | %d %t", shelf->name, (int64_t)queue, envelope->id);
    redis_tell(shelf->redis, "ZADD @shelves | 0 %s", shelf->name);
    buffer_free(&clean);
    buffer_free(&value);
}

void shelf_hold(const struct shelf *shelf, const struct envelope *envelope, enum held_state state,
                enum held_queue queue, const char *reason)
{
    shelf_hold_quietly(shelf, envelope, state, queue, reason);
    struct subject subject = shelf->subject;
    subject.source_id = envelope->id;
    if (state == HELD_FAILED || state == HELD_PENDING)
        activity_note(shelf->redis, state == HELD_FAILED ? LEVEL_FAILED : LEVEL_PENDING, &subject, "%s", reason);
}

static struct held unpack_held(struct text value)
{
    struct unpacker unpacker = {.rest = value};
    struct held held = {0};
    bool known = unpack_integer(&unpacker) == STORE_FORMAT;
    held.state = (enum held_state)unpack_choice(&unpacker, HELD_APPROVAL);
    held.time_us = unpack_integer(&unpacker);
    held.reason = unpack_text(&unpacker);
    return known && envelope_decode(unpacker.rest, &held.envelope) ? held : (struct held){0};
}

void shelf_release(const struct shelf *shelf, struct text id)
{
    redis_tell(shelf->redis, "HDEL @held:%s | %t", shelf->name, id);
    redis_tell(shelf->redis, "ZREM @queues:%s | %t", shelf->name, id);
}

void shelf_clear(const struct shelf *shelf)
{
    redis_tell(shelf->redis, "UNLINK @held:%s @queues:%s", shelf->name, shelf->name);
}

void shelf_postpone(const struct shelf *shelf, struct text id)
{
    redis_tell(shelf->redis, "ZADD @queues:%s XX GT | %d %t", shelf->name, (int64_t)QUEUE_NEXT_RUN, id);
}

void shelf_move(const struct shelf *shelf, struct text id, enum held_queue to)
{
    redis_tell(shelf->redis, "ZADD @queues:%s XX %d %t", shelf->name, (int64_t)to, id);
    if (to == QUEUE_DUE)
        store_ring(shelf->redis);
}

int64_t shelf_move_all(const struct shelf *shelf, enum held_queue from, enum held_queue to)
{
    int64_t total = 0;
    int64_t moved = 0;
    do {
        moved = redis_ask_integer(shelf->redis, "EVAL %s 1 @queues:%s %d %d %d", move_script, shelf->name,
                                  (int64_t)from, (int64_t)to, (int64_t)MOVED_AT_ONCE);
        total += moved;
    } while (moved == MOVED_AT_ONCE);
    if ((total || moved < 0) && to == QUEUE_DUE)
        store_ring(shelf->redis);
    return moved < 0 ? -1 : total;
}

int64_t shelf_count(const struct shelf *shelf, enum held_queue first, enum held_queue last)
{
    return redis_ask_integer(shelf->redis, "ZCOUNT @queues:%s %d %d", shelf->name, (int64_t)first, (int64_t)last);
}

const bool *shelf_contains(const struct shelf *shelf, struct arena *arena, const struct text *ids, size_t count)
{
    int64_t occupied = count ? redis_ask_integer(shelf->redis, "EXISTS @held:%s", shelf->name) : 0;
    const struct doc *found =
        occupied > 0 ? redis_ask(shelf->redis, arena, "EVAL %s 1 @held:%s %*", contains_script, shelf->name, ids, count)
                     : NULL;
    bool *flags = ARENA_ARRAY(arena, bool, count);
    for (size_t i = 0; doc_at(found, i); i++)
        flags[redis_integer(found->items[i])] = true;
    return found || !occupied ? flags : NULL;
}

struct doc *shelf_list(const struct shelf *shelf, struct arena *arena, enum held_queue queue, size_t skipped,
                       size_t count)
{
    return redis_ask(shelf->redis, arena, "EVAL %s 1 @queues:%s %d %d %d", list_script, shelf->name, (int64_t)queue,
                     (int64_t)skipped, (int64_t)count);
}

struct held *shelf_get(const struct shelf *shelf, struct arena *arena, const struct text *ids, size_t count)
{
    const struct doc *values =
        count ? redis_ask(shelf->redis, arena, "HMGET @held:%s %*", shelf->name, ids, count) : doc_null();
    struct held *held = values ? ARENA_ARRAY(arena, struct held, count) : NULL;
    for (size_t i = 0; held && i < count; i++)
        held[i] = unpack_held(doc_text(doc_at(values, i)));
    return held;
}

struct shelf_walk {
    const struct shelf *shelf;
    void (*visit)(void *context, const struct shelf *shelf, const struct held *held);
    void *context;
};

static void visit_value(void *context, struct arena *arena, struct text id, struct text value)
{
    (void)arena;
    const struct shelf_walk *walk = context;
    struct held held = unpack_held(value);
    held.envelope.id = id;
    walk->visit(walk->context, walk->shelf, &held);
}

bool shelf_walk(const struct shelf *shelf,
                void (*visit)(void *context, const struct shelf *shelf, const struct held *held), void *context)
{
    struct arena scratch = {0};
    bool walked = redis_walk(shelf->redis, arena_format(&scratch, "held:%s", shelf->name), visit_value,
                             &(struct shelf_walk){shelf, visit, context});
    arena_free(&scratch);
    return walked;
}

const char *held_state_name(enum held_state state)
{
    static const char *const names[] = {"failed", "pending", "waiting", "approval"};
    return names[state];
}
