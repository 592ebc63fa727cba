/* The yearly rule that ends a zone's file, such as CET-1CEST,M3.5.0,M10.5.0/3. It holds after the last listed change.
 */
#pragma once

#include "common/calendar/zone.h"

struct zone_rule_day {
    int month;
    int week; /* 5 is the last */
    int weekday;
    int32_t time_s;
};

struct zone_rule {
    struct zone_offset standard;
    struct zone_offset summer;
    bool has_summer;
    struct zone_rule_day start;
    struct zone_rule_day end;
};

bool zone_rule_parse(const char *spelling, struct zone_rule *rule);

const struct zone_offset *zone_rule_offset_at(const struct zone_rule *rule, int64_t moment_s);
