#include "common/model/schema.h"

const struct field *type_field(const struct type *record, struct text name)
{
    for (size_t low = 0, high = record->fields.count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = field_name_compare(name, record->fields_by_name[middle]->name);
        if (order == 0)
            return record->fields_by_name[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

bool type_allows_null(const struct type *type)
{
    LIST_EACH (branch, &type->branches)
        if ((*branch)->kind == TYPE_NULL)
            return true;
    return type->kind == TYPE_NULL;
}

bool type_refuse_field(const struct type *record, struct text name, struct error *error)
{
    struct arena arena = {0};
    struct nearest nearest = {.wanted = arena_string(&arena, name)};
    LIST_EACH (field, &record->fields)
        nearest_offer(&nearest, field->name.bytes);
    error_format(error, "the model has no such field%s", nearest_advice(&nearest, &arena));
    arena_free(&arena);
    return false;
}
