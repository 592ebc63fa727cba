/* The services. They share nothing but topics and Redis, so any set of them can run in one process. */
#pragma once

#include "common/runtime/runtime.h"

/* Scans sources, rereads what webhooks name, and publishes what has changed. */
extern const struct service collect_service;

/* Filters and maps each change for each target. */
extern const struct service transform_service;

/* Turns references into the target's ids, and keeps records waiting until it can. */
extern const struct service preshare_service;

/* The only writer: inserts, updates and deletes, and keeps the links. */
extern const struct service share_service;

/* Takes webhooks. */
extern const struct service console_service;
