#include "common/tables/lookup.h"

#include "common/tables/rows.h"

enum { KEY, VALUE, WIDTH };

struct lookup {
    struct rows rows;
    struct doc *values; /* by row; filled when asked for, so that unused rows take no memory */
};

static uint32_t find_row(const struct lookup *lookup, struct text key)
{
    uint32_t row = rows_first(&lookup->rows, text_hash(key, 0));
    while (row != NO_ROW && !text_equal(lookup->rows.sheet->rows.items[row].cells[KEY], key))
        row = lookup->rows.next[row];
    return row;
}

static void add_row(struct lookup *lookup, struct table_source *source, size_t index)
{
    const struct sheet_row *rows = lookup->rows.sheet->rows.items;
    const struct text *cells = rows[index].cells;
    rows_check_digits(source, &rows[index], cells[KEY]);
    rows_check_digits(source, &rows[index], cells[VALUE]);
    uint32_t earlier = find_row(lookup, cells[KEY]);
    if (earlier == NO_ROW)
        rows_add(&lookup->rows, text_hash(cells[KEY], 0), index);
    else
        rows_refuse(source, &rows[index], "the key \"%s\" is repeated; it is also on line %zu", cells[KEY].bytes,
                    rows[earlier].line);
}

const struct lookup *lookup_load(struct loader *loader, const char *path, const struct node *named_by)
{
    struct table_source source = {loader, path, named_by, false};
    struct lookup *lookup = ARENA_NEW(&loader->arena, struct lookup);
    if (!rows_load(&lookup->rows, &source))
        return NULL;
    const struct sheet *sheet = lookup->rows.sheet;
    if (sheet->width != WIDTH) {
        rows_refuse(
            &source, &sheet->header,
            "a lookup table has two columns, a key and a value, but this has %zu; for several inputs use decide",
            sheet->width);
        return NULL;
    }
    lookup->values = arena_allocate(&loader->arena, sheet->rows.count * sizeof *lookup->values);
    for (size_t i = 0; i < sheet->rows.count; i++)
        add_row(lookup, &source, i);
    return source.failed ? NULL : lookup;
}

struct doc *lookup_get(const struct lookup *lookup, struct text key)
{
    uint32_t row = find_row(lookup, key);
    if (row == NO_ROW)
        return NULL;
    struct text value = lookup->rows.sheet->rows.items[row].cells[VALUE];
    lookup->values[row] = (struct doc){.kind = DOC_STRING, .bytes = value.bytes, .length = (uint32_t)value.length};
    return &lookup->values[row];
}

uint64_t lookup_fingerprint(const struct lookup *lookup)
{
    return lookup->rows.sheet->fingerprint;
}
