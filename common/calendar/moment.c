#include "common/calendar/moment.h"

#include "common/calendar/reading.h"

enum { LONGEST_QUOTE = 60 };

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

bool reading_refuse(struct error *error, struct text text, const char *complaint, const char *subject)
{
    return error_set(error, "\"%.*s\" %s%s", TEXT_ARGUMENTS(text_shorten(text, LONGEST_QUOTE)), complaint, subject);
}

bool reading_take_fraction(struct text *text, int *microsecond)
{
    size_t count = 0;
    *microsecond = 0;
    for (int worth = MICROSECONDS_A_SECOND / 10; count < text->length && is_digit(text->bytes[count]); worth /= 10)
        *microsecond += (text->bytes[count++] - '0') * worth;
    *text = text_after(*text, count);
    return count > 0;
}

bool reading_to_moment(const struct reading *reading, const struct zone *zone, struct text text, int64_t *moment_us,
                       struct error *error)
{
    const struct day *day = &reading->day;
    if (day->month < 1 || day->month > 12 || day->of_month < 1 || day->of_month > days_in_month(day->year, day->month))
        return reading_refuse(error, text, "is an impossible date", "");
    if (reading->hour > 23 || reading->minute > 59 || reading->second > 60) /* 60 is a leap second */
        return reading_refuse(error, text, "has an impossible time of day", "");
    int64_t clock_s = day_number(*day) * SECONDS_A_DAY + reading->hour * SECONDS_AN_HOUR +
                      reading->minute * SECONDS_A_MINUTE + reading->second;
    int64_t moment_s = clock_s - reading->east_s;
    if (!reading->has_offset && zone && !zone_moment_of(zone, clock_s, &moment_s))
        return reading_refuse(error, text, "is a time that the clocks skip in ", zone_name(zone));
    *moment_us = moment_s * MICROSECONDS_A_SECOND + reading->microsecond;
    return moment_is_in_range(*moment_us) || reading_refuse(error, text, "is outside the years 0 to 9999", "");
}

struct reading reading_of_moment(int64_t moment_us, int32_t east_s)
{
    int64_t moment_s = divide_down(moment_us, MICROSECONDS_A_SECOND);
    int64_t day = divide_down(moment_s + east_s, SECONDS_A_DAY);
    int of_day_s = (int)(moment_s + east_s - day * SECONDS_A_DAY);
    return (struct reading){
        .day = day_from_number(day),
        .hour = of_day_s / SECONDS_AN_HOUR,
        .minute = of_day_s % SECONDS_AN_HOUR / SECONDS_A_MINUTE,
        .second = of_day_s % SECONDS_A_MINUTE,
        .microsecond = (int)(moment_us - moment_s * MICROSECONDS_A_SECOND),
        .has_offset = true,
        .east_s = east_s,
    };
}

static inline bool take(struct text *text, char byte)
{
    bool there = text->length && text->bytes[0] == byte;
    *text = text_after(*text, there);
    return there;
}

static inline bool take_digits(struct text *text, size_t count, int *value)
{
    if (text->length < count)
        return false;
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_digit(text->bytes[i]))
            return false;
        *value = *value * 10 + text->bytes[i] - '0';
    }
    *text = text_after(*text, count);
    return true;
}

static bool take_day(struct text *text, struct day *day)
{
    return take_digits(text, 4, &day->year) && take(text, '-') && take_digits(text, 2, &day->month) &&
           take(text, '-') && take_digits(text, 2, &day->of_month);
}

static bool take_time(struct text *text, struct reading *reading)
{
    if (!(take(text, 'T') || take(text, ' ') || take(text, 't')) || !take_digits(text, 2, &reading->hour) ||
        !take(text, ':') || !take_digits(text, 2, &reading->minute))
        return false;
    if (!take(text, ':'))
        return true;
    return take_digits(text, 2, &reading->second) &&
           (!take(text, '.') || reading_take_fraction(text, &reading->microsecond));
}

static bool read_offset(struct text text, struct reading *reading)
{
    reading->has_offset = true;
    take(&text, ' ');
    if (take(&text, 'Z') || take(&text, 'z'))
        return !text.length;
    int sign = take(&text, '+') ? 1 : -take(&text, '-');
    if (!sign)
        return text_is(text, "UTC") || text_is(text, "GMT");
    int hours, minutes = 0;
    if (!take_digits(&text, 2, &hours) || ((take(&text, ':') || text.length) && !take_digits(&text, 2, &minutes)))
        return false;
    reading->east_s = sign * (hours * SECONDS_AN_HOUR + minutes * SECONDS_A_MINUTE);
    return !text.length && hours < 24 && minutes < 60;
}

bool moment_parse(struct text text, const struct zone *zone, int64_t *moment_us, struct error *error)
{
    struct reading reading = {0};
    struct text rest = text;
    if (!take_day(&rest, &reading.day) || (rest.length && !take_time(&rest, &reading)) ||
        (rest.length && !read_offset(rest, &reading)))
        return reading_refuse(error, text, "is not a date such as 2025-06-30 or 2025-06-30T20:15:00Z", "");
    return reading_to_moment(&reading, zone, text, moment_us, error);
}

static void put_digits(struct buffer *out, int value, size_t count)
{
    char *digits = buffer_reserve(out, count);
    out->length += count;
    for (; count--; value /= 10)
        digits[count] = (char)('0' + value % 10);
}

static void put_field(struct buffer *out, char separator, int value, size_t count)
{
    buffer_append_byte(out, separator);
    put_digits(out, value, count);
}

void moment_write(struct buffer *out, int64_t moment_us)
{
    struct reading reading = reading_of_moment(moment_us, 0);
    put_digits(out, reading.day.year, 4);
    put_field(out, '-', reading.day.month, 2);
    put_field(out, '-', reading.day.of_month, 2);
    put_field(out, 'T', reading.hour, 2);
    put_field(out, ':', reading.minute, 2);
    put_field(out, ':', reading.second, 2);
    if (reading.microsecond % 1000)
        put_field(out, '.', reading.microsecond, 6);
    else if (reading.microsecond)
        put_field(out, '.', reading.microsecond / 1000, 3);
    buffer_append_byte(out, 'Z');
}

struct text moment_text(struct arena *arena, int64_t moment_us)
{
    struct buffer written = {0};
    moment_write(&written, moment_us);
    struct text text = arena_copy(arena, buffer_text(&written));
    buffer_free(&written);
    return text;
}
