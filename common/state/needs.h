/*
 * The links of one route that held records of others are waiting for.
 *
 * Share wakes the waiters right after it stores a link, so nothing polls. A link stored just before a record
 * began to wait would wake nobody; so every need starts as new, and is checked against the links once more.
 */
#pragma once

#include "common/state/ledger.h"

/* The numbers are stored. */
enum need_stage {
    NEED_NEW,
    NEED_UNREAD,  /* not linked; its record is to be fetched, unless a scan brings it first */
    NEED_PURSUED, /* all has been done that can be in this run */
};

/* Notes that the record `waiter_id` on the shelf waits for the link of `id`. */
void needs_add(const struct ledger *dependency, struct text id, const struct shelf *shelf, struct text waiter_id);

/* Makes due whatever waits for these links, and rings if there was any. */
void needs_wake(const struct ledger *dependency, const struct text *ids, size_t count);

/* The same for the links that were put since the last call. Says whether there were any. */
bool needs_wake_made(const struct ledger *dependency);

/* An array with some ids at that stage, for which something still waits; NULL if Redis does not answer. */
struct doc *needs_list(const struct ledger *dependency, struct arena *arena, enum need_stage stage);

void needs_advance(const struct ledger *dependency, struct text id, enum need_stage stage);

/* Makes every need new again, for a new run. */
void needs_renew(const struct ledger *dependency);

/* How many are not yet pursued; -1 if Redis does not answer. */
int64_t needs_count_open(const struct ledger *dependency);

bool needs_is_pursued(const struct ledger *dependency, struct text id);
