/* Patterns are left to strptime() and strftime(), except for the conversions that they lack or tie to the local zone.
 */
#include "common/calendar/reading.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>

enum { LONGEST_PATTERN = 100, LONGEST_TEXT = 200, MOST_BYTES_A_CONVERSION = 32, FIRST_YEAR_OF_TM = 1900 };

/* How many microseconds the pattern counts in, or 0 if it is no epoch count. */
static int64_t epoch_unit_us(const char *pattern)
{
    if (strcmp(pattern, "epoch_s") == 0 || strcmp(pattern, "%s") == 0)
        return MICROSECONDS_A_SECOND;
    return strcmp(pattern, "epoch_ms") == 0 ? 1000 : 0;
}

/* A conversion such as %d, %-d or %:z, or else a single byte. */
static struct text take_piece(const char **pattern)
{
    struct text piece = {*pattern, 1};
    if (**pattern == '%') {
        piece.length += piece.bytes[1] && strchr("-_0^:3", piece.bytes[1]);
        piece.length += piece.bytes[piece.length] != '\0';
    }
    *pattern += piece.length;
    return piece;
}

static bool is_fraction(struct text piece)
{
    return text_is(piece, "%f") || text_is(piece, "%3f");
}

static bool is_known(struct text conversion)
{
    if (is_fraction(conversion) || text_is(conversion, "%:z") || text_is(conversion, "%s"))
        return true;
    return conversion.length > 1 && !strchr(":3", conversion.bytes[1]) &&
           strchr("aAbBcCdDeFgGhHIjklmMnpPrRStTuUVwWxXyYzZ%", conversion.bytes[conversion.length - 1]);
}

bool moment_check_pattern(const char *pattern, struct error *error)
{
    if (!pattern || epoch_unit_us(pattern))
        return true;
    if (strlen(pattern) > LONGEST_PATTERN)
        return error_set(error, "a date pattern can have at most %d characters", LONGEST_PATTERN);
    if (!strchr(pattern, '%'))
        return error_set(
            error, "\"%s\" is not a date pattern: write one like %%d-%%m-%%Y %%H:%%M, or epoch_s or epoch_ms", pattern);
    for (const char *rest = pattern; *rest;) {
        struct text piece = take_piece(&rest);
        if (piece.bytes[0] == '%' && !is_known(piece))
            return error_set(error, "the date pattern \"%s\" has %.*s, which stands for nothing", pattern,
                             TEXT_ARGUMENTS(piece));
    }
    return true;
}

static bool parse_epoch(struct text text, int64_t unit_us, int64_t *moment_us, struct error *error)
{
    struct text fraction = text;
    struct text whole = text_cut(&fraction, '.');
    int64_t count;
    int millionths = 0;
    if (!text_to_integer(whole, &count) ||
        (whole.length < text.length && (!reading_take_fraction(&fraction, &millionths) || fraction.length)))
        return reading_refuse(error, text, "is not a count of ", unit_us == 1000 ? "milliseconds" : "seconds");
    int64_t rest_us = (whole.bytes[0] == '-' ? -millionths : millionths) * unit_us / 1000000;
    if (__builtin_mul_overflow(count, unit_us, moment_us) || __builtin_add_overflow(*moment_us, rest_us, moment_us) ||
        !moment_is_in_range(*moment_us))
        return reading_refuse(error, text, "is outside the years 0 to 9999",
                              unit_us == 1000 ? "" : "; for milliseconds, use the pattern epoch_ms");
    return true;
}

/* Reads the fraction or zone name that follows the part of `input` that `pattern` covers, and cuts it out. */
static bool extract(struct text conversion, const char *pattern, char *input, struct reading *reading)
{
    struct tm ignored = {0};
    char *start = strptime(input, pattern, &ignored);
    struct text rest = text_of(start);
    if (!start)
        return false;
    if (is_fraction(conversion)) {
        if (!reading_take_fraction(&rest, &reading->microsecond))
            return false;
    } else {
        /* Other abbreviations are ambiguous, and strptime() would skip them without a word. */
        if (!text_starts_with(rest, "UTC") && !text_starts_with(rest, "GMT"))
            return false;
        reading->has_offset = true;
        rest = text_after(rest, strlen("UTC"));
    }
    memmove(start, rest.bytes, rest.length + 1);
    return true;
}

