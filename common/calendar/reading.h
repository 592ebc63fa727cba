/* What a text says about a moment, before anything is checked. Shared by this module's parsers and writers. */
#pragma once

#include "common/calendar/day.h"
#include "common/calendar/moment.h"

struct reading {
    struct day day;
    int hour;
    int minute;
    int second;
    int microsecond;
    bool has_offset;
    int32_t east_s;
};

/* `text` is what was read, for the error. */
bool reading_to_moment(const struct reading *reading, const struct zone *zone, struct text text, int64_t *moment_us,
                       struct error *error);

struct reading reading_of_moment(int64_t moment_us, int32_t east_s);

/* Takes the digits of a fraction of a second from the start of `text`. False if there are none. */
bool reading_take_fraction(struct text *text, int *microsecond);

/* Sets the error to the text in quotes followed by the complaint, and gives false. */
bool reading_refuse(struct error *error, struct text text, const char *complaint, const char *subject);
