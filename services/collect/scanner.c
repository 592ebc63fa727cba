#include "services/collect/scanner.h"

#include "common/base/clock.h"
#include "services/collect/schedule.h"
#include "services/collect/suppliers.h"
#include "services/collect/sweep.h"

#include <sys/param.h>

enum {
    MOST_SHIFTED_SCANS = 3,
    PAGES_WORTH_KEEPING = 20, /* of a scan that failed; a shorter one starts anew */
    FAILURE_WAIT_US = 30 * 1000 * 1000,
    BACKLOG_WAIT_MS = 5,
};

static const int64_t LONGEST_FRESH_US = INT64_C(3600) * 1000 * 1000;

static struct runtime *runtime_of(const struct scanner *scanner)
{
    return scanner->publisher->runtime;
}

static const struct datatype *datatype_of(const struct scanner *scanner)
{
    return scanner->publisher->source->datatype;
}

void scanner_init(struct scanner *scanner, struct publisher *publisher, struct fetcher *fetcher, struct lister *lister)
{
    *scanner = (struct scanner){
        .publisher = publisher, .fetcher = fetcher, .lister = lister, .rounds.joiner.publisher = publisher};
    scanner->finds_deletes = publisher->source->indexes.count || publisher->source->children.count;
    LIST_EACH (route, &publisher->runtime->workspace->routes)
        if (route->from->datatype == datatype_of(scanner) && route->flow->deletes->mode == DELETES_PROPAGATE)
            scanner->finds_deletes = true;
}

static void keep_text(struct buffer *buffer, struct text text)
{
    buffer_clear(buffer);
    buffer_append(buffer, text);
}

static void store(struct scanner *scanner)
{
    scanner->scans.failure = buffer_text(&scanner->failure);
    scanner->scans.resume = buffer_text(&scanner->resume);
    scans_store(runtime_of(scanner)->redis, datatype_of(scanner)->type, &scanner->scans);
}

/* Reads the requests; and on taking the source over, all the rest. */
static bool load(struct scanner *scanner)
{
    struct arena scratch = {0};
    struct scans stored;
    bool loaded = scans_load(runtime_of(scanner)->redis, &scratch, datatype_of(scanner)->type, &stored);
    if (loaded && scanner->phase == PHASE_UNLOADED)
        loaded = suppliers_follow_recipe(runtime_of(scanner), scanner->publisher->source, &stored);
    if (loaded && scanner->phase == PHASE_UNLOADED) {
        rounds_start(&scanner->rounds, &stored);
        scanner->scans = stored;
        keep_text(&scanner->failure, stored.failure);
        keep_text(&scanner->resume, stored.resume);
        scanner->next_us = schedule_next_us(scanner->publisher->source, stored.times.started_us, clock_wall_us(), true);
        scanner->phase = PHASE_IDLE;
    }
    if (loaded) {
        scanner->scans.asked = stored.asked;
        scanner->scans.asked_us = stored.asked_us;
        scanner->scans.full_asked = stored.full_asked;
        scanner->scans.wanted_us = stored.wanted_us;
        scanner->scans.full_wanted_us = stored.full_wanted_us;
        scanner->publisher->traits.distrust_before_us = stored.distrust_before_us;
        scanner->bell = runtime_of(scanner)->bell;
    }
    arena_free(&scratch);
    return loaded;
}

static void on_page(void *context, const struct page *page)
{
    struct scanner *scanner = context;
    size_t size = 0;
    for (size_t i = 0; i < page->record_count; i++)
        size += page->records[i].length;
    buffer_clear(&scanner->page_text);
    buffer_reserve(&scanner->page_text, size);
    arena_reset(&scanner->page_arena);
    scanner->readings.items = arena_allocate(&scanner->page_arena, page->record_count * sizeof(struct reading));
    scanner->readings.count = page->record_count;
    for (size_t i = 0; i < page->record_count; i++) {
        scanner->readings.items[i] = (struct reading){
            .by = scanner->phase == PHASE_LIST ? READ_BY_LIST : READ_BY_DELETED_LIST,
            .json = {scanner->page_text.bytes + scanner->page_text.length, page->records[i].length},
            .version = page->asked_us,
            .run = scanner->scans.times.started_us,
        };
        buffer_append(&scanner->page_text, page->records[i]);
    }
    keep_text(&scanner->page_resume, page->resume);
    scan_times_note_page(&scanner->scans.times, page);
    scanner->page_state = PAGE_ARRIVED;
}

