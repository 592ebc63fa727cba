#include "common/doc/path.h"

#include <ctype.h>

struct reading {
    struct text rest;
    bool pattern;
    int next_iterator;
    bool after_colon;
    struct error *error;
};

static bool take_iterator(struct reading *reading, struct path_step *step, int iterator)
{
    *step = (struct path_step){.iterates = true, .iterator = iterator};
    reading->next_iterator = iterator + 1;
    return iterator < PATH_ITERATORS || error_set(reading->error, "there are only ten iterators");
}

static bool parse_brackets(struct reading *reading, struct path_step *step)
{
    struct text *rest = &reading->rest;
    *rest = text_after(*rest, 1);
    if (text_starts_with(*rest, "\"") || text_starts_with(*rest, "'")) {
        char quote = rest->bytes[0];
        *rest = text_after(*rest, 1);
        step->key = text_cut(rest, quote);
        if (!text_starts_with(*rest, "]"))
            return error_set(reading->error, "a quoted key must end with %c]", quote);
        *rest = text_after(*rest, 1);
        return true;
    }
    struct text inside = memchr(rest->bytes, ']', rest->length) ? text_trim(text_cut(rest, ']')) : TEXT("");
    if (reading->pattern && inside.length == 2 && inside.bytes[0] == '$' && isdigit((unsigned char)inside.bytes[1]))
        return take_iterator(reading, step, inside.bytes[1] - '0');
    int64_t position = 0;
    if (!text_to_integer(inside, &position))
        return error_set(reading->error, "brackets must hold a position%s or a quoted key",
                         reading->pattern ? ", an iterator from $0 to $9" : "");
    step->position = (size_t)position;
    return position > 0 || error_set(reading->error, "positions count from 1");
}

static bool parse_step(struct reading *reading, bool first, struct path_step *step)
{
    struct text *rest = &reading->rest;
    if (rest->bytes[0] == '[')
        return parse_brackets(reading, step);
    bool colon = reading->pattern && rest->bytes[0] == ':' && !first;
    reading->after_colon = colon && !reading->after_colon;
    if (reading->after_colon) /* the colon stays, to serve as the next key's dot */
        return take_iterator(reading, step, reading->next_iterator);
    if (!first && !colon && rest->bytes[0] != '.')
        return error_set(reading->error, "a dot must follow the brackets");
    *rest = text_after(*rest, !first);
    step->key = (struct text){rest->bytes, strcspn(rest->bytes, reading->pattern ? ".[:" : ".[")};
    *rest = text_after(*rest, step->key.length);
    return step->key.length || error_set(reading->error, "a key is missing beside a %s", colon ? "colon" : "dot");
}

static struct path *parse(struct arena *arena, struct text spelling, bool pattern, struct error *error)
{
    struct reading reading = {.rest = arena_copy(arena, text_trim(spelling)), .pattern = pattern, .error = error};
    struct path *path = ARENA_NEW(arena, struct path);
    path->spelling = reading.rest.bytes;
    if (text_is(reading.rest, "."))
        return path;
    while (reading.rest.length) {
        bool first = path->steps.count == 0;
        if (!parse_step(&reading, first, LIST_ADD(arena, &path->steps))) {
            error_format(error, "\"%s\" is not a path: %s", path->spelling, error->message);
            return NULL;
        }
    }
    return path;
}

struct path *path_parse(struct arena *arena, struct text spelling, struct error *error)
{
    return parse(arena, spelling, false, error);
}

struct path *path_parse_pattern(struct arena *arena, struct text spelling, struct error *error)
{
    return parse(arena, spelling, true, error);
}

bool path_equal(const struct path *left, const struct path *right)
{
    bool equal = left->steps.count == right->steps.count;
    for (size_t i = 0; equal && i < left->steps.count; i++) {
        const struct path_step *one = &left->steps.items[i];
        const struct path_step *other = &right->steps.items[i];
        equal =
            one->iterates == other->iterates && one->position == other->position && text_equal(one->key, other->key);
    }
    return equal;
}

void path_write_step(struct buffer *spelling, const struct path_step *step)
{
    bool odd = !step->key.length;
    for (size_t i = 0; i < step->key.length; i++)
        odd = odd || strchr(".[]: ", step->key.bytes[i]);
    if (step->iterates)
        buffer_format(spelling, "[$%d]", step->iterator);
    else if (step->position)
        buffer_format(spelling, "[%zu]", step->position);
    else if (odd)
        buffer_format(spelling, "[\"%.*s\"]", TEXT_ARGUMENTS(step->key));
    else
        buffer_format(spelling, "%s%.*s", spelling->length ? "." : "", TEXT_ARGUMENTS(step->key));
}

struct doc *path_get(const struct path *path, struct doc *doc)
{
    for (size_t i = 0; path && doc && i < path->steps.count; i++) {
        const struct path_step *step = &path->steps.items[i];
        doc = step->position ? doc_at(doc, step->position - 1) : doc_get(doc, step->key);
    }
    return doc;
}

struct doc *path_with(struct arena *arena, const struct path *path, struct doc *doc, struct doc *value)
{
    if (!path->steps.count)
        return value;
    const struct path_step *step = path->steps.items;
    const struct path rest = {.steps = {path->steps.items + 1, path->steps.count - 1}};
    if (!step->position) {
        struct doc *object = doc_is(doc, DOC_OBJECT) ? doc_copy_shallow(arena, doc) : doc_object(arena, 1);
        doc_set(arena, object, step->key, path_with(arena, &rest, doc_get(object, step->key), value));
        return object;
    }
    struct doc *array = doc_is(doc, DOC_ARRAY) ? doc_copy_shallow(arena, doc) : doc_array(arena, 1);
    while (array->length < step->position)
        doc_push(arena, array, doc_null());
    array->items[step->position - 1] = path_with(arena, &rest, array->items[step->position - 1], value);
    return array;
}
