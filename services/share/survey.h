/* Lists a target into the index of candidates: in full when that is due, and otherwise only what has changed. */
#pragma once

#include "common/flow/cursor.h"
#include "common/state/candidates.h"

struct survey {
    struct api *api;
    const struct datatype *datatype;
    const struct paths *fields;
    const struct path *parent; /* or NULL; see `match_parent` */
    const struct candidates *candidates;
    struct listed listed; /* the caller loads it before it starts one */

    struct scan *scan; /* not NULL while one is under way */
    struct scan_times times;
    bool is_full;
    int shifted_count;
    char *failure; /* of the last one, or NULL */
    struct arena arena;
};

/* Does nothing if Redis does not answer. */
void survey_start(struct survey *survey, bool full);

/* 0 if the record has nothing to match by. */
uint64_t survey_key(const struct survey *survey, struct doc *record);

/* Enters a parsed record of the target, which was there at that time. False if it has no id, or no shape. */
bool survey_enter(struct survey *survey, struct doc *raw, int64_t time_us);

void survey_free(struct survey *survey);
