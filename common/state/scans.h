/* The state of a source's scans. Anyone may ask for one; only the process that holds the source's lease writes the
 * rest. */
#pragma once

#include "common/flow/cursor.h"

struct scans {
    /* Requests are numbered. One is served by the first scan that starts after it. */
    int64_t asked;
    int64_t full_asked;
    int64_t distrust_before_us; /* what was published before this is published again, changed or not */
    int64_t asked_us;
    int64_t wanted_us; /* another source needs a scan that begins after this */
    int64_t full_wanted_us;

    int64_t served;
    int64_t listed_us; /* when the last scan began whose list has ended */
    int64_t list_failed;
    int64_t settled_us; /* and the last that was served */
    int64_t recipe;     /* by which its records are completed and followed */
    int64_t cursor_us;
    int64_t last_full_us;
    int64_t last_end_us;
    struct text failure; /* of the last scan; empty if it was complete */

    /* The scan under way, or else the last one. */
    int64_t running;
    int64_t since_us;
    struct scan_times times;
    int64_t page_count;
    int64_t record_count;
    struct text resume; /* not empty while there are pages left that a later run can go on with */
};

/* False if Redis does not answer. */
bool scans_load(struct redis *redis, struct arena *arena, const char *type, struct scans *scans);

/* Stores all but the requests. */
void scans_store(struct redis *redis, const char *type, const struct scans *scans);

enum scan_wish { SCAN_USUAL, SCAN_FULL, SCAN_AND_PUBLISH_ALL };

/* Returns the request's number, or -1. */
int64_t scans_ask(struct redis *redis, const char *type, enum scan_wish wish);

/* These leave the ringing to the caller. */
void scans_want(struct redis *redis, const char *type, int64_t after_us, bool in_full);
void scans_distrust(struct redis *redis, const char *type, int64_t before_us);
