/* The Gregorian calendar, from the year 0 on. Days are numbered from 1970-01-01, which is day 0. */
#pragma once

#include <stdint.h>

enum { SECONDS_A_MINUTE = 60, SECONDS_AN_HOUR = 3600, SECONDS_A_DAY = 86400 };

struct day {
    int year;
    int month; /* from 1 */
    int of_month;
};

int64_t day_number(struct day day);
struct day day_from_number(int64_t number);

/* Sunday is 0. */
int day_of_week(int64_t number);

int days_in_month(int year, int month);

/* Division that also rounds down before 1970. */
static inline int64_t divide_down(int64_t count, int64_t unit)
{
    return count / unit - (count % unit < 0);
}
