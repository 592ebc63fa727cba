/* Reads all that one request gives, over all its pages: a detail of a record, or the children of a parent. */
#pragma once

#include "common/api/api.h"
#include "common/connector/template.h"

struct gathered {
    enum outcome outcome; /* OUTCOME_GONE after 404 or 410 */
    const char *reason;
    struct doc *value; /* parsed, in the plan's arena */
    int64_t asked_us;
};

struct gather_plan {
    const struct listing *listing;
    bool as_list; /* the value is an array of all rows; otherwise whatever one reply has at `records` */
    struct filling filling;
    struct arena *arena;                                          /* it and the filling's docs must last until `done` */
    void (*done)(void *context, const struct gathered *gathered); /* the gathering is freed after this */
    void *context;
};

struct gathering *gather_start(struct api *api, const struct gather_plan *plan);

/* Frees it without calling back. */
void gather_cancel(struct gathering *gathering);
