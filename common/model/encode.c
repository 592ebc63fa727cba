#include "common/model/encode.h"

/* Bounds what nested unions and defaults that hold defaults can cost, which could otherwise double with each level. */
enum { MOST_EXTRA_VALUES = 4000000, MOST_MISFITS = 100 };

struct encoder {
    struct buffer *out;
    struct misfits *misfits;
    enum spelling spelling;
    size_t depth;
    size_t extra_values; /* of defaults, and those tried against a branch in vain */
    size_t values;
    struct error cause;
};

static void encode(struct encoder *encoder, const struct type *type, const struct doc *value,
                   const struct place *place);

/* A trial ends at its first misfit. */
static bool gives_up(const struct encoder *encoder)
{
    return encoder->misfits->count >= (encoder->misfits->error ? MOST_MISFITS : 1);
}

static void refuse_kind(struct encoder *encoder, const struct type *type, const struct doc *value,
                        const struct place *place)
{
    struct error *cause = &encoder->cause;
    error_format(cause, "needs %s", type_title(type));
    const char *joint = "needs";
    bool wants_text = type->kind == TYPE_STRING;
    LIST_EACH (branch, &type->branches) {
        if ((*branch)->kind == TYPE_NULL)
            continue;
        wants_text = wants_text || (*branch)->kind == TYPE_STRING;
        error_format(cause, "%s%s %s", *joint == 'n' ? "" : cause->message, joint, type_title(*branch));
        joint = " or";
    }
    error_format(cause, "%s, but is %s%s", cause->message, doc_kind_name(value),
                 wants_text && value->kind == DOC_NUMBER ? " (give its rule `type: string`)" : "");
    misfit_add(encoder->misfits, place, cause->message);
}

static bool try_branch(struct encoder *encoder, const struct type *type, size_t branch, const struct doc *value)
{
    struct misfits *reported = encoder->misfits, trial = {0};
    size_t length = encoder->out->length, values = encoder->values;
    encoder->misfits = &trial;
    encode_long(encoder->out, (int64_t)branch);
    encode(encoder, type->branches.items[branch], value, NULL);
    encoder->misfits = reported;
    if (trial.count) {
        encoder->out->length = length;
        encoder->extra_values += encoder->values - values;
        encoder->values = values;
    }
    return !trial.count;
}

/* The first branch that fits is taken. If none does, the last that might have says why. */
static void encode_union(struct encoder *encoder, const struct type *type, const struct doc *value,
                         const struct place *place)
{
    size_t candidate = SIZE_MAX;
    for (size_t i = 0; i < type->branches.count; i++) {
        if (!type_takes(type->branches.items[i], value, encoder->spelling))
            continue;
        if (candidate != SIZE_MAX && try_branch(encoder, type, candidate, value))
            return;
        candidate = i;
    }
    if (candidate == SIZE_MAX) {
        refuse_kind(encoder, type, value, place);
        return;
    }
    encode_long(encoder->out, (int64_t)candidate);
    encode(encoder, type->branches.items[candidate], value, place);
}

static void encode_absent(struct encoder *encoder, const struct field *field, const struct place *place)
{
    const struct type *type = field->type;
    if (doc_is(field->fallback, DOC_NULL) && type->branches.count && type->branches.items[0]->kind == TYPE_NULL) {
        buffer_append_byte(encoder->out, 0); /* most fields of most records */
        return;
    }
    if (!field->fallback && !type_allows_null(type)) {
        misfit_add(encoder->misfits, place, "is required, but absent");
        return;
    }
    enum spelling spelling = encoder->spelling;
    encoder->spelling = SPELT_AS_DEFAULT;
    encoder->extra_values += spelling == SPELT_AS_DEFAULT;
    encode(encoder, type, field->fallback ? field->fallback : doc_null(), place);
    encoder->spelling = spelling;
}

static void encode_record(struct encoder *encoder, const struct type *type, const struct doc *value,
                          const struct place *place)
{
    const struct doc *given[type->fields.count + 1];
    memset(given, 0, sizeof given);
    for (size_t i = 0; i < value->length && !gives_up(encoder); i++) {
        const struct doc_member *member = &value->members[i];
        const struct field *field = type_field(type, member->key);
        if (field) {
            given[field - type->fields.items] = member->value;
            continue;
        }
        if (encoder->misfits->error)
            type_refuse_field(type, member->key, &encoder->cause);
        misfit_add(encoder->misfits, &(struct place){place, member->key, 0}, encoder->cause.message);
    }
    for (size_t i = 0; i < type->fields.count && !gives_up(encoder); i++) {
        const struct field *field = &type->fields.items[i];
        struct place inner = {place, field->name, 0};
        if (given[i])
            encode(encoder, field->type, given[i], &inner);
        else
            encode_absent(encoder, field, &inner);
    }
}

static void encode_items(struct encoder *encoder, const struct type *type, const struct doc *value,
                         const struct place *place)
{
    if (value->length)
        encode_long(encoder->out, value->length);
    for (size_t i = 0; i < value->length && !gives_up(encoder); i++) {
        struct place inner = {.above = place, .position = i + 1};
        if (type->kind == TYPE_MAP) {
            inner = (struct place){.above = place, .key = value->members[i].key};
            encode_bytes(encoder->out, inner.key);
        }
        const struct doc *item = type->kind == TYPE_MAP ? value->members[i].value : value->items[i];
        encode(encoder, type->items, item ? item : doc_null(), &inner);
    }
    encode_long(encoder->out, 0);
}

static void encode(struct encoder *encoder, const struct type *type, const struct doc *value, const struct place *place)
{
    encoder->values++;
    if (encoder->depth > DOC_DEEPEST || encoder->extra_values > MOST_EXTRA_VALUES) {
        misfit_add(encoder->misfits, NULL, "the model's unions or defaults are nested too deeply");
        encoder->misfits->count += MOST_MISFITS;
    } else if (type->kind == TYPE_UNION) {
        encode_union(encoder, type, value, place);
    } else if (!type_takes(type, value, encoder->spelling)) {
        refuse_kind(encoder, type, value, place);
    } else if (type->kind == TYPE_RECORD || type->items) {
        encoder->depth++;
        (type->items ? encode_items : encode_record)(encoder, type, value, place);
        encoder->depth--;
    } else if (!encode_scalar(type, value, encoder->spelling, encoder->out, &encoder->cause)) {
        misfit_add(encoder->misfits, place, encoder->cause.message);
    }
}

void encode_value(const struct type *type, const struct doc *value, enum spelling spelling, struct buffer *out,
                  struct misfits *misfits)
{
    struct encoder encoder = {.out = out, .misfits = misfits, .spelling = spelling};
    encode(&encoder, type, value ? value : doc_null(), NULL);
}
