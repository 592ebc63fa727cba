/*
 * Where the next scan may start. A cursor only saves work: it stays behind the source's own time at the start of the
 * scan that moved it, so that neither a wrong clock nor a record dated in the future carries it past a change.
 */
#pragma once

#include "common/api/api.h"

/* What a scan has learnt of the source's time. Zeros are unknown. */
struct scan_times {
    int64_t started_us; /* on our clock */
    int64_t server_started_us;
    int64_t newest_updated_us;
};

/* Takes the time of the scan's first reply that has one. */
void scan_times_note_page(struct scan_times *times, const struct page *page);

/* The cursor after a complete scan that ended at `ended_us`. It never goes back. */
int64_t cursor_after(int64_t cursor_us, const struct datatype *datatype, const struct scan_times *times,
                     int64_t ended_us);

/* What {since} is to be for a scan that starts now; 0 if it is time for a full scan. */
int64_t cursor_since(int64_t cursor_us, const struct listing *listing, int64_t last_full_us, int64_t now_us);
