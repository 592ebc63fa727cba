/* A target's `before_write`: hops that complete a record with what the target's own system holds. */
#pragma once

#include "common/runtime/runtime.h"

struct hops {
    struct runtime *runtime;
    const struct target *target;
    int64_t *awaited_us;           /* for each hop, the scan that the batch waits for, or 0 */
    const struct datatype *unread; /* a far side that has never been read in full, or NULL */
    int64_t bell;                  /* at which there was last nobody to wake */
};

struct hops hops_open(struct runtime *runtime, const struct target *target);

/* Whether a batch may go: not before the far sides have had the scans that were wanted when it first asked. */
bool hops_are_ready(struct hops *hops);

/* Joins the records, which are named by share_key(). False if Redis does not answer. */
bool hops_join(struct hops *hops, struct arena *arena, struct index_user *users, size_t count);

/* Makes due the waiting records whose far side has changed. Call it between batches. */
void hops_wake(struct hops *hops);
