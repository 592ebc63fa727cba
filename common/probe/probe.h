/* Checks a connector against the live API, one blocking step after another. */
#pragma once

#include "common/api/api.h"

enum finding_kind { FINDING_OK, FINDING_NOTE, FINDING_FAILED };

struct probe {
    struct api *api;
    int64_t most_pages;
    void (*report)(const struct probe *probe, const char *check, enum finding_kind kind, const char *message);
    void *context;

    const struct datatype *datatype;
    struct arena arena;
    bool failed;
};

/* Checks `list`, paging, {since}, ids, `get` and `find`. Gives one of the records, or NULL. */
struct doc *probe_reading(struct probe *probe);

/* Takes a record through insert, read, update and delete. Without `given`, it makes one up in the shape of `example`.
 */
void probe_writing(struct probe *probe, struct doc *given, struct doc *example);

/* For those two. */
void probe_report(struct probe *probe, const char *check, enum finding_kind kind, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Blocks. The result is in the probe's arena. */
struct found probe_get(struct probe *probe, const struct doc *id);
