/*
 * The list in which a parent holds the children of a `via`: as it was read, with changes merged in, and as the update
 * that writes those. It does no I/O, and changes nothing that it is given.
 *
 * Items take the child's own `read` and `write` where it has them, and otherwise the parent's, as part of the parent.
 */
#pragma once

#include "common/connector/via.h"

struct item {
    struct doc *raw;     /* with the parent's id; NULL if it has been added */
    struct doc *record;  /* `raw` through the child's `read`; NULL if that fails */
    struct doc *changes; /* in the written shape; all of an added item */
    uint64_t key;        /* of its `match` values as read; 0 if any is blank */
    bool has_twin;       /* another item has its key */
    bool is_removed;
    bool is_claimed; /* see items_claim_alike() */
};

struct items {
    const struct via *via;
    struct arena *arena;
    struct doc *parent_id;

    struct doc *parent; /* through its `read` */
    LIST_OF(struct item *) all;
    struct table by_key;
    bool is_shown; /* the parent has the field, if only as null */
};

/* Fills in items that have their first three members. `raw_parent` is NULL if it was not read. */
bool items_read(struct items *items, struct doc *raw_parent, struct error *error);
void items_free(struct items *items);

/* These find items that were read, or give NULL. */
struct item *items_find(const struct items *items, uint64_t key);
struct item *items_find_by_id(const struct items *items, const struct doc *id);

/* For children without `match`: the last item that has all these written fields and was not given before. */
struct item *items_claim_alike(const struct items *items, struct doc *written);

/* The id of a child that is, or was written as, `raw`; NULL if that lacks it. */
struct doc *items_id_of(const struct items *items, struct doc *raw);

/* The hashes of the fields that the item has, in the written shape. */
struct text items_hashes_of(const struct items *items, const struct item *item);

void items_add(struct items *items, struct doc *written);

/* Says whether the changes make a difference, which alone are noted. */
bool items_change(const struct items *items, struct item *item, struct doc *changes);

/* How many the parent has once it is written. */
size_t items_count(const struct items *items);

/* Sets the `record` and `sent` of the parent's update. */
bool items_write(const struct items *items, struct write *update, struct error *error);
