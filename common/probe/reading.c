#include "common/base/clock.h"
#include "common/base/secret.h"
#include "common/doc/json.h"
#include "common/loop/loop.h"
#include "common/probe/probe.h"

#include <inttypes.h>

static const int64_t day_us = 86400LL * MICROSECONDS_A_SECOND;

/* What one scan showed. */
struct survey {
    struct probe *probe;
    struct scan *scan;
    int64_t most_pages;
    int64_t pages;
    bool ended;
    enum scan_end end;
    const char *reason;
    struct table ids;
    size_t records, repeated, undated;
    const char *id_problem;
    struct doc *first, *newest;
    int64_t oldest_us, newest_us;
};

void probe_report(struct probe *probe, const char *check, enum finding_kind kind, const char *format, ...)
{
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&message, format, arguments);
    va_end(arguments);
    secret_scrub(&message);
    probe->failed = probe->failed || kind == FINDING_FAILED;
    probe->report(probe, check, kind, buffer_string(&message));
    buffer_free(&message);
}

static struct text id_of(struct probe *probe, struct doc *record)
{
    return datatype_id_text(&probe->arena, datatype_id(probe->datatype, &probe->arena, record, NULL));
}

static void note_record(struct survey *survey, struct text json)
{
    struct probe *probe = survey->probe;
    struct error error;
    struct doc *record = json_parse_copy(&probe->arena, json, &error);
    survey->records++;
    if (!record || !datatype_id(probe->datatype, &probe->arena, record, &error)) {
        survey->id_problem = arena_string(&probe->arena, text_of(error.message));
        return;
    }
    survey->repeated += table_get(&survey->ids, id_of(probe, record)) != NULL;
    table_put(&survey->ids, id_of(probe, record), record);
    survey->first = survey->first ? survey->first : record;
    int64_t updated_us = datatype_updated_us(probe->datatype, record);
    survey->undated += !updated_us;
    if (updated_us && (!survey->oldest_us || updated_us < survey->oldest_us))
        survey->oldest_us = updated_us;
    if (updated_us > survey->newest_us) {
        survey->newest_us = updated_us;
        survey->newest = record;
    }
}

static void on_page(void *context, const struct page *page)
{
    struct survey *survey = context;
    for (size_t i = 0; i < page->record_count; i++)
        note_record(survey, page->records[i]);
    if (++survey->pages < survey->most_pages) {
        scan_continue(survey->scan);
    } else {
        scan_cancel(survey->scan);
        survey->ended = true;
    }
}

static void on_end(void *context, enum scan_end end, const char *reason)
{
    struct survey *survey = context;
    survey->ended = true;
    survey->end = end;
    survey->reason = arena_string(&survey->probe->arena, text_of(reason));
}

/* The caller frees `ids`. */
static struct survey take_survey(struct probe *probe, const struct listing *listing, int64_t since_us,
                                 int64_t most_pages)
{
    struct survey survey = {.probe = probe, .most_pages = most_pages};
    survey.scan = scan_start(
        probe->api, &(struct scan_plan){probe->datatype, listing, since_us, TEXT(""), on_page, on_end, &survey});
    while (!survey.ended)
        loop_turn();
    return survey;
}

static void report_scan(struct probe *probe, const char *check, const struct survey *survey)
{
    if (survey->end != SCAN_COMPLETE)
        probe_report(probe, check, FINDING_FAILED, "%s", survey->reason);
    else
        probe_report(probe, check, FINDING_OK, "%zu record%s on %" PRId64 " page%s%s", survey->records,
                     survey->records == 1 ? "" : "s", survey->pages, survey->pages == 1 ? "" : "s",
                     survey->reason ? "" : ", which is as far as --pages goes");
    if (survey->id_problem)
        probe_report(probe, "ids", FINDING_FAILED, "a record cannot be used, as %s", survey->id_problem);
}

static void check_ids(struct probe *probe, const struct survey *all)
{
    struct survey again = take_survey(probe, probe->datatype->list, 0, 1);
    size_t known = 0;
    size_t position = 0;
    for (const struct table_slot *slot; (slot = table_next(&again.ids, &position));)
        known += table_get(&all->ids, slot->key) != NULL;
    if (all->repeated)
        probe_report(probe, "ids", FINDING_FAILED, "%zu records have an id that came before; \"id\" must be unique",
                     all->repeated);
    else if (again.end == SCAN_FAILED)
        probe_report(probe, "ids", FINDING_FAILED, "%s", again.reason);
    else if (known * 2 < again.ids.count)
        probe_report(probe, "ids", FINDING_FAILED, "they are not stable: a second read gave %zu new ones among %zu",
                     again.ids.count - known, again.ids.count);
    else
        probe_report(probe, "ids", FINDING_OK, "unique, and the same on a second read");
    table_free(&again.ids);
}

