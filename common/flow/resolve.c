#include "common/flow/resolve.h"

#include "common/bus/envelope.h"
#include "common/connector/refs.h"
#include "common/functions/unicode.h"

struct resolving {
    const struct resolver *resolver;
    const struct reference *reference;
    struct resolution *resolution;
};

static struct doc *refuse(const struct resolving *resolving, const char *expected, const struct doc *value)
{
    const char *found = doc_text(value).length > ENVELOPE_LONGEST_ID / 2 ? "so long a text"
                        : doc_is_blank(value)                            ? "a blank"
                                                                         : doc_kind_name(value);
    resolving->resolution->problem = arena_format(resolving->resolver->arena, "%s must be %s, not %s",
                                                  resolving->reference->path->spelling, expected, found);
    return NULL;
}

static struct doc *meet(const struct resolving *resolving, struct need need)
{
    const struct resolver *resolver = resolving->resolver;
    need.reference = resolving->reference;
    struct doc *id = resolver->find(resolver->context, &need);
    if (!id) {
        *LIST_ADD(resolver->arena, &resolving->resolution->unmet) = need;
        resolving->resolution->is_blocked |= !need.reference->optional;
    }
    return id;
}

static struct doc *resolve_id(const struct resolving *resolving, struct doc *value)
{
    if (!id_is_usable(value) && !doc_is(value, DOC_OBJECT))
        return refuse(resolving, "an id", value);
    struct text id = datatype_id_text(resolving->resolver->arena, value);
    return id.length <= ENVELOPE_LONGEST_ID ? meet(resolving, (struct need){.id = id})
                                            : refuse(resolving, "an id", value);
}

/* A name is known by its parent's id and its letters without case. */
static struct doc *resolve_name(const struct resolving *resolving, struct doc *name, struct doc *parent_id)
{
    static struct buffer id;
    struct arena *arena = resolving->resolver->arena;
    struct text letters = unicode_trim(doc_text(name));
    if (!id_is_usable(name) || !letters.length || letters.length > ENVELOPE_LONGEST_ID / 2)
        return refuse(resolving, "a name", name);
    buffer_clear(&id);
    if (resolving->reference->ref->parent)
        buffer_format(&id, "%.*s/", TEXT_ARGUMENTS(parent_id ? datatype_id_text(arena, parent_id) : TEXT("")));
    unicode_fold(&id, letters);
    struct text key = arena_copy(arena, text_shorten(buffer_text(&id), ENVELOPE_LONGEST_ID));
    return meet(resolving,
                (struct need){.id = key, .name = doc_new(arena, name->kind, letters), .parent_id = parent_id});
}

static struct doc *resolve_named(const struct resolving *resolving, struct doc *value)
{
    if (!doc_is(value, DOC_ARRAY) || !resolving->reference->ref->parent)
        return resolve_name(resolving, value, NULL);
    struct doc *id = NULL;
    for (uint32_t i = 0; i < value->length; i++)
        if (!doc_is_blank(value->items[i]) && !(id = resolve_name(resolving, value->items[i], id)))
            return NULL;
    return id ? id : doc_null();
}

static struct doc *resolve_each(const struct resolving *resolving, struct doc *values,
                                struct doc *(*resolve)(const struct resolving *resolving, struct doc *value))
{
    struct doc *ids = doc_array(resolving->resolver->arena, values->length);
    for (uint32_t i = 0; i < values->length; i++) {
        struct doc *id = doc_is_blank(values->items[i]) ? NULL : resolve(resolving, values->items[i]);
        if (id)
            doc_push(resolving->resolver->arena, ids, id);
    }
    return ids;
}

/* Null refers to nothing, and so does an empty name; both clear the field. */
static struct doc *resolve_value(const struct resolving *resolving, struct doc *value)
{
    const struct ref *ref = resolving->reference->ref;
    if (doc_is_blank(value))
        return !ref || doc_is(value, DOC_NULL) ? value
               : ref->many                     ? doc_array(resolving->resolver->arena, 0)
                                               : doc_null();
    if (!ref)
        return doc_is(value, DOC_ARRAY) ? resolve_each(resolving, value, resolve_id) : resolve_id(resolving, value);
    if (!ref->many)
        return resolve_named(resolving, value);
    return doc_is(value, DOC_ARRAY) ? resolve_each(resolving, value, resolve_named)
                                    : refuse(resolving, "an array of names", value);
}

static struct doc *resolve_below(const struct resolving *resolving, struct doc *doc, size_t depth);

static struct doc *resolve_items(const struct resolving *resolving, struct doc *array, size_t depth)
{
    const struct path_step *step = &resolving->reference->path->steps.items[depth];
    struct doc *copy = doc_array(resolving->resolver->arena, array->length);
    for (uint32_t i = 0; i < array->length; i++) {
        struct doc *item = step->iterates || step->position == i + 1
                               ? resolve_below(resolving, array->items[i], depth + 1)
                               : array->items[i];
        if (item)
            doc_push(resolving->resolver->arena, copy, item);
    }
    return copy;
}

static struct doc *resolve_below(const struct resolving *resolving, struct doc *doc, size_t depth)
{
    const struct path *path = resolving->reference->path;
    if (depth == path->steps.count)
        return resolve_value(resolving, doc);
    const struct path_step *step = &path->steps.items[depth];
    if (step->iterates || step->position)
        return doc_is(doc, DOC_ARRAY) ? resolve_items(resolving, doc, depth) : doc;
    struct doc *child = doc_get(doc, step->key);
    if (!child)
        return doc;
    struct doc *copy = doc_copy_shallow(resolving->resolver->arena, doc);
    if ((child = resolve_below(resolving, child, depth + 1)))
        doc_set(resolving->resolver->arena, copy, step->key, child);
    else
        doc_remove(copy, step->key);
    return copy->length || !depth ? copy : NULL;
}

struct resolution resolve_references(const struct resolver *resolver, const struct route *route, struct doc *record)
{
    struct resolution resolution = {.record = record};
    LIST_EACH (reference, &route->references)
        resolution.record = resolve_below(&(struct resolving){resolver, reference, &resolution}, resolution.record, 0);
    return resolution;
}

struct doc *need_record(struct arena *arena, const struct need *need)
{
    const struct ref *ref = need->reference->ref;
    struct doc *record = path_with(arena, ref->by, ref->body, need->name);
    return need->parent_id ? path_with(arena, ref->parent, record, need->parent_id) : record;
}

const char *need_describe(struct arena *arena, const struct need *need)
{
    const struct route *dependency = need->reference->dependency;
    return need->name
               ? arena_format(arena, "%s \"%.*s\"", dependency->target_type, TEXT_ARGUMENTS(doc_text(need->name)))
               : arena_format(arena, "%s %.*s", dependency->source_type, TEXT_ARGUMENTS(need->id));
}
