/*
 * A CSV file with a header, as a spreadsheet saves it: UTF-8 with or without a BOM, any line ending, and commas,
 * semicolons or tabs. Cells are text, without the spaces around them unless those are inside quotes. Empty rows, empty
 * columns and a title above the header are skipped. The header is the first row that has two or more names.
 */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

struct sheet_row {
    const struct text *cells; /* one for each column, each followed by a NUL */
    size_t line;              /* where the row starts */
};

struct sheet {
    size_t width;
    struct sheet_row header;
    LIST_OF(struct sheet_row) rows;
    uint64_t fingerprint; /* of the cells, however they were saved */
};

/* The sheet borrows nothing from `content`. An error starts with "NAME:LINE: " or "NAME: ". */
struct sheet *sheet_parse(struct arena *arena, const char *name, struct text content, struct error *error);
struct sheet *sheet_load(struct arena *arena, const char *path, struct error *error);

/* Finds a column by its name, ignoring ASCII case. */
bool sheet_find_column(const struct sheet *sheet, const char *name, size_t *column);