/* Both bounds are far enough from the newest record to allow for a filter in whole seconds, or whole days. */
static void check_since(struct probe *probe, const struct survey *all)
{
    const struct listing *listing = probe->datatype->list;
    int64_t later_us = (all->newest_us ? all->newest_us : clock_wall_us()) + 2 * day_us;
    struct survey later = take_survey(probe, listing, later_us, 1);
    struct survey recent = all->newest
                               ? take_survey(probe, listing, all->newest_us - MICROSECONDS_A_SECOND, probe->most_pages)
                               : (struct survey){0};
    if (later.end == SCAN_FAILED || recent.end == SCAN_FAILED)
        probe_report(probe, "since", FINDING_FAILED, "%s", later.end == SCAN_FAILED ? later.reason : recent.reason);
    else if (later.records && later.oldest_us < later_us)
        probe_report(probe, "since", FINDING_FAILED,
                     "it does not filter: records from before {since} are listed; check the parameter's name and "
                     "\"time_format\"");
    else if (recent.reason && !table_get(&recent.ids, id_of(probe, all->newest)))
        probe_report(probe, "since", FINDING_FAILED,
                     "it hides a record that changed after {since}; check \"timezone\" and \"time_format\"");
    else
        probe_report(probe, "since", FINDING_OK, "it filters");
    table_free(&later.ids);
    table_free(&recent.ids);
}

struct waiting {
    struct arena *arena;
    struct found found;
    bool ended;
};

static void on_found(void *context, const struct found *found)
{
    struct waiting *waiting = context;
    waiting->ended = true;
    waiting->found = *found;
    waiting->found.reason = arena_string(waiting->arena, text_of(found->reason));
    waiting->found.records = ARENA_ARRAY(waiting->arena, struct doc *, found->record_count + 1);
    for (size_t i = 0; i < found->record_count; i++)
        waiting->found.records[i] = doc_copy(waiting->arena, found->records[i]);
}

static struct found await(const struct waiting *waiting)
{
    while (!waiting->ended)
        loop_turn();
    return waiting->found;
}

struct found probe_get(struct probe *probe, const struct doc *id)
{
    struct waiting waiting = {.arena = &probe->arena};
    api_get(probe->api, probe->datatype, id, on_found, &waiting);
    return await(&waiting);
}

static void check_look_up(struct probe *probe, const char *check, const struct found *found, struct doc *record)
{
    struct text id = id_of(probe, record);
    bool included = false;
    for (size_t i = 0; i < found->record_count; i++)
        included = included || text_equal(id_of(probe, found->records[i]), id);
    if (found->outcome != OUTCOME_DONE)
        probe_report(probe, check, FINDING_FAILED, "%s", found->reason);
    else
        probe_report(probe, check, included ? FINDING_OK : FINDING_FAILED, "it %s the listed record %.*s",
                     included ? "gives" : "does not give", TEXT_ARGUMENTS(id));
}

static void check_find(struct probe *probe, struct doc *record)
{
    const struct paths *paths = &probe->datatype->find->record_paths;
    LIST_EACH (path, paths) {
        if (doc_is_blank(path_get(*path, record))) {
            probe_report(probe, "find", FINDING_NOTE, "not checked, as the first record has no %s", (*path)->spelling);
            return;
        }
    }
    struct waiting waiting = {.arena = &probe->arena};
    api_find(probe->api, probe->datatype, record, on_found, &waiting);
    struct found found = await(&waiting);
    check_look_up(probe, "find", &found, record);
}

static void check_records(struct probe *probe, const struct survey *all)
{
    const struct datatype *datatype = probe->datatype;
    check_ids(probe, all);
    if (datatype->updated && all->undated)
        probe_report(probe, "updated", FINDING_FAILED,
                     "%zu records have no time at \"%s\" that can be read; check \"time_format\"", all->undated,
                     datatype->updated->spelling);
    if (datatype->list->uses_since)
        check_since(probe, all);
    if (datatype->get) {
        struct found found = probe_get(probe, datatype_id(datatype, &probe->arena, all->first, NULL));
        check_look_up(probe, "get", &found, all->first);
    }
    if (datatype->find)
        check_find(probe, all->first);
}

struct doc *probe_reading(struct probe *probe)
{
    const struct datatype *datatype = probe->datatype;
    if (!datatype->list) {
        probe_report(probe, "list", FINDING_NOTE, "not declared, so nothing is read");
        return NULL;
    }
    struct survey all = take_survey(probe, datatype->list, 0, probe->most_pages);
    report_scan(probe, "list", &all);
    if (all.first && all.end != SCAN_FAILED)
        check_records(probe, &all);
    table_free(&all.ids);
    if (datatype->deleted && datatype->deleted->list && all.end != SCAN_FAILED) {
        struct survey deleted = take_survey(probe, datatype->deleted->list, 0, probe->most_pages);
        report_scan(probe, "deleted", &deleted);
        table_free(&deleted.ids);
    }
    return all.first;
}
