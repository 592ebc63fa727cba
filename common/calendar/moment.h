/*
 * Moments, counted in microseconds since 1970 in UTC, to text and back. Years run from 0 to 9999. Text without an
 * offset is read on the given zone's clock: a repeated hour is the first one, and a skipped hour is an error.
 */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/calendar/zone.h"

enum { MICROSECONDS_A_SECOND = 1000000 };

static inline bool moment_is_in_range(int64_t moment_us)
{
    return moment_us >= INT64_C(-62167219200000000) && moment_us < INT64_C(253402300800000000);
}

/*
 * Reads RFC 3339, and what APIs send in its name: a space for the T, no seconds, no time, no offset, or an offset
 * without its colon. Digits below a microsecond are dropped.
 */
bool moment_parse(struct text text, const struct zone *zone, int64_t *moment_us, struct error *error);

/* Appends RFC 3339 with Z. A fraction of a second, if there is one, has three or six digits. */
void moment_write(struct buffer *out, int64_t moment_us);

/* The same in an arena. */
struct text moment_text(struct arena *arena, int64_t moment_us);

/* How a system spells its times. The zero value is RFC 3339 in UTC. */
struct moment_format {
    const char *pattern; /* NULL for RFC 3339, "epoch_s", "epoch_ms", or as in strftime(), with %f and %:z */
    const struct zone *zone;
};

/* Refuses a pattern with a conversion that is not known, or with none. Check once, before the two calls below. */
bool moment_check_pattern(const char *pattern, struct error *error);

bool moment_parse_as(const struct moment_format *format, struct text text, int64_t *moment_us, struct error *error);

/* Without a pattern this is moment_write(), whatever the zone. Epoch counts are rounded down. */
void moment_write_as(struct buffer *out, const struct moment_format *format, int64_t moment_us);
