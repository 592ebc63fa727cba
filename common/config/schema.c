#include "common/config/schema.h"

#include "common/doc/json.h"

#include <ctype.h>
#include <inttypes.h>

/* Sections are defined once and referred to, since some are used in many places, or inside themselves. */
struct generator {
    struct arena *arena;
    LIST_OF(const struct section *) sections;
};

static struct doc *literal(struct arena *arena, const char *json)
{
    struct error error;
    return json_parse_copy(arena, text_of(json), &error);
}

static void set_text(struct arena *arena, struct doc *object, const char *key, const char *text)
{
    doc_set(arena, object, text_of(key), doc_string(arena, text_of(text)));
}

/* "a rule" is defined as "rule". A title that an earlier section has gets a number. */
static const char *name_of(const struct generator *generator, size_t index)
{
    const char *title = generator->sections.items[index]->title;
    size_t namesakes = 0;
    for (size_t i = 0; i < index; i++)
        namesakes += strcmp(generator->sections.items[i]->title, title) == 0;
    struct text rest = text_of(title);
    struct text article = text_cut(&rest, ' ');
    rest = text_is(article, "a") || text_is(article, "an") || text_is(article, "the") ? rest : text_of(title);
    struct buffer name = {0};
    for (size_t i = 0; i < rest.length; i++)
        if (isalnum((unsigned char)rest.bytes[i]) || strchr(" _.", rest.bytes[i]))
            buffer_append_byte(&name, rest.bytes[i] == ' ' ? '_' : rest.bytes[i]);
    if (namesakes)
        buffer_format(&name, "_%zu", namesakes + 1);
    const char *string = arena_string(generator->arena, buffer_text(&name));
    buffer_free(&name);
    return string;
}

static const char *reference_to(struct generator *generator, const struct section *section)
{
    size_t index = 0;
    while (index < generator->sections.count && generator->sections.items[index] != section)
        index++;
    if (index == generator->sections.count)
        *LIST_ADD(generator->arena, &generator->sections) = section;
    return arena_format(generator->arena, "{\"$ref\":\"#/definitions/%s\"}", name_of(generator, index));
}

/* Any scalar may be a ${VARIABLE}, and an empty value counts as none. */
#define SCALAR "\"string\",\"number\",\"boolean\",\"null\""
#define VARIABLE "\"pattern\":\"\\\\$\\\\{\""

static const char *choices_of(struct arena *arena, const struct option *option)
{
    struct doc *choices = doc_array(arena, 0);
    for (const char *const *choice = option->choices; *choice; choice++)
        if (**choice)
            doc_push(arena, choices, doc_string(arena, text_of(*choice)));
    doc_push(arena, choices, doc_null());
    return arena_format(arena, "{\"anyOf\":[{\"enum\":%s},{\"type\":\"string\"," VARIABLE "}]}",
                        json_text(arena, choices).bytes);
}

static const char *shape_of(struct generator *generator, const struct option *option)
{
    struct arena *arena = generator->arena;
    const char *section = option->section ? reference_to(generator, option->section) : NULL;
    switch (option->type) {
    case OPTION_TEXT:
    case OPTION_FILE:
    case OPTION_PATH:
        return "{\"type\":[" SCALAR "]}";
    case OPTION_TEXTS:
    case OPTION_PATHS:
        return "{\"type\":[\"array\"," SCALAR "],\"items\":{\"type\":[" SCALAR "]}}";
    case OPTION_BOOLEAN:
        return "{\"type\":[\"boolean\",\"string\",\"null\"]," VARIABLE "}";
    case OPTION_INTEGER:
        return arena_format(
            arena, "{\"type\":[\"integer\",\"string\",\"null\"]," VARIABLE ",\"minimum\":%" PRId64 "%s}",
            option->minimum, option->maximum ? arena_format(arena, ",\"maximum\":%" PRId64, option->maximum) : "");
    case OPTION_DURATION:
        return "{\"type\":[\"string\",\"integer\",\"null\"],\"maximum\":0,"
               "\"pattern\":\"^(0|([0-9.]+ *(ms|s|min|m|h|d) *)+)$|\\\\$\\\\{\"}";
    case OPTION_CHOICE:
        return choices_of(arena, option);
    case OPTION_SECTION:
        return arena_format(arena, "{\"allOf\":[%s]}", section);
    case OPTION_SECTION_LIST:
        return arena_format(arena, "{\"type\":[\"array\",\"null\"],\"items\":%s}", section);
    case OPTION_SECTION_MAP:
        return arena_format(arena, "{\"type\":[\"object\",\"null\"],\"additionalProperties\":%s}", section);
    case OPTION_NODE:
        break;
    }
    return "{}";
}

static struct doc *describe_option(struct generator *generator, const struct option *option)
{
    struct arena *arena = generator->arena;
    struct doc *schema = doc_object(arena, 0);
    if (option->help)
        set_text(arena, schema, "description", option->help);
    if (option->fallback && (option->type == OPTION_BOOLEAN || option->type == OPTION_INTEGER))
        doc_set(arena, schema, TEXT("default"), literal(arena, option->fallback));
    else if (option->fallback && !option->section)
        set_text(arena, schema, "default", option->fallback);
    return doc_overlay(arena, schema, literal(arena, shape_of(generator, option)));
}

static struct doc *describe_section(struct generator *generator, const struct section *section)
{
    struct arena *arena = generator->arena;
    struct doc *schema =
        literal(arena, section->shorthand ? "{\"type\":[\"object\"," SCALAR "],\"additionalProperties\":false}"
                                          : "{\"type\":[\"object\",\"null\"],\"additionalProperties\":false}");
    struct doc *properties = doc_object(arena, 0);
    struct doc *required = doc_array(arena, 0);
    for (const struct option *option = section->options; option->name; option++) {
        doc_set(arena, properties, text_of(option->name), describe_option(generator, option));
        if (option->required)
            doc_push(arena, required, doc_string(arena, text_of(option->name)));
    }
    if (required->length)
        doc_set(arena, schema, TEXT("required"), required);
    doc_set(arena, schema, TEXT("properties"), properties);
    return schema;
}

struct doc *schema_of(struct arena *arena, const struct section *file)
{
    struct generator generator = {.arena = arena};
    struct doc *schema = doc_object(arena, 0);
    set_text(arena, schema, "$schema", "http://json-schema.org/draft-07/schema#");
    set_text(arena, schema, "title", arena_format(arena, "syncline: %s", file->title));
    schema = doc_overlay(arena, schema, describe_section(&generator, file));
    struct doc *definitions = doc_object(arena, 0);
    for (size_t i = 0; i < generator.sections.count; i++) /* which grows meanwhile */
        doc_set(arena, definitions, text_of(name_of(&generator, i)),
                describe_section(&generator, generator.sections.items[i]));
    doc_set(arena, schema, TEXT("definitions"), definitions);
    return schema;
}
