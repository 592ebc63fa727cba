#include "services/collect/suppliers.h"

#include "common/runtime/progress.h"
#include "common/state/bases.h"
#include "common/state/scans.h"
#include "services/collect/followers.h"

void suppliers_want(struct runtime *runtime, const struct source *source, int64_t cause_us, bool in_full)
{
    LIST_EACH (supplier, &source->suppliers)
        scans_want(runtime->redis, supplier->source->datatype->type, cause_us, in_full);
    if (source->suppliers.count)
        runtime_ring(runtime);
}

static void judge_supplier(const struct supplier *supplier, const struct scans *scans, struct arena *arena,
                           int64_t cause_us, struct supply *supply)
{
    const char *type = supplier->source->datatype->type;
    bool is_hop = supplier->kind == SUPPLIES_HOPS;
    bool is_filled = source_is_indexed(supplier->source, scans);
    bool is_being_filled = !is_filled && scans->asked > scans->served && !scans->failure.length;
    if ((is_hop ? scans->settled_us : scans->listed_us) < cause_us || is_being_filled)
        supply->is_current = false;
    if (is_hop || supplier->kind == SUPPLIES_NAMES)
        supply->is_usable = supply->is_usable && is_filled;
    if (is_hop ? scans->failure.length > 0 : scans->list_failed)
        supply->failure =
            arena_format(arena, "it needs %s, whose scan is incomplete: %.*s", type, TEXT_ARGUMENTS(scans->failure));
    else if (!is_filled)
        supply->failure = arena_format(arena, "it needs %s, which a process with other connector files collects", type);
}

bool suppliers_judge(struct runtime *runtime, struct arena *arena, const struct source *source, int64_t cause_us,
                     struct supply *supply)
{
    *supply = (struct supply){.is_current = true, .is_usable = true, .is_quiet = true};
    LIST_EACH (supplier, &source->suppliers) {
        struct scans scans;
        if (supplier->kind == SUPPLIES_PARENTS) /* the lister has waited for it */
            continue;
        if (!scans_load(runtime->redis, arena, supplier->source->datatype->type, &scans))
            return false;
        judge_supplier(supplier, &scans, arena, cause_us, supply);
        if (supplier->kind == SUPPLIES_HOPS && !scans.failure.length && progress_uncompleted(supplier->source) != 0)
            supply->is_quiet = false;
    }
    return !redis_outage_ms(runtime->redis);
}

bool suppliers_follow_recipe(struct runtime *runtime, const struct source *source, struct scans *scans)
{
    const char *type = source->datatype->type;
    if ((uint64_t)scans->recipe == source->recipe)
        return true;
    int64_t now_us = redis_time_us(runtime->redis);
    if (!now_us || !indexes_declare(runtime->redis, type, source->indexes.items, source->indexes.count))
        return false;
    if (!source_keeps_bases(source))
        bases_erase(runtime->redis, type);
    scans->recipe = (int64_t)source->recipe;
    scans->distrust_before_us = now_us;
    scans->listed_us = scans->settled_us = 0;
    scans_distrust(runtime->redis, type, now_us);
    scans_store(runtime->redis, type, scans);
    return true;
}