static bool scan(const char *pattern, char *input, struct reading *reading)
{
    char plain[LONGEST_PATTERN + 1] = "";
    for (char *end = plain; *pattern;) {
        struct text piece = take_piece(&pattern);
        if (piece.length == 1) {
            *end++ = piece.bytes[0];
        } else if (is_fraction(piece) || text_is(piece, "%Z")) {
            if (!extract(piece, plain, input, reading))
                return false;
        } else {
            char letter = piece.bytes[piece.length - 1];
            if (letter == 's')
                return false;
            *end++ = '%';
            *end++ = letter == 'P' ? 'p' : letter;
        }
    }
    struct tm fields = {.tm_year = 1970 - FIRST_YEAR_OF_TM, .tm_mday = 1, .tm_gmtoff = LONG_MAX};
    const char *rest = strptime(input, plain, &fields);
    reading->day = (struct day){fields.tm_year + FIRST_YEAR_OF_TM, fields.tm_mon + 1, fields.tm_mday};
    reading->hour = fields.tm_hour;
    reading->minute = fields.tm_min;
    reading->second = fields.tm_sec;
    if (fields.tm_gmtoff != LONG_MAX) {
        reading->has_offset = true;
        reading->east_s = (int32_t)fields.tm_gmtoff;
    }
    return rest && !*rest && reading->day.year >= 1000; /* %Y would take "25" for a year in antiquity */
}

bool moment_parse_as(const struct moment_format *format, struct text text, int64_t *moment_us, struct error *error)
{
    if (!format->pattern)
        return moment_parse(text, format->zone, moment_us, error);
    int64_t unit_us = epoch_unit_us(format->pattern);
    if (unit_us)
        return parse_epoch(text, unit_us, moment_us, error);
    char input[LONGEST_TEXT + 1] = "";
    if (text.length && text.length <= LONGEST_TEXT)
        memcpy(input, text.bytes, text.length);
    struct reading reading = {0};
    if (strlen(input) != text.length || !scan(format->pattern, input, &reading))
        return reading_refuse(error, text, "does not fit the date pattern ", format->pattern);
    return reading_to_moment(&reading, format->zone, text, moment_us, error);
}

static struct tm fields_of(const struct reading *reading, const char *abbreviation)
{
    int64_t day = day_number(reading->day);
    return (struct tm){
        .tm_year = reading->day.year - FIRST_YEAR_OF_TM,
        .tm_mon = reading->day.month - 1,
        .tm_mday = reading->day.of_month,
        .tm_hour = reading->hour,
        .tm_min = reading->minute,
        .tm_sec = reading->second,
        .tm_wday = day_of_week(day),
        .tm_yday = (int)(day - day_number((struct day){reading->day.year, 1, 1})),
        .tm_gmtoff = reading->east_s,
        .tm_zone = abbreviation,
    };
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void write_conversion(struct buffer *out, struct text conversion, const struct tm *fields)
{
    char string[sizeof "%-d"] = "";
    memcpy(string, conversion.bytes, conversion.length);
    char *room = buffer_reserve(out, MOST_BYTES_A_CONVERSION);
    out->length += strftime(room, MOST_BYTES_A_CONVERSION, string, fields);
}

static void write_pattern(struct buffer *out, const struct moment_format *format, int64_t moment_us)
{
    int64_t moment_s = divide_down(moment_us, MICROSECONDS_A_SECOND);
    const struct zone_offset *offset = zone_offset_at(format->zone, moment_s);
    struct reading reading = reading_of_moment(moment_us, offset->east_s);
    struct tm fields = fields_of(&reading, offset->abbreviation);
    int east_minutes = offset->east_s / SECONDS_A_MINUTE;
    for (const char *rest = format->pattern; *rest;) {
        struct text piece = take_piece(&rest);
        if (piece.length == 1)
            buffer_append(out, piece);
        else if (text_is(piece, "%f"))
            buffer_format(out, "%06d", reading.microsecond);
        else if (text_is(piece, "%3f"))
            buffer_format(out, "%03d", reading.microsecond / 1000);
        else if (text_is(piece, "%s"))
            buffer_append_integer(out, moment_s);
        else if (text_is(piece, "%:z"))
            buffer_format(out, "%c%02d:%02d", east_minutes < 0 ? '-' : '+', abs(east_minutes) / 60,
                          abs(east_minutes) % 60);
        else
            write_conversion(out, piece, &fields);
    }
}

void moment_write_as(struct buffer *out, const struct moment_format *format, int64_t moment_us)
{
    int64_t unit_us = format->pattern ? epoch_unit_us(format->pattern) : 0;
    if (unit_us)
        buffer_append_integer(out, divide_down(moment_us, unit_us));
    else if (format->pattern)
        write_pattern(out, format, moment_us);
    else
        moment_write(out, moment_us);
}