static void on_end(void *context, enum scan_end end, const char *reason)
{
    struct scanner *scanner = context;
    scanner->scan = NULL;
    scanner->scan_ended = true;
    scanner->end = end;
    keep_text(&scanner->end_reason, text_of(reason));
}

static void start_list(struct scanner *scanner, enum phase phase)
{
    const struct datatype *datatype = datatype_of(scanner);
    scanner->phase = phase;
    scanner->scan_ended = false;
    scanner->page_state = PAGE_AWAITED;
    scanner->scan = scan_start(runtime_api(runtime_of(scanner), datatype->system),
                               &(struct scan_plan){
                                   .datatype = datatype,
                                   .listing = phase == PHASE_LIST ? datatype->list : datatype->deleted->list,
                                   .since_us = scanner->scans.since_us,
                                   .resume = phase == PHASE_LIST ? buffer_text(&scanner->resume) : TEXT(""),
                                   .on_page = on_page,
                                   .on_end = on_end,
                                   .context = scanner,
                               });
}

static bool wake_held_records(const struct source *source)
{
    bool woken = shelf_move_all(source->unread, QUEUE_NEXT_RUN, QUEUE_DUE) >= 0;
    LIST_EACH (ledger, &source->ledgers)
        woken = woken && shelf_move_all((*ledger)->unprepared, QUEUE_NEXT_RUN, QUEUE_DUE) >= 0 &&
                shelf_move_all((*ledger)->unwritten, QUEUE_NEXT_RUN, QUEUE_DUE) >= 0;
    return woken;
}

/* Nothing shows when the details of a record without an update time change, so they are read again now and then. */
static void expire_details(struct scanner *scanner, bool full_asked, int64_t now_us)
{
    const struct datatype *datatype = datatype_of(scanner);
    if (datatype->details.count && !datatype->updated)
        scanner->publisher->traits.details_expire_us =
            full_asked ? now_us : now_us - datatype->list->full_scan_ms * 1000;
}

static void start_reading(struct scanner *scanner, bool in_full, int64_t now_us)
{
    const struct datatype *datatype = datatype_of(scanner);
    int64_t last_full_us = scanner->scans.last_full_us;
    bool lists_deleted = scanner->finds_deletes && datatype->deleted && datatype->deleted->list && !scanner->resumed_us;
    if (!datatype->parent) {
        start_list(scanner, lists_deleted ? PHASE_DELETED_LIST : PHASE_LIST);
        return;
    }
    scanner->phase = PHASE_CHILDREN;
    lister_begin_scan(scanner->lister, scanner->round.cause_us,
                      in_full || now_us - last_full_us >= datatype->list->full_scan_ms * 1000, last_full_us);
}

static void begin(struct scanner *scanner)
{
    const struct datatype *datatype = datatype_of(scanner);
    struct redis *redis = runtime_of(scanner)->redis;
    struct scans *scans = &scanner->scans;
    int64_t now_us = redis_time_us(redis);
    if (!now_us)
        return;
    bool full_asked = scans->full_asked > scanner->rounds.listed.serving || scans->full_wanted_us > scans->last_full_us;
    bool on_schedule = !runtime_of(scanner)->plan.once && clock_wall_us() >= scanner->next_us;
    scanner->round = rounds_next(&scanner->rounds, scans, on_schedule, now_us);
    suppliers_want(runtime_of(scanner), scanner->publisher->source, scanner->round.cause_us, full_asked);
    if (!scanner->shifted_count && !wake_held_records(scanner->publisher->source))
        return;
    expire_details(scanner, full_asked, now_us);
    int64_t distrust_before_us = scanner->publisher->traits.distrust_before_us;
    bool distrusted = scans->last_full_us < distrust_before_us;
    bool resuming =
        scanner->resume.length && !(full_asked && scans->since_us) && scans->times.started_us >= distrust_before_us;
    scanner->resumed_us = resuming ? now_us : 0;
    if (!resuming) {
        buffer_clear(&scanner->resume);
        scans->since_us =
            full_asked || distrusted ? 0 : cursor_since(scans->cursor_us, datatype->list, scans->last_full_us, now_us);
        scans->times = (struct scan_times){.started_us = now_us};
        scans->page_count = scans->record_count = 0;
        seen_clear_marks(redis, datatype->type);
    }
    scans->running = true;
    store(scanner);
    scanner->next_us = schedule_next_us(scanner->publisher->source, clock_wall_us(), clock_wall_us(), false);
    start_reading(scanner, full_asked || distrusted, now_us);
}

static bool sweeps(const struct scanner *scanner)
{
    const struct source *source = scanner->publisher->source;
    return scanner->finds_deletes && !scanner->scans.since_us && (source->datatype->get || source->children.count);
}

