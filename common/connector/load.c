#include "common/connector/load.h"

#include "common/base/file.h"
#include "common/connector/hooks.h"
#include "common/connector/refs.h"
#include "common/connector/template.h"
#include "common/connector/via.h"
#include "common/http/message.h"
#include "common/http/url.h"
#include "common/script/hooks.h"

#include <glob.h>

const struct node *load_given(const struct origin *section, const char *key)
{
    const struct node *node = node_get(section->node, key);
    return node && node->kind != NODE_NULL ? node : NULL;
}

const struct expression *load_expression(struct loader *loader, const struct node *node)
{
    return node && node->kind != NODE_NULL ? expression_compile(loader, node) : NULL;
}

static bool has_word(const char *words, const char *word)
{
    for (struct text rest = text_of(words); rest.length;)
        if (text_is(text_cut(&rest, ' '), word))
            return true;
    return false;
}

void load_check_variant(struct loader *loader, const struct origin *section, const char *type,
                        const struct variant *variant)
{
    for (struct text rest = text_of(variant->required); rest.length;) {
        const char *key = arena_string(&loader->arena, text_cut(&rest, ' '));
        if (!load_given(section, key))
            loader_problem(loader, section->node, "\"%s\" of type %s needs \"%s\"", section->name, type, key);
    }
    LIST_EACH (child, &section->node->children)
        if (child->key && child->kind != NODE_NULL && strcmp(child->key, "type") != 0 &&
            !has_word(variant->required, child->key) && !has_word(variant->optional, child->key))
            loader_problem(loader, child, "\"%s\" of type %s takes no \"%s\"", section->name, type, child->key);
}

void load_check_header_name(struct loader *loader, const struct node *node, const char *name)
{
    if (name && !http_is_header_name(text_of(name)))
        loader_problem(loader, node, "\"%s\" cannot be the name of a header", name);
}

void load_check_place(struct loader *loader, const struct place *place)
{
    if (place && !place->path == !place->header)
        loader_problem(loader, place->origin.node, "\"%s\" takes a path, or { header: NAME }", place->origin.name);
}

void load_check_url(struct loader *loader, const struct origin *section, const char *key, const char *url)
{
    struct text origin = url_origin(text_of(url));
    if (origin.length && memchr(origin.bytes, '@', origin.length))
        loader_problem(loader, origin_of(section, key), "\"%s\" must not hold a user or password; use \"auth\"", key);
    else if (!origin.length || strpbrk(url, " \t\r\n#"))
        loader_problem(loader, origin_of(section, key),
                       "\"%s\" must be a URL that starts with https:// or http://, not \"%s\"", key, url ? url : "");
}

struct strings connectors_shipped(struct arena *arena)
{
    struct strings names = {0};
    const char *folder = file_shipped(arena, "connectors");
    glob_t found = {0};
    if (glob(arena_format(arena, "%s/*/connector.yaml", folder), 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            struct text rest = text_of(found.gl_pathv[i] + strlen(folder) + 1);
            *LIST_ADD(arena, &names) = arena_string(arena, text_cut(&rest, '/'));
        }
    }
    globfree(&found);
    return names;
}

static const char *find_folder(struct loader *loader, const char *connector, const struct node *named_by)
{
    struct arena *arena = &loader->arena;
    if (strchr(connector, '/') || connector[0] == '.')
        return named_by ? file_beside(arena, named_by->file, connector) : connector;
    struct nearest nearest = {.wanted = connector};
    struct strings shipped = connectors_shipped(arena);
    LIST_EACH (name, &shipped) {
        if (strcmp(*name, connector) == 0)
            return file_shipped(arena, arena_format(arena, "connectors/%s", connector));
        nearest_offer(&nearest, *name);
    }
    loader_problem(loader, named_by,
                   "no connector \"%s\" ships with syncline, and a folder of your own is written ./%s%s", connector,
                   connector, nearest_advice(&nearest, arena));
    return NULL;
}

