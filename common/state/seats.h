/*
 * Which source record each item of a parent belongs to. Items are known by their match key, since many have no id, or
 * get a new one whenever their list is written. The links decide: an entry that its link does not bear out is ignored.
 */
#pragma once

#include "common/base/table.h"
#include "common/state/links.h"

void seats_put(const struct links *links, struct text id, const struct seat *seat);
void seats_remove(const struct links *links, const struct seat *seat);

struct seats {
    struct table owners; /* from seat_key() to the source id, as a doc; the caller frees it */
    size_t sure_count;   /* of items that are known to be there */
};

/* False if Redis does not answer. */
bool seats_load(struct links *links, struct arena *arena, const struct doc *parent_id, struct seats *seats);

static inline struct text seat_key(const uint64_t *key)
{
    return (struct text){(const char *)key, sizeof *key};
}

/* Whether the seat is in that parent. */
bool seat_is_in(const struct seat *seat, struct arena *arena, const struct doc *parent_id);
