/*
 * Named time zones, read from the system's tzdata. The process's own zone plays no part, and a NULL zone is UTC
 * wherever one is taken. A zone's clock is counted like a moment: in seconds since it showed 1970-01-01 00:00.
 */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

struct zone;

/* By IANA name, such as Europe/Oslo or UTC, or as an offset, such as +02:00. Read once, and kept for the process. */
const struct zone *zone_find(struct text name, struct error *error);

const char *zone_name(const struct zone *zone);

struct zone_offset {
    int32_t east_s;
    char abbreviation[12];
};

const struct zone_offset *zone_offset_at(const struct zone *zone, int64_t moment_s);

/* The first moment at which the clock shows `clock_s`. If the clock skips that: false, and the moment of the jump. */
bool zone_moment_of(const struct zone *zone, int64_t clock_s, int64_t *moment_s);
