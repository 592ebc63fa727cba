#include "common/flow/cursor.h"

#include <sys/param.h>

enum { SECOND_US = 1000000 };

/* Sources count in whole seconds, so a shorter time makes no difference to them. */
static int64_t whole_seconds(int64_t duration_us)
{
    return duration_us - duration_us % SECOND_US;
}

void scan_times_note_page(struct scan_times *times, const struct page *page)
{
    if (!times->server_started_us && page->server_time_us)
        times->server_started_us = page->server_time_us - whole_seconds(MAX(page->asked_us - times->started_us, 0));
}

int64_t cursor_after(int64_t cursor_us, const struct datatype *datatype, const struct scan_times *times,
                     int64_t ended_us)
{
    int64_t start_us = times->server_started_us ? times->server_started_us : times->started_us;
    if (!datatype->updated)
        return MAX(cursor_us, start_us);
    /* The newest record was there by the end, so its time less the scan's length is no later than the start. */
    int64_t by_records_us = times->newest_updated_us - whole_seconds(ended_us - times->started_us);
    return MAX(cursor_us, MIN(start_us, by_records_us));
}

int64_t cursor_since(int64_t cursor_us, const struct listing *listing, int64_t last_full_us, int64_t now_us)
{
    if (!listing->uses_since || now_us - last_full_us >= listing->full_scan_ms * 1000)
        return 0;
    return MAX(cursor_us - listing->overlap_ms * 1000, 0);
}
