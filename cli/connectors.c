#include "cli/commands.h"
#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/connector/via.h"
#include "common/doc/json.h"

#include <stdio.h>

struct entry {
    const char *system; /* that uses it; NULL in the list of shipped ones */
    const char *source;
};

struct entries {
    struct entry *items;
    size_t count;
};

/* The workspace is only skimmed, so that this works before its variables are set. */
static struct entries list_entries(struct loader *loader)
{
    struct entries entries = {0};
    struct strings shipped = connectors_shipped(&loader->arena);
    LIST_EACH (name, &shipped)
        LIST_ADD(&loader->arena, &entries)->source = *name;
    const struct node *top =
        file_exists("syncline.yaml") ? node_load(loader, "syncline.yaml", NULL, NODE_KEEP_VARIABLES) : NULL;
    const struct node *systems = node_get(top, "systems");
    for (size_t i = 0; systems && i < systems->children.count; i++) {
        const struct node *connector = node_get(&systems->children.items[i], "connector");
        if (connector && connector->kind == NODE_STRING)
            *LIST_ADD(&loader->arena, &entries) = (struct entry){systems->children.items[i].key, connector->text.bytes};
    }
    return entries;
}

static void add_text(struct arena *arena, struct doc *object, const char *key, const char *value)
{
    if (value)
        doc_add(arena, object, text_of(key), doc_string(arena, text_of(value)));
}

static struct doc *describe_setting(struct arena *arena, const struct setting *setting)
{
    struct doc *doc = doc_object(arena, 0);
    add_text(arena, doc, "name", setting->origin.name);
    doc_add(arena, doc, TEXT("required"), doc_boolean(!setting->fallback));
    doc_add(arena, doc, TEXT("secret"), doc_boolean(setting->secret));
    if (setting->fallback && !setting->secret)
        doc_add(arena, doc, TEXT("default"), node_to_doc(arena, setting->fallback));
    add_text(arena, doc, "category", setting->category);
    add_text(arena, doc, "help", setting->help);
    return doc;
}

static const char *notes_on_listing(struct arena *arena, const struct listing *listing)
{
    return listing && listing->paging ? arena_format(arena, " (%s paging)", paging_names[listing->paging->type]) : "";
}

static const char *notes_on_writing(struct arena *arena, const struct writing *writing)
{
    if (writing && writing->batch)
        return arena_format(arena, " (batches of %d%s)", (int)writing->batch->size, writing->upsert ? ", upsert" : "");
    return writing && writing->upsert ? " (upsert)" : writing && writing->idempotency_header ? " (idempotent)" : "";
}

/* An object from each operation to its endpoint. */
static struct doc *describe_datatype(struct arena *arena, const struct datatype *datatype)
{
    const struct listing *deleted = datatype->deleted ? datatype->deleted->list : NULL;
    const struct {
        const char *operation;
        const void *request; /* the first member of each */
        const char *notes;
    } rows[] = {
        {"list", datatype->list, notes_on_listing(arena, datatype->list)},
        {"get", datatype->get, ""},
        {"find", datatype->find, ""},
        {"insert", datatype->insert, notes_on_writing(arena, datatype->insert)},
        {"update", datatype->update, notes_on_writing(arena, datatype->update)},
        {"delete", datatype->delete, notes_on_writing(arena, datatype->delete)},
        {"deleted", deleted, notes_on_listing(arena, deleted)},
    };
    struct doc *doc = doc_object(arena, 0);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct request *request = rows[i].request;
        if (request && request->path_node)
            add_text(arena, doc, rows[i].operation,
                     arena_format(arena, "%s %.*s%s", request_method(request, rows[i].operation),
                                  TEXT_ARGUMENTS(request->path_node->text), rows[i].notes));
    }
    if (datatype->via)
        add_text(arena, doc, "via", datatype->via->datatype_name);
    if (datatype->list && datatype->list->for_each && !datatype->list->request.path_node)
        add_text(arena, doc, "list", arena_format(arena, "embedded in %s", datatype->list->for_each));
    return doc;
}

static struct doc *describe(struct arena *arena, const struct system *connector, const char *source)
{
    struct doc *doc = doc_object(arena, 0);
    struct doc *settings = doc_array(arena, 0);
    struct doc *datatypes = doc_object(arena, 0);
    LIST_EACH (setting, &connector->declared_settings)
        doc_push(arena, settings, describe_setting(arena, setting));
    LIST_EACH (datatype, &connector->datatypes)
        doc_add(arena, datatypes, text_of(datatype->origin.name), describe_datatype(arena, datatype));
    add_text(arena, doc, "name", connector->connector_name);
    add_text(arena, doc, "version", connector->version);
    add_text(arena, doc, "description", connector->description);
    add_text(arena, doc, "connector", source);
    add_text(arena, doc, "base_url", connector->base_url);
    add_text(arena, doc, "auth", connector->auth ? auth_names[connector->auth->type] : "none");
    doc_add(arena, doc, TEXT("webhook"), doc_boolean(connector->webhook));
    doc_add(arena, doc, TEXT("settings"), settings);
    doc_add(arena, doc, TEXT("datatypes"), datatypes);
    return doc;
}

