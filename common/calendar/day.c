#include "common/calendar/day.h"

#include <stdbool.h>

enum { DAYS_BEFORE_1970 = 719528, DAYS_IN_400_YEARS = 146097, THURSDAY = 4 };

static bool is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int days_before_month(int year, int month)
{
    static const short usual[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    return usual[month - 1] + (month > 2 && is_leap(year));
}

static int64_t first_day_of(int64_t year)
{
    int64_t leap_days = divide_down(year + 3, 4) - divide_down(year + 99, 100) + divide_down(year + 399, 400);
    return year * 365 + leap_days - DAYS_BEFORE_1970;
}

int64_t day_number(struct day day)
{
    return first_day_of(day.year) + days_before_month(day.year, day.month) + day.of_month - 1;
}

struct day day_from_number(int64_t number)
{
    /* Both estimates are too high, if anything. */
    int year = (int)((number + DAYS_BEFORE_1970) * 400 / DAYS_IN_400_YEARS) + 1;
    while (first_day_of(year) > number)
        year--;
    int of_year = (int)(number - first_day_of(year));
    int month = of_year / 31 + 2;
    while (month > 1 && days_before_month(year, month) > of_year)
        month--;
    return (struct day){year, month, of_year - days_before_month(year, month) + 1};
}

int day_of_week(int64_t number)
{
    return (int)((number % 7 + 7 + THURSDAY) % 7);
}

int days_in_month(int year, int month)
{
    return days_before_month(year, month + 1) - days_before_month(year, month);
}
