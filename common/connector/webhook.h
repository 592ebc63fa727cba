/* What a delivery to /hooks/SYSTEM means. An event is only a hint to read a record, so nothing else is taken from it.
 */
#pragma once

#include "common/connector/connector.h"

struct delivery {
    const char *method;
    const char *url;     /* whole, with scheme, host and query */
    struct doc *headers; /* an object of strings, with the names in lower case */
    struct text body;    /* as it came */
    int64_t now_us;
};

struct webhook_event {
    const struct datatype *datatype;
    struct text id; /* as datatype_id_text() gives it */
};

struct webhook_verdict {
    int status; /* to answer with, once the events are durable */
    struct text body;
    const char *content_type;
    const char *reason; /* why it was refused, or NULL */
    LIST_OF(struct webhook_event) events;
};

/* The verdict lives in the arena. A system without `webhook` gives 404. */
struct webhook_verdict webhook_judge(const struct system *system, struct arena *arena, const struct delivery *delivery);
