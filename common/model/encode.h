/* Docs to Avro's binary encoding. Encoding is also the one test of whether a value fits a type. */
#pragma once

#include "common/model/misfit.h"
#include "common/model/schema.h"

/* A default is spelt as Avro has it, by its underlying type; a record's values as people and APIs spell them. */
enum spelling { SPELT_AS_VALUE, SPELT_AS_DEFAULT };

/* Appends the value. What was appended is of no use if there were misfits. */
void encode_value(const struct type *type, const struct doc *value, enum spelling spelling, struct buffer *out,
                  struct misfits *misfits);

/* For types that hold no others. The value is of a kind that type_takes() accepts. */
bool encode_scalar(const struct type *type, const struct doc *value, enum spelling spelling, struct buffer *out,
                   struct error *error);

/* Whether the value is of a kind that could fit the type, which is no union. */
bool type_takes(const struct type *type, const struct doc *value, enum spelling spelling);

/* "a decimal", "an object" and so on. */
const char *type_title(const struct type *type);

void encode_long(struct buffer *out, int64_t value);
void encode_bytes(struct buffer *out, struct text bytes);
