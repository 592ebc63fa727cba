#include "services/services.h"

#include "common/base/memory.h"
#include "common/runtime/progress.h"
#include "common/state/bases.h"
#include "services/collect/scanner.h"

#include <stdlib.h>

/* The work on one source, which one process does at a time. */
struct collector {
    struct source *source;
    struct inbox *inbox;
    size_t term;
    struct publisher publisher;
    struct fetcher fetcher;
    struct lister lister;
    struct scanner scanner;
};

struct collect {
    struct runtime *runtime;
    size_t count;
    struct collector collectors[];
};

static void on_doubt(void *context, const struct reading *reading)
{
    fetcher_add(context, reading->id, reading->numeric_id, NULL);
}

/* What a child gets from its parent is not in a read by its id. */
static bool is_whole_by_id(const struct datatype *datatype)
{
    return datatype->get && !(datatype->parent && datatype->additions.count);
}

static void open_collector(struct collector *collector, struct runtime *runtime, struct source *source)
{
    collector->source = source;
    collector->inbox = inbox_open(runtime, "collect", source->datatype->type, source->rereads);
    inbox_add_bookmark(collector->inbox, COLLECT_BOOKMARK);
    inbox_add_shelf(collector->inbox, source->unread);
    collector->publisher = (struct publisher){
        .runtime = runtime,
        .source = source,
        .traits = {.has_get = is_whole_by_id(source->datatype),
                   .overlap_us = source->datatype->list->overlap_ms * 1000},
        .outbox = {.runtime = runtime, .source = source},
        .on_doubt = on_doubt,
        .context = &collector->fetcher,
    };
    fetcher_init(&collector->fetcher, &collector->publisher, collector->inbox);
    collector->lister = (struct lister){.publisher = &collector->publisher, .bell = -1};
    scanner_init(&collector->scanner, &collector->publisher, &collector->fetcher, &collector->lister);
}

static void *start(struct runtime *runtime)
{
    struct collect *collect = memory_zeroed(1, sizeof *collect + runtime->sources.count * sizeof(struct collector));
    collect->runtime = runtime;
    bool *served = ARENA_ARRAY(&runtime->arena, bool, runtime->sources.count);
    LIST_EACH (source, &runtime->sources)
        if (source->planned && runtime_serves(runtime, source->datatype))
            source_spread(source, runtime, served);
    LIST_EACH (source, &runtime->sources)
        if (served[source - runtime->sources.items])
            open_collector(&collect->collectors[collect->count++], runtime, source);
    return collect;
}

/* Without `get` only a list can read the record: its parent's, if it is a known child, and a scan in any case. */
static void reread_by_listing(struct collector *collector, const struct letter *letter)
{
    struct runtime *runtime = collector->publisher.runtime;
    const struct source *source = collector->source;
    struct arena scratch = {0};
    struct text parent_id = source->parent
                                ? children_parent(runtime->redis, &scratch, source->datatype->type, letter->envelope.id)
                                : TEXT("");
    queue_add(&source->unlisted, &parent_id, parent_id.length > 0);
    if (letter->shelf)
        shelf_release(letter->shelf, letter->envelope.id);
    scans_ask(runtime->redis, source->datatype->type, SCAN_USUAL);
    arena_free(&scratch);
}

static void take_reread(struct collector *collector, struct letter *letter)
{
    const struct envelope *envelope = &letter->envelope;
    bool has_record = letter->shelf && envelope->record.length;
    if (has_record && envelope->change != CHANGE_REREAD) {
        fetcher_add_copy(&collector->fetcher, letter);
    } else if (!has_record && collector->publisher.traits.has_get) {
        fetcher_add(&collector->fetcher, envelope->id, false, letter);
    } else {
        if (has_record) /* the id of a parent whose list failed */
            queue_add(&collector->source->unlisted, &envelope->record, 1);
        else
            reread_by_listing(collector, letter);
        runtime_ring(collector->publisher.runtime);
        inbox_finish(collector->inbox, letter);
    }
}

static void take_rereads(struct collector *collector)
{
    for (struct letter *letter; (fetcher_has_room(&collector->fetcher) || inbox_insists(collector->inbox)) &&
                                (letter = inbox_take(collector->inbox));)
        take_reread(collector, letter);
}

static void take_published(struct collector *collector)
{
    if (publisher_finish(&collector->publisher) && !fetcher_take_published(&collector->fetcher) &&
        !lister_take_published(&collector->lister))
        scanner_take_published(&collector->scanner);
}

static void abandon_details(struct collector *collector)
{
    if (publisher_abandon(&collector->publisher))
        fetcher_take_back(&collector->fetcher);
}

static void step_collector(struct collector *collector, bool stopping)
{
    size_t term = inbox_term(collector->inbox, 0);
    if (term != collector->term || stopping)
        abandon_details(collector);
    if (term != collector->term) {
        scanner_abandon(&collector->scanner);
        lister_abandon(&collector->lister);
    }
    collector->term = term;
    collector->source->is_scanned_here = term;
    take_published(collector);
    take_rereads(collector);
    if (inbox_holds(collector->inbox, 0) && !stopping) {
        fetcher_step(&collector->fetcher);
        take_published(collector);
        scanner_step(&collector->scanner);
        fetcher_step(&collector->fetcher);
        take_published(collector);
    }
    inbox_step(collector->inbox);
}

static void step(void *state)
{
    struct collect *collect = state;
    for (size_t i = 0; i < collect->count; i++)
        step_collector(&collect->collectors[i], collect->runtime->stopping);
}

static bool is_busy(const void *state)
{
    const struct collect *collect = state;
    for (size_t i = 0; i < collect->count; i++)
        if (collect->collectors[i].publisher.busy && runtime_can_send(collect->runtime))
            return true;
    return false;
}

static void close_collect(void *state)
{
    struct collect *collect = state;
    for (struct collector *collector = collect->collectors; collector < collect->collectors + collect->count;
         collector++) {
        publisher_free(&collector->publisher);
        scanner_free(&collector->scanner);
        lister_free(&collector->lister);
        fetcher_free(&collector->fetcher);
        inbox_close(collector->inbox);
    }
    free(collect);
}

const struct service collect_service = {"collect", start, step, is_busy, close_collect, NULL};
