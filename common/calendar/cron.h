/*
 * Five-field cron schedules: minute, hour, day of the month, month and day of the week, with lists, ranges, steps and
 * English names; or @hourly, @daily, @weekly, @monthly and @yearly. If both days are given, either one will do.
 */
#pragma once

#include "common/calendar/zone.h"

/* Bit N of a field stands for the value N; Sunday is 0. */
struct cron {
    uint64_t minutes;
    uint64_t hours;
    uint64_t days;
    uint64_t months;
    uint64_t weekdays;
    bool either_day;
};

/* Also refuses a schedule that never comes, such as the 30th of February. */
bool cron_parse(struct text text, struct cron *cron, struct error *error);

/*
 * The first run after `after_us`. When clocks change, a schedule for certain hours runs once: at the jump if its time
 * is skipped, and the first time if it is repeated. A schedule for every hour keeps its pace.
 */
int64_t cron_next_us(const struct cron *cron, const struct zone *zone, int64_t after_us);
