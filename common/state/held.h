/*
 * Records that could not go on. Each service has a shelf for each route, and keeps there the newest envelope of a held
 * record with the reason. A record is also in one queue, which says what would set it going again. The service takes
 * those that are due from its shelf as if they had come by its topic, and releases a record only when it is done.
 */
#pragma once

#include "common/bus/envelope.h"
#include "common/state/activity.h"

enum held_state { HELD_FAILED, HELD_PENDING, HELD_WAITING, HELD_APPROVAL };

/* The numbers are stored. */
enum held_queue {
    QUEUE_DUE,
    QUEUE_NEXT_RUN,
    QUEUE_BY_HAND,     /* `retry`, `resend` or a change */
    QUEUE_PROPOSED,    /* a delete, until it is known how many come with it */
    QUEUE_MASS_DELETE, /* `approve` */
    QUEUE_FIRST_RUN,   /* `approve` */
};

struct held {
    enum held_state state;
    struct text reason;
    int64_t time_us;
    struct envelope envelope;
};

struct shelf {
    struct redis *redis;
    const char *service;
    struct subject subject; /* collect's shelves have no target */
    const char *name;
};

struct shelf *shelf_new(struct arena *arena, struct redis *redis, const char *service, struct subject subject);

/* Every shelf that has ever held something, whether or not a flow still leads there. False if Redis does not answer. */
struct shelves {
    struct shelf **items;
    size_t count;
};
bool shelves_list(struct arena *arena, struct redis *redis, struct shelves *shelves);

/* Replaces what was held for that record. A failed or pending one is noted in the activity, unless quietly. */
void shelf_hold(const struct shelf *shelf, const struct envelope *envelope, enum held_state state,
                enum held_queue queue, const char *reason);
void shelf_hold_quietly(const struct shelf *shelf, const struct envelope *envelope, enum held_state state,
                        enum held_queue queue, const char *reason);

void shelf_release(const struct shelf *shelf, struct text id);
void shelf_clear(const struct shelf *shelf);

/* Moves a record that is due to the next run, and leaves any other alone. */
void shelf_postpone(const struct shelf *shelf, struct text id);

/* Moves a record, if it is held, or a whole queue. The second returns how many, or -1. Both ring for what is due. */
void shelf_move(const struct shelf *shelf, struct text id, enum held_queue to);
int64_t shelf_move_all(const struct shelf *shelf, enum held_queue from, enum held_queue to);

/* How many are in the queues from `first` to `last`; -1 if Redis does not answer. */
int64_t shelf_count(const struct shelf *shelf, enum held_queue first, enum held_queue last);

/* The functions below fail if Redis does not answer. */

/* A flag for each id, or NULL. */
const bool *shelf_contains(const struct shelf *shelf, struct arena *arena, const struct text *ids, size_t count);

/* An array with the ids of a queue, from the `skipped` first, and at most `count`. */
struct doc *shelf_list(const struct shelf *shelf, struct arena *arena, enum held_queue queue, size_t skipped,
                       size_t count);

/* One for each id, or NULL. What is not held has an empty `envelope.id`. */
struct held *shelf_get(const struct shelf *shelf, struct arena *arena, const struct text *ids, size_t count);

bool shelf_walk(const struct shelf *shelf,
                void (*visit)(void *context, const struct shelf *shelf, const struct held *held), void *context);

const char *held_state_name(enum held_state state);
