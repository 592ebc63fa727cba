#include "common/connector/completion.h"

#include "common/connector/template.h"

struct doc *completion_add(const struct datatype *datatype, struct arena *arena, struct doc *record, struct doc *parent)
{
    const struct filling filling = {.values[PLACEHOLDER_PARENT] = parent};
    LIST_EACH (addition, &datatype->additions) {
        struct doc *value = template_fill(addition->value, arena, &filling);
        record = value ? path_with(arena, addition->field, record, value) : record;
    }
    return record;
}

bool completion_is_moot(const struct completion *detail, struct arena *arena, struct doc *record)
{
    struct paths used = {0};
    template_collect_fields(detail->listing.request.path, arena, &used);
    LIST_EACH (path, &used)
        if (doc_is_blank(path_get(*path, record)))
            return true;
    return false;
}

struct doc *completion_fill(const struct completion *detail, struct arena *arena, struct doc *record, struct doc *reply,
                            struct error *error)
{
    if (detail->field->steps.count)
        return path_with(arena, detail->field, record, reply);
    reply = doc_is(reply, DOC_ARRAY) && reply->length == 1 ? reply->items[0] : reply;
    if (doc_is(reply, DOC_OBJECT))
        return doc_overlay(arena, record, reply);
    error_format(error, "%s gave %s, and only an object can be merged into the record", detail->listing.request.label,
                 doc_kind_name(reply));
    return NULL;
}

struct doc *completion_embedded(const struct datatype *child, struct arena *arena, struct doc *parent)
{
    struct doc *found = path_get(child->list->request.records, parent);
    if (!doc_is_container(found) && !doc_is(found, DOC_NULL))
        return NULL;
    struct doc *rows = doc_array(arena, found->length);
    if (found->kind == DOC_OBJECT && found->length)
        doc_push(arena, rows, found);
    for (size_t i = 0; doc_at(found, i); i++) {
        struct doc *row = path_get(child->list->unwrap, found->items[i]);
        doc_push(arena, rows, row ? row : doc_null());
    }
    return rows;
}

struct doc *completion_child(const struct datatype *child, struct arena *arena, struct doc *row, struct doc *parent)
{
    if (!doc_is(row, DOC_OBJECT))
        row = doc_object_of(arena, &(struct doc_member){TEXT("value"), row}, 1);
    return completion_add(child, arena, row, parent);
}
