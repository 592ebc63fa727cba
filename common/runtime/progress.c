#include "common/runtime/progress.h"

#include "common/state/positions.h"
#include "common/state/scans.h"

int64_t progress_unread(struct runtime *runtime, const struct source *source)
{
    return source->rereads ? positions_lag(runtime->redis, source->rereads->name, COLLECT_BOOKMARK) : 0;
}

int64_t progress_unmapped(struct runtime *runtime, const struct ledger *ledger)
{
    return positions_lag(runtime->redis, runtime_source(runtime, ledger->route->source_type)->topic->name,
                         ledger->name);
}

int64_t progress_unwritten(struct runtime *runtime, const struct ledger *ledger)
{
    const struct target *target = ledger->route->to ? runtime_target(runtime, ledger->route->target_type) : NULL;
    return target ? positions_lag(runtime->redis, target->topic->name, SHARE_BOOKMARK) : 0;
}

bool progress_is_mapped(struct runtime *runtime, const struct ledger *ledger)
{
    struct arena scratch = {0};
    struct scans scans;
    bool scanned = scans_load(runtime->redis, &scratch, ledger->route->source_type, &scans) && !scans.running &&
                   scans.served >= scans.asked;
    arena_free(&scratch);
    return scanned && shelf_count(ledger->unmapped, QUEUE_DUE, QUEUE_DUE) == 0 &&
           progress_unmapped(runtime, ledger) == 0;
}

bool progress_is_written(struct runtime *runtime, const struct ledger *ledger)
{
    /* A due record that meets a newer message is left to that message, so the topic is asked about twice. */
    return progress_unwritten(runtime, ledger) == 0 &&
           shelf_count(ledger->unwritten, QUEUE_PROPOSED, QUEUE_PROPOSED) == 0 &&
           shelf_count(ledger->unwritten, QUEUE_DUE, QUEUE_DUE) == 0 && progress_unwritten(runtime, ledger) == 0;
}
