#include "services/preshare/hops.h"

#include "common/state/scans.h"

enum { WOKEN_AT_ONCE = 1000 };

struct hops hops_open(struct runtime *runtime, const struct target *target)
{
    return (struct hops){runtime, target, ARENA_ARRAY(&runtime->arena, int64_t, target->datatype->write_joins.count),
                         .bell = -1};
}

bool hops_are_ready(struct hops *hops)
{
    const struct datatype *datatype = hops->target->datatype;
    struct arena scratch = {0};
    bool are_ready = true;
    hops->unread = NULL;
    for (size_t i = 0; are_ready && i < datatype->write_joins.count; i++) {
        const struct source *far = runtime_source(hops->runtime, datatype->write_joins.items[i]->far->type);
        struct scans scans;
        are_ready = scans_load(hops->runtime->redis, &scratch, far->datatype->type, &scans);
        if (are_ready && !scans.wanted_us) { /* the flow is served for a reference, and has never been scanned */
            scans_want(hops->runtime->redis, far->datatype->type, scans.wanted_us = 1, false);
            runtime_ring(hops->runtime);
        }
        hops->awaited_us[i] = hops->awaited_us[i] ? hops->awaited_us[i] : scans.wanted_us;
        are_ready = are_ready && scans.settled_us >= hops->awaited_us[i];
        hops->unread = source_is_indexed(far, &scans) ? hops->unread : far->datatype;
    }
    if (are_ready)
        memset(hops->awaited_us, 0, datatype->write_joins.count * sizeof *hops->awaited_us);
    arena_free(&scratch);
    return are_ready;
}

bool hops_join(struct hops *hops, struct arena *arena, struct index_user *users, size_t count)
{
    const struct datatype *datatype = hops->target->datatype;
    const char *lack =
        hops->unread ? arena_format(arena, "it waits for a complete scan of %s", hops->unread->type) : NULL;
    for (size_t i = 0; i < count; i++)
        users[i].lack = users[i].record ? lack : NULL;
    LIST_EACH (join, &datatype->write_joins)
        if (!index_join(&(struct index){*join, hops->target->stale}, arena, users, count))
            return false;
    return true;
}

static void wake(const struct hops *hops, struct text name)
{
    struct text source_type = text_cut(&name, '/');
    LIST_EACH (ledger, &hops->target->ledgers)
        if (text_is(source_type, (*ledger)->route->source_type))
            shelf_move((*ledger)->unprepared, name, QUEUE_DUE);
}

void hops_wake(struct hops *hops)
{
    struct runtime *runtime = hops->runtime;
    struct arena scratch = {0};
    struct queued stale;
    if (hops->target->datatype->write_joins.count && hops->bell != runtime->bell &&
        queue_peek(&hops->target->stale, &scratch, WOKEN_AT_ONCE, &stale)) {
        for (size_t i = 0; i < stale.count; i++)
            wake(hops, stale.ids[i]);
        queue_finish(&hops->target->stale, &stale);
        hops->bell = runtime->bell;
        if (stale.count)
            runtime_ring(runtime);
    }
    arena_free(&scratch);
}
