/*
 * Asks for a scan of each source, runs whatever services are not already running elsewhere, and ends when Redis shows
 * that nothing is left. A flow that is fed by another is scanned after it. A flow that the named one only refers to is
 * not scanned, but served, so that the records which are needed can be fetched.
 */
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"
#include "common/base/log.h"
#include "common/loop/loop.h"
#include "common/runtime/progress.h"
#include "common/state/needs.h"
#include "common/state/scans.h"
#include "common/state/store.h"
#include "services/services.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    CHECK_EVERY_MS = 10,
    SLOW_CHECK_EVERY_MS = 50,
    DRAW_EVERY_MS = 100,
    TROUBLE_PATIENCE_MS = 30000,
    BAR_WIDTH = 30
};

struct watched_route {
    const struct source *source;
    const struct ledger *ledger;
    int64_t request; /* 0 until its source's scan has been asked for */
    struct tally before, done;
    int64_t read_count;
    int64_t troubled_since_ms;
    bool is_named; /* and not only referred to */
    bool scanned, abandoned, incomplete;
};

struct sync {
    struct runtime runtime;
    enum scan_wish wish;
    LIST_OF(struct watched_route) routes;
    size_t depth; /* of the routes that are being waited for */
    bool finished;
    int64_t next_check_ms, next_draw_ms;
    struct arena scratch;
};

static bool ask_for_scan(struct sync *sync, struct watched_route *route)
{
    int64_t request = 0;
    LIST_EACH (other, &sync->routes)
        request = other->source == route->source ? MAX(request, other->request) : request;
    request = request ? request : scans_ask(sync->runtime.redis, route->source->datatype->type, sync->wish);
    route->request = MAX(request, 0);
    LIST_EACH (reference, &route->ledger->route->references)
        needs_renew(runtime_ledger(&sync->runtime, reference->dependency));
    runtime_ring(&sync->runtime);
    return request > 0;
}

/* Our own calls to it have been given up, or running services have been waiting for it for long. */
static bool is_out_of_reach(struct sync *sync, struct watched_route *route, const struct system *system,
                            bool written_to)
{
    struct runtime *runtime = &sync->runtime;
    const char *trouble = store_read_post(runtime->redis, &sync->scratch, "trouble", system->origin.name);
    route->troubled_since_ms = !trouble ? 0 : route->troubled_since_ms ? route->troubled_since_ms : runtime->now_ms;
    if (!trouble || runtime->now_ms - route->troubled_since_ms < TROUBLE_PATIENCE_MS)
        return written_to && api_has_given_up(runtime_api(runtime, system));
    log_message("%s; the running services go on when it is back", trouble);
    return true;
}

static bool has_been_read(struct sync *sync, struct watched_route *route)
{
    struct runtime *runtime = &sync->runtime;
    const struct source *source = route->source;
    struct scans scans;
    if (!scans_load(runtime->redis, &sync->scratch, source->datatype->type, &scans))
        return false;
    if (route->request && !route->scanned) {
        route->scanned = scans.served >= route->request;
        route->read_count = scans.running || route->scanned ? scans.record_count : 0;
        route->incomplete = route->scanned && scans.failure.length;
        if (route->incomplete && !source->is_scanned_here)
            log_message("%s: the scan is incomplete: %.*s", source->datatype->type, TEXT_ARGUMENTS(scans.failure));
    }
    return scans.served >= scans.asked && shelf_count(source->unread, QUEUE_DUE, QUEUE_DUE) == 0 &&
           progress_unread(runtime, source) == 0;
}

static bool has_been_written(struct runtime *runtime, const struct ledger *ledger)
{
    LIST_EACH (reference, &ledger->route->references) {
        const struct ledger *dependency = runtime_ledger(runtime, reference->dependency);
        if (needs_count_open(dependency) != 0 ||
            (dependency->route->is_of_names && !progress_is_written(runtime, dependency)))
            return false;
    }
    return progress_is_written(runtime, ledger);
}

