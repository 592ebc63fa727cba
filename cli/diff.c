/* Lists a target into memory, as a hash a field; then lists each of its sources, and maps and compares every record. */
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"
#include "common/base/log.h"
#include "common/base/table.h"
#include "common/connector/reshape.h"
#include "common/doc/json.h"
#include "common/flow/convert.h"
#include "common/flow/fields.h"
#include "common/loop/loop.h"

struct copy {
    struct text id;
    struct text hashes;
    uint64_t match_key;
    bool linked;
    bool accounted_for;
};

struct comparison {
    struct session *session;
    const struct target *target;
    const struct side *to;
    struct ledger *ledger; /* whose source is being listed */
    struct report *report;
    struct arena arena, scratch;
    LIST_OF(struct copy *) copies;
    struct table by_id, by_key;

    void (*take_page)(struct comparison *comparison, struct doc **records, const struct text *ids, size_t count);
    const struct datatype *listed;
    struct scan *scan;
    bool failed;
};

static void on_page(void *context, const struct page *page)
{
    struct comparison *comparison = context;
    struct arena *scratch = &comparison->scratch;
    arena_reset(scratch);
    struct doc **records = ARENA_ARRAY(scratch, struct doc *, page->record_count);
    struct text *ids = ARENA_ARRAY(scratch, struct text, page->record_count);
    size_t count = 0;
    for (size_t i = 0; i < page->record_count; i++) {
        struct error error;
        records[count] = json_parse(scratch, page->records[i], &error);
        const struct doc *id = records[count] ? datatype_id(comparison->listed, scratch, records[count], &error) : NULL;
        bool deleted = id && datatype_is_deleted(comparison->listed, scratch, records[count]);
        if (id && !deleted)
            records[count] = datatype_read(comparison->listed, scratch, records[count], &error);
        if (!id || !records[count])
            log_message("%s: a listed record cannot be compared: %s", comparison->listed->type, error.message);
        else if (!deleted && records[count]->kind != DOC_NULL)
            ids[count++] = datatype_id_text(scratch, id);
    }
    if (count)
        comparison->take_page(comparison, records, ids, count);
    scan_continue(comparison->scan);
}

static void on_end(void *context, enum scan_end end, const char *reason)
{
    struct comparison *comparison = context;
    comparison->scan = NULL;
    comparison->failed = comparison->failed || end != SCAN_COMPLETE;
    if (end != SCAN_COMPLETE)
        log_message("%s: the scan is incomplete: %s", comparison->listed->type, reason);
}

static bool list_all(struct comparison *comparison, const struct datatype *datatype)
{
    struct api *api = api_open(datatype->system, comparison->session->runtime.redis, API_GIVES_UP);
    comparison->listed = datatype;
    comparison->scan = scan_start(api, &(struct scan_plan){.datatype = datatype,
                                                           .listing = datatype->list,
                                                           .on_page = on_page,
                                                           .on_end = on_end,
                                                           .context = comparison});
    while (comparison->scan)
        loop_turn();
    api_close(api);
    return !comparison->failed;
}

static struct text key_text(const uint64_t *key)
{
    return (struct text){(const char *)key, sizeof *key};
}

static void take_copies(struct comparison *comparison, struct doc **records, const struct text *ids, size_t count)
{
    struct arena *arena = &comparison->arena;
    for (size_t i = 0; i < count; i++) {
        if (table_get(&comparison->by_id, ids[i]))
            continue;
        struct copy *copy = *LIST_ADD(arena, &comparison->copies) = ARENA_NEW(arena, struct copy);
        *copy = (struct copy){.id = arena_copy(arena, ids[i]),
                              .hashes = fields_hashes(arena, records[i]),
                              .match_key = fields_match_key(records[i], &comparison->to->match)};
        table_put(&comparison->by_id, copy->id, copy);
        if (copy->match_key)
            table_put(&comparison->by_key, key_text(&copy->match_key), copy);
    }
}

static void report_difference(struct comparison *comparison, const char *state, struct text source_id,
                              struct text target_id, const char *detail)
{
    struct report *report = comparison->report;
    report_string(report, "state", state);
    report_string(report, "source_type", source_id.length ? comparison->ledger->route->source_type : NULL);
    report_text(report, "source_id", source_id);
    report_string(report, "target_type", comparison->target->datatype->type);
    report_text(report, "target_id", target_id);
    report_string(report, "detail", detail);
    report_end_row(report);
}

