#include "common/connector/via.h"

#include "common/connector/reshape.h"
#include "common/connector/template.h"

bool via_wrap_insert(const struct via *via, struct arena *arena, struct write *write, struct error *error)
{
    const struct filling filling = {{[PLACEHOLDER_RECORD] = write->sent, [PLACEHOLDER_FIELD] = write->record}};
    struct doc *body = template_fill(via->body, arena, &filling);
    body = body ? body : doc_object(arena, 0);
    struct doc *carrier = path_with(arena, via->into, body, write->sent);
    /* What the record's own `write` has shaped is not mapped again, and what the carrier's leaves out is put back. */
    bool is_shaped = via->datatype->write.mapping;
    struct doc *written = datatype_write(via->carrier, arena, is_shaped ? body : carrier, error);
    if (!written)
        return false;
    if (written->kind == DOC_NULL)
        return error_set(error, "%s skips the record that would carry it", via->carrier->write.label);
    if (is_shaped || doc_equal(written, reshaping_try(&via->carrier->write, arena, body)))
        written = path_with(arena, via->into, written, write->sent);
    write->record = reshaped_fields(arena, write->record, reshaped_fields(arena, carrier, written));
    write->sent = written;
    return true;
}

static struct doc *generated_part(const struct via *via, size_t index, struct doc *carrier)
{
    if (via->generated_id.count)
        return path_get(via->generated_id.items[index], carrier);
    return path_get(via->datatype->id.items[index], path_get(via->into, carrier));
}

struct doc *via_generated_id(const struct via *via, struct arena *arena, struct doc *carrier, struct error *error)
{
    const struct paths *places = &via->datatype->id;
    struct doc *record = NULL;
    for (size_t i = 0; i < places->count; i++) {
        struct doc *part = generated_part(via, i, carrier);
        if (!part)
            part = generated_part(via, i, reshaping_try(&via->carrier->read, arena, carrier));
        if (id_is_usable(part)) {
            record = path_with(arena, places->items[i], record, part);
            continue;
        }
        if (error)
            error_format(error, "it has no id of a %s at \"%s\"", via->datatype->origin.name,
                         via->generated_id.count ? via->generated_id.items[i]->spelling : via->into->spelling);
        return NULL;
    }
    return datatype_id(via->datatype, arena, record, error);
}

struct doc *via_parent_id(const struct via *via, struct arena *arena, struct doc *child, struct error *error)
{
    struct doc *value = path_get(via->parent, child);
    struct doc *id = id_is_usable(value) ? value : NULL;
    if (via->carrier->id.count > 1)
        id = datatype_id_from_text(via->carrier, arena, datatype_id_text(arena, value));
    if (!id)
        error_format(error, "it is written inside its %s, but \"%s\", which should hold the id of that, is %s",
                     via->carrier->origin.name, via->parent->spelling,
                     doc_is(value, DOC_STRING) && !value->length ? "empty" : doc_kind_name(value));
    return id;
}
