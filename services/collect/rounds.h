/*
 * What a source does between reading its list and calling the scan served: it waits for the sources that it needs, and
 * then joins its records. Later scans may run meanwhile, since a needed source may be waiting for one of them.
 */
#pragma once

#include "common/state/scans.h"
#include "services/collect/joiner.h"

/* One scan. The zero value is none. */
struct round {
    int64_t serving; /* the last request that it answers */
    int64_t cause_us;
    int64_t begun_us;
};

struct rounds {
    struct joiner joiner;
    struct round listed;  /* the last whose list has ended */
    struct round awaited; /* the oldest of those that is not yet served */
    int64_t bell;         /* at which there was last nothing to do */
};

/* For a source that has just been taken over. */
void rounds_start(struct rounds *rounds, const struct scans *scans);

/* Whether a scan has been asked for, or is needed by another source, since the last one began. */
bool rounds_is_wanted(const struct rounds *rounds, const struct scans *scans);

/* The round of a scan that begins now. */
struct round rounds_next(const struct rounds *rounds, const struct scans *scans, bool on_schedule, int64_t now_us);

/* Notes in `scans` that the round's list has ended. */
void rounds_add(struct rounds *rounds, const struct round *round, struct scans *scans, bool failed);

/*
 * Says whether a round has become served, which is noted in `scans`; an empty `failure` then takes that of a needed
 * source. Without an awaited round, records are joined only while the source `is_at_rest`, so that a change of both
 * sides is published once.
 */
bool rounds_step(struct rounds *rounds, struct scans *scans, bool is_at_rest, struct buffer *failure);
