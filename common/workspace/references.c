/* Works out each route's references: which fields must become the target's ids, and which route's links hold those. */
#include "common/connector/refs.h"
#include "common/flow/fields.h"
#include "common/workspace/landing.h"

#include <ctype.h>

struct referring {
    struct loader *loader;
    struct workspace *workspace;
    struct route *route;
};

/* A name without a dot is a datatype of that system. */
static const char *type_in(struct arena *arena, const struct side *side, const char *name)
{
    return strchr(name, '.') ? name : arena_format(arena, "%s.%s", side->datatype->system->origin.name, name);
}

/* The one route between the types. A type that is NULL may be any of that side's system. */
static const struct route *only_route(const struct referring *referring, const char *source_type,
                                      const char *target_type)
{
    const struct route *found = NULL;
    LIST_EACH (other, &referring->workspace->routes) {
        if (!other->to || !other->from->datatype || !other->to->datatype)
            continue;
        bool from = source_type ? strcmp(other->source_type, source_type) == 0
                                : other->from->datatype->system == referring->route->from->datatype->system;
        bool to = target_type ? strcmp(other->target_type, target_type) == 0
                              : other->to->datatype->system == referring->route->to->datatype->system;
        if (from && to && found)
            return NULL;
        found = from && to ? other : found;
    }
    return found;
}

/* The rule of the read mapping that marks, as an id, what this rule of the write mapping reads. */
static const struct mapping_target *marker_of(const struct referring *referring, const struct mapping_target *rule)
{
    const struct node *source = rule->source;
    const struct mapping *read = referring->route->from->mapping;
    if (!source || !read)
        return NULL;
    LIST_EACH (marker, mapping_targets(read))
        if (marker->ref_from && text_equal(text_trim(marker->node->text), text_trim(source->text)))
            return marker;
    return NULL;
}

static bool names_both_ends(const struct mapping_target *rule)
{
    return rule && rule->ref_to;
}

/* `marker` says whose id the value is, and `asker` whose id is wanted. Either may be NULL, or the same rule. */
static void add_id_reference(const struct referring *referring, const struct mapping_target *rule,
                             const struct mapping_target *marker, const struct mapping_target *asker)
{
    struct arena *arena = &referring->loader->arena;
    struct route *route = referring->route;
    const char *source_type = marker && marker->ref_from ? type_in(arena, route->from, marker->ref_from) : NULL;
    const char *wanted = !asker ? NULL : asker->ref_to ? asker->ref_to : asker->ref_from;
    const char *target_type = wanted ? type_in(arena, route->to, wanted) : NULL;
    const struct route *dependency = only_route(referring, source_type, target_type);
    if (!dependency && !marker && wanted && !(route->from->mapping && mapping_first_ref(route->from->mapping)))
        dependency = only_route(referring, type_in(arena, route->from, wanted), target_type);
    if (!dependency) {
        loader_problem(
            referring->loader, rule->node,
            "%s: \"ref\" needs exactly one flow from %s to %s; add it, or write ref: { from: DATATYPE, to: DATATYPE }",
            rule->rule, source_type ? source_type : route->from->datatype->system->origin.name,
            target_type ? target_type : route->to->datatype->system->origin.name);
        return;
    }
    bool optional = (marker && marker->ref_optional) || (asker && asker->ref_optional);
    *LIST_ADD(arena, &route->references) =
        (struct reference){.path = rule->path, .dependency = dependency, .optional = optional};
}

static void add_mapping_references(const struct referring *referring)
{
    const struct mapping *write = referring->route->to->mapping;
    const struct mapping *last = write ? write : referring->route->from->mapping;
    if (!last)
        return;
    LIST_EACH (rule, mapping_targets(last)) {
        const struct mapping_target *marker = names_both_ends(rule) || !write ? rule : marker_of(referring, rule);
        const struct mapping_target *asker = rule->ref_from && (write || names_both_ends(rule)) ? rule
                                             : names_both_ends(marker)                          ? marker
                                                                                                : NULL;
        if (asker || (!write && rule->ref_from))
            add_id_reference(referring, rule, marker, asker);
    }
}

