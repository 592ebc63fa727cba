#include "common/doc/path.h"

static bool parse_brackets(struct text *rest, struct path_step *step, struct error *error)
{
    *rest = text_after(*rest, 1);
    if (text_starts_with(*rest, "\"") || text_starts_with(*rest, "'")) {
        char quote = rest->bytes[0];
        *rest = text_after(*rest, 1);
        step->key = text_cut(rest, quote);
        if (!text_starts_with(*rest, "]"))
            return error_set(error, "a quoted key must end with %c]", quote);
        *rest = text_after(*rest, 1);
        return true;
    }
    int64_t position = 0;
    if (!memchr(rest->bytes, ']', rest->length) || !text_to_integer(text_cut(rest, ']'), &position))
        return error_set(error, "brackets must hold a position or a quoted key");
    step->position = (size_t)position;
    return position > 0 || error_set(error, "positions count from 1");
}

static bool parse_step(struct text *rest, bool first, struct path_step *step, struct error *error)
{
    if (rest->bytes[0] == '[')
        return parse_brackets(rest, step, error);
    if (!first && rest->bytes[0] != '.')
        return error_set(error, "a dot must follow the brackets");
    *rest = text_after(*rest, !first);
    step->key = (struct text){rest->bytes, strcspn(rest->bytes, ".[")};
    *rest = text_after(*rest, step->key.length);
    return step->key.length || error_set(error, "a key is missing beside a dot");
}

struct path *path_parse(struct arena *arena, struct text spelling, struct error *error)
{
    struct text rest = arena_copy(arena, text_trim(spelling));
    struct path *path = ARENA_NEW(arena, struct path);
    path->spelling = rest.bytes;
    if (text_is(rest, "."))
        return path;
    while (rest.length) {
        bool first = path->steps.count == 0;
        if (!parse_step(&rest, first, LIST_ADD(arena, &path->steps), error)) {
            error_format(error, "\"%s\" is not a path: %s", path->spelling, error->message);
            return NULL;
        }
    }
    return path;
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
