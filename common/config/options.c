#include "common/config/options.h"

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/doc/path.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Every LIST_OF() has this layout. */
struct any_list {
    void *items;
    size_t count;
};

/* One option being read. */
struct reading {
    struct loader *loader;
    const struct option *option;
    const struct node *node;
};

static void fill_section(struct loader *loader, const struct section *section, const struct node *node, void *result);

static bool take_unit(struct text *rest, double *milliseconds)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"ms", 1}, {"s", 1e3}, {"min", 60e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t length = strlen(units[i].name);
        if (rest->length >= length && strncasecmp(rest->bytes, units[i].name, length) == 0) {
            *rest = text_trim(text_after(*rest, length));
            *milliseconds = units[i].milliseconds;
            return true;
        }
    }
    return false;
}

bool options_parse_duration(struct text text, int64_t *milliseconds)
{
    static const double longest_ms = 100 * 366 * 86400e3;
    double total = 0;
    struct text rest = text_is(text, "0") ? TEXT("0s") : text_trim(text);
    do {
        char digits[24] = "";
        size_t count = 0;
        for (; count < rest.length && count < sizeof digits - 1 && strchr("0123456789.", rest.bytes[count]); count++)
            digits[count] = rest.bytes[count];
        char *end = NULL;
        double amount = strtod(digits, &end);
        double unit = 0;
        rest = text_trim(text_after(rest, count));
        if (!count || *end || !take_unit(&rest, &unit))
            return false;
        total += amount * unit;
    } while (rest.length);
    *milliseconds = total <= longest_ms ? llround(total) : 0;
    return total <= longest_ms;
}

static void expected(const struct reading *reading, const char *what)
{
    const struct node *node = reading->node;
    const char *found = node->kind == NODE_LIST  ? "a list"
                        : node->kind == NODE_MAP ? "a map; text that starts with \"{\" needs quotes"
                                                 : arena_format(&reading->loader->arena, "\"%s\"", node->text.bytes);
    loader_problem(reading->loader, node, "\"%s\" must be %s, not %s", reading->option->name, what, found);
}

static const void *read_text(const struct reading *reading)
{
    const struct node *node = reading->node;
    enum option_type type = reading->option->type;
    if (!node_is_scalar(node)) {
        expected(reading, "text");
        return NULL;
    }
    if (type == OPTION_FILE)
        return file_beside(&reading->loader->arena, node->file, node->text.bytes);
    if (type != OPTION_PATH && type != OPTION_PATHS)
        return node->text.bytes;
    struct error error;
    const struct path *path = path_parse(&reading->loader->arena, node->text, &error);
    if (!path)
        loader_problem(reading->loader, node, "%s", error.message);
    return path;
}

static struct any_list read_texts(const struct reading *reading)
{
    bool listed = reading->node->kind == NODE_LIST;
    size_t count = listed ? reading->node->children.count : 1;
    const void **items = ARENA_ARRAY(&reading->loader->arena, const void *, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct reading item = *reading;
        item.node = listed ? &reading->node->children.items[i] : reading->node;
        items[kept] = read_text(&item);
        kept += items[kept] != NULL;
    }
    return (struct any_list){items, kept};
}

static bool read_boolean(const struct reading *reading)
{
    const char *text = reading->node->text.bytes;
    if (strcasecmp(text, "true") != 0 && strcasecmp(text, "false") != 0)
        expected(reading, "true or false");
    return strcasecmp(text, "true") == 0;
}

static int64_t read_integer(const struct reading *reading)
{
    const struct option *option = reading->option;
    struct arena *arena = &reading->loader->arena;
    int64_t value = 0;
    if (text_to_integer(text_trim(reading->node->text), &value) && value >= option->minimum &&
        (!option->maximum || value <= option->maximum))
        return value;
    const char *upper = option->maximum ? arena_format(arena, "to %" PRId64, option->maximum) : "upwards";
    expected(reading, arena_format(arena, "a whole number from %" PRId64 " %s", option->minimum, upper));
    return option->minimum;
}

static int64_t read_duration(const struct reading *reading)
{
    int64_t value = 0;
    if (!options_parse_duration(reading->node->text, &value))
        expected(reading, "a time with a unit, such as 500ms, 30s, 5m, 2h or 1d");
    else if (value < reading->option->minimum)
        expected(reading, arena_format(&reading->loader->arena, "at least %" PRId64 "ms", reading->option->minimum));
    return value;
}

