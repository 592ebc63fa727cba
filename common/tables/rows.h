/* What both kinds of table share: a sheet loaded for a rule, and an index that finds its rows by a hash. */
#pragma once

#include "common/config/node.h"
#include "common/tables/sheet.h"

#define NO_ROW UINT32_MAX

struct rows {
    const struct sheet *sheet;
    uint32_t *first; /* by hash */
    uint32_t *next;  /* by row: the one that was added before it in the same chain */
    size_t mask;
};

/* Where a table's problems go. */
struct table_source {
    struct loader *loader;
    const char *path;
    const struct node *named_by;
    bool failed;
};

/* With an empty index. False after a problem. */
bool rows_load(struct rows *rows, struct table_source *source);

void rows_refuse(struct table_source *source, const struct sheet_row *row, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Refuses a long code that a spreadsheet has rewritten as 4.2E+11. */
void rows_check_digits(struct table_source *source, const struct sheet_row *row, struct text cell);

void rows_add(struct rows *rows, uint64_t hash, size_t row);

/* The start of a chain that holds all rows with this hash, and perhaps others. */
static inline uint32_t rows_first(const struct rows *rows, uint64_t hash)
{
    return rows->first[hash & rows->mask];
}
