/*
 * What a target is known to hold, by match key: the index behind `match` and behind the look-up after an insert of
 * unknown outcome. It is filled from lists, from `find`, and from our own writes, which a lagging list would hide.
 *
 * Judging is one script, so two records with one key can neither both be inserted nor both be joined to one record:
 * the first reserves the key until its insert is settled.
 */
#pragma once

#include "common/state/ledger.h"

struct candidates {
    struct redis *redis;
    struct links *links;
    const char *name; /* the target and the fields, so that routes that match alike share an index */
};

struct candidates *candidates_new(struct arena *arena, const struct ledger *ledger, const struct paths *fields);

/* `sent` has the hashes of the record's fields. `time_us` is when it was known to be there. */
void candidates_put(const struct candidates *candidates, const struct doc *target_id, uint64_t key, struct text sent,
                    int64_t time_us);
void candidates_remove(const struct candidates *candidates, const struct doc *target_id);

/* When the last complete list, and the last full one, started; and the cursor for the next. */
struct listed {
    int64_t last_us;
    int64_t last_full_us;
    int64_t cursor_us;
};

bool candidates_load_listed(const struct candidates *candidates, struct listed *listed);
void candidates_store_listed(const struct candidates *candidates, const struct listed *listed);

struct match_question {
    struct text id;
    uint64_t key;
    int64_t gone_before_us;     /* what was last known before this is no longer there */
    int64_t doubtful_before_us; /* and what was last known before this may not be */
    bool settling;              /* records that are linked to others are not the insert that is being looked for */
};

enum match_verdict {
    MATCH_NONE,     /* the key is now reserved for the asker */
    MATCH_ONE,      /* the record now belongs to the asker */
    MATCH_SEVERAL,  /* `others` lists their ids */
    MATCH_TAKEN,    /* `others` is the source record that is linked to it */
    MATCH_RESERVED, /* `others` is the source record, as TYPE/ID, whose insert is not settled */
    MATCH_DOUBTFUL,
};

struct match_answer {
    enum match_verdict verdict;
    struct doc *target_id;
    struct text sent;
    struct text others;
};

/* One for each question; NULL if Redis does not answer. */
struct match_answer *candidates_judge(const struct candidates *candidates, struct arena *arena,
                                      const struct match_question *questions, size_t count);

/* Frees whatever key the source record has reserved. */
void candidates_unreserve(const struct candidates *candidates, struct text id);
