/*
 * How a system is doing, judged from its replies, and so how many calls it may have. A system that is down or
 * throttling is paused, and then probed with one call at a time. One that is slow gets fewer calls at once.
 */
#pragma once

#include "common/api/api.h"

enum condition { CONDITION_WELL, CONDITION_THROTTLED, CONDITION_DOWN, CONDITION_FAILING };

enum {
    FAILING_STREAK = 16, /* so many different requests that fail in a row are an outage */
    REMEMBERED_FAILURES = 1024,
    LONGEST_THROTTLING_MS = 15 * 60 * 1000, /* with API_GIVES_UP */
};

struct health {
    const struct system *system;
    enum patience patience;
    enum condition condition;
    struct error trouble;
    bool announced;
    bool given_up;
    unsigned era; /* ends at each pause, so that the calls which were under way together count as one attempt */
    int64_t attempts;
    int64_t paused_until_ms;
    int64_t troubled_since_ms;
    int64_t quiet_until_ms; /* brief throttling is not announced again before then */
    size_t window;          /* of calls at once */
    size_t successes;       /* since the window last changed */
    size_t streak;
    size_t failure_count;
    uint64_t failures[REMEMBERED_FAILURES]; /* a ring of the hashes of requests that failed */
};

struct observation {
    const struct judgement *judgement;
    unsigned era; /* in which the call was sent */
    int64_t took_ms;
    uint64_t request_hash; /* for VERDICT_UNCLEAR */
};

void health_start(struct health *health, const struct system *system, enum patience patience);
void health_observe(struct health *health, const struct observation *observation, int64_t now_ms);

/* How many calls may be under way. */
size_t health_allowance(const struct health *health, int64_t now_ms);
