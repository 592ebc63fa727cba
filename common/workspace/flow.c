/* Completes a flow that has been read: finds its datatypes, compiles its mappings, and checks that they fit together.
 */
#include "common/connector/via.h"
#include "common/flow/fields.h"
#include "common/mapping/baseline.h"
#include "common/workspace/landing.h"

struct flow_loading {
    struct loader *loader;
    const struct workspace *workspace;
    struct flow *flow;
};

static void find_datatype(const struct flow_loading *loading, struct side *side)
{
    struct error error;
    side->datatype = workspace_datatype(loading->workspace, side->origin.name, &error);
    if (side->datatype)
        return;
    LIST_EACH (system, &loading->workspace->systems)
        if (!system->folder && text_starts_with(text_of(side->origin.name), system->origin.name))
            return; /* its connector could not be read, which has been said */
    loader_problem(loading->loader,
                   &(struct node){.file = side->origin.node->file, .line = side->origin.node->key_line}, "%s",
                   error.message);
}

static void require_operation(const struct flow_loading *loading, const struct side *side, bool declared,
                              const char *name, const char *purpose)
{
    if (!declared)
        loader_problem(loading->loader, side->origin.node, "%s needs \"%s\" in its connector %s", side->origin.name,
                       name, purpose);
}

static const struct mapping *load_mapping(const struct flow_loading *loading, const struct side *side,
                                          const char *direction)
{
    struct loader *loader = loading->loader;
    const struct model *model = loading->flow->model;
    const struct node *node = origin_of(&side->origin, "mapping");
    if (side->mapping_name)
        return mapping_load_named(loader, side->mapping_name, node);
    if (!model || !side->datatype)
        return NULL;
    struct error error;
    const char *name = arena_format(&loader->arena, "%s.%s", model_name(model), direction);
    const char *path = baseline_find(&loader->arena, side->datatype->system->folder, name, &error);
    if (!path)
        loader_problem(loader, node, "%s needs a \"mapping\" for the model: %s", side->origin.name, error.message);
    return path ? mapping_load(loader, path, node) : NULL;
}

static void load_side(const struct flow_loading *loading, struct side *side, const char *direction)
{
    struct loader *loader = loading->loader;
    find_datatype(loading, side);
    side->mapping = load_mapping(loading, side, direction);
    side->settings = mapping_settings(loader, side->mapping, loading->flow->given_settings, side->origin.node);

    LIST_EACH (rule, &side->fields) {
        struct error error;
        if (!(rule->path = path_parse(&loader->arena, text_of(rule->origin.name), &error)))
            loader_problem(loader, rule->origin.node, "%s", error.message);
        else if (!path_has_only_keys(rule->path))
            loader_problem(loader, rule->origin.node, "an array is one field, so \"fields\" cannot reach into it");
    }
}

static void load_schedule(struct loader *loader, struct side *side)
{
    struct error error;
    if (side->cron_text && node_get(side->origin.node, "every"))
        loader_problem(loader, side->origin.node, "a source has \"every\" or \"cron\", not both");
    if (side->cron_text && !cron_parse(text_of(side->cron_text), &side->cron, &error))
        loader_problem(loader, origin_of(&side->origin, "cron"), "%s", error.message);
    if (side->timezone && !side->cron_text)
        loader_problem(loader, origin_of(&side->origin, "timezone"), "\"timezone\" goes with \"cron\"");
    if (side->timezone && !(side->zone = zone_find(text_of(side->timezone), &error)))
        loader_problem(loader, origin_of(&side->origin, "timezone"), "%s", error.message);
}

static void check_in_model(const struct flow_loading *loading, const struct path *path, const struct node *node,
                           const char *what)
{
    struct error error;
    if (loading->flow->model && path && !model_check_path(loading->flow->model, path, &error))
        loader_problem(loading->loader, node, "%s: %s", what, error.message);
}

static void load_source(const struct flow_loading *loading, struct side *side)
{
    load_side(loading, side, "read");
    load_schedule(loading->loader, side);
    if (side->filter_node && side->filter_node->kind != NODE_NULL)
        side->filter = expression_compile(loading->loader, side->filter_node);
    if (!node_get(side->origin.node, "on_exit"))
        side->on_exit = loading->flow->on_exit;
    if (side->datatype)
        require_operation(loading, side, side->datatype->list, "list", "to be a source");
    if (side->mapping)
        LIST_EACH (target, mapping_targets(side->mapping))
            check_in_model(loading, target->path, target->node, target->rule);
    LIST_EACH (rule, &side->fields) {
        check_in_model(loading, rule->path, rule->origin.node, "fields");
        if (rule->policy > FIELD_NEVER)
            loader_problem(loading->loader, rule->origin.node, "a source's field can only be \"never\"");
    }
}

