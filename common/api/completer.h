/*
 * Makes the requests that follow from some records: their details, in order, and then the list of their children. The
 * records go side by side, as far as the system's concurrency allows.
 */
#pragma once

#include "common/api/gather.h"

struct completing {
    struct doc *record;   /* gains its details; NULL asks for nothing */
    struct doc *children; /* an array of records; NULL if an embedded list is absent */
    int64_t asked_us;     /* for the children; 0 if they are embedded */
    const char *failure;
    bool is_missing; /* the failure is a 404 or 410 */

    struct completer *completer;
    struct gathering *gathering;
    struct doc *id;
    size_t detail_count;
};

struct completer {
    struct api *api;
    struct arena *arena;
    const struct datatype *detailed; /* the records' own datatype, if its details are wanted */
    const struct datatype *children; /* or NULL */
    struct completing *items;
    size_t count;
    void (*done)(void *context); /* optional; not called if no request was needed */
    void *context;

    size_t started_count;
    size_t call_count;
};

/* Takes a completer with the members above the blank line set. It must not move. */
void completer_start(struct completer *completer);
bool completer_is_done(const struct completer *completer);

/* Drops the calls under way, and leaves the zero value, which is done. */
void completer_clear(struct completer *completer);
