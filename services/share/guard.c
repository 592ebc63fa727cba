#include "services/share/guard.h"

#include "common/base/memory.h"

#include <stdlib.h>

enum { FAILURE_MEMORY_MS = 10000 };

struct guard {
    struct outlet *outlet;
    enum first_run verdict;
    int64_t bell;
    struct scan *scan;
    char *failure; /* of the last look at the target */
    int64_t failure_until_ms;
    bool has_warned;
};

struct guard *guard_new(struct outlet *outlet)
{
    struct guard *guard = memory_zeroed(1, sizeof *guard);
    guard->outlet = outlet;
    return guard;
}

void guard_free(struct guard *guard)
{
    if (guard->scan)
        scan_cancel(guard->scan);
    free(guard->failure);
    free(guard);
}

void guard_ask(struct job *job)
{
    if (job->lane->outlet->guard->verdict == FIRST_RUN_CLEAR)
        job_make_ready(job, OPERATION_INSERT);
    else
        job_move(job, &job->lane->guarded);
}

static void clear(struct guard *guard)
{
    first_run_store(guard->outlet->runtime->redis, guard->outlet->datatype->type, FIRST_RUN_CLEAR);
    guard->verdict = FIRST_RUN_CLEAR;
    guard->bell = 0;
}

/* What Redis says: approval, links, or suspicion. Links are asked about first, because `clear` is stored before any. */
static enum first_run stored_verdict(const struct guard *guard)
{
    LIST_EACH (lane, &guard->outlet->lanes) {
        int64_t count = lane->ledger->route->is_of_names ? 0 : links_count(lane->ledger->links);
        if (count)
            return count > 0 ? FIRST_RUN_CLEAR : FIRST_RUN_UNANSWERED;
    }
    return first_run_load(guard->outlet->runtime->redis, guard->outlet->datatype->type);
}

/* Also releases what was held, if `match` or links have come since. */
static bool consult_redis(struct guard *guard)
{
    enum first_run stored = guard->verdict == FIRST_RUN_CLEAR ? FIRST_RUN_CLEAR : stored_verdict(guard);
    if (stored == FIRST_RUN_UNANSWERED)
        return false;
    guard->verdict = stored == FIRST_RUN_UNCHECKED ? guard->verdict : stored;
    LIST_EACH (lane, &guard->outlet->lanes)
        if ((guard->verdict == FIRST_RUN_CLEAR || lane->to->match.count) &&
            shelf_move_all(lane->ledger->unwritten, QUEUE_FIRST_RUN, QUEUE_DUE) < 0)
            return false;
    return true;
}

static void on_page(void *context, const struct page *page)
{
    struct guard *guard = context;
    if (!page->record_count) {
        scan_continue(guard->scan);
        return;
    }
    scan_cancel(guard->scan);
    guard->scan = NULL;
    guard->verdict = guard->verdict == FIRST_RUN_CLEAR ? FIRST_RUN_CLEAR : FIRST_RUN_SUSPECT;
    guard->bell = 0; /* the records may be those of another process, which found it clear */
}

static void on_end(void *context, enum scan_end end, const char *reason)
{
    struct guard *guard = context;
    guard->scan = NULL;
    if (end != SCAN_FAILED) {
        clear(guard);
        return;
    }
    free(guard->failure);
    guard->failure = strdup(reason);
    guard->failure_until_ms = guard->outlet->runtime->now_ms + FAILURE_MEMORY_MS;
}

static void judge_waiting(struct guard *guard, struct lane *lane)
{
    struct arena scratch = {0};
    const char *type = guard->outlet->datatype->type;
    const char *suspicion = arena_format(&scratch,
                                         "%s seems to hold records already, but has no links; give the flow a "
                                         "\"match\", import links, or insert anyway with \"syncline approve %s\"",
                                         type, lane->ledger->subject.flow);
    if (guard->verdict == FIRST_RUN_SUSPECT && !guard->has_warned) {
        activity_note(lane->ledger->redis, LEVEL_WARNING, &lane->ledger->subject, "inserts are held: %s", suspicion);
        guard->has_warned = true;
    }
    for (struct job *job; (job = jobs_first(&lane->guarded));) {
        if (guard->verdict == FIRST_RUN_CLEAR)
            job_make_ready(job, OPERATION_INSERT);
        else if (guard->verdict == FIRST_RUN_SUSPECT)
            job_hold(job, HELD_APPROVAL, QUEUE_FIRST_RUN, suspicion);
        else
            job_hold(job, HELD_FAILED, QUEUE_NEXT_RUN,
                     arena_format(&job->arena, "cannot tell whether %s is empty: %s", type, guard->failure));
    }
    arena_free(&scratch);
}

static void look_at_target(struct guard *guard)
{
    const struct datatype *datatype = guard->outlet->datatype;
    if (datatype->list)
        guard->scan = scan_start(guard->outlet->api, &(struct scan_plan){.datatype = datatype,
                                                                         .listing = datatype->list,
                                                                         .on_page = on_page,
                                                                         .on_end = on_end,
                                                                         .context = guard});
    else
        clear(guard);
}

void guard_step(struct guard *guard)
{
    const struct runtime *runtime = guard->outlet->runtime;
    if (guard->bell != runtime->bell && !consult_redis(guard))
        return;
    guard->bell = runtime->bell;
    bool has_failed = guard->failure && (runtime->plan.once || runtime->now_ms < guard->failure_until_ms);
    LIST_EACH (lane, &guard->outlet->lanes) {
        if (lane->guarded.count && guard->verdict == FIRST_RUN_UNCHECKED && !has_failed && !guard->scan)
            look_at_target(guard);
        if (lane->guarded.count && (guard->verdict != FIRST_RUN_UNCHECKED || has_failed))
            judge_waiting(guard, lane);
    }
}
