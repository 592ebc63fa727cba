#include "common/model/model.h"

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/doc/json.h"
#include "common/model/derive.h"
#include "common/model/encode.h"

#include <endian.h>

/* Lower ids are left to syncline's own messages. */
enum { FIRST_SCHEMA_ID = 1001 };

static const char *const shipped_names[] = {"category", "company", "contact", "invoice", "order", "product"};

struct model {
    const char *name;
    struct text text;
    uint32_t id;
    struct schema schema;
};

static const char *find_path(struct loader *loader, const struct node *node)
{
    if (node->kind != NODE_STRING) {
        loader_problem(loader, node, "a model is a name, such as contact, or the path of an .avsc file");
        return NULL;
    }
    if (strpbrk(node->text.bytes, "./"))
        return file_beside(&loader->arena, node->file, node->text.bytes);
    struct nearest nearest = {.wanted = node->text.bytes};
    for (size_t i = 0; i < COUNT_OF(shipped_names); i++) {
        if (text_is(node->text, shipped_names[i]))
            return file_shipped(&loader->arena,
                                arena_format(&loader->arena, "schemas/models/%s.avsc", shipped_names[i]));
        nearest_offer(&nearest, shipped_names[i]);
    }
    loader_problem(loader, node, "no model \"%s\" ships with syncline, and your own is written ./%s.avsc%s",
                   nearest.wanted, nearest.wanted, nearest_advice(&nearest, &loader->arena));
    return NULL;
}

/* The text goes to other programs, so it must be JSON, and not merely YAML. */
static bool read_text(struct loader *loader, const struct node *named_by, const char *path, struct model *model)
{
    struct buffer content = {0};
    struct arena scratch = {0};
    struct error error;
    bool valid = file_read(path, &content, &error);
    struct text text = buffer_text(&content);
    text = text_without_bom(text);
    if (valid && !json_parse(&scratch, text, &error))
        valid = error_set(&error, "%s is not JSON in UTF-8, as an Avro schema must be: %s", path, error.message);
    if (!valid)
        loader_problem(loader, named_by, "%s", error.message);
    model->text = arena_copy(&loader->arena, text);
    arena_free(&scratch);
    buffer_free(&content);
    return valid;
}

static bool check_defaults(struct loader *loader, const struct schema *schema)
{
    struct buffer scratch = {0};
    bool valid = true;
    LIST_EACH (type, &schema->named) {
        LIST_EACH (field, &(*type)->fields) {
            struct error error;
            struct misfits misfits = {.error = &error};
            if (field->fallback)
                encode_value(field->type, field->fallback, SPELT_AS_DEFAULT, &scratch, &misfits);
            if (misfits.count)
                loader_problem(loader, field->node, "the default of \"%s\" does not fit its type: %s",
                               field->name.bytes, error.message);
            valid = valid && !misfits.count;
        }
    }
    buffer_free(&scratch);
    return valid;
}

const struct model *model_load(struct loader *loader, const struct node *node)
{
    struct model *model = ARENA_NEW(&loader->arena, struct model);
    const char *path = find_path(loader, node);
    const struct node *root = path ? node_load(loader, path, node, NODE_KEEP_VARIABLES) : NULL;
    if (!root || !read_text(loader, node, path, model) || !schema_read(loader, root, &model->schema) ||
        !check_defaults(loader, &model->schema))
        return NULL;
    struct text file_name = text_of(basename(path));
    model->name = arena_string(&loader->arena, text_cut(&file_name, '.'));
    model->id = (uint32_t)(FIRST_SCHEMA_ID + text_hash(model->text, 0) % (INT32_MAX - FIRST_SCHEMA_ID));
    return model;
}

const char *model_name(const struct model *model)
{
    return model->name;
}

struct text model_schema_text(const struct model *model)
{
    return model->text;
}

uint32_t model_schema_id(const struct model *model)
{
    return model->id;
}

static bool conclude(const struct model *model, const struct misfits *misfits)
{
    if (!misfits->count)
        return true;
    return error_set(misfits->error, "does not fit the model %s: %s", model->name, misfits->error->message);
}

struct doc *model_fit(const struct model *model, struct arena *arena, struct doc *record, const struct doc *settings,
                      struct error *error)
{
    struct misfits misfits = {.error = error};
    struct buffer scratch = {0};
    record = derive_parts(model->schema.record, arena, record, settings, &misfits);
    encode_value(model->schema.record, record, SPELT_AS_VALUE, &scratch, &misfits);
    buffer_free(&scratch);
    return conclude(model, &misfits) ? record : NULL;
}

bool model_encode(const struct model *model, const struct doc *fitted, struct buffer *out, struct error *error)
{
    size_t start = out->length;
    uint32_t id = htobe32(model->id);
    struct misfits misfits = {.error = error};
    buffer_append_byte(out, '\0');
    buffer_append(out, (struct text){(const char *)&id, sizeof id});
    encode_value(model->schema.record, fitted, SPELT_AS_VALUE, out, &misfits);
    if (misfits.count)
        out->length = start;
    return conclude(model, &misfits);
}

static bool has_place(const struct type *type, const struct path *path, size_t depth, struct error *error)
{
    if (depth == path->steps.count)
        return true;
    const struct path_step *step = &path->steps.items[depth];
    if (type->kind == TYPE_UNION) {
        bool explained = false;
        LIST_EACH (branch, &type->branches) {
            struct error later;
            if ((*branch)->kind != TYPE_NULL && has_place(*branch, path, depth, explained ? &later : error))
                return true;
            explained = explained || (*branch)->kind != TYPE_NULL;
        }
        return !explained && error_set(error, "the model has only null there");
    }
    if (type->kind == (step->position ? TYPE_ARRAY : TYPE_MAP))
        return has_place(type->items, path, depth + 1, error);
    if (type->kind != TYPE_RECORD || step->position)
        return error_set(error, "the model has %s where this needs %s", type_title(type),
                         step->position ? "an array" : "an object");
    const struct field *field = type_field(type, step->key);
    return field ? has_place(field->type, path, depth + 1, error) : type_refuse_field(type, step->key, error);
}

bool model_check_path(const struct model *model, const struct path *path, struct error *error)
{
    return has_place(model->schema.record, path, 0, error) ||
           error_set(error, "%s: %s", path->spelling, error->message);
}
