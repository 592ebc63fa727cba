#include "common/runtime/progress.h"

#include "common/state/needs.h"
#include "common/state/positions.h"
#include "common/state/scans.h"
#include "common/state/store.h"

int64_t progress_uncompleted(const struct source *source)
{
    int64_t parents = source->parent ? queue_count(&source->unlisted) : 0;
    int64_t orphans = source->parent ? queue_count(&source->orphans) : 0;
    int64_t unjoined = source->datatype->joins.count ? queue_count(&source->unjoined) : 0;
    return parents < 0 || orphans < 0 || unjoined < 0 ? -1 : parents + orphans + unjoined;
}

/* After a failed scan, what is queued may have to wait for the next run. */
static int64_t count_unfinished(struct runtime *runtime, const struct source *source)
{
    struct arena scratch = {0};
    struct scans scans;
    int64_t count = -1;
    if (scans_load(runtime->redis, &scratch, source->datatype->type, &scans))
        count = scans.wanted_us > scans.settled_us ? 1 : scans.failure.length ? 0 : progress_uncompleted(source);
    arena_free(&scratch);
    return count;
}

static int64_t count_unread(struct runtime *runtime, const struct source *source)
{
    int64_t lag = source->rereads ? positions_lag(runtime->redis, source->rereads->name, COLLECT_BOOKMARK) : 0;
    return lag || !source->recipe ? lag : count_unfinished(runtime, source);
}

int64_t progress_unread(struct runtime *runtime, const struct source *source)
{
    int64_t count = 0;
    if (source->suppliers.count) {
        struct arena scratch = {0};
        bool *needed = ARENA_ARRAY(&scratch, bool, runtime->sources.count);
        source_spread(source, runtime, needed);
        LIST_EACH (other, &runtime->sources)
            if (!count && other != source && needed[other - runtime->sources.items] &&
                !(count = shelf_count(other->unread, QUEUE_DUE, QUEUE_DUE)))
                count = count_unread(runtime, other);
        arena_free(&scratch);
    }
    return count ? count : count_unread(runtime, source);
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

int64_t progress_unprepared(struct runtime *runtime, const struct ledger *ledger)
{
    const struct target *target = ledger->route->to ? runtime_target(runtime, ledger->route->target_type) : NULL;
    return target && target->preshare_topic
               ? positions_lag(runtime->redis, target->preshare_topic->name, PRESHARE_BOOKMARK)
               : 0;
}

bool progress_is_handed_on(struct runtime *runtime, const struct ledger *ledger)
{
    if (shelf_count(ledger->unmapped, QUEUE_DUE, QUEUE_DUE) != 0 || progress_unmapped(runtime, ledger) != 0)
        return false;
    const struct target *target = ledger->route->to ? runtime_target(runtime, ledger->route->target_type) : NULL;
    if (target && target->datatype->write_joins.count && queue_count(&target->stale) != 0)
        return false;
    return !route_needs_preshare(ledger->route) ||
           (progress_unprepared(runtime, ledger) == 0 && shelf_count(ledger->unprepared, QUEUE_DUE, QUEUE_DUE) == 0);
}

static bool is_scanned_and_handed_on(struct runtime *runtime, const struct ledger *ledger)
{
    struct arena scratch = {0};
    struct scans scans;
    bool scanned =
        ledger->route->is_of_names || (scans_load(runtime->redis, &scratch, ledger->route->source_type, &scans) &&
                                       !scans.running && scans.served >= scans.asked);
    const struct source *source = runtime_source(runtime, ledger->route->source_type);
    scanned = scanned && (!source || !source->recipe || count_unfinished(runtime, source) == 0);
    arena_free(&scratch);
    return scanned && (ledger->route->is_of_names || progress_is_handed_on(runtime, ledger));
}

/* Whether a record that waits for the route's links may yet be woken without anyone's help. */
static bool may_yet_link(struct runtime *runtime, const struct ledger *dependency)
{
    const struct source *source = runtime_source(runtime, dependency->route->source_type);
    return needs_count_open(dependency) != 0 || (source && progress_unread(runtime, source) != 0) ||
           !is_scanned_and_handed_on(runtime, dependency) || !progress_is_written(runtime, dependency);
}

bool progress_is_mapped(struct runtime *runtime, const struct ledger *ledger)
{
    const struct route *route = ledger->route;
    if (!is_scanned_and_handed_on(runtime, ledger))
        return false;
    if (!route->references.count || shelf_count(ledger->unprepared, QUEUE_DUE, QUEUE_BY_HAND) == 0)
        return true;
    LIST_EACH (reference, &route->references) {
        /* A record that is sent without an optional field, or that waits for this very target, must go first. */
        bool goes_first = reference->optional || strcmp(reference->dependency->target_type, route->target_type) == 0;
        if (!goes_first && may_yet_link(runtime, runtime_ledger(runtime, reference->dependency)))
            return false;
    }
    return progress_is_handed_on(runtime, ledger);
}

int64_t progress_stamp(struct runtime *runtime)
{
    struct arena scratch = {0};
    int64_t stamp = store_bell(runtime->redis);
    LIST_EACH (topic, &runtime->topics) {
        const struct doc *ends = positions_ends(runtime->redis, &scratch, (*topic)->name);
        for (size_t i = 1; doc_at(ends, i); i += 2)
            stamp += redis_integer(ends->items[i]);
    }
    arena_free(&scratch);
    return stamp;
}

bool progress_is_written(struct runtime *runtime, const struct ledger *ledger)
{
    /* A due record that meets a newer message is left to that message, so the topic is asked about twice. */
    return progress_unwritten(runtime, ledger) == 0 &&
           shelf_count(ledger->unwritten, QUEUE_PROPOSED, QUEUE_PROPOSED) == 0 &&
           shelf_count(ledger->unwritten, QUEUE_DUE, QUEUE_DUE) == 0 && progress_unwritten(runtime, ledger) == 0;
}
