#include "common/tables/sheet.h"

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/functions/unicode.h"

#include <csv.h>

enum { MOST_COLUMNS = 1000, MOST_CELLS = 50000000, SAMPLED_LINES = 50 };

struct reader {
    struct arena *arena;
    struct sheet *sheet;
    size_t line;
    size_t row_line; /* 0 between rows */
    struct text cells[MOST_COLUMNS];
    bool named[MOST_COLUMNS];
    size_t cell_count;
    size_t filled_count;
    size_t divided_rows;
    struct error error; /* the first, if the message is not empty */
};

static struct text take_line(struct text *content)
{
    struct text line = {content->bytes, 0};
    while (line.length < content->length && line.bytes[line.length] != '\n' && line.bytes[line.length] != '\r')
        line.length++;
    *content = text_after(*content, line.length);
    *content = text_after(*content, text_starts_with(*content, "\r\n") ? 2 : content->length > 0);
    return line;
}

static void refuse(struct reader *reader, const char *cause)
{
    if (!reader->error.message[0])
        error_format(&reader->error, "%zu: %s", reader->row_line, cause);
}

static void on_cell(void *bytes, size_t length, void *context)
{
    struct reader *reader = context;
    struct text cell = {bytes, length};
    if (text_trim(cell).length == length) /* libcsv has left only quoted spaces, and those that it does not know */
        cell = unicode_trim(cell);
    if (reader->cell_count < MOST_COLUMNS)
        reader->cells[reader->cell_count++] = cell.length ? arena_copy(reader->arena, cell) : TEXT("");
    else if (cell.length)
        refuse(reader, "a table can have at most 1000 columns");
    reader->filled_count += cell.length > 0;
}

static struct sheet_row finish_row(struct reader *reader)
{
    struct sheet *sheet = reader->sheet;
    struct text *cells = ARENA_ARRAY(reader->arena, struct text, sheet->width);
    size_t column = 0;
    for (size_t i = 0; i < reader->cell_count; i++) {
        if (reader->named[i])
            cells[column++] = reader->cells[i];
        else if (reader->cells[i].length)
            refuse(reader, "this row has a cell in a column that the header does not name; put a cell in double quotes "
                           "if it holds the separator, and keep a title in one cell");
    }
    while (column < sheet->width)
        cells[column++] = TEXT("");
    for (column = 0; column < sheet->width; column++)
        sheet->fingerprint = text_hash(cells[column], sheet->fingerprint + sheet->width);
    return (struct sheet_row){cells, reader->row_line};
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    struct reader *reader = context;
    struct sheet *sheet = reader->sheet;
    if (sheet->width && reader->filled_count) {
        struct sheet_row row = finish_row(reader);
        sheet->rows.items[sheet->rows.count++] = row;
    } else if (reader->filled_count > 1) {
        for (size_t i = 0; i < reader->cell_count; i++)
            sheet->width += reader->named[i] = reader->cells[i].length > 0;
        sheet->header = finish_row(reader);
    }
    if (sheet->rows.count * sheet->width > MOST_CELLS)
        refuse(reader, "a table can have at most 50 million cells");
    reader->divided_rows += reader->cell_count > 1;
    reader->cell_count = reader->filled_count = reader->row_line = 0;
}

/* Lines go to libcsv one by one, to count them, and so that a line break in a cell is the same from any system. */
static void read_lines(struct reader *reader, struct text content, char separator, size_t most_lines)
{
    size_t line_count = 0;
    for (struct text rest = content; rest.length && line_count < most_lines;)
        line_count += take_line(&rest).length > 0;
    reader->sheet->rows.items = arena_allocate(reader->arena, line_count * sizeof(struct sheet_row));
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_realloc_func(&parser, memory_resize);
    csv_set_blk_size(&parser, 1 << 16);
    while (content.length && ++reader->line <= most_lines && !reader->error.message[0]) {
        struct text line = take_line(&content);
        if (!reader->row_line)
            reader->row_line = reader->line;
        if (unicode_valid_length(line) < line.length || memchr(line.bytes, '\0', line.length))
            refuse(reader, "this is not in the UTF-8 encoding; save the file as \"CSV UTF-8\"");
        else if (csv_parse(&parser, line.bytes, line.length, on_cell, on_row, reader) < line.length ||
                 !csv_parse(&parser, "\n", 1, on_cell, on_row, reader))
            refuse(reader, "a double quote is out of place; a cell that holds one is written as \"3\"\" wide\"");
    }
    if (csv_fini(&parser, on_cell, on_row, reader) != 0)
        refuse(reader, "a double quote opens a cell here, and is never closed");
    csv_free(&parser);
}

/* The separator divides every row, and a decimal comma only some. */
static char find_separator(struct text content)
{
    char best = ',';
    size_t most_rows = 0;
    for (const char *separator = "\t;,"; *separator; separator++) {
        struct arena scratch = {0};
        struct reader sample = {.arena = &scratch, .sheet = &(struct sheet){0}};
        read_lines(&sample, content, *separator, SAMPLED_LINES);
        arena_free(&scratch);
        if (sample.divided_rows > most_rows) {
            most_rows = sample.divided_rows;
            best = *separator;
        }
    }
    return best;
}

struct sheet *sheet_parse(struct arena *arena, const char *name, struct text content, struct error *error)
{
    if (text_starts_with(content, "\xFF\xFE") || text_starts_with(content, "\xFE\xFF")) {
        error_format(error, "%s: the encoding is UTF-16, not UTF-8; save the file as \"CSV UTF-8\"", name);
        return NULL;
    }
    if (text_starts_with(content, "PK\3\4")) {
        error_format(error, "%s: this is a workbook, not text; save it as \"CSV UTF-8\"", name);
        return NULL;
    }
    content = text_without_bom(content);
    struct reader reader = {.arena = arena, .sheet = ARENA_NEW(arena, struct sheet)};
    read_lines(&reader, content, find_separator(content), SIZE_MAX);
    if (reader.error.message[0])
        error_format(error, "%s:%s", name, reader.error.message);
    else if (!reader.sheet->width)
        error_format(error, "%s: there is no header of two or more names, separated by commas, semicolons or tabs",
                     name);
    else
        return reader.sheet;
    return NULL;
}

struct sheet *sheet_load(struct arena *arena, const char *path, struct error *error)
{
    struct buffer content = {0};
    struct sheet *sheet =
        file_read(path, &content, error) ? sheet_parse(arena, path, buffer_text(&content), error) : NULL;
    buffer_free(&content);
    return sheet;
}

bool sheet_find_column(const struct sheet *sheet, const char *name, size_t *column)
{
    for (*column = 0; *column < sheet->width; ++*column)
        if (strcasecmp(sheet->header.cells[*column].bytes, name) == 0)
            return true;
    return false;
}