void scanner_take_published(struct scanner *scanner)
{
    const struct publisher *publisher = scanner->publisher;
    struct scans *scans = &scanner->scans;
    if (joiner_take_published(&scanner->rounds.joiner) || scanner->page_state != PAGE_PUBLISHING)
        return;
    scanner->page_state = PAGE_DONE;
    if (scanner->phase != PHASE_LIST)
        return;
    if (sweeps(scanner))
        seen_mark_listed(runtime_of(scanner)->redis, datatype_of(scanner)->type, publisher->ids, publisher->id_count);
    scans->times.newest_updated_us = MAX(scans->times.newest_updated_us, publisher->newest_updated_ms * 1000);
    scans->page_count++;
    scans->record_count += (int64_t)publisher->id_count;
    if (!scanner->fetcher->scan_count) /* a later run would not come back for the records in doubt */
        keep_text(&scanner->resume, buffer_text(&scanner->page_resume));
    store(scanner);
}

/* A resumed scan read its first pages earlier. If that was long ago, or the source is being edited, another follows. */
static bool is_stale(const struct scanner *scanner)
{
    const struct scan_times *times = &scanner->scans.times;
    bool edited = datatype_of(scanner)->list->uses_since && times->newest_updated_us > times->started_us;
    return scanner->resumed_us && (edited || scanner->resumed_us - times->started_us > LONGEST_FRESH_US);
}

static void end(struct scanner *scanner, struct text failure)
{
    struct runtime *runtime = runtime_of(scanner);
    bool logged = api_has_given_up(runtime_api(runtime, datatype_of(scanner)->system));
    if (failure.length && (runtime->plan.once || !text_equal(failure, buffer_text(&scanner->failure))))
        (logged ? activity_store : activity_note)(runtime->redis, LEVEL_FAILED,
                                                  &scanner->publisher->source->unread->subject,
                                                  "the scan is incomplete: %.*s", TEXT_ARGUMENTS(failure));
    if (failure.length)
        scanner->next_us = MIN(scanner->next_us, clock_wall_us() + FAILURE_WAIT_US);
    if (!failure.length || scanner->scans.page_count < PAGES_WORTH_KEEPING)
        buffer_clear(&scanner->resume);
    keep_text(&scanner->failure, failure);
    if (failure.length || !is_stale(scanner))
        rounds_add(&scanner->rounds, &scanner->round, &scanner->scans, failure.length);
    scanner->scans.running = false;
    scanner->scans.last_end_us = clock_wall_us();
    scanner->shifted_count = 0;
    scanner->phase = PHASE_IDLE;
    store(scanner);
    runtime_wake_within(runtime, 0);
}

static void release_if_unlisted(void *context, const struct shelf *shelf, const struct held *held)
{
    const struct scanner *scanner = context;
    if (held->envelope.change != CHANGE_REREAD && held->envelope.version < scanner->scans.times.started_us)
        shelf_release(shelf, held->envelope.id);
}

static void complete(struct scanner *scanner)
{
    struct scans *scans = &scanner->scans;
    int64_t now_us = redis_time_us(runtime_of(scanner)->redis);
    if (!now_us || (!scans->since_us && !shelf_walk(scanner->publisher->source->unread, release_if_unlisted, scanner)))
        return;
    scans->cursor_us = cursor_after(scans->cursor_us, datatype_of(scanner), &scans->times, now_us);
    scans->last_full_us = scans->since_us ? scans->last_full_us : scans->times.started_us;
    seen_clear_marks(runtime_of(scanner)->redis, datatype_of(scanner)->type);
    end(scanner, TEXT(""));
}

static void end_list(struct scanner *scanner)
{
    if (scanner->end == SCAN_SHIFTED)
        buffer_clear(&scanner->resume);
    if (scanner->end == SCAN_SHIFTED && ++scanner->shifted_count < MOST_SHIFTED_SCANS) {
        scanner->phase = PHASE_IDLE; /* and still running, so it begins again */
    } else if (scanner->end != SCAN_COMPLETE) {
        end(scanner, scanner->end_reason.length ? buffer_text(&scanner->end_reason)
                                                : TEXT("rows kept moving between its pages"));
    } else if (scanner->phase == PHASE_DELETED_LIST) {
        start_list(scanner, PHASE_LIST);
    } else {
        scanner->phase = sweeps(scanner) ? PHASE_SWEEP : PHASE_ENDING;
        scanner->sweep_cursor = 0;
    }
    runtime_wake_within(runtime_of(scanner), 0);
}

