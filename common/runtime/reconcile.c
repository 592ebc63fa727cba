/* Kafka and Redis each remember something of the other, which shows when one of them has lost its data. */
#include "common/runtime/runtime.h"

#include "common/state/positions.h"
#include "common/state/scans.h"
#include "common/state/store.h"

static bool is_behind(const struct topic *topic, const struct doc *remembered_ends)
{
    for (size_t i = 0; doc_at(remembered_ends, i + 1); i += 2) {
        int64_t partition = redis_integer(remembered_ends->items[i]);
        int64_t end = partition < topic->partition_count ? topic->ends[partition] : 0;
        if (end < redis_integer(remembered_ends->items[i + 1]))
            return true;
    }
    return false;
}

static bool is_empty(const struct topic *topic)
{
    for (int partition = 0; partition < topic->partition_count; partition++)
        if (topic->ends[partition])
            return false;
    return true;
}

/* Changes that were on their way may be gone, so everything is read again. Links keep that from costing writes. */
static bool recover_from_lost_messages(struct runtime *runtime)
{
    activity_note(runtime->redis, LEVEL_WARNING, &(struct subject){0},
                  "Kafka has lost messages, so every source is read again");
    LIST_EACH (source, &runtime->sources)
        if (scans_ask(runtime->redis, source->datatype->type, SCAN_AND_PUBLISH_ALL) < 0)
            return false;
    return true;
}

/* Records went to these targets before, and their links are gone: inserting them now would make duplicates. */
static void suspect_lost_links(struct runtime *runtime)
{
    LIST_EACH (target, &runtime->targets)
        if (!is_empty(target->topic))
            first_run_store(runtime->redis, target->datatype->type, FIRST_RUN_SUSPECT);
}

bool runtime_reconcile(struct runtime *runtime)
{
    /* Redis is asked before Kafka, because other processes write to Kafka first. */
    size_t count = runtime->topics.count;
    const struct doc **remembered = ARENA_ARRAY(&runtime->arena, const struct doc *, count);
    for (size_t i = 0; i < count; i++)
        if (!(remembered[i] = positions_ends(runtime->redis, &runtime->arena, runtime->topics.items[i]->name)))
            return false;
    if (!bus_prepare(runtime->bus, runtime->topics.items, count))
        return false;
    bool lost = false;
    for (size_t i = 0; i < count; i++) {
        struct topic *topic = runtime->topics.items[i];
        topic->ends_moved = true;
        if (!is_behind(topic, remembered[i]))
            continue;
        if (!lost && !recover_from_lost_messages(runtime))
            return false;
        lost = true;
        positions_forget(runtime->redis, topic->name);
    }
    int64_t format = store_format(runtime->redis);
    if (format == 0)
        suspect_lost_links(runtime);
    return format >= 0 && store_begin(runtime->redis) >= 0;
}
