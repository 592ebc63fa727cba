/*
 * A hash table from text to pointers. The zero value is empty. It owns neither keys nor values: a key's bytes must
 * stay where they are while it is in the table.
 */
#pragma once

#include "common/base/text.h"

struct table_slot {
    struct text key;
    void *value; /* NULL in a free slot */
    uint64_t hash;
};

struct table {
    struct table_slot *slots;
    size_t capacity;
    size_t count;
};

/* NULL if the key is not there. */
void *table_get(const struct table *table, struct text key);

/* Adds or replaces. `value` is not NULL. */
void table_put(struct table *table, struct text key, void *value);

/* Returns the value that was removed, or NULL. */
void *table_remove(struct table *table, struct text key);

/* Visits the slots in no order: start `position` at 0, and stop at NULL. The table must not change meanwhile. */
struct table_slot *table_next(const struct table *table, size_t *position);

void table_free(struct table *table);