static struct system *read_connector(struct loader *loader, const char *connector, const struct node *named_by,
                                     const struct node *override, enum node_variables variables)
{
    const char *folder = find_folder(loader, connector, named_by);
    if (!folder)
        return NULL;
    const char *path = arena_format(&loader->arena, "%s/connector.yaml", folder);
    const char *as_json = arena_format(&loader->arena, "%s/connector.json", folder);
    const struct node *top =
        node_load(loader, !file_exists(path) && file_exists(as_json) ? as_json : path, named_by, variables);
    if (!top)
        return NULL;
    if (override && override->kind == NODE_MAP)
        top = node_overlay(loader, top, override);
    else if (override && override->kind != NODE_NULL)
        loader_problem(loader, override, "\"override\" must be a map with keys of connector.yaml");

    struct system *system = options_read(loader, &connector_section, top);
    system->folder = folder;
    if (!system->connector_name)
        system->connector_name = basename(folder);
    return system;
}

struct system *connector_read(struct loader *loader, const char *name_or_folder)
{
    return read_connector(loader, name_or_folder, NULL, NULL, NODE_KEEP_VARIABLES);
}

static void prepare_base_url(struct loader *loader, struct system *system, const struct origin *top)
{
    if (!system->base_url)
        return;
    struct text url = text_trim(text_of(template_constant_text(loader, system, top, "base_url")));
    while (text_ends_with(url, "/"))
        url.length--;
    system->base_url = arena_string(&loader->arena, url);
    if (system->settings->length < system->declared_settings.count)
        return; /* a missing setting has been reported */
    load_check_url(loader, top, "base_url", system->base_url);
    if (strchr(system->base_url, '?'))
        loader_problem(loader, origin_of(top, "base_url"),
                       "\"base_url\" must not have a query; each request takes one");
}

/* A path that a setting gives is relative to the file with the system, and any other to the file that holds it. */
static const char *tls_file(struct loader *loader, const struct system *system, const char *key)
{
    const char *path = template_constant_text(loader, system, &system->tls->origin, key);
    if (!path)
        return NULL;
    const struct node *node = origin_of(&system->tls->origin, key);
    const struct node *named_by = text_starts_with(node->text, "{settings.") ? system->origin.node : node;
    path = file_beside(&loader->arena, named_by->file, path);
    if (!file_exists(path))
        loader_problem(loader, node, "\"%s\" names %s, which does not exist", key, path);
    return path;
}

static void prepare_rate_limit(struct loader *loader, struct rate_limit *limit)
{
    if (!limit->requests != !limit->per_ms)
        loader_problem(loader, limit->origin.node, "\"rate_limit\" needs both \"requests\" and \"per\"");
    if (limit->remaining_header && !limit->reset_header)
        loader_problem(loader, limit->origin.node, "\"remaining\" needs \"reset\"");
    limit->throttled = load_expression(loader, limit->throttled_node);
}

static void prepare_system(struct loader *loader, struct system *system, const struct origin *top)
{
    system->settings =
        settings_resolve(loader, &system->declared_settings, system->given_settings, system->origin.node);
    prepare_base_url(loader, system, top);
    system->tls->ca_file = tls_file(loader, system, "ca_file");
    system->tls->certificate_file = tls_file(loader, system, "certificate");
    system->tls->key_file = tls_file(loader, system, "key");
    prepare_rate_limit(loader, system->rate_limit);
    if (system->hooks_file)
        system->hooks = hooks_load(loader, system->hooks_file, origin_of(top, "hooks"));
    if (system->hooks)
        hooks_allow_only(loader, system->hooks, hook_names);
    if (system->auth)
        auth_prepare(loader, system, system->auth);
    LIST_EACH (datatype, &system->datatypes)
        datatype_prepare(loader, system, datatype);
    LIST_EACH (datatype, &system->datatypes)
        via_prepare(loader, system, datatype);
    LIST_EACH (datatype, &system->datatypes)
        refs_prepare(loader, system, datatype);
    LIST_EACH (datatype, &system->datatypes)
        completions_prepare(loader, datatype);
    completions_check_cycles(loader, system);
    if (system->webhook)
        webhook_prepare(loader, system, system->webhook);
}

void system_load(struct loader *loader, struct system *system)
{
    struct system *connector = system->connector
                                   ? read_connector(loader, system->connector, origin_of(&system->origin, "connector"),
                                                    system->override, NODE_FILL_VARIABLES)
                                   : NULL;
    if (!connector)
        return;
    const struct origin top = connector->origin;
    connector->origin = system->origin;
    connector->connector = system->connector;
    connector->given_settings = system->given_settings;
    connector->override = system->override;
    *system = *connector;
    prepare_system(loader, system, &top);
}
