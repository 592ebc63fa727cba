/* The whole file is checked, against itself and against the links that exist, before any link is stored. */
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"
#include "common/base/file.h"
#include "common/base/table.h"
#include "common/doc/json.h"
#include "common/state/needs.h"
#include "common/state/store.h"
#include "common/tables/sheet.h"

#include <sys/param.h>

enum column { SOURCE_TYPE, SOURCE_ID, TARGET_TYPE, TARGET_ID, COLUMN_COUNT };
enum { ROWS_AT_ONCE = 1000 };

static const char *const column_names[] = {"source_type", "source_id", "target_type", "target_id"};

struct row {
    struct node place;
    struct text id;
    struct doc *target_id;
};

/* The rows of one route. */
struct group {
    struct ledger *ledger;
    LIST_OF(struct row) rows;
    struct table by_source, by_target; /* to the other id's text, which ends with a NUL */
};

struct import {
    struct session *session;
    struct loader *loader;
    const char *path;
    struct group *groups; /* one for each route of the workspace */
};

/* Says whether the pair is new. One that contradicts an earlier one is a problem. */
static bool note_pair(struct import *import, struct group *group, const struct node *place, struct text id,
                      struct text target)
{
    struct arena *arena = &import->loader->arena;
    const char *other_target = table_get(&group->by_source, id);
    const char *other_source = table_get(&group->by_target, target);
    if (other_target && !text_is(target, other_target))
        loader_problem(import->loader, place, "%.*s is already linked to %s", TEXT_ARGUMENTS(id), other_target);
    else if (other_source && !text_is(id, other_source))
        loader_problem(import->loader, place, "%.*s is already the copy of %s", TEXT_ARGUMENTS(target), other_source);
    if (other_target || other_source)
        return false;
    id = arena_copy(arena, id);
    target = arena_copy(arena, target);
    table_put(&group->by_source, id, (void *)target.bytes);
    table_put(&group->by_target, target, (void *)id.bytes);
    return true;
}

/* What a spreadsheet makes of a long number. */
static bool has_lost_digits(struct text id)
{
    return id.length && (memmem(id.bytes, id.length, "E+", 2) || memmem(id.bytes, id.length, "e+", 2)) &&
           strspn(id.bytes, "0123456789.,Ee+") == id.length;
}

static void add_row(struct import *import, size_t line, struct doc *const *cells)
{
    const struct workspace *workspace = import->session->workspace;
    struct arena *arena = &import->loader->arena;
    struct node place = {.file = import->path, .line = (int)line};
    for (enum column column = SOURCE_TYPE; column < COLUMN_COUNT; column++) {
        struct text cell = arena_copy(arena, doc_text(cells[column]));
        if (!cell.length || cell.length > ENVELOPE_LONGEST_ID || has_lost_digits(cell)) {
            loader_problem(import->loader, &place, "%s %s", column_names[column],
                           !cell.length            ? "is missing"
                           : has_lost_digits(cell) ? "has lost digits in a spreadsheet; save the column as text"
                                                   : "is too long");
            return;
        }
    }
    const struct route *route = workspace_route(workspace, doc_text(cells[SOURCE_TYPE]), doc_text(cells[TARGET_TYPE]));
    if (!route || !route->to) {
        loader_problem(import->loader, &place, "no flow leads from %.*s to %.*s",
                       TEXT_ARGUMENTS(doc_text(cells[SOURCE_TYPE])), TEXT_ARGUMENTS(doc_text(cells[TARGET_TYPE])));
        return;
    }
    struct doc *target_id = doc_is(cells[TARGET_ID], DOC_NUMBER)
                                ? cells[TARGET_ID]
                                : datatype_id_from_text(route->to->datatype, arena, doc_text(cells[TARGET_ID]));
    struct group *group = &import->groups[route - workspace->routes.items];
    if (!target_id)
        loader_problem(import->loader, &place, "target_id must have the %zu parts of an id of %s, joined by \"/\"",
                       route->to->datatype->id.count, route->target_type);
    else
        *LIST_ADD(arena, &group->rows) =
            (struct row){.place = place, .id = doc_text(cells[SOURCE_ID]), .target_id = target_id};
}

static void read_json_lines(struct import *import, struct text content)
{
    for (size_t line = 1; content.length; line++) {
        struct text json = text_trim(text_cut(&content, '\n'));
        struct error error;
        const struct doc *object = json.length ? json_parse_copy(&import->loader->arena, json, &error) : NULL;
        struct doc *cells[COLUMN_COUNT];
        for (enum column column = SOURCE_TYPE; column < COLUMN_COUNT; column++)
            cells[column] = doc_get(object, text_of(column_names[column]));
        if (object)
            add_row(import, line, cells);
        else if (json.length)
            loader_problem(import->loader, NULL, "%s:%zu: %s", import->path, line, error.message);
    }
}

