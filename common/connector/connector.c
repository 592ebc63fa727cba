#include "common/connector/connector.h"

#include "common/http/url.h"

#include <sys/param.h>

const struct datatype *system_datatype(const struct system *system, struct text name)
{
    LIST_EACH (datatype, &system->datatypes)
        if (text_is(name, datatype->origin.name))
            return datatype;
    return NULL;
}

int64_t system_retry_wait_ms(const struct system *system, int64_t attempts_so_far)
{
    int64_t wait_ms = system->retry->wait_ms;
    for (int64_t i = 1; i < attempts_so_far && wait_ms && wait_ms < LONGEST_BACKOFF_MS; i++)
        wait_ms = MIN(wait_ms * 2, LONGEST_BACKOFF_MS);
    return wait_ms;
}

const struct writing *datatype_writing(const struct datatype *datatype, enum operation operation)
{
    if (operation == OPERATION_INSERT)
        return datatype->insert;
    return operation == OPERATION_UPDATE ? datatype->update : datatype->delete;
}

size_t datatype_batch_size(const struct datatype *datatype, enum operation operation)
{
    const struct writing *writing = datatype_writing(datatype, operation);
    return writing && writing->batch ? (size_t)writing->batch->size : writing != NULL;
}

bool datatype_insert_is_repeatable(const struct datatype *datatype)
{
    return datatype->insert && datatype->insert->repeatable;
}

bool datatype_insert_needs_key(const struct datatype *datatype)
{
    return datatype->insert && datatype->insert->needs_key;
}

bool id_is_usable(const struct doc *value)
{
    return (doc_is(value, DOC_STRING) || doc_is(value, DOC_NUMBER)) && value->length && value->length <= LONGEST_ID;
}

static struct doc *id_part(const struct path *path, struct doc *record, struct error *error)
{
    struct doc *value = path_get(path, record);
    if (id_is_usable(value))
        return value;
    if (error)
        error_format(error, "it has no id: \"%s\" is %s", path->spelling,
                     doc_is(value, DOC_STRING) || doc_is(value, DOC_NUMBER) ? (value->length ? "too long" : "empty")
                     : doc_is(value, DOC_RAW)                               ? "neither text nor a number"
                                                                            : doc_kind_name(value));
    return NULL;
}

struct doc *datatype_id(const struct datatype *datatype, struct arena *arena, struct doc *record, struct error *error)
{
    if (datatype->id.count == 1)
        return id_part(datatype->id.items[0], record, error);
    struct doc *id = doc_object(arena, datatype->id.count);
    LIST_EACH (path, &datatype->id) {
        struct doc *part = id_part(*path, record, error);
        if (!part)
            return NULL;
        doc_add(arena, id, text_of((*path)->spelling), part);
    }
    return id;
}

struct text datatype_id_text(struct arena *arena, const struct doc *id)
{
    if (!doc_is(id, DOC_OBJECT))
        return doc_text(id);
    struct buffer joined = {0};
    for (size_t i = 0; i < id->length; i++) {
        buffer_append_string(&joined, i ? "/" : "");
        url_encode(&joined, doc_text(id->members[i].value), ":@,");
    }
    struct text text = arena_copy(arena, buffer_text(&joined));
    buffer_free(&joined);
    return text;
}

struct doc *datatype_id_from_text(const struct datatype *datatype, struct arena *arena, struct text text)
{
    if (datatype->id.count == 1)
        return text.length ? doc_string(arena, text) : NULL;
    struct doc *id = doc_object(arena, datatype->id.count);
    LIST_EACH (path, &datatype->id) {
        struct text part = url_decode(arena, text_cut(&text, '/'));
        if (!part.length)
            return NULL;
        doc_add(arena, id, text_of((*path)->spelling), doc_string(arena, part));
    }
    return text.length ? NULL : id;
}

int64_t datatype_updated_us(const struct datatype *datatype, struct doc *record)
{
    struct text text = datatype->updated ? doc_text(path_get(datatype->updated, record)) : TEXT("");
    int64_t moment_us = 0;
    struct error error;
    /* Many systems take {since} in a form of their own, and still answer in RFC 3339. */
    bool read =
        text.length && (moment_parse_as(&datatype->times, text, &moment_us, &error) ||
                        (datatype->times.pattern && moment_parse(text, datatype->times.zone, &moment_us, &error)));
    return read ? moment_us : 0;
}

bool datatype_is_deleted(const struct datatype *datatype, struct arena *arena, struct doc *record)
{
    struct doc *value = NULL;
    struct error error;
    return datatype->deleted && datatype->deleted->when &&
           expression_evaluate(datatype->deleted->when, arena, record, datatype->system->settings, &value, &error) &&
           value_says_yes(value);
}

bool value_says_yes(const struct doc *value)
{
    struct text text = doc_text(value);
    return !doc_is_blank(value) && !text_is(text, "0") && !text_equal_any_case(text, TEXT("false"));
}
