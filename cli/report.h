/* Rows on standard output: as JSON Lines, or as a table whose widths come from its first rows, so that it streams. */
#pragma once

#include "cli/command.h"
#include "common/base/buffer.h"
#include "common/state/ledger.h"

enum { REPORT_MOST_COLUMNS = 12 };

struct report {
    const char *const *columns; /* the keys that the table shows; ends with NULL */
    bool json;
    struct arena row; /* for building the next row */
    struct doc *next;

    struct arena first_arena;
    LIST_OF(struct doc *) first_rows;
    size_t widths[REPORT_MOST_COLUMNS];
    size_t row_count;
    struct buffer output;
};

struct report report_start(const struct invocation *invocation, const char *const *columns);

/* Add a member to the next row. An empty text is left out. */
void report_text(struct report *report, const char *key, struct text value);
void report_string(struct report *report, const char *key, const char *value);
void report_integer(struct report *report, const char *key, int64_t value);
void report_value(struct report *report, const char *key, struct doc *value);
void report_subject(struct report *report, const struct subject *subject);
void report_tally(struct report *report, const struct tally *tally);

void report_end_row(struct report *report);

/* Says `if_empty` in place of a table without rows. */
void report_finish(struct report *report, const char *if_empty);
