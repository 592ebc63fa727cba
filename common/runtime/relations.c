/* How the sources depend on each other: through joins, and as parents and children. */
#include "common/runtime/runtime.h"

#include "common/state/scans.h"

static struct queue queue_of(struct runtime *runtime, const char *work, const char *type)
{
    return (struct queue){runtime->redis, arena_format(&runtime->arena, "%s:%s", work, type)};
}

static struct source *add_supplier(struct runtime *runtime, struct source *source, const struct datatype *needed,
                                   enum supplier_kind kind)
{
    struct source *other = runtime_source(runtime, needed->type);
    *LIST_ADD(&runtime->arena, &source->suppliers) = (struct supplier){kind, other};
    return other;
}

/* Added up, so that the order of the flows does not count. */
static void add_to_recipe(struct source *source, const char *follower)
{
    source->recipe += text_hash(text_of(follower), 0);
}

static void add_index(struct runtime *runtime, struct source *far, const struct join *join, struct queue stale)
{
    *LIST_ADD(&runtime->arena, &far->indexes) = (struct index){join, stale};
    add_to_recipe(far, join->name);
}

static void relate_source(struct runtime *runtime, struct source *source)
{
    const struct datatype *datatype = source->datatype;
    source->recipe += datatype->recipe;
    source->unjoined = queue_of(runtime, "unjoined", datatype->type);
    source->unlisted = queue_of(runtime, "unlisted", datatype->type);
    source->orphans = queue_of(runtime, "orphans", datatype->type);
    if (datatype->parent) {
        source->parent = add_supplier(runtime, source, datatype->parent, SUPPLIES_PARENTS);
        *LIST_ADD(&runtime->arena, &source->parent->children) = source;
        add_to_recipe(source->parent, datatype->type);
    }
    LIST_EACH (join, &datatype->joins) {
        struct source *far =
            add_supplier(runtime, source, (*join)->far, (*join)->kind == JOIN_HOP ? SUPPLIES_HOPS : SUPPLIES_NAMES);
        add_index(runtime, far, *join, source->unjoined);
    }
}

static void relate_target(struct runtime *runtime, struct target *target)
{
    target->stale = queue_of(runtime, "stale", target->datatype->type);
    LIST_EACH (join, &target->datatype->write_joins) {
        struct source *far = runtime_source(runtime, (*join)->far->type);
        add_index(runtime, far, *join, target->stale);
        LIST_EACH (ledger, &target->ledgers)
            if (!(*ledger)->route->is_of_names)
                add_supplier(runtime, runtime_source(runtime, (*ledger)->route->source_type), far->datatype,
                             SUPPLIES_WRITES);
    }
}

bool source_is_indexed(const struct source *source, const struct scans *scans)
{
    return (uint64_t)scans->recipe == source->recipe && scans->last_full_us >= scans->distrust_before_us;
}

void source_spread(const struct source *source, const struct runtime *runtime, bool *flags)
{
    bool *flag = &flags[source - runtime->sources.items];
    if (*flag)
        return;
    *flag = true;
    LIST_EACH (supplier, &source->suppliers)
        source_spread(supplier->source, runtime, flags);
}

void runtime_relate(struct runtime *runtime)
{
    bool *planned = ARENA_ARRAY(&runtime->arena, bool, runtime->sources.count);
    LIST_EACH (source, &runtime->sources)
        relate_source(runtime, source);
    LIST_EACH (target, &runtime->targets)
        relate_target(runtime, target);
    LIST_EACH (source, &runtime->sources)
        if (source->ledgers.count)
            source_spread(source, runtime, planned);
    LIST_EACH (source, &runtime->sources)
        source->planned = planned[source - runtime->sources.items];
}
