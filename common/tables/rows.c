#include "common/tables/rows.h"

#include <stdio.h>

bool rows_load(struct rows *rows, struct table_source *source)
{
    struct arena *arena = &source->loader->arena;
    struct error error;
    rows->sheet = sheet_load(arena, source->path, &error);
    if (!rows->sheet) {
        loader_problem(source->loader, source->named_by, "%s", error.message);
        return false;
    }
    size_t capacity = 1;
    while (capacity < 2 * rows->sheet->rows.count)
        capacity *= 2;
    rows->mask = capacity - 1;
    rows->first = memset(ARENA_ARRAY(arena, uint32_t, capacity), 0xFF, capacity * sizeof *rows->first);
    rows->next = ARENA_ARRAY(arena, uint32_t, rows->sheet->rows.count);
    return true;
}

void rows_refuse(struct table_source *source, const struct sheet_row *row, const char *format, ...)
{
    struct buffer cause = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&cause, format, arguments);
    va_end(arguments);
    loader_problem(source->loader, source->named_by, "%s:%zu: %s", source->path, row->line, buffer_string(&cause));
    buffer_free(&cause);
    source->failed = true;
}

void rows_check_digits(struct table_source *source, const struct sheet_row *row, struct text cell)
{
    int length = 0;
    if (strstr(cell.bytes, "E+"))
        sscanf(cell.bytes, "%*[0-9.,]E+%*1[1-9]%*1[0-9]%n", &length);
    if (length && (size_t)length == cell.length)
        rows_refuse(source, row,
                    "a spreadsheet has dropped the digits of %s; format its column as text, and enter it again",
                    cell.bytes);
}

void rows_add(struct rows *rows, uint64_t hash, size_t row)
{
    rows->next[row] = rows_first(rows, hash);
    rows->first[hash & rows->mask] = (uint32_t)row;
}
