#include "services/services.h"

#include "common/base/memory.h"
#include "common/connector/via.h"
#include "common/runtime/progress.h"
#include "common/state/locks.h"
#include "common/state/needs.h"
#include "services/share/dispatch.h"
#include "services/share/examine.h"
#include "services/share/family.h"
#include "services/share/files.h"
#include "services/share/guard.h"
#include "services/share/matcher.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    FEWEST_JOBS = 1000,
    FEWEST_JOBS_OF_CHILDREN = 20000, /* those of one parent come by different partitions, and so far apart */
    MOST_JOB_BYTES = 24 << 20,
    PROPOSAL_CHECK_EVERY_MS = 20,
    LONGEST_PROPOSAL_MS = 60000,
    REPORT_AFTER_IDLE_MS = 1000,
    REPORT_AT_LEAST_EVERY_MS = 60000,
};

struct share {
    size_t count;
    size_t first; /* to step; it goes round, so that targets of one system share its calls */
    struct outlet outlets[];
};

static void open_lane(struct lane *lane, struct outlet *outlet, struct ledger *ledger)
{
    *lane = (struct lane){.outlet = outlet, .ledger = ledger, .to = ledger->route->to};
    jobs_init(&lane->fresh);
    jobs_init(&lane->resting);
    jobs_init(&lane->guarded);
    jobs_init(&lane->unfetched);
    for (size_t i = 0; i < COUNT_OF(lane->ready); i++)
        jobs_init(&lane->ready[i]);
    lane->matcher = matcher_new(lane);
    lane->families = families_new(lane);
    if (!ledger->route->is_of_names)
        links_register(ledger->links);
    inbox_add_shelf(outlet->inbox, ledger->unwritten);
}

static void open_outlet(struct outlet *outlet, struct runtime *runtime, const struct target *target)
{
    const struct datatype *datatype = target->datatype;
    *outlet = (struct outlet){.runtime = runtime, .target = target, .datatype = datatype, .job_limit = FEWEST_JOBS};
    outlet->api = runtime_api(runtime, datatype->system);
    outlet->inbox = inbox_open(runtime, "share", datatype->type, target->topic);
    outlet->guard = guard_new(outlet);
    if (datatype->has_children || (datatype_is_child(datatype) && datatype->via->list == VIA_REPLACE))
        outlet->locks = locks_new(runtime->redis);
    if (datatype_is_child(datatype))
        outlet->job_limit = FEWEST_JOBS_OF_CHILDREN;
    inbox_add_bookmark(outlet->inbox, SHARE_BOOKMARK);
    for (enum operation operation = OPERATION_INSERT; operation <= OPERATION_DELETE; operation++)
        outlet->job_limit = MAX(outlet->job_limit, (size_t)datatype->system->concurrency *
                                                       datatype_batch_size(datatype, operation) * 3 / 2);
    outlet->lanes.items = ARENA_ARRAY(&runtime->arena, struct lane, target->ledgers.count);
    LIST_EACH (ledger, &target->ledgers)
        open_lane(&outlet->lanes.items[outlet->lanes.count++], outlet, *ledger);
}

static void *start(struct runtime *runtime)
{
    struct share *share = memory_zeroed(1, sizeof *share + runtime->targets.count * sizeof(struct outlet));
    LIST_EACH (target, &runtime->targets)
        if (target->planned && runtime_serves(runtime, target->datatype))
            open_outlet(&share->outlets[share->count++], runtime, target);
    return share;
}

static void accept_letter(struct outlet *outlet, struct letter *letter)
{
    LIST_EACH (lane, &outlet->lanes) {
        if (text_is(letter->envelope.source_type, lane->ledger->route->source_type) &&
            letter->envelope.change != CHANGE_REREAD) {
            job_accept(lane, letter);
            return;
        }
    }
    inbox_shelve_stray(outlet->inbox, letter);
    inbox_finish(outlet->inbox, letter);
}

/* Once full it waits until a quarter is done, so that links are read many at a time. */
static bool has_room(const struct outlet *outlet)
{
    return !outlet->is_full ||
           (outlet->job_count <= outlet->job_limit * 3 / 4 && outlet->job_bytes <= MOST_JOB_BYTES * 3 / 4);
}

static void take_letters(struct outlet *outlet)
{
    if (!has_room(outlet))
        return;
    outlet->is_full = false;
    for (struct letter *letter;
         (!outlet->is_full || inbox_insists(outlet->inbox)) && (letter = inbox_take(outlet->inbox));) {
        accept_letter(outlet, letter);
        outlet->is_full = outlet->job_count >= outlet->job_limit || outlet->job_bytes >= MOST_JOB_BYTES;
    }
}

/* Children do not wait for the other writes to end, because their deletes are to be part of those. */
static bool has_all_deletes(const struct lane *lane)
{
    const struct outlet *outlet = lane->outlet;
    bool sees_all = lane->families && !lane->fresh.count && !outlet->is_full;
    for (int partition = 0; sees_all && partition < outlet->target->topic->partition_count; partition++)
        sees_all = inbox_holds(outlet->inbox, partition);
    return progress_is_mapped(outlet->runtime, lane->ledger) &&
           ((sees_all && inbox_is_caught_up(outlet->inbox)) || progress_unwritten(outlet->runtime, lane->ledger) == 0);
}

