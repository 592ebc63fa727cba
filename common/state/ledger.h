/* All that is stored for one route. */
#pragma once

#include "common/state/held.h"
#include "common/state/links.h"
#include "common/workspace/workspace.h"

struct ledger {
    const struct route *route;
    struct redis *redis;
    const char *name; /* SOURCE:TARGET */
    struct subject subject;
    struct shelf *unmapped;   /* transform's */
    struct shelf *unprepared; /* preshare's */
    struct shelf *unwritten;  /* share's */
    struct links *links;
};

struct ledger *ledger_new(struct arena *arena, struct redis *redis, const struct route *route);

/* Whether a reference may be written with this link's id. A name is trusted for five minutes after it was looked up. */
bool ledger_can_refer_to(const struct ledger *ledger, const struct link *link, int64_t now_us);

/* Writes that were done, by operation. */
struct tally {
    int64_t counts[OPERATION_DELETE + 1];
};

void ledger_add_tally(const struct ledger *ledger, const struct tally *tally);
bool ledger_read_tally(const struct ledger *ledger, struct tally *tally);

/* How many records are held on its shelves, in the queues from `first` to `last`; -1 if Redis does not answer. */
int64_t ledger_count_held(const struct ledger *ledger, enum held_queue first, enum held_queue last);

/*
 * Lets the proposed deletes go ahead, or makes them all wait for approval: if others are waiting, or if with those of
 * the last hour they are more than the flow allows. Returns how many were made to wait, or -1.
 */
int64_t ledger_judge_deletes(const struct ledger *ledger);

/* Whether inserts into a target without `match` are known to be safe. The numbers are stored. */
enum first_run { FIRST_RUN_UNANSWERED = -1, FIRST_RUN_UNCHECKED, FIRST_RUN_SUSPECT, FIRST_RUN_CLEAR };

enum first_run first_run_load(struct redis *redis, const char *target_type);
void first_run_store(struct redis *redis, const char *target_type, enum first_run verdict);