static const char *names_type(struct arena *arena, const struct ref *ref)
{
    char *type = (char *)arena_format(arena, "%s.%s%s%s", ref->to->type, ref->by->spelling, ref->parent ? "." : "",
                                      ref->parent ? ref->parent->spelling : "");
    for (char *letter = type; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) || strchr(".-", *letter) ? *letter : '_';
    return type;
}

/*
 * Names are looked up as if a flow led from them to their datatype, matching by the name and never updating. So share
 * finds or makes each exactly once, as it does any record, and its link is the answer.
 */
static const struct route *route_of_names(const struct referring *referring, const struct ref *ref)
{
    static const struct deletes no_deletes = {.mode = DELETES_IGNORE};
    static const struct flow no_flow = {.deletes = &no_deletes};
    struct arena *arena = &referring->loader->arena;
    const char *source_type = names_type(arena, ref);
    LIST_EACH (known, &referring->workspace->name_routes)
        if (strcmp((*known)->source_type, source_type) == 0)
            return *known;
    struct side *side = ARENA_NEW(arena, struct side);
    *side = (struct side){.datatype = ref->to, .match_parent = ref->parent};
    *LIST_ADD(arena, &side->match) = ref->by;
    *LIST_ADD(arena, &side->fields) =
        (struct field_rule){.policy = FIELD_INSERT_ONLY, .path = ARENA_NEW(arena, struct path)};
    struct route *route = ARENA_NEW(arena, struct route);
    *route = (struct route){.flow = &no_flow,
                            .from = side,
                            .to = side,
                            .source_type = source_type,
                            .target_type = ref->to->type,
                            .is_of_names = true};
    if (!ref->to->list && !finding_serves(ref->to->find, &side->match))
        loader_problem(referring->loader, ref->origin.node,
                       "%s needs \"list\", or a \"find\" that searches by %s, to be found by name", ref->to->type,
                       ref->by->spelling);
    return *LIST_ADD(arena, &referring->workspace->name_routes) = route;
}

static bool holds_an_id(const struct route *route, const struct path *field)
{
    LIST_EACH (reference, &route->references)
        if (path_starts_with(reference->path, field))
            return true;
    return false;
}

/* A field that the mapping fills with an id has no name to look up. */
static void add_name_references(const struct referring *referring)
{
    struct route *route = referring->route;
    LIST_EACH (ref, &route->to->datatype->refs) {
        if (!ref->to || !ref->by || !ref->field || holds_an_id(route, ref->field) ||
            (route->to->mapping && !landing_is_written(route->to, ref->field, true)))
            continue;
        if (ref->create && !datatype_batch_size(ref->to, OPERATION_INSERT))
            loader_problem(referring->loader, ref->origin.node, "%s needs \"insert\" for \"create\"", ref->to->type);
        const struct route *dependency = route_of_names(referring, ref);
        *LIST_ADD(&referring->loader->arena, &route->references) =
            (struct reference){.path = ref->field, .dependency = dependency, .ref = ref};
    }
}

void references_list(struct loader *loader, struct workspace *workspace)
{
    LIST_EACH (route, &workspace->routes) {
        const struct referring referring = {loader, workspace, route};
        if (!route->to || !route->to->datatype || !route->from->datatype)
            continue;
        add_mapping_references(&referring);
        add_name_references(&referring);
    }
}

bool route_needs_preshare(const struct route *route)
{
    return route->references.count > 0 || (route->to && !route->is_of_names && route->to->datatype->write_joins.count);
}

bool route_is_referred_to(const struct workspace *workspace, const struct route *route)
{
    LIST_EACH (other, &workspace->routes)
        LIST_EACH (reference, &other->references)
            if (reference->dependency == route)
                return true;
    return false;
}
