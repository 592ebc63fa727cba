/*
 * An Avro schema as a graph of types, which recursion may make cyclic.
 *
 * avro-c is of no use here: it drops the logical types, defaults and attributes that a model consists of, and its
 * values would be a second copy of each record that cannot say which field is wrong.
 */
#pragma once

#include "common/base/error.h"
#include "common/config/node.h"

enum { SCHEMA_MOST_FIELDS = 2000, MOST_PARTS = 5 };

enum type_kind {
    TYPE_NULL,
    TYPE_BOOLEAN,
    TYPE_INT,
    TYPE_LONG,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_BYTES,
    TYPE_STRING,
    TYPE_RECORD,
    TYPE_ENUM,
    TYPE_FIXED,
    TYPE_ARRAY,
    TYPE_MAP,
    TYPE_UNION,
};

enum logical_kind { LOGICAL_NONE, LOGICAL_DECIMAL, LOGICAL_UUID, LOGICAL_DATE, LOGICAL_TIME, LOGICAL_TIMESTAMP };

/* Fields of one record that follow from each other, in the order in which they are completed. */
enum group { GROUP_PRICES, GROUP_NAME, GROUP_COUNTRY, GROUP_ADDRESS, GROUP_COUNT };

enum name_part { NAME_FULL, NAME_FIRST, NAME_INFIX, NAME_LAST, NAME_FAMILY };
enum country_part { COUNTRY_ISO2, COUNTRY_ISO3, COUNTRY_NUMERIC, COUNTRY_NAME };
enum address_part { ADDRESS_LINE, ADDRESS_STREET, ADDRESS_NUMBER, ADDRESS_ADDITION };

struct field {
    struct text name; /* followed by a NUL */
    const struct type *type;
    const struct doc *fallback; /* its default, or NULL */
    const struct node *node;
};

struct type {
    enum type_kind kind;
    enum logical_kind logical;
    const char *name; /* in full, of a record, enum or fixed */

    int64_t precision; /* of a decimal */
    int64_t scale;
    int64_t unit_ns; /* of a time or timestamp */
    int64_t size;    /* of a fixed */

    const struct type *items; /* of an array or map */
    LIST_OF(const struct type *) branches;
    LIST_OF(struct text) symbols;

    LIST_OF(struct field) fields;
    const struct field **fields_by_name;
    const struct field *parts[GROUP_COUNT][MOST_PARTS];
    bool has_parts;
};

struct schema {
    const struct type *record;
    LIST_OF(struct type *) named;
};

/* False after problems. Defaults are not checked yet. */
bool schema_read(struct loader *loader, const struct node *node, struct schema *schema);

/* The order of `fields_by_name`, in which most comparisons need only the lengths. */
static inline int field_name_compare(struct text left, struct text right)
{
    return left.length == right.length ? text_compare(left, right) : left.length < right.length ? -1 : 1;
}

/* NULL if the record has no such field. */
const struct field *type_field(const struct type *record, struct text name);

/* Whether it is null, or a union with null. */
bool type_allows_null(const struct type *type);

/* Sets the error to say that the record has no such field, and which one is closest; gives false. */
bool type_refuse_field(const struct type *record, struct text name, struct error *error);