static void read_sheet(struct import *import, struct text content)
{
    struct arena *arena = &import->loader->arena;
    struct error error;
    const struct sheet *sheet = sheet_parse(arena, import->path, content, &error);
    if (!sheet) {
        loader_problem(import->loader, NULL, "%s", error.message);
        return;
    }
    size_t positions[COLUMN_COUNT];
    for (enum column column = SOURCE_TYPE; column < COLUMN_COUNT; column++) {
        if (!sheet_find_column(sheet, column_names[column], &positions[column])) {
            loader_problem(import->loader, NULL, "%s:%zu: there is no column \"%s\"", import->path, sheet->header.line,
                           column_names[column]);
            return;
        }
    }
    LIST_EACH (row, &sheet->rows) {
        struct doc *cells[COLUMN_COUNT];
        for (enum column column = SOURCE_TYPE; column < COLUMN_COUNT; column++)
            cells[column] = doc_string(arena, row->cells[positions[column]]);
        add_row(import, row->line, cells);
    }
}

static void read_file(struct import *import)
{
    struct buffer bytes = {0};
    struct error error;
    if (!file_read(strcmp(import->path, "-") == 0 ? "/dev/stdin" : import->path, &bytes, &error))
        loader_problem(import->loader, NULL, "%s", error.message);
    struct text content = buffer_text(&bytes);
    content = text_without_bom(content);
    if (text_starts_with(text_trim(content), "{"))
        read_json_lines(import, content);
    else if (text_trim(content).length)
        read_sheet(import, content);
    buffer_free(&bytes);
}

struct existing {
    struct import *import;
    struct group *group;
};

static void note_existing(void *context, struct arena *arena, struct text id, const struct link *link)
{
    const struct existing *existing = context;
    if (link_has_copy(link) && !table_get(&existing->group->by_source, id) &&
        !table_get(&existing->group->by_target, datatype_id_text(arena, link->target_id)))
        note_pair(existing->import, existing->group, NULL, id, datatype_id_text(arena, link->target_id));
}

/* Leaves only the rows that are new. */
static bool check_group(struct import *import, struct group *group)
{
    bool read = links_walk(group->ledger->links, note_existing, &(struct existing){import, group});
    size_t kept = 0;
    LIST_EACH (row, &group->rows)
        if (note_pair(import, group, &row->place, row->id, datatype_id_text(&import->loader->arena, row->target_id)))
            group->rows.items[kept++] = *row;
    group->rows.count = kept;
    table_free(&group->by_source);
    table_free(&group->by_target);
    return read;
}

static bool store_rows(const struct group *group, const struct row *rows, size_t count)
{
    struct arena scratch = {0};
    struct ledger *ledger = group->ledger;
    struct text *ids = ARENA_ARRAY(&scratch, struct text, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = rows[i].id;
    const bool *held =
        links_get(ledger->links, &scratch, ids, 1) ? shelf_contains(ledger->unwritten, &scratch, ids, count) : NULL;
    for (size_t i = 0; held && i < count; i++) {
        links_put(ledger->links, ids[i], &(struct link){.state = LINK_ADOPTED, .target_id = rows[i].target_id});
        if (held[i])
            shelf_move(ledger->unwritten, ids[i], QUEUE_DUE);
    }
    needs_wake_made(ledger);
    links_register(ledger->links);
    store_ring(ledger->redis);
    arena_free(&scratch);
    return held && redis_flush(ledger->redis);
}

static enum status store_groups(const struct import *import, const struct invocation *invocation)
{
    static const char *const columns[] = {"source_type", "target_type", "imported", NULL};
    struct report report = report_start(invocation, columns);
    bool stored = true;
    for (const struct group *group = import->groups;
         stored && group < import->groups + import->session->workspace->routes.count; group++) {
        for (size_t first = 0; stored && first < group->rows.count; first += ROWS_AT_ONCE)
            stored = store_rows(group, group->rows.items + first, MIN(ROWS_AT_ONCE, group->rows.count - first));
        if (!stored || !group->ledger)
            continue;
        report_subject(&report, &group->ledger->subject);
        report_integer(&report, "imported", (int64_t)group->rows.count);
        report_end_row(&report);
    }
    report_finish(&report, stored ? "The file has no links." : NULL);
    return stored ? STATUS_DONE : STATUS_FAILED;
}

static enum status import_file(struct session *session, const struct invocation *invocation)
{
    const struct workspace *workspace = session->workspace;
    struct import import = {session, &session->loader, invocation->arguments[0],
                            ARENA_ARRAY(&session->loader.arena, struct group, workspace->routes.count)};
    read_file(&import);
    for (size_t i = 0; i < workspace->routes.count; i++) {
        struct group *group = &import.groups[i];
        group->ledger = group->rows.count ? runtime_ledger(&session->runtime, &workspace->routes.items[i]) : NULL;
        if (group->ledger && !check_group(&import, group))
            return STATUS_FAILED;
    }
    return loader_report(&session->loader) ? store_groups(&import, invocation) : STATUS_USAGE;
}

static enum status run(const struct invocation *invocation)
{
    return session_run(invocation, NULL, import_file);
}

const struct command links_import_command = {
    .name = "links import",
    .usage = "FILE",
    .summary = "Add links from CSV or JSON Lines, with the columns that `links` prints",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .flags = {JSON_FLAG},
    .run = run,
};