static const char *field(struct arena *arena, const struct doc *doc, const char *key)
{
    return arena_string(arena, doc_text(doc_get(doc, text_of(key))));
}

static void print_summary(struct arena *arena, const struct doc *doc)
{
    const struct doc *datatypes = doc_get(doc, TEXT("datatypes"));
    printf("%-16s %-28s", field(arena, doc, "name"), field(arena, doc, "connector"));
    for (size_t i = 0; i < datatypes->length; i++)
        printf("%s%.*s", i ? ", " : " ", TEXT_ARGUMENTS(datatypes->members[i].key));
    putchar('\n');
}

static void print_setting(struct arena *arena, const struct doc *setting)
{
    const struct doc *fallback = doc_get(setting, TEXT("default"));
    const char *need = fallback ? arena_format(arena, "default %s", json_text(arena, fallback).bytes)
                       : doc_is(doc_get(setting, TEXT("required")), DOC_TRUE) ? "required"
                                                                              : "optional";
    const char *help = field(arena, setting, "help");
    printf("  %-16s %s%s%s%s\n", field(arena, setting, "name"), need,
           doc_is(doc_get(setting, TEXT("secret")), DOC_TRUE) ? ", secret" : "", *help ? ": " : "", help);
}

static void print_details(struct arena *arena, const struct doc *doc)
{
    const char *description = field(arena, doc, "description");
    printf("%s, version %s%s%s\n\n", field(arena, doc, "name"), field(arena, doc, "version"), *description ? ": " : "",
           description);
    printf("Base URL  %s\nLogin     %s\nWebhook   %s\n", field(arena, doc, "base_url"), field(arena, doc, "auth"),
           doc_is(doc_get(doc, TEXT("webhook")), DOC_TRUE) ? "yes" : "no");
    const struct doc *settings = doc_get(doc, TEXT("settings"));
    if (settings->length)
        puts("\nSettings");
    for (size_t i = 0; i < settings->length; i++)
        print_setting(arena, settings->items[i]);
    const struct doc *datatypes = doc_get(doc, TEXT("datatypes"));
    for (const struct doc_member *datatype = datatypes->members; datatype < datatypes->members + datatypes->length;
         datatype++) {
        printf("\n%.*s\n", TEXT_ARGUMENTS(datatype->key));
        const struct doc *operations = datatype->value;
        for (size_t i = 0; i < operations->length; i++)
            printf("  %-8.*s %.*s\n", TEXT_ARGUMENTS(operations->members[i].key),
                   TEXT_ARGUMENTS(doc_text(operations->members[i].value)));
    }
}

static bool show(struct loader *loader, const char *source, bool json,
                 void (*print)(struct arena *, const struct doc *))
{
    const struct system *connector = connector_read(loader, source);
    if (!connector)
        return false;
    const struct doc *doc = describe(&loader->arena, connector, source);
    if (json)
        printf("%.*s\n", TEXT_ARGUMENTS(json_text(&loader->arena, doc)));
    else
        print(&loader->arena, doc);
    return true;
}

/* A name is a shipped connector's, a system's, or that of a system's connector. Anything else may be a folder. */
static const char *source_of(struct loader *loader, const struct entries *entries, const char *name)
{
    LIST_EACH (entry, entries) {
        const struct system *own = entry->system ? connector_read(loader, entry->source) : NULL;
        if (strcmp(entry->system ? entry->system : entry->source, name) == 0 ||
            (own && strcmp(own->connector_name, name) == 0))
            return entry->source;
    }
    return name;
}

static bool is_repeat(const struct entries *entries, const struct entry *entry)
{
    const struct entry *first = entries->items;
    while (strcmp(first->source, entry->source) != 0)
        first++;
    return first != entry;
}

static enum status run(const struct invocation *invocation)
{
    struct loader loader = {0};
    struct entries entries = list_entries(&loader);
    bool json = invocation_flag(invocation, "json");
    bool shown = true;
    if (invocation->argument_count) {
        shown = show(&loader, source_of(&loader, &entries, invocation->arguments[0]), json, print_details);
    } else {
        LIST_EACH (entry, &entries)
            shown = (is_repeat(&entries, entry) || show(&loader, entry->source, json, print_summary)) && shown;
        if (!entries.count && !json)
            puts("No connectors here. docs/connectors.md shows how to write one.");
    }
    if (!shown)
        loader_report(&loader);
    arena_free(&loader.arena);
    return shown ? STATUS_DONE : STATUS_USAGE;
}

const struct command connectors_command = {
    .name = "connectors",
    .usage = "[NAME]",
    .summary = "List the connectors, or show one's settings, capabilities and endpoints",
    .most_arguments = 1,
    .flags = {JSON_FLAG},
    .run = run,
};