/* Deletes are judged together, once all that come with them have arrived. */
static void judge_proposed_deletes(struct lane *lane)
{
    struct runtime *runtime = lane->outlet->runtime;
    const struct ledger *ledger = lane->ledger;
    if (!lane->proposing_since_ms || runtime->now_ms < lane->next_proposal_check_ms)
        return;
    lane->next_proposal_check_ms = runtime->now_ms + PROPOSAL_CHECK_EVERY_MS;
    int64_t count = shelf_count(ledger->unwritten, QUEUE_PROPOSED, QUEUE_PROPOSED);
    bool overdue = runtime->now_ms - lane->proposing_since_ms >= LONGEST_PROPOSAL_MS;
    if (count > 0 && (overdue || has_all_deletes(lane))) {
        int64_t held = ledger_judge_deletes(ledger);
        if (held > 0)
            activity_note(runtime->redis, LEVEL_WARNING, &ledger->subject,
                          "%" PRId64 " deletes wait for \"syncline approve %s\"", held, ledger->subject.flow);
        runtime_ring(runtime);
        count = held < 0 ? held : 0;
    }
    if (count)
        runtime_wake_within(runtime, PROPOSAL_CHECK_EVERY_MS);
    else
        lane->proposing_since_ms = 0;
}

static bool is_empty(const struct tally *tally)
{
    return !tally->counts[OPERATION_INSERT] && !tally->counts[OPERATION_UPDATE] && !tally->counts[OPERATION_DELETE];
}

static void report(struct lane *lane)
{
    const int64_t *counts = lane->unreported.counts;
    if (!is_empty(&lane->unreported))
        activity_note(lane->ledger->redis, LEVEL_SUCCESS, &lane->ledger->subject,
                      "%" PRId64 " inserted, %" PRId64 " updated, %" PRId64 " deleted", counts[OPERATION_INSERT],
                      counts[OPERATION_UPDATE], counts[OPERATION_DELETE]);
    lane->unreported = (struct tally){0};
}

static void store_tally(struct lane *lane)
{
    const struct runtime *runtime = lane->outlet->runtime;
    if (!is_empty(&lane->unstored)) {
        if (is_empty(&lane->unreported))
            lane->unreported_since_ms = runtime->now_ms;
        ledger_add_tally(lane->ledger, &lane->unstored);
        for (size_t i = 0; i < COUNT_OF(lane->unstored.counts); i++)
            lane->unreported.counts[i] += lane->unstored.counts[i];
        lane->unstored = (struct tally){0};
        lane->last_write_ms = runtime->now_ms;
    }
    bool idle = !runtime->plan.once && runtime->now_ms - lane->last_write_ms >= REPORT_AFTER_IDLE_MS;
    if (idle || runtime->now_ms - lane->unreported_since_ms >= REPORT_AT_LEAST_EVERY_MS)
        report(lane);
}

static void advance_jobs(struct outlet *outlet)
{
    take_letters(outlet);
    LIST_EACH (lane, &outlet->lanes) {
        lane_wake_rested(lane);
        examine_fresh(lane);
        matcher_step(lane->matcher);
    }
    guard_step(outlet->guard);
    LIST_EACH (lane, &outlet->lanes) {
        if (outlet->bell != outlet->runtime->bell &&
            !lane->proposing_since_ms) /* a process that ended may have left some */
            lane->proposing_since_ms = outlet->runtime->now_ms;
        dispatch_ready(lane);
        files_step(lane);
        judge_proposed_deletes(lane);
    }
    outlet->bell = outlet->runtime->bell;
    if (outlet->is_full && has_room(outlet))
        runtime_wake_within(outlet->runtime, 0);
}

static void step_outlet(struct outlet *outlet)
{
    locks_renew(outlet->locks);
    LIST_EACH (lane, &outlet->lanes)
        families_renew(lane->families);
    if (api_has_given_up(outlet->api)) {
        inbox_give_up(outlet->inbox);
        LIST_EACH (lane, &outlet->lanes)
            lane_hold_deferred(lane, api_trouble(outlet->api));
    } else if (!outlet->runtime->stopping) {
        advance_jobs(outlet);
    }
    LIST_EACH (lane, &outlet->lanes) {
        store_tally(lane);
        if (needs_wake_made(lane->ledger))
            runtime_listen(outlet->runtime);
    }
    inbox_step(outlet->inbox);
}

static void step(void *state)
{
    struct share *share = state;
    for (size_t i = 0; i < share->count; i++)
        step_outlet(&share->outlets[(share->first + i) % share->count]);
    share->first++;
}

static bool is_busy(const void *state)
{
    const struct share *share = state;
    for (size_t i = 0; i < share->count; i++)
        if (share->outlets[i].call_count)
            return true;
    return false;
}

static void close_share(void *state)
{
    struct share *share = state;
    for (struct outlet *outlet = share->outlets; outlet < share->outlets + share->count; outlet++) {
        LIST_EACH (lane, &outlet->lanes) {
            report(lane);
            matcher_free(lane->matcher);
            families_free(lane->families);
            lane_free_jobs(lane);
        }
        guard_free(outlet->guard);
        locks_free(outlet->locks);
        inbox_close(outlet->inbox);
        arena_free(&outlet->scratch);
    }
    free(share);
}

const struct service share_service = {"share", start, step, is_busy, close_share, NULL};