static void compare_record(struct comparison *comparison, struct doc *record, struct text id, const struct link *link)
{
    struct arena *arena = &comparison->scratch;
    const struct route *route = comparison->ledger->route;
    struct conversion mapped = convert_for_target(arena, route, convert_source(arena, route, record));
    struct text target_id = link->target_id ? datatype_id_text(arena, link->target_id) : TEXT("");
    uint64_t key = mapped.kind == CONVERTED ? fields_match_key(mapped.record, &route->to->match) : 0;
    struct copy *copy =
        target_id.length ? table_get(&comparison->by_id, target_id) : table_get(&comparison->by_key, key_text(&key));
    copy = copy && copy->linked && !target_id.length ? NULL : copy;
    if (copy)
        copy->accounted_for = mapped.kind != CONVERSION_DELETES;
    if (mapped.kind == CONVERSION_FAILED) {
        report_difference(comparison, "unmappable", id, target_id, mapped.problem);
    } else if (!copy && mapped.kind == CONVERTED) {
        report_difference(comparison, "missing", id, target_id, target_id.length ? "its copy is gone" : NULL);
    } else if (copy && mapped.record) {
        struct doc *kept_in_step = fields_without(
            arena, fields_without(arena, mapped.record, route->to, FIELD_INSERT_ONLY), route->to, FIELD_IF_EMPTY);
        const struct doc *changes =
            kept_in_step ? fields_changed(arena, kept_in_step, copy->hashes, BLANKS_COUNT) : NULL;
        if (changes)
            report_difference(comparison, "different", id, copy->id, fields_names(arena, changes));
    }
}

static void take_originals(struct comparison *comparison, struct doc **records, const struct text *ids, size_t count)
{
    const struct link *links = links_get(comparison->ledger->links, &comparison->scratch, ids, count);
    comparison->failed = comparison->failed || !links;
    for (size_t i = 0; links && i < count; i++)
        compare_record(comparison, records[i], ids[i], &links[i]);
}

static void mark_linked(void *context, struct arena *arena, struct text id, const struct link *link)
{
    (void)id;
    struct comparison *comparison = context;
    struct copy *copy =
        link_has_copy(link) ? table_get(&comparison->by_id, datatype_id_text(arena, link->target_id)) : NULL;
    if (copy) {
        copy->linked = true;
        copy->accounted_for = copy->accounted_for || comparison->ledger->route->flow != comparison->session->flow;
    }
}

static bool compare_target(struct comparison *comparison)
{
    comparison->take_page = take_copies;
    if (!list_all(comparison, comparison->target->datatype))
        return false;
    LIST_EACH (ledger, &comparison->target->ledgers) {
        comparison->ledger = *ledger;
        if (!links_walk((*ledger)->links, mark_linked, comparison))
            return false;
    }
    comparison->take_page = take_originals;
    LIST_EACH (ledger, &comparison->target->ledgers) {
        comparison->ledger = *ledger;
        if ((*ledger)->route->flow == comparison->session->flow &&
            !list_all(comparison, (*ledger)->route->from->datatype))
            return false;
    }
    LIST_EACH (copy, &comparison->copies)
        if (!(*copy)->accounted_for)
            report_difference(comparison, "extra", TEXT(""), (*copy)->id,
                              (*copy)->linked ? "its original is gone or filtered out" : NULL);
    return true;
}

static enum status compare(struct session *session, const struct invocation *invocation)
{
    static const char *const columns[] = {"state",     "source_type", "source_id", "target_type",
                                          "target_id", "detail",      NULL};
    LIST_EACH (to, &session->flow->to) {
        if (!to->datatype->list) {
            log_message("%s has no \"list\" in its connector, so it cannot be compared", to->datatype->type);
            return STATUS_USAGE;
        }
    }
    struct report report = report_start(invocation, columns);
    bool compared = true;
    LIST_EACH (to, &session->flow->to) {
        struct comparison comparison = {.session = session,
                                        .target = runtime_target(&session->runtime, to->datatype->type),
                                        .to = to,
                                        .report = &report};
        compared = compare_target(&comparison) && compared;
        table_free(&comparison.by_id);
        table_free(&comparison.by_key);
        arena_free(&comparison.arena);
        arena_free(&comparison.scratch);
    }
    report_finish(&report, compared ? "The two sides agree." : NULL);
    return compared ? STATUS_DONE : STATUS_FAILED;
}

static enum status run(const struct invocation *invocation)
{
    return session_run(invocation, invocation->arguments[0], compare);
}

const struct command diff_command = {
    .name = "diff",
    .usage = "FLOW",
    .summary = "Read both sides, and list the records that are missing, extra or different",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .flags = {JSON_FLAG},
    .run = run,
};