/* Whether the path is, holds or lies in a field that says where in which parent a child is. */
static bool places_child(const struct via *via, const struct path *path)
{
    bool places = path_starts_with(path, via->parent) || path_starts_with(via->parent, path);
    LIST_EACH (field, &via->match)
        places = places || path_starts_with(path, *field) || path_starts_with(*field, path);
    return places;
}

static void check_child_match(const struct flow_loading *loading, const struct side *side)
{
    const struct via *via = side->datatype->via;
    LIST_EACH (field, &side->match)
        if (!via->match.count || !places_child(via, *field))
            loader_problem(loading->loader, origin_of(&loading->flow->origin, "match"),
                           "%s is matched within its parent, by the \"match\" of its \"via\", which lacks \"%s\"",
                           side->origin.name, (*field)->spelling);
}

static void check_child_fields(const struct flow_loading *loading, const struct side *side)
{
    LIST_EACH (rule, &side->fields)
        if (rule->path && rule->policy != FIELD_ALWAYS && places_child(side->datatype->via, rule->path))
            loader_problem(loading->loader, rule->origin.node,
                           "%s is found in its parent by \"%s\", so that must always be written", side->origin.name,
                           rule->origin.name);
}

static void load_match(const struct flow_loading *loading, struct side *side)
{
    const struct flow *flow = loading->flow;
    struct arena *arena = &loading->loader->arena;
    const struct node *node = origin_of(&flow->origin, "match");
    LIST_EACH (field, &flow->match) {
        check_in_model(loading, *field, node, "match");
        const struct path *path = flow->model ? landing_of(arena, side, *field) : NULL;
        if (!path && side->mapping && !landing_is_written(side, *field, !flow->model))
            loader_problem(loading->loader, node,
                           "the mapping of %s does not write \"%s\", so records cannot be matched by it",
                           side->origin.name, (*field)->spelling);
        *LIST_ADD(arena, &side->match) = path ? path : *field;
    }
    const struct datatype *target = side->datatype;
    if (datatype_writes_in_parent(target, OPERATION_INSERT))
        check_child_match(loading, side);
    else if (flow->match.count && !target->list && !finding_serves(target->find, &side->match))
        require_operation(loading, side, false, "list", "for \"match\", or a \"find\" that searches by those fields");
}

static void load_target(const struct flow_loading *loading, struct side *side)
{
    const struct flow *flow = loading->flow;
    load_side(loading, side, "write");
    if (!side->datatype)
        return;
    if (!side->datatype->update || !flow->match.count)
        require_operation(loading, side, datatype_can(side->datatype, OPERATION_INSERT), "insert", "to be a target");
    load_match(loading, side);
    bool updates_in_parent = datatype_writes_in_parent(side->datatype, OPERATION_UPDATE);
    LIST_EACH (rule, &side->fields) {
        if (rule->policy == FIELD_IF_EMPTY && !updates_in_parent)
            require_operation(loading, side, side->datatype->get, "get", "for \"if_empty\"");
        if (!rule->path || !side->mapping || landing_is_written(side, rule->path, false))
            continue;
        const struct path *landing = flow->model ? landing_of(&loading->loader->arena, side, rule->path) : NULL;
        rule->path = landing ? landing : rule->path;
    }
    if (updates_in_parent)
        check_child_fields(loading, side);
    LIST_EACH (from, &flow->from) {
        if (route_deletes(&(struct route){.flow = flow, .from = from}))
            require_operation(loading, side, datatype_can(side->datatype, OPERATION_DELETE), "delete",
                              "for this flow's deletes");
        if (from->datatype == side->datatype)
            loader_problem(loading->loader, side->origin.node,
                           "%s is on both sides, and two-way flows are not supported yet", side->origin.name);
    }
}

void flow_load(struct loader *loader, const struct workspace *workspace, struct flow *flow)
{
    const struct flow_loading loading = {loader, workspace, flow};
    const struct node *node = flow->origin.node;
    bool has_model = flow->model_node && flow->model_node->kind != NODE_NULL;
    flow->model = has_model ? model_load(loader, flow->model_node) : NULL;
    if (node_get(node, "from") && !flow->from.count)
        loader_problem(loader, node, "a flow needs a source under \"from\"");
    if (!flow->to.count && !has_model)
        loader_problem(loader, node, "a flow needs \"to\", or a \"model\" whose topic it feeds");
    if (flow->from.count > 1 && flow->match.count)
        loader_problem(loader, origin_of(&flow->origin, "match"),
                       "merging several sources through \"match\" is not supported yet");
    if (flow->conflict.count != 1 || strcmp(flow->conflict.items[0], "latest") != 0)
        loader_problem(loader, origin_of(&flow->origin, "conflict"),
                       "\"conflict\" can only be \"latest\": a ranking of systems is not supported yet");
    LIST_EACH (side, &flow->from)
        load_source(&loading, side);
    LIST_EACH (side, &flow->to)
        load_target(&loading, side);
}
