#include "services/share/survey.h"

#include "common/connector/refs.h"
#include "common/connector/reshape.h"
#include "common/doc/json.h"
#include "common/flow/fields.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_SHIFTED_SCANS = 3 };

uint64_t survey_key(const struct survey *survey, struct doc *record)
{
    uint64_t key = fields_match_key(record, survey->fields);
    const struct doc *parent = survey->parent ? path_get(survey->parent, record) : NULL;
    return key && !ref_is_none(parent) ? text_hash(doc_text(parent), key) | 1 : key;
}

bool survey_enter(struct survey *survey, struct doc *raw, int64_t time_us)
{
    struct arena *arena = &survey->arena;
    const struct datatype *datatype = survey->datatype;
    const struct doc *id = datatype_id(datatype, arena, raw, NULL);
    struct doc *record = id ? reshaping_try(&datatype->read, arena, raw) : NULL;
    if (record) {
        uint64_t key = datatype_is_deleted(datatype, arena, raw) ? 0 : survey_key(survey, record);
        candidates_put(survey->candidates, id, key, fields_written_hashes(arena, datatype, record), time_us);
    }
    return record;
}

static void finish(struct survey *survey, const char *failure)
{
    survey->scan = NULL;
    survey->shifted_count = 0;
    free(survey->failure);
    survey->failure = failure ? strdup(failure) : NULL;
}

static void on_page(void *context, const struct page *page)
{
    struct survey *survey = context;
    scan_times_note_page(&survey->times, page);
    for (size_t i = 0; i < page->record_count; i++) {
        struct error error;
        arena_reset(&survey->arena);
        struct doc *record = json_parse(&survey->arena, page->records[i], &error);
        bool readable = record && (survey_enter(survey, record, page->asked_us) ||
                                   datatype_read(survey->datatype, &survey->arena, record, &error));
        if (!readable) { /* it might be the very record that is looked for */
            scan_cancel(survey->scan);
            finish(survey, arena_format(&survey->arena, "one of its records %s %s", record ? "cannot be read:" : "is",
                                        error.message));
            return;
        }
        survey->times.newest_updated_us =
            MAX(survey->times.newest_updated_us, datatype_updated_us(survey->datatype, record));
    }
    scan_continue(survey->scan);
}

static void on_end(void *context, enum scan_end end, const char *reason)
{
    struct survey *survey = context;
    survey->scan = NULL;
    if (end == SCAN_SHIFTED && ++survey->shifted_count < MOST_SHIFTED_SCANS) {
        survey_start(survey, survey->is_full);
        return;
    }
    finish(survey, end == SCAN_COMPLETE ? NULL : reason ? reason : "rows kept moving between its pages");
    int64_t now_us = redis_time_us(survey->candidates->redis);
    if (end != SCAN_COMPLETE || !now_us)
        return;
    struct listed *listed = &survey->listed;
    listed->last_us = survey->times.started_us;
    listed->last_full_us = survey->is_full ? listed->last_us : listed->last_full_us;
    listed->cursor_us = cursor_after(listed->cursor_us, survey->datatype, &survey->times, now_us);
    candidates_store_listed(survey->candidates, listed);
}

void survey_start(struct survey *survey, bool full)
{
    const struct listing *listing = survey->datatype->list;
    int64_t now_us = redis_time_us(survey->candidates->redis);
    if (!now_us)
        return;
    int64_t since_us = full ? 0 : cursor_since(survey->listed.cursor_us, listing, survey->listed.last_full_us, now_us);
    survey->times = (struct scan_times){.started_us = now_us};
    survey->is_full = !since_us;
    survey->scan = scan_start(survey->api, &(struct scan_plan){.datatype = survey->datatype,
                                                               .listing = listing,
                                                               .since_us = since_us,
                                                               .on_page = on_page,
                                                               .on_end = on_end,
                                                               .context = survey});
}

void survey_free(struct survey *survey)
{
    if (survey->scan)
        scan_cancel(survey->scan);
    free(survey->failure);
    arena_free(&survey->arena);
}
