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
    source->rereads = datatype->system->webhook ? add_stage_topic(runtime, datatype->type, "reread", 1) : NULL;
    source->unread =
        shelf_new(&runtime->arena, runtime->redis, "collect", (struct subject){.source_type = datatype->type});
    return source;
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

void runtime_lay_out(struct runtime *runtime)
{
    LIST_EACH (route, &runtime->workspace->routes) {
        struct ledger *ledger = ledger_new(&runtime->arena, runtime->redis, route);
        bool planned = !runtime->plan.flow || runtime->plan.flow == route->flow;
        struct source *source = add_source(runtime, route->from->datatype);
        if (planned)
            *LIST_ADD(&runtime->arena, &source->ledgers) = ledger;
        if (route->flow->model)
            runtime_model_topic(runtime, route->flow);
        if (!route->to)
            continue;
        struct target *target = add_target(runtime, route->to->datatype);
        *LIST_ADD(&runtime->arena, &target->ledgers) = ledger;
        target->planned = target->planned || planned;
    }
}
