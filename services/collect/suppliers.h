/*
 * A source's dealings with those that it needs. Every scan has a cause: the moment at which it was asked for or fell
 * due. It wants a scan of each needed source that begins after that moment, and these hand the same moment on, so one
 * scan answers every want of the same cause, and sources that need each other come to rest.
 */
#pragma once

#include "common/runtime/runtime.h"

void suppliers_want(struct runtime *runtime, const struct source *source, int64_t cause_us, bool in_full);

struct supply {
    bool is_current; /* each has had a scan since the cause */
    bool is_usable;  /* each that is joined has filled its index */
    bool is_quiet;   /* none that is hopped to has work queued */
    const char *failure;
};

/* False if Redis does not answer. */
bool suppliers_judge(struct runtime *runtime, struct arena *arena, const struct source *source, int64_t cause_us,
                     struct supply *supply);

/*
 * Starts a source anew whose completion, or whose followers, have changed since `scans` was stored: all of it is read
 * and published again. False if Redis does not answer.
 */
struct scans;
bool suppliers_follow_recipe(struct runtime *runtime, const struct source *source, struct scans *scans);
