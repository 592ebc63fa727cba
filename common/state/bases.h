/*
 * Records as they were before their joins, so that they can be joined again, and their children listed, without asking
 * the system. Only types with joins or children have them. Also here: which children each parent has.
 */
#pragma once

#include "common/bus/envelope.h"
#include "common/state/queue.h"

/* A deleted record's is removed. */
void bases_put(struct redis *redis, const char *type, const struct envelope *envelope);

/* One for each id, with an empty `record` where there is none. NULL if Redis does not answer. */
struct envelope *bases_get(struct redis *redis, struct arena *arena, const char *type, const struct text *ids,
                           size_t count);

/* Adds the next few ids to a queue. Start `cursor` at 0; it is 0 again after the last. False without an answer. */
bool bases_enqueue(const struct queue *queue, const char *type, int64_t *cursor);

void bases_erase(struct redis *redis, const char *type);

/*
 * Stores a parent's children. One that no parent has any more enters `orphans`, and leaves it if a parent takes it. A
 * list that is not complete only adds.
 */
void children_put(const struct queue *orphans, const char *child_type, struct text parent_id, const struct text *ids,
                  size_t count, bool complete);

/* The id of the parent that last listed the child; empty if none does, or Redis does not answer. */
struct text children_parent(struct redis *redis, struct arena *arena, const char *child_type, struct text id);
