#include "common/base/table.h"

#include "common/base/memory.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 16 };

/* The key's slot, or the free one where it belongs. Probing is linear, and at least half the slots are free. */
static struct table_slot *find_slot(const struct table *table, struct text key, uint64_t hash)
{
    size_t mask = table->capacity - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        struct table_slot *slot = &table->slots[i];
        if (!slot->value || (slot->hash == hash && text_equal(slot->key, key)))
            return slot;
    }
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    table->slots = memory_zeroed(table->capacity, sizeof *table->slots);
    size_t position = 0;
    for (const struct table_slot *slot; (slot = table_next(&old, &position));)
        *find_slot(table, slot->key, slot->hash) = *slot;
    free(old.slots);
}

void *table_get(const struct table *table, struct text key)
{
    return table->count ? find_slot(table, key, text_hash(key, 0))->value : NULL;
}

void table_put(struct table *table, struct text key, void *value)
{
    if (table->count * 2 >= table->capacity)
        grow(table);
    uint64_t hash = text_hash(key, 0);
    struct table_slot *slot = find_slot(table, key, hash);
    table->count += !slot->value;
    *slot = (struct table_slot){key, value, hash};
}

void *table_remove(struct table *table, struct text key)
{
    struct table_slot *slot = table->count ? find_slot(table, key, text_hash(key, 0)) : NULL;
    void *value = slot ? slot->value : NULL;
    if (!value)
        return NULL;
    /* Close the gap with each later entry that would otherwise be cut off from its home slot. */
    size_t mask = table->capacity - 1;
    size_t gap = (size_t)(slot - table->slots);
    for (size_t i = (gap + 1) & mask; table->slots[i].value; i = (i + 1) & mask) {
        if (((i - table->slots[i].hash) & mask) >= ((i - gap) & mask)) {
            table->slots[gap] = table->slots[i];
            gap = i;
        }
    }
    table->slots[gap].value = NULL;
    table->count--;
    return value;
}

struct table_slot *table_next(const struct table *table, size_t *position)
{
    while (*position < table->capacity) {
        struct table_slot *slot = &table->slots[(*position)++];
        if (slot->value)
            return slot;
    }
    return NULL;
}

void table_free(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
