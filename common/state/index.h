/*
 * The index behind one join. It holds what the join takes of each far record, by key, and which near records use each
 * key. When a far record changes, the users of its old and new keys enter a queue, in the same step.
 *
 * A near record is noted as a user before the index is read for it, so no change can slip between the two.
 */
#pragma once

#include "common/connector/join.h"
#include "common/state/queue.h"

struct index {
    const struct join *join;
    struct queue stale; /* of users */
};

/* Stores what each far record now is. An entry without a value removes it. */
void index_put(const struct index *index, struct arena *arena, const struct text *ids, const struct join_entry *entries,
               size_t count);

struct index_user {
    struct text name;   /* under which it enters the queue */
    struct doc *id;     /* for {id} */
    struct doc *record; /* NULL for one that uses nothing any more */
    const char *lack;
};

/* Joins each record in place, or sets its `lack`. One that has a lack is left alone. False if Redis does not answer. */
bool index_join(const struct index *index, struct arena *arena, struct index_user *users, size_t count);

/* Makes these the indexes that follow a type, and erases those that did before. False if Redis does not answer. */
bool indexes_declare(struct redis *redis, const char *far_type, const struct index *indexes, size_t count);
