/* Puts the target's own ids into a mapped record, in place of the source's ids and of names. */
#pragma once

#include "common/workspace/workspace.h"

/* A link that a record needs. */
struct need {
    const struct reference *reference;
    struct text id; /* in the reference's dependency */
    /* For a name: what it is, and the id of the record above it, or NULL. */
    struct doc *name;
    struct doc *parent_id;
};

struct resolver {
    struct arena *arena;
    struct doc *(*find)(void *context, const struct need *need); /* the target's id, or NULL */
    void *context;
};

struct resolution {
    struct doc *record; /* without what is unmet */
    LIST_OF(struct need) unmet;
    bool is_blocked;     /* by an unmet need that is not optional */
    const char *problem; /* why it can never be resolved, or NULL */
};

/* The record stays as it is. Of a path of names only the first that is not found is unmet. */
struct resolution resolve_references(const struct resolver *resolver, const struct route *route, struct doc *record);

/* The record that a name stands for, as it would be made. */
struct doc *need_record(struct arena *arena, const struct need *need);

/* "shop.customer 7" or "shop.category "Shoes"". */
const char *need_describe(struct arena *arena, const struct need *need);
