#include "common/config/settings.h"

#include "common/base/secret.h"

struct given_setting {
    struct setting declaration;
    const struct node *value;
};

static const char *const type_names[] = {"any", "string", "number", "integer", "boolean", NULL};

/* `value` comes first, so that a plain declaration can use the rest of the table. */
static const struct option options[] = {
    {OPTION("value", NODE, struct given_setting, value), .help = "The setting's value"},
    {OPTION("type", CHOICE, struct setting, type), .choices = type_names, .fallback = "any",
     .help = "What the value must be; text from a variable is converted to it"},
    {OPTION("default", NODE, struct setting, fallback), .help = "Without a default, the setting is required"},
    {OPTION("secret", BOOLEAN, struct setting, secret), .help = "Keeps the value out of logs and messages"},
    {OPTION("category", TEXT, struct setting, category), .help = "The heading under which the setting is listed"},
    {OPTION("help", TEXT, struct setting, help), .help = "What the setting means, or where to find its value"},
    {0},
};

const struct section setting_section = {.title = "a setting", .size = sizeof(struct setting), .options = options + 1};
const struct section given_setting_section = {
    .title = "a setting", .size = sizeof(struct given_setting), .options = options};

/* NULL if the node is not of that type. Its text decides, since a variable or a command line gives only text. */
static struct doc *convert(struct arena *arena, enum setting_type type, const struct node *node)
{
    if (type == SETTING_ANY || node->kind == NODE_NULL)
        return node_to_doc(arena, node);
    if (!node_is_scalar(node))
        return NULL;
    if (type == SETTING_STRING)
        return doc_string(arena, node->text);
    struct text text = text_trim(node->text);
    int64_t integer = 0;
    if (type == SETTING_INTEGER)
        return text_to_integer(text, &integer) ? doc_integer(arena, integer) : NULL;
    if (type == SETTING_NUMBER)
        return doc_is_number_text(text) ? doc_number(arena, text) : NULL;
    const char *word = arena_string(arena, text);
    bool truth = strcasecmp(word, "true") == 0;
    return truth || strcasecmp(word, "false") == 0 ? doc_boolean(truth) : NULL;
}

static struct doc *checked_value(struct loader *loader, const struct setting *setting, const struct node *node)
{
    static const char *const wanted[] = {[SETTING_STRING] = "text",
                                         [SETTING_NUMBER] = "a number, such as 21 or 0.5",
                                         [SETTING_INTEGER] = "a whole number",
                                         [SETTING_BOOLEAN] = "true or false"};
    if (setting->secret)
        secret_register(node->text);
    struct doc *value = convert(&loader->arena, setting->type, node);
    if (!value)
        loader_problem(loader, node, "the setting \"%s\" must be %s", setting->origin.name, wanted[setting->type]);
    return value;
}

/* The node that holds the setting's value: the given one, or else the default. NULL after a problem. */
static const struct node *chosen_node(struct loader *loader, const struct setting *setting, const struct node *given,
                                      const struct node *needed_by)
{
    if (given && given->kind != NODE_NULL)
        return given;
    if (!setting->fallback)
        loader_problem(loader, given ? given : needed_by, "the setting \"%s\" is missing%s%s", setting->origin.name,
                       setting->help ? ": " : "", setting->help ? setting->help : "");
    return setting->fallback;
}

/* A map is a declaration if it says what only declarations say; any other map is a value. */
static bool is_declaration(const struct node *node)
{
    return node_get(node, "value") || node_get(node, "default") ||
           (node_get(node, "type") && (node->children.count == 1 || node_get(node, "help")));
}

/* Replaces each declaration in a flow's settings with its value, and stores all the values in `values`. */
static const struct node *unwrap(struct loader *loader, const struct node *given, struct doc *values)
{
    struct node *plain = ARENA_NEW(&loader->arena, struct node);
    plain->kind = NODE_MAP;
    LIST_EACH (child, &given->children) {
        const struct setting *setting = &(struct setting){0};
        const struct node *node = child;
        if (is_declaration(child)) {
            const struct given_setting *declared = options_read(loader, &given_setting_section, child);
            setting = &declared->declaration;
            node = chosen_node(loader, setting, declared->value, child);
        }
        struct doc *value = node ? checked_value(loader, setting, node) : NULL;
        if (!value)
            continue;
        doc_set(&loader->arena, values, text_of(child->key), value);
        struct node *entry = LIST_ADD(&loader->arena, &plain->children);
        *entry = *node;
        entry->key = child->key;
    }
    return plain;
}

static bool is_given(struct loader *loader, const struct node *given)
{
    if (given && given->kind != NODE_MAP && given->kind != NODE_NULL)
        loader_problem(loader, given, "\"settings\" must be a map of names and values");
    return given && given->kind == NODE_MAP;
}

static void add_declared(struct loader *loader, const struct settings *declared, const struct node *given,
                         const struct node *needed_by, struct doc *values)
{
    LIST_EACH (setting, declared) {
        const struct node *node = chosen_node(loader, setting, node_get(given, setting->origin.name), needed_by);
        struct doc *value = node ? checked_value(loader, setting, node) : NULL;
        if (value)
            doc_set(&loader->arena, values, text_of(setting->origin.name), value);
    }
}

static void refuse_undeclared(struct loader *loader, const struct settings *declared, const struct node *given)
{
    LIST_EACH (child, &given->children) {
        struct nearest nearest = {.wanted = child->key};
        bool known = false;
        LIST_EACH (setting, declared) {
            known = known || strcmp(setting->origin.name, child->key) == 0;
            nearest_offer(&nearest, setting->origin.name);
        }
        if (!known)
            loader_problem(loader, &(struct node){.file = child->file, .line = child->key_line},
                           "unknown setting \"%s\"%s", child->key, nearest_advice(&nearest, &loader->arena));
    }
}

struct doc *settings_resolve(struct loader *loader, const struct settings *declared, const struct node *given,
                             const struct node *needed_by)
{
    struct doc *values = doc_object(&loader->arena, declared->count);
    if (is_given(loader, given))
        refuse_undeclared(loader, declared, given);
    add_declared(loader, declared, given, needed_by, values);
    return values;
}

struct doc *settings_resolve_open(struct loader *loader, const struct settings *declared, const struct node *given,
                                  const struct node *needed_by)
{
    struct doc *values = doc_object(&loader->arena, 0);
    const struct node *plain = is_given(loader, given) ? unwrap(loader, given, values) : NULL;
    if (declared)
        add_declared(loader, declared, plain, needed_by, values);
    return values;
}
