/*
 * Reads a source that has `for_each`. It takes parents from a queue, which a parent enters when it changes, lists the
 * children of each, and has them published. Children that no parent lists any more are deleted last, so that one which
 * moved to another parent is not. A list that fails is held under its parent's name, and deletes nothing.
 */
#pragma once

#include "services/collect/publisher.h"

enum lister_stage {
    LISTER_FREE,
    LISTER_AWAITING_PARENTS, /* for their scan to end */
    LISTER_QUEUEING_ALL,
    LISTER_DRAINING,
};

struct lister {
    struct publisher *publisher;

    /* The scan under way, or else the last one. */
    enum lister_stage stage;
    int64_t cause_us, last_full_us, started_us;
    bool is_full;
    int64_t cursor;
    int64_t record_count;
    struct buffer failure;

    int64_t bell; /* at which there was last nothing to do */
    struct arena arena;
    struct queued taken;
    struct family *families; /* one for each parent that was taken; NULL if orphans were */
    LIST_OF(struct reading) readings;
    struct completer completer; /* has an item for each family */
    int64_t taken_us;
    bool has_readings;
    bool is_publishing;
};

/*
 * Waits for a scan of the parents that began after `cause_us`. It then lists the children of all parents if `is_full`,
 * or if the parents have had a full scan since `last_full_us`; else of those that changed. `stage` is then free again.
 */
void lister_begin_scan(struct lister *lister, int64_t cause_us, bool is_full, int64_t last_full_us);

/* Call it only while the source's lease is ours. It works between scans too. */
void lister_step(struct lister *lister);

/* To be called when the publisher has finished a batch; says whether that was the lister's. */
bool lister_take_published(struct lister *lister);

/* Drops the work under way, which stays in the queues. */
void lister_abandon(struct lister *lister);
void lister_free(struct lister *lister);

/* What a parent whose list failed is held as, on the shelf of its children. */
struct text lister_held_id(const struct source *children, struct arena *arena, struct text parent_id);
