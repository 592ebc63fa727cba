/* The keys that complete a record from elsewhere: `with`, `before_write`, `for_each` and `add`. */
#include "common/connector/join.h"
#include "common/connector/load.h"
#include "common/connector/refs.h"
#include "common/connector/template.h"
#include "common/mapping/mapping.h"

#include <inttypes.h>

static const struct datatype *find_relative(struct loader *loader, const struct datatype *datatype,
                                            const struct node *node)
{
    const struct datatype *found = system_datatype(datatype->system, node->text);
    struct nearest nearest = {.wanted = node->text.bytes};
    LIST_EACH (other, &datatype->system->datatypes)
        nearest_offer(&nearest, other->origin.name);
    if (!found && strchr(nearest.wanted, '.'))
        loader_problem(loader, node, "\"%s\" reaches only datatypes of the same connector, by their bare name, not %s",
                       node->key, nearest.wanted);
    else if (!found)
        loader_problem(loader, node, "\"%s\" names \"%s\", which is not a datatype of this connector%s", node->key,
                       nearest.wanted, nearest_advice(&nearest, &loader->arena));
    else if (!found->list)
        loader_problem(loader, node, "\"%s\" names \"%s\", which needs \"list\" for that", node->key, nearest.wanted);
    return found && found->list ? found : NULL;
}

static const struct path *path_of_key(struct loader *loader, const struct node *node)
{
    struct error error;
    const struct path *path = path_parse(&loader->arena, text_of(node->key), &error);
    if (!path)
        loader_problem(loader, node, "%s", error.message);
    return path;
}

static uint64_t fingerprint(struct loader *loader, const struct node *node, uint64_t seed)
{
    return node ? doc_hash(node_to_doc(&loader->arena, node), text_hash(text_of(node->key), seed)) : seed;
}

static struct join *new_join(struct loader *loader, const struct join *declared, const struct node *node)
{
    struct join *join = ARENA_NEW(&loader->arena, struct join);
    *join = *declared;
    join->name =
        arena_format(&loader->arena, "%s:%016" PRIx64, join->near->type, fingerprint(loader, node, join->kind));
    return join;
}

static void prepare_where(struct loader *loader, struct join *join, const struct node *where)
{
    const struct template_scope scope = {join->near->system, join->near,
                                         USES(FIELD) | (join->kind == JOIN_HOP ? USES(ID) : 0)};
    if (where->kind != NODE_MAP || !where->children.count) {
        loader_problem(loader, where, "\"where\" must map fields of %s to values, as in { id: \"{record.owner_id}\" }",
                       join->far->origin.name);
        return;
    }
    LIST_EACH (condition, &where->children) {
        if (!node_is_scalar(condition) || condition->kind == NODE_NULL)
            loader_problem(loader, condition, "\"%s\" needs a value, and a placeholder needs quotes", condition->key);
        *LIST_ADD(&loader->arena, &join->far_keys) = path_of_key(loader, condition);
        *LIST_ADD(&loader->arena, &join->near_keys) = template_compile(loader, &scope, condition);
    }
}

static const struct join *prepare_hop(struct loader *loader, const struct datatype *datatype,
                                      const struct completion *entry, enum join_kind kind)
{
    const struct origin *origin = &entry->listing.request.origin;
    const struct node *named = load_given(origin, "hop");
    if (named)
        load_check_variant(loader, origin, "hop", &(struct variant){"hop where", "fields many"});
    const struct datatype *far = named && entry->hop ? find_relative(loader, datatype, named) : NULL;
    if (!far || !entry->field || !load_given(origin, "where"))
        return NULL;
    if (!entry->field->steps.count && entry->many)
        loader_problem(loader, origin->node, "\"many\" gives an array, which cannot be merged into the record");
    const struct join declared = {.kind = kind,
                                  .near = datatype,
                                  .far = far,
                                  .field = entry->field,
                                  .many = entry->many,
                                  .fields = entry->fields};
    struct join *join = new_join(loader, &declared, origin->node);
    prepare_where(loader, join, entry->where_node);
    return join;
}

static bool starts_alike(const struct path *left, const struct path *right)
{
    for (size_t i = 0; i < left->steps.count && i < right->steps.count; i++)
        if (!text_equal(left->steps.items[i].key, right->steps.items[i].key))
            return false;
    return left->steps.count && right->steps.count;
}

/* A change on the far side of a hop reads nothing from the system, so no request can follow from one. */
static void refuse_use_of_hops(struct loader *loader, const struct datatype *datatype, const struct request *request)
{
    struct paths used = {0};
    const struct template *parts[] = {request->path, request->query, request->headers, request->body};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        template_collect_fields(parts[i], &loader->arena, &used);
    LIST_EACH (path, &used)
        LIST_EACH (join, &datatype->joins)
            if (starts_alike(*path, (*join)->field))
                loader_problem(loader, request->origin.node, "a request cannot use {record.%s}, which a hop fills",
                               (*path)->spelling);
}

static void prepare_detail(struct loader *loader, struct datatype *datatype, struct completion *entry)
{
    const struct origin *origin = &entry->listing.request.origin;
    if (entry->where_node || entry->fields.count || entry->many || !entry->listing.request.path_node) {
        loader_problem(loader, origin->node, "\"%s\" must be a request with \"path\", or have \"hop\" and \"where\"",
                       origin->name);
        return;
    }
    if (entry->listing.paging && entry->field && !entry->field->steps.count)
        loader_problem(loader, origin->node, "\"paginate\" gives an array, which cannot be merged into the record");
    load_prepare_listing(loader, datatype, &entry->listing, "with", USES(ID) | USES(FIELD));
    refuse_use_of_hops(loader, datatype, &entry->listing.request);
    *LIST_ADD(&loader->arena, &datatype->details) = entry;
}

