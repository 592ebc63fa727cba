/*
 * Scans one source, when that is asked for or due: first its list of deleted records, then its list, and after a full
 * scan the records that were not listed. A page is asked for only when the one before it is in Kafka and the services
 * behind have room. The cursor moves only at the end of a complete scan; a scan that is cut short goes on later from
 * its last page.
 */
#pragma once

#include "common/state/scans.h"
#include "services/collect/fetcher.h"
#include "services/collect/lister.h"
#include "services/collect/rounds.h"

enum phase {
    PHASE_UNLOADED,
    PHASE_IDLE,
    PHASE_DELETED_LIST,
    PHASE_LIST,
    PHASE_CHILDREN, /* in place of the list, for a source with `for_each` */
    PHASE_SWEEP,
    PHASE_ENDING, /* waiting for the records that were in doubt */
};

enum page_state { PAGE_AWAITED, PAGE_ARRIVED, PAGE_PUBLISHING, PAGE_DONE };

struct scanner {
    struct publisher *publisher;
    struct fetcher *fetcher;
    struct lister *lister;
    bool finds_deletes;

    enum phase phase;
    struct scans scans;
    struct round round; /* of this scan */
    struct rounds rounds;
    int64_t bell;
    int64_t next_us;
    int64_t sweep_cursor;
    int shifted_count;
    int64_t resumed_us; /* 0 if this scan began at its first page */
    int64_t waits_until_ms;

    struct scan *scan;
    bool scan_ended;
    enum scan_end end;
    struct buffer end_reason;
    struct buffer failure;
    struct buffer resume;

    enum page_state page_state;
    struct buffer page_text;
    struct buffer page_resume;
    struct arena page_arena;
    LIST_OF(struct reading) readings;
};

void scanner_init(struct scanner *scanner, struct publisher *publisher, struct fetcher *fetcher, struct lister *lister);

/* Call these only while the source's lease is ours. The second is for when the publisher has finished its page. */
void scanner_step(struct scanner *scanner);
void scanner_take_published(struct scanner *scanner);

/* Drops the scan under way. What was stored of it stays. */
void scanner_abandon(struct scanner *scanner);

void scanner_free(struct scanner *scanner);
