#include "services/share/job.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/connector/reshape.h"
#include "common/doc/json.h"
#include "common/state/locks.h"
#include "services/share/children.h"
#include "services/share/files.h"
#include "services/share/matcher.h"

#include <stdlib.h>
#include <sys/param.h>

void jobs_init(struct jobs *jobs)
{
    TAILQ_INIT(&jobs->list);
}

static void unqueue(struct job *job)
{
    if (!job->queue) {
        job->lane->outlet->call_count--;
        return;
    }
    TAILQ_REMOVE(&job->queue->list, job, neighbours);
    job->queue->count--;
}

static void enqueue(struct job *job, struct jobs *queue)
{
    job->queue = queue;
    if (!queue) {
        job->lane->outlet->call_count++;
        return;
    }
    TAILQ_INSERT_TAIL(&queue->list, job, neighbours);
    queue->count++;
}

void job_move(struct job *job, struct jobs *queue)
{
    unqueue(job);
    enqueue(job, queue);
}

static void finish_letter(struct outlet *outlet, struct letter *letter)
{
    outlet->job_bytes -= letter->envelope.record.length;
    inbox_finish(outlet->inbox, letter);
}

static void unlock(struct job *job)
{
    if (job->lock.length)
        locks_release(job->lane->outlet->locks, job->lock);
    job->lock = (struct text){0};
}

static void forget_attempt(struct job *job)
{
    unlock(job);
    job->seat = (struct seat){0};
    arena_free(&job->arena);
    job->link = (struct link){0};
    job->record = job->written = job->changes = NULL;
    job->found_us = 0;
    job->needs_full_list = false;
}

static void take_newer(struct job *job)
{
    finish_letter(job->lane->outlet, job->letter);
    job->letter = job->newer;
    job->newer = NULL;
    job->attempts = 0;
    job->most_in_write = 0;
    job->wants_taken_key = false;
}

void job_restart(struct job *job, int64_t wait_ms)
{
    struct lane *lane = job->lane;
    forget_attempt(job);
    if (job->newer)
        take_newer(job);
    job_move(job, wait_ms ? &lane->resting : &lane->fresh);
    job->since_ms = wait_ms ? clock_steady_ms() + wait_ms : 0;
    if (wait_ms)
        lane->next_rested_ms = lane->resting.count == 1 ? job->since_ms : MIN(lane->next_rested_ms, job->since_ms);
    runtime_wake_within(lane->outlet->runtime, wait_ms);
}

static void fold(struct job *job, struct letter *letter)
{
    struct outlet *outlet = job->lane->outlet;
    const struct letter *newest = job->newer ? job->newer : job->letter;
    if (!inbox_has_lost(newest) && !change_supersedes(&letter->envelope, letter->shelf, &newest->envelope)) {
        finish_letter(outlet, letter);
        return;
    }
    if (job->newer)
        finish_letter(outlet, job->newer);
    job->newer = letter;
    if (job->queue)
        job_restart(job, 0);
}

void job_accept(struct lane *lane, struct letter *letter)
{
    struct text id = letter->envelope.id;
    struct job *job = table_get(&lane->jobs, id);
    lane->outlet->job_bytes += letter->envelope.record.length;
    if (job) {
        fold(job, letter);
        return;
    }
    job = memory_allocate(sizeof *job + id.length);
    *job = (struct job){.lane = lane, .letter = letter, .id_length = id.length};
    memcpy(job->id, id.bytes, id.length);
    table_put(&lane->jobs, job_id(job), job);
    enqueue(job, &lane->fresh);
    lane->outlet->job_count++;
}

struct doc *job_record(struct job *job)
{
    struct error error;
    if (job->record)
        return job->record;
    struct doc *record = json_parse_copy(&job->arena, job->letter->envelope.record, &error);
    job->written = record ? datatype_write(job->lane->outlet->datatype, &job->arena, record, &error) : NULL;
    if (!record)
        job_fail(job, OUTCOME_REFUSED, arena_format(&job->arena, "the mapped record is %s", error.message));
    else if (!job->written)
        job_fail(job, OUTCOME_REFUSED, error.message);
    else if (job->written->kind != DOC_NULL)
        return job->record = record;
    else if (job->in_doubt)
        job_fail(job, OUTCOME_REFUSED, "the connector's \"write\" mapping now skips it");
    else
        job_finish(job);
    return NULL;
}

static void queue_write(struct job *job)
{
    if (files_are_needed(job) && !files_fetch(job, queue_write))
        return;
    job->since_ms = job->lane->outlet->runtime->now_ms;
    job_move(job, &job->lane->ready[job->operation]);
}

