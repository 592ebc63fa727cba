#include "common/workspace/workspace.h"

#include "common/base/file.h"
#include "common/base/secret.h"

#include <stdlib.h>

enum { LONGEST_NAME = 64 };

/* Names become parts of topic names and Redis keys. */
static void check_name(struct loader *loader, const struct node *node, const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    if (!length || name[length] || length > LONGEST_NAME)
        loader_problem(loader, node, "the name \"%s\" must be 1 to %d letters, digits, \"-\" or \"_\"", name,
                       LONGEST_NAME);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool is_secret_property(const char *name)
{
    return strstr(name, "password") || strstr(name, "secret") || strstr(name, "key.pem") ||
           strstr(name, "oauthbearer.config");
}

/* Returns whether they name brokers. */
static bool read_kafka_properties(struct loader *loader, struct workspace *workspace)
{
    const struct node *map = workspace->kafka_node;
    if (!map || map->kind == NODE_NULL)
        return false;
    if (map->kind != NODE_MAP) {
        loader_problem(loader, map, "\"kafka\" must be a map of librdkafka properties, such as bootstrap.servers");
        return true;
    }
    LIST_EACH (child, &map->children) {
        if (!node_is_scalar(child))
            loader_problem(loader, child, "the Kafka property \"%s\" must be text", child->key);
        if (is_secret_property(child->key))
            secret_register(child->text);
        *LIST_ADD(&loader->arena, &workspace->kafka) = (struct property){child->key, child->text.bytes};
    }
    return node_get(map, "bootstrap.servers") || node_get(map, "metadata.broker.list");
}

static void name_servers(struct loader *loader, struct workspace *workspace)
{
    bool kafka_named = read_kafka_properties(loader, workspace) || variable("SYNCLINE_KAFKA");
    if (variable("SYNCLINE_KAFKA"))
        *LIST_ADD(&loader->arena, &workspace->kafka) =
            (struct property){"bootstrap.servers", variable("SYNCLINE_KAFKA")};
    if (variable("SYNCLINE_REDIS"))
        workspace->redis_url = variable("SYNCLINE_REDIS");
    if (kafka_named != (workspace->redis_url != NULL))
        loader_problem(
            loader, origin_of(&workspace->origin, kafka_named ? "kafka" : "redis"),
            "%s is named but %s is not: set both SYNCLINE_KAFKA and SYNCLINE_REDIS (or the keys \"kafka\" and "
            "\"redis\"), or neither to use local servers",
            kafka_named ? "Kafka" : "Redis", kafka_named ? "Redis" : "Kafka");
}

static const char *find_file(struct loader *loader)
{
    static const char *const names[] = {"syncline.yaml", "syncline.yml", "syncline.json", NULL};
    for (const char *const *name = names; *name; name++)
        if (file_exists(*name))
            return *name;
    loader_problem(loader, NULL, "there is no syncline.yaml in this folder; name the workspace with -C DIR");
    return NULL;
}

const struct workspace *workspace_load(struct loader *loader)
{
    const char *file = find_file(loader);
    const struct node *root = file ? node_load(loader, file, NULL, NODE_FILL_VARIABLES) : NULL;
    if (!root)
        return NULL;
    struct workspace *workspace = options_read(loader, &workspace_section, root);
    if (workspace->name)
        check_name(loader, origin_of(&workspace->origin, "name"), workspace->name);
    name_servers(loader, workspace);
    LIST_EACH (system, &workspace->systems) {
        check_name(loader, system->origin.node, system->origin.name);
        system_load(loader, system);
        LIST_EACH (datatype, &system->datatypes)
            check_name(loader, datatype->origin.node, datatype->origin.name);
    }
    LIST_EACH (flow, &workspace->flows) {
        check_name(loader, flow->origin.node, flow->origin.name);
        flow_load(loader, workspace, flow);
    }
    routes_list(loader, workspace);
    references_list(loader, workspace);
    return loader->problems.count ? NULL : workspace;
}

/* Looks among structs that start with their origin. */
static const void *find_named(const void *items, size_t count, size_t size, const char *name, const char *what,
                              struct error *error)
{
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < count; i++) {
        const struct origin *origin = (const void *)((const char *)items + i * size);
        if (strcmp(origin->name, name) == 0)
            return origin;
        nearest_offer(&nearest, origin->name);
    }
    struct arena scratch = {0};
    error_format(error, "there is no %s \"%s\"%s", what, name, nearest_advice(&nearest, &scratch));
    arena_free(&scratch);
    return NULL;
}

#define FIND_NAMED(list, name, what, error)                                                                            \
    find_named((list).items, (list).count, sizeof *(list).items, name, what, error)

const struct system *workspace_system(const struct workspace *workspace, const char *name, struct error *error)
{
    return FIND_NAMED(workspace->systems, name, "system", error);
}

const struct flow *workspace_flow(const struct workspace *workspace, const char *name, struct error *error)
{
    return FIND_NAMED(workspace->flows, name, "flow", error);
}

const struct datatype *workspace_datatype(const struct workspace *workspace, const char *type, struct error *error)
{
    const char *dot = strchr(type, '.');
    if (!dot) {
        error_format(error, "\"%s\" must be written SYSTEM.DATATYPE", type);
        return NULL;
    }
    char *system_name = strndup(type, (size_t)(dot - type));
    const struct system *system = workspace_system(workspace, system_name, error);
    free(system_name);
    const struct datatype *datatype = system ? FIND_NAMED(system->datatypes, dot + 1, "datatype", error) : NULL;
    if (!datatype)
        error_format(error, "%s: %s", type, error->message);
    return datatype;
}
