#include "common/calendar/zone_rule.h"

#include "common/calendar/day.h"

#include <stdio.h>
#include <stdlib.h>

/* [+-]hours[:minutes[:seconds]] */
static int32_t read_duration_s(const char **next)
{
    int sign = **next == '-' ? -1 : 1;
    char *end;
    long seconds = labs(strtol(*next, &end, 10)) * SECONDS_AN_HOUR;
    for (int unit = SECONDS_A_MINUTE; *end == ':' && unit; unit /= SECONDS_A_MINUTE)
        seconds += strtol(end + 1, &end, 10) * unit;
    *next = end;
    return (int32_t)(sign * seconds);
}

static bool read_offset(const char **next, int32_t usual_east_s, struct zone_offset *offset)
{
    int length = 0;
    if (sscanf(*next, "<%11[^>]>%n", offset->abbreviation, &length) != 1)
        sscanf(*next, "%11[A-Za-z]%n", offset->abbreviation, &length);
    *next += length;
    offset->east_s = **next == ',' ? usual_east_s : -read_duration_s(next);
    return length > 0;
}

static bool read_day(const char **next, struct zone_rule_day *day)
{
    int length = 0;
    sscanf(*next, ",M%2d.%1d.%1d%n", &day->month, &day->week, &day->weekday, &length);
    *next += length;
    day->time_s = 2 * SECONDS_AN_HOUR;
    if (**next == '/') {
        ++*next;
        day->time_s = read_duration_s(next);
    }
    return length > 0 && day->month >= 1 && day->month <= 12;
}

bool zone_rule_parse(const char *spelling, struct zone_rule *rule)
{
    if (!read_offset(&spelling, 0, &rule->standard))
        return false;
    rule->has_summer = *spelling != '\0';
    return !rule->has_summer || (read_offset(&spelling, rule->standard.east_s + SECONDS_AN_HOUR, &rule->summer) &&
                                 read_day(&spelling, &rule->start) && read_day(&spelling, &rule->end));
}

static int64_t clock_of_change_s(const struct zone_rule_day *day, int year)
{
    int64_t first = day_number((struct day){year, day->month, 1});
    int days_later = (day->weekday - day_of_week(first) + 7) % 7 + (day->week - 1) * 7;
    if (days_later >= days_in_month(year, day->month))
        days_later -= 7;
    return (first + days_later) * SECONDS_A_DAY + day->time_s;
}

const struct zone_offset *zone_rule_offset_at(const struct zone_rule *rule, int64_t moment_s)
{
    if (!rule->has_summer)
        return &rule->standard;
    int year = day_from_number(divide_down(moment_s, SECONDS_A_DAY)).year;
    int64_t start_s = clock_of_change_s(&rule->start, year) - rule->standard.east_s;
    int64_t end_s = clock_of_change_s(&rule->end, year) - rule->summer.east_s;
    bool summer = start_s < end_s ? moment_s >= start_s && moment_s < end_s : moment_s >= start_s || moment_s < end_s;
    return summer ? &rule->summer : &rule->standard;
}
