/* The routes of a workspace, and the order in which its flows chain. */
#include "common/workspace/workspace.h"

#include "common/connector/file.h"

const struct route *workspace_route(const struct workspace *workspace, struct text source_type, struct text target_type)
{
    LIST_EACH (route, &workspace->routes)
        if (text_is(source_type, route->source_type) && text_is(target_type, route->target_type))
            return route;
    return NULL;
}

bool route_deletes(const struct route *route)
{
    return route->flow->deletes->mode == DELETES_PROPAGATE || route->from->on_exit == EXIT_DELETE;
}

static void check_file(struct loader *loader, const struct side *from, const struct side *to)
{
    if (to->datatype && from->datatype && datatype_takes_file(to->datatype) && !from->datatype->file)
        loader_problem(loader, to->origin.node, "%s is written with {file}, but %s declares no \"file\"",
                       to->datatype->type, from->datatype->type);
}

static void add_route(struct loader *loader, struct workspace *workspace, const struct flow *flow,
                      const struct side *from, const struct side *to)
{
    struct route route = {.flow = flow, .from = from, .to = to, .source_type = from->origin.name};
    route.target_type = to ? to->origin.name : arena_format(&loader->arena, "model.%s", flow->origin.name);
    const struct route *twin = workspace_route(workspace, text_of(route.source_type), text_of(route.target_type));
    if (twin)
        loader_problem(loader, to ? to->origin.node : from->origin.node,
                       "the flow \"%s\" already leads from %s to %s, and a record has one link between two types; make "
                       "them one flow",
                       twin->flow->origin.name, route.source_type, route.target_type);
    else if (!text_is(text_of(route.source_type), route.target_type))
        *LIST_ADD(&loader->arena, &workspace->routes) = route;
}

/* Makes each route deeper than those that feed it. Returns one that had to move, with its feeder; NULL if none did. */
static const struct route *deepen(struct workspace *workspace, const struct route **feeder)
{
    const struct route *moved = NULL;
    LIST_EACH (route, &workspace->routes) {
        LIST_EACH (before, &workspace->routes) {
            if (before->depth >= route->depth && before->to && strcmp(before->target_type, route->source_type) == 0) {
                route->depth = before->depth + 1;
                moved = route;
                *feeder = before;
            }
        }
    }
    return moved;
}

static void order_chains(struct loader *loader, struct workspace *workspace)
{
    const struct route *feeder = NULL;
    const struct route *moved = deepen(workspace, &feeder);
    for (size_t round = 0; moved && round < workspace->routes.count; round++)
        moved = deepen(workspace, &feeder);
    if (moved) /* only a cycle deepens for ever */
        loader_problem(loader, moved->from->origin.node,
                       "a cycle of flows runs through \"%s\", %s and \"%s\", so changes would loop; make it one flow",
                       feeder->flow->origin.name, moved->source_type, moved->flow->origin.name);
}

void routes_list(struct loader *loader, struct workspace *workspace)
{
    LIST_EACH (flow, &workspace->flows) {
        LIST_EACH (from, &flow->from) {
            if (!flow->to.count)
                add_route(loader, workspace, flow, from, NULL);
            LIST_EACH (to, &flow->to) {
                add_route(loader, workspace, flow, from, to);
                check_file(loader, from, to);
            }
        }
    }
    order_chains(loader, workspace);
}
