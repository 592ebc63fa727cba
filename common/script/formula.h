/*
 * The source of a rule: a path, which is followed in C, or Lua. Each `ARRAY[$n]` in it is a range: its owner steps
 * through the arrays, and the formula reads their current items from a cursor.
 */
#pragma once

#include "common/config/node.h"
#include "common/script/field_path.h"
#include "common/script/sandbox.h"

struct formula {
    struct chunk *chunk; /* NULL for a path */
    struct field_path path;
    const struct shortcut *shortcut; /* or NULL */
    size_t range_count;              /* of the items that the chunk is given */
    size_t position_count;
};

struct range {
    int iterator;
    unsigned needs; /* a bit for each iterator that `array` uses itself */
    const struct formula *array;
    const char *spelling;
};

/* Shared by formulas that step together. The zero value is empty. */
struct ranges {
    LIST_OF(struct range) list;
    unsigned iterators; /* a bit for each that is used, in a range or as a value */
};

/* NULL after a problem. With NULL for `ranges`, iterators are refused. */
const struct formula *formula_compile(struct loader *loader, const struct node *node, struct ranges *ranges);

/* For Lua statements, which give no value. */
const struct formula *formula_compile_statements(struct loader *loader, const struct node *node);

/* For all but a plain path. Statements take NULL for `value`. */
bool formula_run(const struct formula *formula, struct scope *scope, struct cursor *cursor, struct doc **value,
                 struct error *error);

/* Sets `value`, to NULL if it is absent. Pass it through scope_share() before keeping it. */
static inline bool formula_evaluate(const struct formula *formula, struct scope *scope, struct cursor *cursor,
                                    struct doc **value, struct error *error)
{
    if (formula->chunk || (scope->has_globals && formula->path.root == ROOT_FIELD))
        return formula_run(formula, scope, cursor, value, error);
    *value = field_path_follow(&formula->path, scope, cursor);
    return true;
}