static int read_choice(const struct reading *reading)
{
    const char *const *choices = reading->option->choices;
    const char *all = "";
    for (int i = 0; choices[i]; i++) {
        if (*choices[i] && strcasecmp(reading->node->text.bytes, choices[i]) == 0)
            return i;
        const char *separator = !*all ? "" : choices[i + 1] ? ", " : " or ";
        all = arena_format(&reading->loader->arena, "%s%s%s", all, separator, choices[i]);
    }
    expected(reading, all);
    return 0;
}

static struct any_list read_sections(const struct reading *reading)
{
    const struct section *section = reading->option->section;
    bool listed = reading->option->type == OPTION_SECTION_LIST;
    if (reading->node->kind != (listed ? NODE_LIST : NODE_MAP)) {
        expected(reading, listed ? "a list" : "a map of names");
        return (struct any_list){0};
    }
    size_t count = reading->node->children.count;
    char *items = arena_zeroed(&reading->loader->arena, count, section->size);
    for (size_t i = 0; i < count; i++)
        fill_section(reading->loader, section, &reading->node->children.items[i], items + i * section->size);
    return (struct any_list){items, count};
}

#define STORE(member, type, value) memcpy(member, (type[]){value}, sizeof(type))

static void read_option(const struct reading *reading, void *member)
{
    switch (reading->option->type) {
    case OPTION_TEXT:
    case OPTION_FILE:
    case OPTION_PATH:
        STORE(member, const void *, read_text(reading));
        break;
    case OPTION_TEXTS:
    case OPTION_PATHS:
        STORE(member, struct any_list, read_texts(reading));
        break;
    case OPTION_BOOLEAN:
        STORE(member, bool, read_boolean(reading));
        break;
    case OPTION_INTEGER:
        STORE(member, int64_t, read_integer(reading));
        break;
    case OPTION_DURATION:
        STORE(member, int64_t, read_duration(reading));
        break;
    case OPTION_CHOICE:
        STORE(member, int, read_choice(reading));
        break;
    case OPTION_NODE:
        STORE(member, const void *, reading->node);
        break;
    case OPTION_SECTION:
        STORE(member, const void *, options_read(reading->loader, reading->option->section, reading->node));
        break;
    case OPTION_SECTION_LIST:
    case OPTION_SECTION_MAP:
        STORE(member, struct any_list, read_sections(reading));
        break;
    }
}

static void refuse_unknown_keys(struct loader *loader, const struct section *section, const struct node *map)
{
    LIST_EACH (child, &map->children) {
        struct nearest nearest = {.wanted = child->key};
        const struct option *option = section->options;
        for (; option->name && strcmp(option->name, child->key) != 0; option++)
            nearest_offer(&nearest, option->name);
        if (!option->name)
            loader_problem(loader, &(struct node){.file = child->file, .line = child->key_line},
                           "unknown key \"%s\" in %s%s", child->key, section->title,
                           nearest_advice(&nearest, &loader->arena));
    }
}

static const struct node *fallback_node(struct loader *loader, const struct option *option, const struct node *section)
{
    struct node *node = ARENA_NEW(&loader->arena, struct node);
    *node = (struct node){.kind = option->type == OPTION_SECTION ? NODE_MAP : NODE_STRING,
                          .text = text_of(option->fallback),
                          .key = option->name,
                          .file = section->file,
                          .line = section->line};
    return node;
}

static void fill_section(struct loader *loader, const struct section *section, const struct node *node, void *result)
{
    STORE(result, struct origin, ((struct origin){node->key, node}));
    bool shortened = section->shorthand && node_is_scalar(node) && node->kind != NODE_NULL;
    bool misshapen = node->kind != NODE_MAP && node->kind != NODE_NULL && !shortened;
    if (misshapen)
        loader_problem(loader, node, "%s must be a map of keys and values", section->title);
    if (node->kind == NODE_MAP)
        refuse_unknown_keys(loader, section, node);
    for (const struct option *option = section->options; option->name; option++) {
        const struct node *value =
            shortened && strcmp(option->name, section->shorthand) == 0 ? node : node_get(node, option->name);
        if (value && value->kind == NODE_NULL && option->type != OPTION_NODE)
            value = NULL;
        if (!value && option->required && !misshapen)
            loader_problem(loader, node, "%s needs \"%s\"", section->title, option->name);
        if (!value && option->fallback)
            value = fallback_node(loader, option, node);
        if (value)
            read_option(&(struct reading){loader, option, value}, (char *)result + option->offset);
    }
}

void *options_read(struct loader *loader, const struct section *section, const struct node *node)
{
    void *result = arena_zeroed(&loader->arena, 1, section->size);
    fill_section(loader, section, node, result);
    return result;
}

const struct node *origin_of(const struct origin *origin, const char *key)
{
    const struct node *node = node_get(origin->node, key);
    return node ? node : origin->node;
}
