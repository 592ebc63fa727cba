/*
 * A `decide` table: a sheet with a column for each input and the result last. The first row whose cells all hold wins.
 * The table only names its inputs; the caller reads them from the record. Rows are found by their plain cells, so
 * deciding takes as long with 100,000 of them as with ten.
 */
#pragma once

#include "common/config/node.h"

enum { DECISION_MOST_INPUTS = 64 };

struct decision;

/* Lives in the loader's arena. NULL after problems, which are noted at `named_by` and name the table's file and line.
 */
const struct decision *decision_load(struct loader *loader, const char *path, const struct node *named_by);

size_t decision_input_count(const struct decision *decision);

/* The header of an input's column, such as "billing.country". */
const char *decision_input(const struct decision *decision, size_t column);

struct decision_outcome {
    struct doc *result; /* a string that the table owns, or NULL if no row holds */
    size_t line;        /* of the winning row */
};

/* `inputs` has a value for each column, NULL where it is absent. */
struct decision_outcome decision_make(const struct decision *decision, struct doc *const *inputs);

/* Changes when a cell does. */
uint64_t decision_fingerprint(const struct decision *decision);
