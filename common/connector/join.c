#include "common/connector/join.h"

#include "common/connector/refs.h"
#include "common/connector/template.h"

enum { DEEPEST_HIERARCHY = 100 };

/* Values are compared by their text, so 7 meets "7". One that is blank, or not a scalar, meets nothing. */
static void add_key(struct arena *arena, struct keys *keys, struct doc *const *parts, size_t count, size_t position)
{
    struct buffer key = {0};
    size_t whole = 0;
    for (; whole < count; whole++) {
        struct text part = doc_text(doc_is(parts[whole], DOC_ARRAY) ? doc_at(parts[whole], position) : parts[whole]);
        if (!part.length)
            break;
        if (whole)
            buffer_append_byte(&key, (char)JOIN_PART_SEPARATOR);
        buffer_append(&key, part);
    }
    if (whole == count)
        *LIST_ADD(arena, keys) = arena_copy(arena, buffer_text(&key));
    buffer_free(&key);
}

/* A part that is an array gives a key for each of its items. */
static struct keys keys_of(struct arena *arena, struct doc *const *parts, size_t count)
{
    struct keys keys = {0};
    size_t key_count = 1;
    for (size_t i = 0; i < count; i++)
        key_count = doc_is(parts[i], DOC_ARRAY) ? parts[i]->length : key_count;
    for (size_t position = 0; position < key_count; position++)
        add_key(arena, &keys, parts, count, position);
    return keys;
}

static struct doc *either(const struct path *path, struct doc *record, struct doc *raw)
{
    struct doc *value = path_get(path, record);
    return value ? value : path_get(path, raw);
}

/* Its name, and then its parent's id if there is a hierarchy. */
static struct doc *name_value(const struct join *join, struct arena *arena, struct doc *record, struct doc *raw)
{
    struct doc *value = doc_array(arena, 2);
    struct doc *name = either(join->fields.items[0], record, raw);
    struct doc *parent = join->parent ? either(join->parent, record, raw) : NULL;
    doc_push(arena, value, name ? name : doc_null());
    if (parent)
        doc_push(arena, value, parent);
    return value;
}

static struct doc *hop_value(const struct join *join, struct arena *arena, struct doc *record)
{
    struct doc *value = join->fields.count ? doc_object(arena, join->fields.count) : record;
    LIST_EACH (path, &join->fields) {
        struct doc *field = path_get(*path, record);
        value = field ? path_with(arena, *path, value, field) : value;
    }
    return value;
}

struct join_entry join_entry_of(const struct join *join, struct arena *arena, struct doc *record, struct doc *raw)
{
    struct doc **parts = ARENA_ARRAY(arena, struct doc *, join->far_keys.count);
    for (size_t i = 0; i < join->far_keys.count; i++)
        parts[i] = either(join->far_keys.items[i], record, raw);
    return (struct join_entry){
        .keys = keys_of(arena, parts, join->far_keys.count),
        .value = join->kind == JOIN_NAMES ? name_value(join, arena, record, raw) : hop_value(join, arena, record),
    };
}

/* One record being joined. */
struct joining {
    const struct join *join;
    struct arena *arena;
    const struct table *found;
    struct joined result;
};

static const char *describe_lack(const struct joining *joining, struct doc *const *parts)
{
    const struct join *join = joining->join;
    const char *lack = arena_format(joining->arena, "\"%s\" needs a %s", join->field->spelling, join->far->type);
    for (size_t i = 0; i < join->far_keys.count; i++)
        lack = arena_format(joining->arena, "%s %s %s is \"%.*s\"", lack, i ? "and whose" : "whose",
                            join->far_keys.items[i]->spelling, TEXT_ARGUMENTS(doc_text(parts[i])));
    return arena_format(joining->arena, "%s, and there is none", lack);
}

static struct doc *hop(struct joining *joining, const struct filling *filling)
{
    const struct join *join = joining->join;
    struct arena *arena = joining->arena;
    struct doc **parts = ARENA_ARRAY(arena, struct doc *, join->near_keys.count);
    for (size_t i = 0; i < join->near_keys.count; i++)
        parts[i] = template_fill(join->near_keys.items[i], arena, filling);
    joining->result.keys = keys_of(arena, parts, join->near_keys.count);
    struct doc *matches = doc_array(arena, 0);
    LIST_EACH (key, &joining->result.keys) {
        const struct doc *values = table_get(joining->found, *key);
        for (size_t i = 0; doc_at(values, i) && (join->many || !matches->length); i++)
            doc_push(arena, matches, values->items[i]);
    }
    if (join->kind == JOIN_BEFORE_WRITE && joining->result.keys.count && !matches->length)
        joining->result.lack = describe_lack(joining, parts);
    if (join->kind == JOIN_BEFORE_WRITE && !joining->result.keys.count)
        return NULL;
    return join->many ? matches : matches->length ? matches->items[0] : doc_null();
}

/* Some systems give the whole record where they take its id. */
static struct text id_in(const struct join *join, struct doc *reference)
{
    const struct doc *id = doc_is(reference, DOC_OBJECT) ? path_get(join->far_keys.items[0], reference) : reference;
    return ref_is_none(id) ? TEXT("") : doc_text(id);
}

static struct doc *lacking(struct joining *joining, struct text id, const char *why)
{
    const struct join *join = joining->join;
    joining->result.lack = arena_format(joining->arena, "\"%s\" leads to %s %.*s, which %s", join->field->spelling,
                                        join->far->type, TEXT_ARGUMENTS(id), why);
    return doc_null();
}

static struct doc *name_of(struct joining *joining, struct doc *reference)
{
    const struct join *join = joining->join;
    struct doc *upwards[DEEPEST_HIERARCHY];
    size_t depth = 0;
    for (struct text id = id_in(join, reference); id.length;) {
        if (depth == DEEPEST_HIERARCHY)
            return lacking(joining, id, "is its own ancestor, or more than 100 levels deep");
        *LIST_ADD(joining->arena, &joining->result.keys) = id;
        const struct doc *value = doc_at(table_get(joining->found, id), 0);
        if (!value)
            return lacking(joining, id, "has not been read");
        upwards[depth++] = doc_at(value, 0);
        id = id_in(join, doc_at(value, 1));
    }
    if (!depth || !join->parent)
        return depth ? upwards[0] : doc_null();
    struct doc *path = doc_array(joining->arena, depth);
    while (depth)
        doc_push(joining->arena, path, upwards[--depth]);
    return path;
}

static struct doc *names(struct joining *joining, struct doc *references)
{
    if (!doc_is(references, DOC_ARRAY))
        return references ? name_of(joining, references) : NULL;
    struct doc *all = doc_array(joining->arena, references->length);
    for (size_t i = 0; i < references->length; i++)
        doc_push(joining->arena, all, name_of(joining, references->items[i]));
    return all;
}

struct joined join_record(const struct join *join, struct arena *arena, struct doc *record, struct doc *id,
                          const struct table *found)
{
    struct joining joining = {join, arena, found, {0}};
    struct doc *value = join->kind == JOIN_NAMES
                            ? names(&joining, path_get(join->field, record))
                            : hop(&joining, &(struct filling){{[PLACEHOLDER_ID] = id, [PLACEHOLDER_FIELD] = record}});
    if (!join->field->steps.count)
        joining.result.record = doc_is(value, DOC_OBJECT) ? doc_overlay(arena, record, value) : record;
    else
        joining.result.record = value ? path_with(arena, join->field, record, value) : record;
    return joining.result;
}
