#include "services/collect/schedule.h"

#include "common/runtime/inbox.h"

#include <sys/param.h>

int64_t schedule_next_us(const struct source *source, int64_t last_us, int64_t now_us, bool taking_over)
{
    int64_t next_us = INT64_MAX;
    LIST_EACH (ledger, &source->ledgers) {
        const struct side *side = (*ledger)->route->from;
        if (side->cron_text)
            next_us = MIN(next_us, cron_next_us(&side->cron, side->zone, last_us ? last_us : now_us));
        else
            next_us = MIN(next_us, taking_over ? now_us : last_us + side->every_ms * 1000);
    }
    return next_us;
}

bool schedule_is_ahead(struct runtime *runtime, const struct source *source)
{
    if (inbox_is_backed_up(runtime, "transform", source->datatype->type))
        return true;
    if (source->indexes.count || source->children.count)
        return false;
    LIST_EACH (ledger, &source->ledgers) {
        const struct route *route = (*ledger)->route;
        if (!inbox_is_backed_up(runtime, "share", route->target_type) &&
            !(route_needs_preshare(route) && inbox_is_backed_up(runtime, "preshare", route->target_type)))
            return false;
    }
    return true;
}
