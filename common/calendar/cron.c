#include "common/calendar/cron.h"

#include "common/base/memory.h"
#include "common/calendar/reading.h"

#include <ctype.h>

enum { FIELD_COUNT = 5, NAME_LETTERS = 3, EVERY_HOUR = (1 << 24) - 1, LEAP_YEAR = 2000, QUARTER_HOUR_S = 900 };

static const struct field {
    const char *title;
    int lowest;
    int highest;
    const char *names; /* from the lowest value on */
} fields[FIELD_COUNT] = {
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of the month", 1, 31, ""},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", 0, 7, "sunmontuewedthufrisat"},
};

static const struct {
    const char *name;
    const char *meaning;
} shorthands[] = {
    {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"},
};

static bool has(uint64_t values, int value)
{
    return values >> value & 1;
}

static bool parse_value(const struct field *field, struct text text, int64_t *value, struct error *error)
{
    *value = field->lowest;
    for (const char *name = field->names; *name && text.length == NAME_LETTERS; name += NAME_LETTERS, ++*value)
        if (strncasecmp(name, text.bytes, NAME_LETTERS) == 0)
            return true;
    return (text_to_integer(text, value) && *value >= field->lowest && *value <= field->highest) ||
           error_set(error, "the %s must be from %d to %d, not \"%.*s\"", field->title, field->lowest, field->highest,
                     TEXT_ARGUMENTS(text));
}

/* One of: *, 5 or 5-20, each with an optional /STEP. */
static bool parse_range(const struct field *field, struct text text, uint64_t *values, struct error *error)
{
    struct text step_text = text;
    struct text range = text_cut(&step_text, '/');
    struct text last_text = range;
    struct text first_text = text_cut(&last_text, '-');
    int64_t first = field->lowest, last = field->highest, step = 1;
    bool stepped = range.length < text.length;
    if (stepped && (!text_to_integer(step_text, &step) || step < 1 || step > field->highest))
        return error_set(error, "the step of the %s must be from 1 to %d, not \"%.*s\"", field->title, field->highest,
                         TEXT_ARGUMENTS(step_text));
    if (!text_is(range, "*")) {
        bool has_last = first_text.length < range.length;
        if (!parse_value(field, first_text, &first, error) ||
            (has_last && !parse_value(field, last_text, &last, error)))
            return false;
        if (!has_last && !stepped)
            last = first;
    }
    if (last == 0 && first > 0 && field->highest == 7)
        last = 7; /* as in mon-sun */
    if (first > last)
        return error_set(error, "the %s range \"%.*s\" runs backwards", field->title, TEXT_ARGUMENTS(range));
    for (int64_t value = first; value <= last; value += step)
        *values |= UINT64_C(1) << value;
    return true;
}

static bool parse_field(const struct field *field, struct text text, uint64_t *values, struct error *error)
{
    if (text_ends_with(text, ","))
        return error_set(error, "the list for the %s ends with a comma", field->title);
    while (text.length)
        if (!parse_range(field, text_cut(&text, ','), values, error))
            return false;
    return true;
}

/* Gives the number of words, which may be more than were kept. */
static size_t split_words(struct text text, struct text words[FIELD_COUNT])
{
    size_t count = 0;
    for (; (text = text_trim(text)).length; count++) {
        size_t length = 0;
        while (length < text.length && !isspace((unsigned char)text.bytes[length]))
            length++;
        if (count < FIELD_COUNT)
            words[count] = (struct text){text.bytes, length};
        text = text_after(text, length);
    }
    return count;
}

static bool ever_comes(const struct cron *cron)
{
    for (int month = 1; month <= 12; month++)
        if (has(cron->months, month) && __builtin_ctzll(cron->days) <= days_in_month(LEAP_YEAR, month))
            return true;
    return cron->either_day;
}

bool cron_parse(struct text text, struct cron *cron, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(shorthands); i++)
        if (text_is(text, shorthands[i].name))
            text = text_of(shorthands[i].meaning);
    struct text words[FIELD_COUNT];
    size_t count = split_words(text, words);
    if (count != FIELD_COUNT)
        return error_set(error,
                         "a cron schedule has five fields (minute, hour, day, month, weekday), but \"%.*s\" has %zu",
                         TEXT_ARGUMENTS(text), count);
    uint64_t values[FIELD_COUNT] = {0};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (!parse_field(&fields[i], words[i], &values[i], error))
            return error_set(error, "in the cron schedule \"%.*s\", %s", TEXT_ARGUMENTS(text), error->message);
    *cron = (struct cron){
        .minutes = values[0],
        .hours = values[1],
        .days = values[2],
        .months = values[3],
        .weekdays = values[4] | has(values[4], 7),
        .either_day = words[2].bytes[0] != '*' && words[4].bytes[0] != '*',
    };
    return ever_comes(cron) ||
           error_set(error, "the cron schedule \"%.*s\" names a day that never comes", TEXT_ARGUMENTS(text));
}

static bool names_hour(const struct cron *cron, const struct reading *clock)
{
    bool day = has(cron->days, clock->day.of_month);
    bool weekday = has(cron->weekdays, day_of_week(day_number(clock->day)));
    return has(cron->hours, clock->hour) && has(cron->months, clock->day.month) &&
           (cron->either_day ? day || weekday : day && weekday);
}

static bool names_minute(const struct cron *cron, int64_t clock_s)
{
    struct reading clock = reading_of_moment(clock_s * MICROSECONDS_A_SECOND, 0);
    return has(cron->minutes, clock.minute) && names_hour(cron, &clock);
}

static bool runs_at(const struct cron *cron, const struct zone *zone, int64_t moment_s)
{
    int64_t clock_s = moment_s + zone_offset_at(zone, moment_s)->east_s;
    if (cron->hours == EVERY_HOUR)
        return names_minute(cron, clock_s);
    int64_t skipped_s = moment_s + zone_offset_at(zone, moment_s - 1)->east_s;
    for (; skipped_s < clock_s; skipped_s += SECONDS_A_MINUTE)
        if (names_minute(cron, skipped_s))
            return true;
    int64_t first_s;
    return names_minute(cron, clock_s) && zone_moment_of(zone, clock_s, &first_s) && first_s == moment_s;
}

int64_t cron_next_us(const struct cron *cron, const struct zone *zone, int64_t after_us)
{
    int64_t moment_s = divide_down(after_us, MICROSECONDS_A_SECOND);
    do {
        /* In every zone, hours begin and clocks change on a quarter of an hour. */
        struct reading clock =
            reading_of_moment(moment_s * MICROSECONDS_A_SECOND, zone_offset_at(zone, moment_s)->east_s);
        int64_t step_s = names_hour(cron, &clock) ? SECONDS_A_MINUTE : QUARTER_HOUR_S;
        moment_s = (divide_down(moment_s, step_s) + 1) * step_s;
    } while (!runs_at(cron, zone, moment_s));
    return moment_s * MICROSECONDS_A_SECOND;
}
