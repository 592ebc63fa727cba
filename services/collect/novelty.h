/* Whether a read of a record is news. */
#pragma once

#include "common/bus/envelope.h"
#include "common/state/seen.h"

enum read_by {
    READ_BY_LIST,
    READ_BY_DELETED_LIST,
    READ_BY_GET,
};

/* One record as one request gave it. */
struct reading {
    enum read_by by;
    struct text json; /* padded for parsing; empty if `get` says that it is gone */
    struct text id;
    struct file_reference file;
    bool numeric_id;
    bool deleted;
    bool prompted; /* by a webhook */
    bool is_copy;  /* from the shelf, where it was held for its details */
    uint64_t hash;
    int64_t version;
    int64_t run;
    int64_t updated_ms;
};

enum novelty {
    NOVELTY_NONE,
    NOVELTY_CHANGED,
    NOVELTY_DOUBTFUL, /* it may come from an index that lags; `get` will tell */
};

struct source_traits {
    bool has_get;
    int64_t overlap_us; /* how long a list may lag */
    int64_t distrust_before_us;
    int64_t details_expire_us; /* those read before this are read again */
};

/* Whether the hash alone shows that there is no news, which spares parsing the rest of the record. */
bool novelty_is_ruled_out(const struct reading *reading, const struct seen *seen, const struct source_traits *traits);

enum novelty novelty_of(const struct reading *reading, const struct seen *seen, const struct source_traits *traits);

/* Whether a reading that is no news is to be completed all the same, since its details may have changed. */
bool novelty_may_be_in_details(const struct reading *reading, const struct seen *seen,
                               const struct source_traits *traits, bool was_held);

/* What is to be remembered once the reading is published. */
struct seen novelty_remembered(const struct reading *reading, const struct seen *before);