static bool is_quiet(struct sync *sync, struct watched_route *route)
{
    struct runtime *runtime = &sync->runtime;
    const struct ledger *ledger = route->ledger;
    if (route->is_named && !route->request && !ask_for_scan(sync, route))
        return false;
    if (!has_been_read(sync, route))
        route->abandoned = is_out_of_reach(sync, route, route->source->datatype->system, false);
    else if (!progress_is_handed_on(runtime, ledger))
        return false;
    else if (has_been_written(runtime, ledger))
        return true;
    else
        route->abandoned = ledger->route->to && is_out_of_reach(sync, route, ledger->route->to->datatype->system, true);
    return route->abandoned;
}

static bool all_are_quiet(struct sync *sync)
{
    bool quiet = true;
    arena_reset(&sync->scratch);
    LIST_EACH (route, &sync->routes)
        if (!route->abandoned && (!route->is_named || route->ledger->route->depth <= sync->depth))
            quiet = is_quiet(sync, route) && quiet;
    return quiet;
}

static bool is_finished(struct sync *sync)
{
    bool quiet = all_are_quiet(sync);
    if (quiet) {
        int64_t stamp = progress_stamp(&sync->runtime);
        quiet = all_are_quiet(sync) && progress_stamp(&sync->runtime) == stamp;
    }
    size_t next_depth = SIZE_MAX;
    bool scanning = false;
    LIST_EACH (route, &sync->routes) {
        next_depth = route->is_named && !route->request ? MIN(next_depth, route->ledger->route->depth) : next_depth;
        scanning = scanning || (!route->scanned && route->read_count);
    }
    sync->depth = quiet ? next_depth : sync->depth;
    sync->next_check_ms = sync->runtime.now_ms + (scanning ? SLOW_CHECK_EVERY_MS : CHECK_EVERY_MS);
    return sync->finished = quiet && next_depth == SIZE_MAX;
}

static bool count_writes(struct watched_route *route)
{
    struct tally now;
    if (!ledger_read_tally(route->ledger, &now))
        return false;
    for (size_t i = 0; i <= OPERATION_DELETE; i++)
        route->done.counts[i] = now.counts[i] - route->before.counts[i];
    return true;
}

static void draw_progress(struct sync *sync)
{
    int64_t read = 0;
    int64_t written = 0;
    int64_t left = 0;
    LIST_EACH (route, &sync->routes) {
        count_writes(route);
        read += route->read_count;
        written += route->done.counts[OPERATION_INSERT] + route->done.counts[OPERATION_UPDATE] +
                   route->done.counts[OPERATION_DELETE];
        left += MAX(progress_unmapped(&sync->runtime, route->ledger), 0) +
                MAX(progress_unprepared(&sync->runtime, route->ledger), 0) +
                MAX(progress_unwritten(&sync->runtime, route->ledger), 0);
    }
    struct buffer line = {0};
    for (int64_t i = 0; i < BAR_WIDTH; i++)
        buffer_append_string(&line, written && i * (written + left) < written * BAR_WIDTH ? "█" : "░");
    buffer_format(&line, " %" PRId64 " read, %" PRId64 " written", read, written);
    log_progress(buffer_string(&line));
    buffer_free(&line);
    sync->next_draw_ms = sync->runtime.now_ms + DRAW_EVERY_MS;
}

/* False if a signal or a failure came first. */
static bool run_to_the_end(struct sync *sync)
{
    struct runtime *runtime = &sync->runtime;
    LIST_EACH (source, &runtime->sources) {
        LIST_EACH (ledger, &source->ledgers) {
            struct watched_route *route = LIST_ADD(&runtime->arena, &sync->routes);
            *route =
                (struct watched_route){.source = source,
                                       .ledger = *ledger,
                                       .is_named = !runtime->plan.flow || runtime->plan.flow == (*ledger)->route->flow};
            if (!ledger_read_tally(*ledger, &route->before))
                return false;
        }
    }
    bool shows_progress = log_has_terminal();
    while (runtime->now_ms < sync->next_check_ms || !is_finished(sync)) {
        if (shows_progress && runtime->now_ms >= sync->next_draw_ms)
            draw_progress(sync);
        runtime_wake_within(runtime, sync->next_check_ms - runtime->now_ms);
        if (!runtime_turn(runtime))
            return false;
    }
    return true;
}

