#include "common/model/schema.h"

#include "common/base/memory.h"
#include "common/functions/decimal.h"

#include <ctype.h>
#include <stdlib.h>

enum { LARGEST_FIXED_BYTES = 1 << 20 };

static const char *const kind_names[TYPE_UNION] = {"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                                   "string", "record",  "enum", "fixed", "array", "map"};

static const struct {
    const char *name;
    enum type_kind kind;
    enum logical_kind logical;
    int64_t unit_ns;
} logical_types[] = {
    {"decimal", TYPE_BYTES, LOGICAL_DECIMAL, 0},
    {"decimal", TYPE_FIXED, LOGICAL_DECIMAL, 0},
    {"uuid", TYPE_STRING, LOGICAL_UUID, 0},
    {"date", TYPE_INT, LOGICAL_DATE, 0},
    {"time-millis", TYPE_INT, LOGICAL_TIME, 1000000},
    {"time-micros", TYPE_LONG, LOGICAL_TIME, 1000},
    {"timestamp-millis", TYPE_LONG, LOGICAL_TIMESTAMP, 1000000},
    {"timestamp-micros", TYPE_LONG, LOGICAL_TIMESTAMP, 1000},
    {"timestamp-nanos", TYPE_LONG, LOGICAL_TIMESTAMP, 1},
    {"local-timestamp-millis", TYPE_LONG, LOGICAL_TIMESTAMP, 1000000},
    {"local-timestamp-micros", TYPE_LONG, LOGICAL_TIMESTAMP, 1000},
    {"local-timestamp-nanos", TYPE_LONG, LOGICAL_TIMESTAMP, 1},
};

static const char *const part_names[GROUP_COUNT][MOST_PARTS] = {
    [GROUP_PRICES] = {"prices.net", "prices.gross", "prices.tax", "prices.rate"},
    [GROUP_NAME] = {"name.full", "name.first", "name.infix", "name.last", "name.family"},
    [GROUP_COUNTRY] = {"country.iso2", "country.iso3", "country.numeric", "country.name"},
    [GROUP_ADDRESS] = {"address.line", "address.street", "address.number", "address.addition"},
};

struct reader {
    struct loader *loader;
    struct arena *arena;
    struct schema *schema;
    bool failed;
};

#define REFUSE(reader, ...) ((reader)->failed = true, loader_problem((reader)->loader, __VA_ARGS__))

static const struct type *read_type(struct reader *reader, const struct node *node, struct text space);

/* After a problem, an empty node of that kind. */
static const struct node *require(struct reader *reader, const struct node *map, const char *key, enum node_kind kind)
{
    static const struct node nothing = {.text = {"", 0}};
    const struct node *node = node_get(map, key);
    if (node && node->kind == kind)
        return node;
    REFUSE(reader, node ? node : map, "this needs \"%s\", as %s", key,
           kind == NODE_LIST     ? "an array"
           : kind == NODE_NUMBER ? "a number"
                                 : "a string");
    return &nothing;
}

static int64_t require_count(struct reader *reader, const struct node *map, const char *key, int64_t least,
                             int64_t most)
{
    const struct node *node = require(reader, map, key, NODE_NUMBER);
    int64_t count = least;
    if (node->file && (!text_to_integer(node->text, &count) || count < least || count > most))
        REFUSE(reader, node, "\"%s\" must be a whole number from %ld to %ld", key, least, most);
    return count;
}

static void check_name(struct reader *reader, const struct node *node, struct text name)
{
    bool valid = name.length && !isdigit((unsigned char)name.bytes[0]);
    for (size_t i = 0; i < name.length; i++)
        valid = valid && (isalnum((unsigned char)name.bytes[i]) || name.bytes[i] == '_');
    if (!valid && node->file)
        REFUSE(reader, node,
               "\"%.*s\" is not a name in Avro, which takes ASCII letters, _ and, after the first, digits",
               TEXT_ARGUMENTS(name));
}

static const char *full_name(struct reader *reader, const char *name, struct text space)
{
    return strchr(name, '.') || !space.length ? name
                                              : arena_format(reader->arena, "%.*s.%s", TEXT_ARGUMENTS(space), name);
}

static const struct type *find_named(const struct reader *reader, const char *name)
{
    LIST_EACH (named, &reader->schema->named)
        if (strcmp((*named)->name, name) == 0)
            return *named;
    return NULL;
}

/* Names the type, and gives the namespace of what it holds. */
static struct text define(struct reader *reader, const struct node *node, struct text space, struct type *type)
{
    const struct node *name = require(reader, node, "name", NODE_STRING);
    const struct node *own_space = node_get(node, "namespace");
    if (own_space)
        space = own_space->kind == NODE_STRING ? own_space->text : TEXT("");
    type->name = full_name(reader, name->text.bytes, space);
    const char *dot = strrchr(type->name, '.');
    check_name(reader, name, text_of(dot ? dot + 1 : type->name));
    if (name->file && find_named(reader, type->name))
        REFUSE(reader, name, "the type %s is defined twice; the second time, write only its name", type->name);
    *LIST_ADD(reader->arena, &reader->schema->named) = type;
    return (struct text){type->name, dot ? (size_t)(dot - type->name) : 0};
}

static bool can_hold(const struct type *type, enum group group)
{
    LIST_EACH (branch, &type->branches)
        if (can_hold(*branch, group))
            return true;
    bool is_amount = type->logical == LOGICAL_DECIMAL || type->kind == TYPE_DOUBLE || type->kind == TYPE_FLOAT;
    return group == GROUP_PRICES ? is_amount : type->kind == TYPE_STRING;
}

static void read_part(struct reader *reader, struct type *record, const struct field *field)
{
    const struct node *node = require(reader, field->node, "derived", NODE_STRING);
    struct nearest nearest = {.wanted = node->text.bytes};
    for (enum group group = 0; group < GROUP_COUNT; group++) {
        for (size_t part = 0; part < MOST_PARTS && part_names[group][part]; part++) {
            nearest_offer(&nearest, part_names[group][part]);
            if (!text_is(node->text, part_names[group][part]))
                continue;
            if (record->parts[group][part])
                REFUSE(reader, node, "two fields of this record are %s; give each its own record", nearest.wanted);
            if (!can_hold(field->type, group))
                REFUSE(reader, node, "%s needs the type %s", nearest.wanted,
                       group == GROUP_PRICES ? "decimal" : "string");
            record->parts[group][part] = field;
            record->has_parts = true;
            return;
        }
    }
    if (node->file)
        REFUSE(reader, node, "\"%s\" cannot be derived%s", nearest.wanted, nearest_advice(&nearest, reader->arena));
}

static int compare_fields(const void *left, const void *right)
{
    return field_name_compare((*(const struct field *const *)left)->name, (*(const struct field *const *)right)->name);
}

static void index_fields(struct reader *reader, struct type *record)
{
    const struct field **sorted = ARENA_ARRAY(reader->arena, const struct field *, record->fields.count);
    for (size_t i = 0; i < record->fields.count; i++)
        sorted[i] = &record->fields.items[i];
    qsort(sorted, record->fields.count, sizeof *sorted, compare_fields);
    for (size_t i = 1; i < record->fields.count; i++)
        if (compare_fields(&sorted[i - 1], &sorted[i]) == 0)
            REFUSE(reader, sorted[i]->node, "the field \"%s\" is repeated", sorted[i]->name.bytes);
    record->fields_by_name = sorted;
}

static void read_record(struct reader *reader, const struct node *node, struct text space, struct type *record)
{
    space = define(reader, node, space, record);
    const struct node *fields = require(reader, node, "fields", NODE_LIST);
    if (fields->children.count > SCHEMA_MOST_FIELDS)
        REFUSE(reader, fields, "a record can have at most %d fields", SCHEMA_MOST_FIELDS);
    LIST_EACH (child, &fields->children) {
        const struct node *name = require(reader, child, "name", NODE_STRING);
        const struct node *type = node_get(child, "type");
        check_name(reader, name, name->text);
        struct field field = {name->text, read_type(reader, type ? type : child, space),
                              node_to_doc(reader->arena, node_get(child, "default")), child};
        *LIST_ADD(reader->arena, &record->fields) = field;
    }
    index_fields(reader, record);
    LIST_EACH (field, &record->fields)
        if (node_get(field->node, "derived"))
            read_part(reader, record, field);
}

static void read_enum(struct reader *reader, const struct node *node, struct text space, struct type *type)
{
    define(reader, node, space, type);
    const struct node *symbols = require(reader, node, "symbols", NODE_LIST);
    LIST_EACH (symbol, &symbols->children) {
        check_name(reader, symbol, symbol->kind == NODE_STRING ? symbol->text : TEXT(""));
        LIST_EACH (earlier, &type->symbols)
            if (text_equal(*earlier, symbol->text))
                REFUSE(reader, symbol, "the symbol \"%.*s\" is repeated", TEXT_ARGUMENTS(symbol->text));
        *LIST_ADD(reader->arena, &type->symbols) = symbol->text;
    }
}

static void read_union(struct reader *reader, const struct node *node, struct text space, struct type *type)
{
    type->kind = TYPE_UNION;
    LIST_EACH (child, &node->children) {
        const struct type *branch = read_type(reader, child, space);
        if (branch->kind == TYPE_UNION)
            REFUSE(reader, child, "a union cannot hold another union");
        LIST_EACH (earlier, &type->branches)
            if (!reader->failed && (*earlier == branch || ((*earlier)->kind == branch->kind && !branch->name)))
                REFUSE(reader, child, "this union has %s twice",
                       branch->name ? branch->name : kind_names[branch->kind]);
        *LIST_ADD(reader->arena, &type->branches) = branch;
    }
}

/* Avro has readers ignore a logical type that they do not know. A known one on the wrong type is surely a mistake. */
static void read_logical(struct reader *reader, const struct node *node, struct type *type)
{
    const struct node *name = node_get(node, "logicalType");
    const char *needed = NULL;
    for (size_t i = 0; name && i < COUNT_OF(logical_types) && !type->logical; i++) {
        if (!text_is(name->text, logical_types[i].name))
            continue;
        needed = needed ? needed : kind_names[logical_types[i].kind];
        type->logical = logical_types[i].kind == type->kind ? logical_types[i].logical : LOGICAL_NONE;
        type->unit_ns = logical_types[i].unit_ns;
    }
    if (needed && !type->logical && type->kind != TYPE_FIXED)
        REFUSE(reader, name, "the logical type %s goes with the type %s", name->text.bytes, needed);
    if (type->logical == LOGICAL_DECIMAL) {
        type->precision = require_count(reader, node, "precision", 1, DECIMAL_MOST_DIGITS);
        type->scale = node_get(node, "scale") ? require_count(reader, node, "scale", 0, type->precision) : 0;
    }
}

static void read_details(struct reader *reader, const struct node *node, struct text space, struct type *type)
{
    const char *inner_key = type->kind == TYPE_ARRAY ? "items" : type->kind == TYPE_MAP ? "values" : NULL;
    if (inner_key && node_get(node, inner_key)) {
        type->items = read_type(reader, node_get(node, inner_key), space);
    } else if (inner_key) {
        REFUSE(reader, node, "this %s needs \"%s\"", kind_names[type->kind], inner_key);
    } else if (type->kind == TYPE_RECORD) {
        read_record(reader, node, space, type);
    } else if (type->kind == TYPE_ENUM) {
        read_enum(reader, node, space, type);
    } else if (type->kind == TYPE_FIXED) {
        define(reader, node, space, type);
        type->size = require_count(reader, node, "size", 0, LARGEST_FIXED_BYTES);
    }
    read_logical(reader, node, type);
}

static void refuse_type(struct reader *reader, const struct node *name)
{
    struct nearest nearest = {.wanted = name->text.bytes};
    for (enum type_kind kind = 0; kind < TYPE_RECORD; kind++)
        nearest_offer(&nearest, kind_names[kind]);
    LIST_EACH (named, &reader->schema->named)
        nearest_offer(&nearest, (*named)->name);
    REFUSE(reader, name, "unknown type \"%s\"%s", nearest.wanted, nearest_advice(&nearest, reader->arena));
}

/* After a problem, some type all the same. */
static const struct type *read_type(struct reader *reader, const struct node *node, struct text space)
{
    struct type *type = ARENA_NEW(reader->arena, struct type);
    if (node->kind == NODE_LIST) {
        read_union(reader, node, space, type);
        return type;
    }
    const struct node *name = node->kind == NODE_MAP ? node_get(node, "type") : node;
    if (!name || name->kind != NODE_STRING) {
        REFUSE(reader, node, "a type is needed here: a name in quotes, an array of types, or an object with \"type\"");
        return type;
    }
    for (enum type_kind kind = 0; kind < (node == name ? TYPE_RECORD : TYPE_UNION); kind++) {
        if (text_is(name->text, kind_names[kind])) {
            type->kind = kind;
            read_details(reader, node, space, type);
            return type;
        }
    }
    const struct type *named = find_named(reader, full_name(reader, name->text.bytes, space));
    named = named ? named : find_named(reader, name->text.bytes);
    if (!named)
        refuse_type(reader, name);
    return named ? named : type;
}

bool schema_read(struct loader *loader, const struct node *node, struct schema *schema)
{
    struct reader reader = {loader, &loader->arena, schema, false};
    schema->record = read_type(&reader, node, TEXT(""));
    if (!reader.failed && schema->record->kind != TYPE_RECORD)
        REFUSE(&reader, node, "a model must be a record");
    return !reader.failed;
}
