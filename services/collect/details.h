/* Makes the detail requests of `with` for some records: each record's in order, and the records side by side. */
#pragma once

#include "common/api/gather.h"
#include "services/collect/novelty.h"

/* A reading that is news, on its way to being complete. */
struct arrival {
    struct reading reading;
    struct seen seen; /* as it was */
    bool was_held;
    struct doc *id;
    struct doc *record;  /* NULL if it is deleted */
    const char *failure; /* of a request */

    struct details *details;
    struct gathering *gathering;
    size_t done_count;
};

struct details {
    const struct datatype *datatype;
    struct api *api;
    struct arena *arena;
    struct arrival *arrivals;
    size_t count;

    size_t started_count;
    size_t call_count;
};

/* Takes `details` with the members above the blank line set. */
void details_start(struct details *details);
bool details_are_done(const struct details *details);
void details_cancel(struct details *details);