static void prepare_entries(struct loader *loader, struct datatype *datatype)
{
    LIST_EACH (entry, &datatype->with) {
        const struct origin *origin = &entry->listing.request.origin;
        entry->field = path_of_key(loader, origin->node);
        const struct join *join = entry->hop ? prepare_hop(loader, datatype, entry, JOIN_HOP) : NULL;
        if (join)
            *LIST_ADD(&loader->arena, &datatype->joins) = join;
        if (!entry->hop)
            prepare_detail(loader, datatype, entry);
    }
}

static void prepare_write_hops(struct loader *loader, struct datatype *datatype)
{
    LIST_EACH (entry, &datatype->before_write) {
        entry->field = path_of_key(loader, entry->listing.request.origin.node);
        const struct join *join = prepare_hop(loader, datatype, entry, JOIN_BEFORE_WRITE);
        if (join)
            *LIST_ADD(&loader->arena, &datatype->write_joins) = join;
    }
}

/* Records that cannot be listed have no index, so ids that lead to them are read as they are. */
static void prepare_names(struct loader *loader, struct datatype *datatype)
{
    LIST_EACH (ref, &datatype->refs) {
        if (!ref->to || !ref->to->list || !ref->field || !ref->by)
            continue;
        const struct join declared = {.kind = JOIN_NAMES,
                                      .near = datatype,
                                      .far = ref->to,
                                      .field = ref->field,
                                      .far_keys = ref->to->id,
                                      .fields = {&ref->by, 1},
                                      .parent = ref->parent};
        *LIST_ADD(&loader->arena, &datatype->joins) = new_join(loader, &declared, ref->origin.node);
    }
}

static void prepare_children(struct loader *loader, struct datatype *datatype)
{
    const struct listing *list = datatype->list;
    const struct origin *origin = &list->request.origin;
    datatype->parent = find_relative(loader, datatype, origin_of(origin, "for_each"));
    if (!list->request.path_node) {
        load_check_variant(loader, origin, "embedded", &(struct variant){"for_each records", "unwrap full_scan"});
    } else if (!(list->request.placeholders & USES(PARENT))) {
        loader_problem(loader, origin->node, "a list with \"for_each\" must use its parent, as in {parent.id}");
    }
    if (datatype->deleted && datatype->deleted->list)
        loader_problem(loader, datatype->deleted->origin.node,
                       "a child is deleted when its parent no longer lists it, so it takes no list of deleted records");
}

static void prepare_additions(struct loader *loader, struct datatype *datatype)
{
    const struct node *add = load_given(&datatype->origin, "add");
    bool is_child = datatype->list && datatype->list->for_each;
    const struct template_scope scope = {datatype->system, datatype, is_child ? USES(PARENT) : 0};
    if (add && add->kind != NODE_MAP)
        loader_problem(loader, add, "\"add\" must be a map of fields and values");
    if (!add || add->kind != NODE_MAP)
        return;
    LIST_EACH (child, &add->children)
        *LIST_ADD(&loader->arena, &datatype->additions) =
            (struct addition){path_of_key(loader, child), template_compile(loader, &scope, child)};
}

static uint64_t recipe_of(struct loader *loader, const struct datatype *datatype)
{
    uint64_t recipe = datatype->read.mapping ? mapping_fingerprint(datatype->read.mapping) : 0;
    LIST_EACH (entry, &datatype->with)
        recipe = fingerprint(loader, entry->listing.request.origin.node, recipe);
    LIST_EACH (join, &datatype->joins)
        recipe = text_hash(text_of((*join)->name), recipe);
    recipe = fingerprint(loader, load_given(&datatype->origin, "add"), recipe);
    return datatype->parent ? fingerprint(loader, load_given(&datatype->origin, "list"), recipe) : recipe;
}

void completions_prepare(struct loader *loader, struct datatype *datatype)
{
    if (datatype->list && datatype->list->for_each)
        prepare_children(loader, datatype);
    prepare_additions(loader, datatype);
    prepare_entries(loader, datatype);
    prepare_names(loader, datatype);
    prepare_write_hops(loader, datatype);
    datatype->recipe = recipe_of(loader, datatype);
}

/* The hops from `at` back to `start`, as " -> a -> b"; or NULL. `visited` has a flag for each datatype. */
static const char *way_back(struct arena *arena, const struct datatype *at, const struct datatype *start, bool *visited)
{
    LIST_EACH (join, &at->joins) {
        const struct datatype *far = (*join)->far;
        bool *was_visited = &visited[far - at->system->datatypes.items];
        if ((*join)->kind != JOIN_HOP || *was_visited)
            continue;
        *was_visited = true;
        const char *rest = far == start ? "" : way_back(arena, far, start, visited);
        if (rest)
            return arena_format(arena, " -> %s%s", far->origin.name, rest);
    }
    return NULL;
}

void completions_check_cycles(struct loader *loader, const struct system *system)
{
    size_t count = system->datatypes.count;
    LIST_EACH (datatype, &system->datatypes) {
        const char *name = datatype->origin.name;
        const char *cycle = way_back(&loader->arena, datatype, datatype, ARENA_ARRAY(&loader->arena, bool, count));
        if (cycle)
            loader_problem(loader, origin_of(&datatype->origin, "with"),
                           "hops form a cycle, so each change would cause another: %s%s", name, cycle);
        const struct datatype *ancestor = datatype->parent;
        for (size_t i = 0; i < count && ancestor && ancestor != datatype; i++)
            ancestor = ancestor->parent;
        if (ancestor == datatype)
            loader_problem(loader, origin_of(&datatype->list->request.origin, "for_each"),
                           "\"for_each\" forms a cycle: %s is its own ancestor", name);
    }
}