/* What collect holds of the source, and of those that it needs and no flow reads. Each is `counted` once. */
static int64_t count_unread(struct runtime *runtime, const struct source *source, bool *counted)
{
    bool *flag = &counted[source - runtime->sources.items];
    if (*flag)
        return 0;
    *flag = true;
    int64_t count = shelf_count(source->unread, QUEUE_DUE, QUEUE_FIRST_RUN);
    LIST_EACH (supplier, &source->suppliers)
        count += supplier->source->ledgers.count ? 0 : count_unread(runtime, supplier->source, counted);
    return count;
}

/* Says whether all went well. */
static bool summarise(struct sync *sync, const struct invocation *invocation)
{
    static const char *const columns[] = {"flow",    "source_type", "target_type", "read", "inserted",
                                          "updated", "deleted",     "held",        NULL};
    struct report report = report_start(invocation, columns);
    bool complete = true;
    int64_t held_count = 0;
    bool *counted = ARENA_ARRAY(&sync->scratch, bool, sync->runtime.sources.count);
    log_progress("");
    LIST_EACH (route, &sync->routes) {
        int64_t held = ledger_count_held(route->ledger, QUEUE_DUE, QUEUE_FIRST_RUN) +
                       count_unread(&sync->runtime, route->source, counted);
        bool is_complete = sync->finished && !route->abandoned && !route->incomplete;
        complete = complete && is_complete;
        if (!count_writes(route) ||
            (!route->is_named && !route->done.counts[OPERATION_INSERT] && !route->done.counts[OPERATION_UPDATE]))
            continue;
        report_subject(&report, &route->ledger->subject);
        report_integer(&report, "read", route->read_count);
        report_tally(&report, &route->done);
        report_integer(&report, "held", held);
        report_value(&report, "complete", doc_boolean(is_complete));
        report_end_row(&report);
        held_count += route->is_named ? held : 0;
    }
    report_finish(&report, sync->routes.count ? NULL : "The workspace has no flows.");
    if (held_count > 0)
        log_message("%" PRId64 " record%s held; \"syncline held\" says why", held_count,
                    held_count == 1 ? " is" : "s are");
    return complete && !held_count;
}

static enum status run(const struct invocation *invocation)
{
    static const struct service *const services[] = {&collect_service, &transform_service, &preshare_service,
                                                     &share_service, NULL};
    struct session session;
    if (!session_load(&session, invocation->arguments[0]))
        return session_close(&session, STATUS_USAGE);
    struct sync sync = {.wish = invocation_flag(invocation, "full") ? SCAN_FULL : SCAN_USUAL};
    bool done = runtime_open(&sync.runtime, session.workspace,
                             &(struct run_plan){.services = services, .flow = session.flow, .once = true});
    if (done) {
        done = run_to_the_end(&sync);
        runtime_stop(&sync.runtime);
        done = summarise(&sync, invocation) && done;
    }
    if (loop_signal_count())
        log_message("stopped; the next run goes on from here");
    done = runtime_close(&sync.runtime) && done;
    arena_free(&sync.scratch);
    return session_close(&session, done ? STATUS_DONE : status_of_failure(&sync.runtime));
}

const struct command sync_command = {
    .name = "sync",
    .usage = "[FLOW]",
    .summary = "Read the sources now, run until nothing is left to do, and print a summary",
    .most_arguments = 1,
    .flags = {{"full", NULL, "read every record, not only those changed since the last scan"}, JSON_FLAG},
    .run = run,
};
