#include "common/connector/load.h"
#include "common/connector/template.h"
#include "common/connector/via.h"

static const char *const list_names[] = {"", "replace", "append", NULL};
static const char *const operation_names[] = {"insert", "update", "delete"};

static const struct option via_options[] = {
    {OPTION("datatype", TEXT, struct via, datatype_name), .required = true, .help = "The one that is written instead"},
    {OPTION("into", PATH, struct via, into), .required = true, .help = "Where it holds this record, or the list"},
    {OPTION("only", TEXTS, struct via, only), .help = "The operations that go this way: insert, update, delete"},
    {OPTION("body", NODE, struct via, body_node), .help = "The other fields of the record that an insert makes"},
    {OPTION("generated_id", PATHS, struct via, generated_id), .help = "Where the reply holds this record's id"},
    {OPTION("parent", PATH, struct via, parent), .help = "The field that holds the id of the parent to update"},
    {OPTION("list", CHOICE, struct via, list), .choices = list_names,
     .help = "What the parent's update does with the items that it is sent"},
    {OPTION("match", PATHS, struct via, match), .help = "The fields that tell the items of one parent apart"},
    {0},
};
const struct section via_section = {"\"via\"", sizeof(struct via), via_options, NULL};

static void choose_operations(struct loader *loader, struct via *via)
{
    const struct node *node = origin_of(&via->origin, "only");
    for (enum operation operation = OPERATION_INSERT; !via->only.count && operation <= OPERATION_DELETE; operation++)
        via->carries[operation] =
            (operation == OPERATION_INSERT || via->list == VIA_REPLACE) && !datatype_writing(via->datatype, operation);
    LIST_EACH (name, &via->only) {
        enum operation operation = OPERATION_INSERT;
        while (operation <= OPERATION_DELETE && strcmp(*name, operation_names[operation]) != 0)
            operation++;
        if (operation > OPERATION_DELETE)
            loader_problem(loader, node, "\"only\" takes insert, update and delete, not \"%s\"", *name);
        else if (datatype_writing(via->datatype, operation))
            loader_problem(loader, node, "%s has its own \"%s\" as well; keep one", via->datatype->origin.name, *name);
        else if (operation != OPERATION_INSERT && !via->parent)
            loader_problem(loader, node, "without \"parent\", only an insert can go through another datatype");
        else if (operation == OPERATION_DELETE && via->list == VIA_APPEND)
            loader_problem(loader, node, "\"append\" cannot remove an item; give the datatype its own \"delete\"");
        else
            via->carries[operation] = true;
    }
    if (!via->only.count && !via->carries[OPERATION_INSERT] && !via->carries[OPERATION_UPDATE] &&
        !via->carries[OPERATION_DELETE])
        loader_problem(loader, node, "%s has its own requests for all that \"via\" would do; keep one or the other",
                       via->datatype->origin.name);
}

static void refuse_key(struct loader *loader, const struct via *via, const char *key)
{
    if (load_given(&via->origin, key))
        loader_problem(loader, origin_of(&via->origin, key), "\"%s\" %s \"parent\"", key,
                       via->parent ? "does not go with" : "needs");
}

static void require_of_carrier(struct loader *loader, const struct via *via, const char *operation)
{
    if (!load_given(&via->carrier->origin, operation))
        loader_problem(loader, origin_of(&via->origin, "datatype"), "%s needs its own \"%s\" to carry a %s",
                       via->datatype_name, operation, via->datatype->origin.name);
}

static void prepare_carried_insert(struct loader *loader, struct via *via, struct datatype *datatype)
{
    const struct template_scope scope = {datatype->system, datatype, USES(RECORD) | USES(FIELD)};
    refuse_key(loader, via, "list");
    refuse_key(loader, via, "match");
    require_of_carrier(loader, via, "insert");
    if (load_given(&via->origin, "body") && via->body_node->kind != NODE_MAP)
        loader_problem(loader, via->body_node, "\"body\" must be a map of the fields of a %s", via->datatype_name);
    via->body = template_compile(loader, &scope, via->body_node);
    if (via->generated_id.count && via->generated_id.count != datatype->id.count)
        loader_problem(loader, origin_of(&via->origin, "generated_id"),
                       "\"generated_id\" needs as many paths as \"id\" has");
    if (!via->carrier->insert || !via->carries[OPERATION_INSERT])
        return;
    datatype->insert = ARENA_NEW(&loader->arena, struct writing);
    *datatype->insert = *via->carrier->insert;
    datatype->insert->via = via;
    datatype->insert->existing_id = NULL; /* it would name a carrier, in which the record is not */
}

static void prepare_children(struct loader *loader, struct via *via)
{
    const struct node *node = via->origin.node;
    refuse_key(loader, via, "body");
    refuse_key(loader, via, "generated_id");
    require_of_carrier(loader, via, "update");
    if (!via->list)
        loader_problem(loader, node, "\"parent\" needs \"list\": replace or append");
    if (via->list == VIA_REPLACE || via->carries[OPERATION_UPDATE]) {
        require_of_carrier(loader, via, "get");
        if (!via->match.count)
            loader_problem(loader, node, "\"via\" needs \"match\", to find an item among those of its parent");
    }
    size_t kept = 0;
    LIST_EACH (path, &via->match) /* all items of a parent agree on this one, and need not show it */
        if (!path_equal(*path, via->parent))
            via->match.items[kept++] = *path;
    if (via->match.count && !kept)
        loader_problem(loader, origin_of(&via->origin, "match"), "\"match\" needs a field other than \"parent\"");
    via->match.count = kept;
    via->id_follows_from_seat = true;
    LIST_EACH (part, &via->datatype->id) {
        bool is_known = path_equal(*part, via->parent);
        LIST_EACH (path, &via->match)
            is_known = is_known || path_equal(*part, *path);
        via->id_follows_from_seat = via->id_follows_from_seat && is_known;
    }
}

void via_prepare(struct loader *loader, const struct system *system, struct datatype *datatype)
{
    struct via *via = datatype->via;
    if (!via)
        return;
    via->datatype = datatype;
    struct datatype *carrier = (struct datatype *)system_datatype(system, text_of(via->datatype_name));
    via->carrier = carrier;
    choose_operations(loader, via);
    if (via->datatype_name && (!carrier || carrier == datatype))
        loader_problem(loader, origin_of(&via->origin, "datatype"),
                       "\"via\" needs another datatype of this connector, which \"%s\" is not", via->datatype_name);
    if (via->into && !via->into->steps.count)
        loader_problem(loader, origin_of(&via->origin, "into"), "\"into\" must name a field");
    if (!carrier || carrier == datatype)
        return;
    carrier->has_children = carrier->has_children || via->parent;
    if (via->parent)
        prepare_children(loader, via);
    else
        prepare_carried_insert(loader, via, datatype);
}
