#include "common/connector/reshape.h"

#include "common/connector/load.h"
#include "common/connector/via.h"
#include "common/flow/fields.h"
#include "common/mapping/mapping.h"

static struct doc *public_settings(struct arena *arena, const struct system *system)
{
    struct doc *settings = doc_copy_shallow(arena, system->settings);
    LIST_EACH (setting, &system->declared_settings)
        if (setting->secret)
            doc_remove(settings, text_of(setting->origin.name));
    return settings;
}

struct reshaping reshaping_load(struct loader *loader, const struct datatype *datatype, const char *key)
{
    const struct node *node = load_given(&datatype->origin, key);
    const struct mapping *mapping =
        node && node_is_scalar(node) ? mapping_load_named(loader, node->text.bytes, node) : NULL;
    if (!mapping)
        return (struct reshaping){0};
    if (mapping_first_ref(mapping))
        loader_problem(loader, mapping_first_ref(mapping),
                       "\"ref\" belongs in a flow's mapping, not in a datatype's \"%s\"", key);
    return (struct reshaping){
        .label = arena_format(&loader->arena, "the \"%s\" mapping of %s", key, datatype->type),
        .mapping = mapping,
        .settings = doc_overlay(&loader->arena, mapping_settings(loader, mapping, NULL, node),
                                public_settings(&loader->arena, datatype->system)),
    };
}

struct doc *reshaping_apply(const struct reshaping *reshaping, struct arena *arena, struct doc *record,
                            struct error *error)
{
    struct mapping_result result;
    if (!reshaping->mapping)
        return record;
    if (mapping_apply(reshaping->mapping, arena, record, reshaping->settings, &result))
        return result.target ? result.target : doc_null();
    error_format(error, "%s failed: %s", reshaping->label, mapping_errors(&result, arena));
    return NULL;
}

struct doc *datatype_read(const struct datatype *datatype, struct arena *arena, struct doc *raw, struct error *error)
{
    return reshaping_apply(&datatype->read, arena, raw, error);
}

struct doc *reshaping_try(const struct reshaping *reshaping, struct arena *arena, struct doc *record)
{
    struct mapping_result result;
    if (!reshaping->mapping || !record || record->kind == DOC_NULL)
        return record;
    bool mapped = mapping_apply(reshaping->mapping, arena, record, reshaping->settings, &result);
    return mapped && !result.target ? doc_null() : result.target;
}

struct doc *datatype_write(const struct datatype *datatype, struct arena *arena, struct doc *record,
                           struct error *error)
{
    struct doc *written = reshaping_apply(&datatype->write, arena, record, error);
    if (!written || !datatype_is_child(datatype))
        return written;
    written = fields_remove(arena, written, datatype->via->parent);
    return written ? written : doc_object(arena, 0);
}

struct doc *datatype_write_back(const struct datatype *datatype, struct arena *arena, struct doc *raw,
                                struct error *error)
{
    struct doc *record = datatype_read(datatype, arena, raw, error);
    if (record && record->kind != DOC_NULL)
        record = datatype_write(datatype, arena, record, error);
    if (!doc_is(record, DOC_NULL))
        return record;
    error_format(error, "a mapping of %s skips it", datatype->type);
    return NULL;
}

struct doc *reshaped_fields(struct arena *arena, struct doc *record, struct doc *written)
{
    if (written == record || !doc_is(record, DOC_OBJECT) || !doc_is(written, DOC_OBJECT))
        return written;
    struct doc *fields = doc_copy_shallow(arena, written);
    for (uint32_t i = 0; i < record->length; i++)
        if (!doc_get(written, record->members[i].key))
            doc_add(arena, fields, record->members[i].key, record->members[i].value);
    return fields;
}
