/* The sources, targets and topics that a workspace comes to. */
#include "common/runtime/runtime.h"

struct source *runtime_source(const struct runtime *runtime, const char *type)
{
    LIST_EACH (source, &runtime->sources)
        if (strcmp(source->datatype->type, type) == 0)
            return source;
    return NULL;
}

struct target *runtime_target(const struct runtime *runtime, const char *type)
{
    LIST_EACH (target, &runtime->targets)
        if (strcmp(target->datatype->type, type) == 0)
            return target;
    return NULL;
}

struct ledger *runtime_ledger(const struct runtime *runtime, const struct route *route)
{
    LIST_EACH (ledger, &runtime->ledgers)
        if ((*ledger)->route == route)
            return *ledger;
    return NULL;
}

static struct topic *add_topic(struct runtime *runtime, const char *name, int64_t partition_count)
{
    LIST_EACH (known, &runtime->topics)
        if (strcmp((*known)->name, name) == 0)
            return *known;
    struct topic *topic = ARENA_NEW(&runtime->arena, struct topic);
    *topic = (struct topic){.name = name, .partition_count = (int)partition_count};
    *LIST_ADD(&runtime->arena, &runtime->topics) = topic;
    return topic;
}

static struct topic *add_stage_topic(struct runtime *runtime, const char *type, const char *stage,
                                     int64_t partition_count)
{
    return add_topic(runtime, arena_format(&runtime->arena, "%s.%s.%s", runtime->workspace->name, type, stage),
                     partition_count);
}

struct topic *runtime_model_topic(struct runtime *runtime, const struct flow *flow)
{
    const struct workspace *workspace = runtime->workspace;
    return add_topic(runtime, arena_format(&runtime->arena, "%s.model.%s", workspace->name, flow->origin.name),
                     workspace->partitions);
}

static struct source *add_source(struct runtime *runtime, const struct datatype *datatype)
{
    struct source *source = runtime_source(runtime, datatype->type);
    if (source)
        return source;
    source = LIST_ADD(&runtime->arena, &runtime->sources);
    source->datatype = datatype;
    source->topic = add_stage_topic(runtime, datatype->type, "collect", runtime->workspace->partitions);
    bool is_reread = datatype->system->webhook;
    LIST_EACH (route, &runtime->workspace->routes)
        is_reread = is_reread || (route->from->datatype == datatype && route_is_referred_to(runtime->workspace, route));
    source->rereads = is_reread ? add_stage_topic(runtime, datatype->type, "reread", 1) : NULL;
    source->unread =
        shelf_new(&runtime->arena, runtime->redis, "collect", (struct subject){.source_type = datatype->type});
    if (datatype->parent)
        add_source(runtime, datatype->parent);
    LIST_EACH (join, &datatype->joins)
        add_source(runtime, (*join)->far);
    return runtime_source(runtime, datatype->type); /* it may have moved */
}

static struct target *add_target(struct runtime *runtime, const struct datatype *datatype)
{
    struct target *target = runtime_target(runtime, datatype->type);
    if (target)
        return target;
    target = LIST_ADD(&runtime->arena, &runtime->targets);
    target->datatype = datatype;
    target->topic = add_stage_topic(runtime, datatype->type, "share", runtime->workspace->partitions);
    return target;
}

static void add_route(struct runtime *runtime, struct ledger *ledger, bool planned)
{
    const struct route *route = ledger->route;
    struct source *source = route->is_of_names ? NULL : add_source(runtime, route->from->datatype);
    if (source && planned)
        *LIST_ADD(&runtime->arena, &source->ledgers) = ledger;
    if (route->flow->model)
        runtime_model_topic(runtime, route->flow);
    if (!route->to)
        return;
    LIST_EACH (join, &route->to->datatype->write_joins)
        add_source(runtime, (*join)->far);
    struct target *target = add_target(runtime, route->to->datatype);
    *LIST_ADD(&runtime->arena, &target->ledgers) = ledger;
    target->planned = target->planned || planned;
    if (route_needs_preshare(route))
        target->preshare_topic =
            add_stage_topic(runtime, route->target_type, "preshare", runtime->workspace->partitions);
    ledger->links->notes_made = route_is_referred_to(runtime->workspace, route);
}

/* `planned` has a flag for each ledger. */
static void plan_route(struct runtime *runtime, bool *planned, const struct route *route)
{
    size_t index = 0;
    while (runtime->ledgers.items[index]->route != route)
        index++;
    if (planned[index])
        return;
    planned[index] = true;
    if (runtime->plan.services)
        LIST_EACH (reference, &route->references)
            plan_route(runtime, planned, reference->dependency);
}

void runtime_lay_out(struct runtime *runtime)
{
    const struct workspace *workspace = runtime->workspace;
    LIST_EACH (route, &workspace->routes)
        *LIST_ADD(&runtime->arena, &runtime->ledgers) = ledger_new(&runtime->arena, runtime->redis, route);
    LIST_EACH (route, &workspace->name_routes)
        *LIST_ADD(&runtime->arena, &runtime->ledgers) = ledger_new(&runtime->arena, runtime->redis, *route);
    bool *planned = ARENA_ARRAY(&runtime->arena, bool, runtime->ledgers.count);
    LIST_EACH (route, &workspace->routes)
        if (!runtime->plan.flow || runtime->plan.flow == route->flow)
            plan_route(runtime, planned, route);
    for (size_t i = 0; i < runtime->ledgers.count; i++)
        add_route(runtime, runtime->ledgers.items[i], planned[i]);
    runtime_relate(runtime);
}