void job_make_ready(struct job *job, enum operation operation)
{
    job->operation = operation;
    if (datatype_writes_in_parent(job->lane->outlet->datatype, operation))
        children_make_ready(job);
    else
        queue_write(job);
}

static void free_job(struct job *job)
{
    files_release(job);
    arena_free(&job->arena);
    free(job->doubt);
    free(job);
}

/* Goes on with the newer change, if there is one. */
static void end(struct job *job)
{
    struct lane *lane = job->lane;
    if (job->has_reserved && !job->in_doubt)
        matcher_unreserve(job);
    if (job->newer) {
        job->intent = (struct intent){0};
        job->in_doubt = job->was_deferred = job->has_reserved = false;
        job_restart(job, 0);
        return;
    }
    unlock(job);
    unqueue(job);
    finish_letter(lane->outlet, job->letter);
    table_remove(&lane->jobs, job_id(job));
    lane->outlet->job_count--;
    free_job(job);
}

bool job_drop_if_lost(struct job *job)
{
    if (!inbox_has_lost(job->letter))
        return false;
    job->has_reserved = false;
    end(job);
    return true;
}

void job_finish(struct job *job)
{
    if (job->was_held && !inbox_has_lost(job->letter))
        shelf_release(job->lane->ledger->unwritten, job_id(job));
    end(job);
}

void job_hold(struct job *job, enum held_state state, enum held_queue queue, const char *reason)
{
    if (!inbox_has_lost(job->letter))
        shelf_hold(job->lane->ledger->unwritten, &job->letter->envelope, state, queue, reason);
    end(job);
}

void job_hold_unwritten(struct job *job, enum held_queue queue, const char *reason)
{
    if (job->in_doubt)
        job_hold(job, HELD_PENDING, queue,
                 arena_format(&job->arena, "the insert may or may not have been done: %s", reason));
    else
        job_hold(job, HELD_FAILED, queue, reason);
}

void job_retry(struct job *job, const char *reason)
{
    const struct system *system = job->lane->outlet->datatype->system;
    if (++job->attempts < system->retry->attempts || job->newer)
        job_restart(job, system_retry_wait_ms(system, job->attempts));
    else
        job_hold_unwritten(job, QUEUE_NEXT_RUN, reason);
}

void job_fail(struct job *job, enum outcome outcome, const char *reason)
{
    const struct api *api = job->lane->outlet->api;
    if (outcome == OUTCOME_REFUSED || outcome == OUTCOME_GONE) {
        job_hold_unwritten(job, QUEUE_BY_HAND, reason);
    } else if (outcome != OUTCOME_DEFERRED) {
        job_retry(job, reason);
    } else if (api_has_given_up(api)) {
        job_hold_unwritten(job, QUEUE_NEXT_RUN, api_trouble(api));
    } else {
        job->was_deferred = true;
        job_restart(job, 0);
    }
}

void lane_wake_rested(struct lane *lane)
{
    struct runtime *runtime = lane->outlet->runtime;
    if (lane->resting.count && runtime->now_ms >= lane->next_rested_ms) {
        lane->next_rested_ms = INT64_MAX;
        for (struct job *job = jobs_first(&lane->resting), *next; job; job = next) {
            next = TAILQ_NEXT(job, neighbours);
            if (job->since_ms <= runtime->now_ms)
                job_move(job, &lane->fresh);
            else
                lane->next_rested_ms = MIN(lane->next_rested_ms, job->since_ms);
        }
    }
    if (lane->resting.count)
        runtime_wake_within(runtime, lane->next_rested_ms - runtime->now_ms);
}

void lane_hold_deferred(struct lane *lane, const char *reason)
{
    struct arena scratch = {0};
    LIST_OF(struct job *) tried = {0};
    size_t position = 0;
    for (const struct table_slot *slot; (slot = table_next(&lane->jobs, &position));) {
        struct job *job = slot->value;
        if (job->queue && (job->was_deferred || job->attempts || job->in_doubt))
            *LIST_ADD(&scratch, &tried) = job;
    }
    LIST_EACH (job, &tried)
        job_hold_unwritten(*job, QUEUE_NEXT_RUN, reason);
    arena_free(&scratch);
}

void lane_free_jobs(struct lane *lane)
{
    size_t position = 0;
    for (const struct table_slot *slot; (slot = table_next(&lane->jobs, &position));)
        free_job(slot->value);
    table_free(&lane->jobs);
}

void job_note(const struct job *job, enum level level, const char *message)
{
    struct subject subject = job->lane->ledger->subject;
    subject.source_id = job_id(job);
    activity_note(job->lane->ledger->redis, level, &subject, "%s", message);
}
