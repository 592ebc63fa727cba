/* The links that one batch refers to, read from Redis many at a time. */
#pragma once

#include "common/base/table.h"
#include "common/flow/resolve.h"
#include "common/runtime/runtime.h"

/* What is known of one link. */
struct answer {
    struct text id;
    struct doc *target_id; /* NULL while it is unread or there is none */
    bool is_requested;     /* from share, for a name */
};

/* The answers about one route. */
struct directory {
    struct ledger *ledger;
    struct table answers;
    LIST_OF(struct answer *) unread;
};

struct lookup {
    struct arena *arena; /* of the batch */
    LIST_OF(struct directory) directories;
    int64_t now_us;
    bool has_unread;
};

/* A resolver's `find`. A link that has not been read counts as missing, and sets `has_unread`. */
struct doc *lookup_find(void *context, const struct need *need);

/* False if Redis does not answer. */
bool lookup_read(struct lookup *lookup);

struct directory *lookup_directory(const struct lookup *lookup, const struct route *dependency);

/* Forgets every answer, before the arena is reset. */
void lookup_clear(struct lookup *lookup);
