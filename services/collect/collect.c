#include "services/services.h"

#include "common/base/memory.h"
#include "common/runtime/progress.h"
#include "services/collect/scanner.h"

#include <stdlib.h>

/* The work on one source, which one process does at a time. */
struct collector {
    struct source *source;
    struct inbox *inbox;
    size_t term;
    struct publisher publisher;
    struct fetcher fetcher;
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

static void open_collector(struct collector *collector, struct runtime *runtime, struct source *source)
{
    collector->source = source;
    collector->inbox = inbox_open(runtime, "collect", source->datatype->type, source->rereads);
    inbox_add_bookmark(collector->inbox, COLLECT_BOOKMARK);
    inbox_add_shelf(collector->inbox, source->unread);
    collector->publisher = (struct publisher){
        .runtime = runtime,
        .source = source,
        .traits = {.has_get = source->datatype->get, .overlap_us = source->datatype->list->overlap_ms * 1000},
        .on_doubt = on_doubt,
        .context = &collector->fetcher,
    };
    fetcher_init(&collector->fetcher, &collector->publisher, collector->inbox);
    scanner_init(&collector->scanner, &collector->publisher, &collector->fetcher);
}

static void *start(struct runtime *runtime)
{
    struct collect *collect = memory_zeroed(1, sizeof *collect + runtime->sources.count * sizeof(struct collector));
    collect->runtime = runtime;
    LIST_EACH (source, &runtime->sources)
        if (source->ledgers.count && runtime_serves(runtime, source->datatype))
            open_collector(&collect->collectors[collect->count++], runtime, source);
    return collect;
}

static void take_rereads(struct collector *collector)
{
    struct runtime *runtime = collector->publisher.runtime;
    const struct source *source = collector->publisher.source;
    for (struct letter *letter; (fetcher_has_room(&collector->fetcher) || inbox_insists(collector->inbox)) &&
                                (letter = inbox_take(collector->inbox));) {
        if (source->datatype->get) {
            fetcher_add(&collector->fetcher, letter->envelope.id, false, letter);
            continue;
        }
        /* Without `get` only a scan can read the record. */
        if (letter->shelf)
            shelf_release(letter->shelf, letter->envelope.id);
        scans_ask(runtime->redis, source->datatype->type, SCAN_USUAL);
        runtime_ring(runtime);
        inbox_finish(collector->inbox, letter);
    }
}

static void take_published(struct collector *collector)
{
    if (publisher_finish(&collector->publisher) && !fetcher_take_published(&collector->fetcher))
        scanner_take_published(&collector->scanner);
}

static void step_collector(struct collector *collector, bool stopping)
{
    size_t term = inbox_term(collector->inbox, 0);
    if (term != collector->term)
        scanner_abandon(&collector->scanner);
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
        scanner_free(&collector->scanner);
        fetcher_free(&collector->fetcher);
        publisher_free(&collector->publisher);
        inbox_close(collector->inbox);
    }
    free(collect);
}

const struct service collect_service = {"collect", start, step, is_busy, close_collect, NULL};
