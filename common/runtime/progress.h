/*
 * Whether work is left, as told by Redis alone, so the answer covers all processes. Each stage is asked about before
 * the next, and stores its progress behind what it handed on, so no record slips between two questions. Without an
 * answer from Redis, work is taken to be left.
 */
#pragma once

#include "common/runtime/runtime.h"

/* Whether transform and preshare have nothing left for the route. */
bool progress_is_handed_on(struct runtime *runtime, const struct ledger *ledger);

/* Whether, besides, no more is coming: no scan of its source is under way or asked for, and nothing is about to be
 * woken. */
bool progress_is_mapped(struct runtime *runtime, const struct ledger *ledger);

/* Parents to list, orphans to delete and records to join; -1 if Redis does not answer. */
int64_t progress_uncompleted(const struct source *source);

/* Work that each service has not finished, for collect also on the sources that it needs; -1 without an answer. */
int64_t progress_unread(struct runtime *runtime, const struct source *source);
int64_t progress_unmapped(struct runtime *runtime, const struct ledger *ledger);
int64_t progress_unprepared(struct runtime *runtime, const struct ledger *ledger);
int64_t progress_unwritten(struct runtime *runtime, const struct ledger *ledger);

/* Whether share has nothing left for the route, once transform has not. */
bool progress_is_written(struct runtime *runtime, const struct ledger *ledger);

/* A number that changes whenever work is handed on. Woken records go backwards, so only this shows that all is quiet.
 */
int64_t progress_stamp(struct runtime *runtime);

/* The bookmarks that these services keep. Transform's is the ledger's name. */
#define COLLECT_BOOKMARK "collect"
#define PRESHARE_BOOKMARK "preshare"
#define SHARE_BOOKMARK "share"
