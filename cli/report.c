#include "cli/report.h"

#include "cli/output.h"
#include "common/doc/json.h"

#include <ctype.h>
#include <sys/param.h>

enum { MEASURED_ROWS = 200, OUTPUT_BYTES = 64 << 10, WIDEST_COLUMN = 48 };

struct report report_start(const struct invocation *invocation, const char *const *columns)
{
    return (struct report){.columns = columns, .json = invocation_flag(invocation, "json")};
}

void report_value(struct report *report, const char *key, struct doc *value)
{
    report->next = report->next ? report->next : doc_object(&report->row, REPORT_MOST_COLUMNS);
    doc_add(&report->row, report->next, text_of(key), value);
}

void report_text(struct report *report, const char *key, struct text value)
{
    if (value.length)
        report_value(report, key, doc_string(&report->row, value));
}

void report_string(struct report *report, const char *key, const char *value)
{
    report_text(report, key, text_of(value));
}

void report_integer(struct report *report, const char *key, int64_t value)
{
    report_value(report, key, doc_integer(&report->row, value));
}

void report_subject(struct report *report, const struct subject *subject)
{
    report_string(report, "flow", subject->flow);
    report_string(report, "source_type", subject->source_type);
    report_text(report, "source_id", subject->source_id);
    report_string(report, "target_type", subject->target_type);
}

void report_tally(struct report *report, const struct tally *tally)
{
    report_integer(report, "inserted", tally->counts[OPERATION_INSERT]);
    report_integer(report, "updated", tally->counts[OPERATION_UPDATE]);
    report_integer(report, "deleted", tally->counts[OPERATION_DELETE]);
}

static size_t count_characters(struct text text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += ((unsigned char)text.bytes[i] & 0xC0) != 0x80;
    return count;
}

static struct text cell_of(struct report *report, const struct doc *row, size_t column)
{
    const struct doc *value = doc_get(row, text_of(report->columns[column]));
    return !row                      ? text_of(report->columns[column])
           : doc_is_container(value) ? json_text(&report->row, value)
           : value                   ? doc_text(value)
                                     : TEXT("-");
}

/* A NULL row is the header. Records' text stays text: nothing in it can move the cursor. */
static void write_table_row(struct report *report, const struct doc *row)
{
    for (size_t column = 0; report->columns[column]; column++) {
        struct text cell = cell_of(report, row, column);
        for (size_t i = 0; i < cell.length; i++) {
            unsigned char byte = (unsigned char)cell.bytes[i];
            buffer_append_byte(&report->output, (char)(iscntrl(byte) ? ' '
                                                       : row         ? byte
                                                       : byte == '_' ? ' '
                                                                     : toupper(byte)));
        }
        if (report->columns[column + 1])
            buffer_format(&report->output, "%*s",
                          (int)(report->widths[column] - MIN(count_characters(cell), report->widths[column]) + 2), "");
    }
    buffer_append_byte(&report->output, '\n');
}

static void write_first_rows(struct report *report)
{
    for (size_t column = 0; report->columns[column]; column++) {
        report->widths[column] = strlen(report->columns[column]);
        LIST_EACH (row, &report->first_rows)
            report->widths[column] =
                MAX(report->widths[column], MIN(count_characters(cell_of(report, *row, column)), WIDEST_COLUMN));
    }
    write_table_row(report, NULL);
    LIST_EACH (row, &report->first_rows)
        write_table_row(report, *row);
    report->first_rows.count = 0;
}

void report_end_row(struct report *report)
{
    report->row_count++;
    if (report->json) {
        json_write(&report->output, report->next);
        buffer_append_byte(&report->output, '\n');
    } else if (report->row_count > MEASURED_ROWS) {
        write_table_row(report, report->next);
    } else {
        *LIST_ADD(&report->first_arena, &report->first_rows) = doc_copy(&report->first_arena, report->next);
        if (report->row_count == MEASURED_ROWS)
            write_first_rows(report);
    }
    if (report->output.length >= OUTPUT_BYTES)
        output_print(&report->output);
    report->next = NULL;
    arena_reset(&report->row);
}

void report_finish(struct report *report, const char *if_empty)
{
    if (report->first_rows.count)
        write_first_rows(report);
    if (!report->row_count && !report->json && if_empty)
        buffer_format(&report->output, "%s\n", if_empty);
    output_print(&report->output);
    arena_free(&report->row);
    arena_free(&report->first_arena);
}
