/* What has happened, for `syncline activity`. The newest ten thousand entries are kept. */
#pragma once

#include "common/state/redis.h"

enum level { LEVEL_SUCCESS, LEVEL_WARNING, LEVEL_FAILED, LEVEL_PENDING };

/* What an entry is about. Any member may be left out. */
struct subject {
    const char *flow;
    const char *source_type;
    const char *target_type;
    struct text source_id;
};

/* Stores an entry, with secrets scrubbed. Unless it is a success it is also logged, up to a few a second. */
void activity_note(struct redis *redis, enum level level, const struct subject *subject, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The same for what has been logged already. */
void activity_store(struct redis *redis, enum level level, const struct subject *subject, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The entries as objects, oldest first. NULL if Redis does not answer. */
struct doc *activity_read(struct redis *redis, struct arena *arena);