static void step_list(struct scanner *scanner)
{
    struct runtime *runtime = runtime_of(scanner);
    if (scanner->page_state == PAGE_ARRIVED && !scanner->publisher->busy &&
        publisher_start(scanner->publisher, scanner->readings.items, scanner->readings.count)) {
        scanner->page_state = PAGE_PUBLISHING;
        if (publisher_finish(scanner->publisher))
            scanner_take_published(scanner);
    }
    if (scanner->page_state == PAGE_DONE && scanner->scan && runtime->now_ms >= scanner->waits_until_ms) {
        bool must_wait = !fetcher_has_room(scanner->fetcher) || schedule_is_ahead(runtime, scanner->publisher->source);
        scanner->waits_until_ms = must_wait ? runtime->now_ms + BACKLOG_WAIT_MS : 0;
        if (!scanner->waits_until_ms) {
            scanner->page_state = PAGE_AWAITED;
            scan_continue(scanner->scan);
        }
    }
    if (scanner->waits_until_ms)
        runtime_wake_within(runtime, BACKLOG_WAIT_MS);
    if (scanner->scan_ended && (scanner->page_state == PAGE_AWAITED || scanner->page_state == PAGE_DONE))
        end_list(scanner);
}

static void step_sweep(struct scanner *scanner)
{
    struct runtime *runtime = runtime_of(scanner);
    const struct datatype *datatype = datatype_of(scanner);
    struct api *api = runtime_api(runtime, datatype->system);
    if (api_has_given_up(api)) {
        end(scanner, text_of(api_trouble(api)));
        return;
    }
    if (fetcher_has_room(scanner->fetcher) &&
        sweep_some(scanner->fetcher, scanner->scans.times.started_us, &scanner->sweep_cursor)) {
        scanner->phase = scanner->sweep_cursor ? PHASE_SWEEP : PHASE_ENDING;
        runtime_wake_within(runtime, 0);
    }
}

static void end_children(struct scanner *scanner)
{
    const struct lister *lister = scanner->lister;
    struct scans *scans = &scanner->scans;
    scans->record_count = lister->record_count;
    scans->times.started_us = MAX(scans->times.started_us, lister->started_us);
    scans->since_us = lister->is_full ? 0 : scans->last_full_us;
    if (lister->failure.length)
        end(scanner, buffer_text(&lister->failure));
    else
        scanner->phase = PHASE_ENDING;
    runtime_wake_within(runtime_of(scanner), 0);
}

static bool is_due(const struct scanner *scanner)
{
    struct runtime *runtime = runtime_of(scanner);
    if (rounds_is_wanted(&scanner->rounds, &scanner->scans) || scanner->scans.running)
        return true;
    if (runtime->plan.once)
        return false;
    int64_t wait_us = scanner->next_us - clock_wall_us();
    if (wait_us > 0)
        runtime_wake_within(runtime, wait_us / 1000 + 1);
    return wait_us <= 0;
}

void scanner_step(struct scanner *scanner)
{
    if ((scanner->phase == PHASE_UNLOADED || scanner->bell != runtime_of(scanner)->bell) && !load(scanner))
        return;
    if (scanner->phase == PHASE_IDLE && is_due(scanner) && load(scanner))
        begin(scanner);
    else if (scanner->phase == PHASE_DELETED_LIST || scanner->phase == PHASE_LIST)
        step_list(scanner);
    else if (scanner->phase == PHASE_CHILDREN && scanner->lister->stage == LISTER_FREE)
        end_children(scanner);
    else if (scanner->phase == PHASE_SWEEP)
        step_sweep(scanner);
    else if (scanner->phase == PHASE_ENDING && !scanner->fetcher->scan_count)
        complete(scanner);
    if (datatype_of(scanner)->parent)
        lister_step(scanner->lister);
    if (rounds_step(&scanner->rounds, &scanner->scans, scanner->phase == PHASE_IDLE, &scanner->failure))
        store(scanner);
}

void scanner_abandon(struct scanner *scanner)
{
    if (scanner->scan)
        scan_cancel(scanner->scan);
    scanner->scan = NULL;
    scanner->page_state = PAGE_AWAITED;
    scanner->rounds.joiner.taken.count = 0;
    scanner->phase = PHASE_UNLOADED;
}

void scanner_free(struct scanner *scanner)
{
    scanner_abandon(scanner);
    buffer_free(&scanner->end_reason);
    buffer_free(&scanner->failure);
    buffer_free(&scanner->resume);
    buffer_free(&scanner->page_text);
    buffer_free(&scanner->page_resume);
    arena_free(&scanner->page_arena);
}
