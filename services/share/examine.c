#include "services/share/examine.h"

#include "common/connector/reshape.h"
#include "common/flow/fields.h"
#include "common/state/seats.h"
#include "services/share/children.h"
#include "services/share/files.h"
#include "services/share/guard.h"
#include "services/share/matcher.h"

#include <sys/param.h>

enum { EXAMINED_AT_ONCE = 2000 };

void examine_unlink(struct job *job, enum link_state state)
{
    struct links *links = job->lane->ledger->links;
    links_remove(links, job_id(job), &job->link);
    seats_remove(links, &job->link.seat);
    if (link_has_copy(&job->link))
        matcher_forget_copy(job);
    if (state != LINK_NONE)
        links_put(
            links, job_id(job),
            &(struct link){.state = state, .version = job->letter->envelope.version, .target_id = job->link.target_id});
    job->in_doubt = false;
}

void examine_in_step(struct job *job, const struct doc *target_id)
{
    struct link link = {.state = LINK_MADE,
                        .version = job->letter->envelope.version,
                        .target_id = (struct doc *)target_id,
                        .seat = job->seat,
                        .sent = fields_hashes(&job->arena, job->written),
                        .file = job->file};
    links_put(job->lane->ledger->links, job_id(job), &link);
    if (job->seat.parent_id) {
        seats_remove(job->lane->ledger->links, &job->link.seat);
        seats_put(job->lane->ledger->links, job_id(job), &job->seat);
    }
    job->in_doubt = false;
    job_finish(job);
}

void examine_missing_copy(struct job *job)
{
    if (job->link.state == LINK_DELETING) { /* so it was our own delete, and the record has come back since */
        examine_unlink(job, LINK_DELETED);
        job_restart(job, 0);
        return;
    }
    const struct route *route = job->lane->ledger->route;
    job_note(
        job, LEVEL_WARNING,
        arena_format(
            &job->arena,
            "its copy %.*s was deleted in %s by someone else, and is not made again until \"syncline resend %s %.*s\"",
            TEXT_ARGUMENTS(datatype_id_text(&job->arena, job->link.target_id)), route->target_type, route->source_type,
            TEXT_ARGUMENTS(job_id(job))));
    examine_unlink(job, LINK_GONE);
    job_finish(job);
}

static void write_changes(struct job *job)
{
    const struct datatype *datatype = job->lane->outlet->datatype;
    bool updates = datatype_can(datatype, OPERATION_UPDATE);
    bool upserts = datatype->insert && datatype->insert->upsert;
    if (files_are_behind(job) && !files_fetch(job, write_changes))
        return;
    job->changes = files_sent_changes(job);
    if (files_have_changed(job) && files_write_changed(job))
        return;
    if (!job->changes || (!updates && !upserts && job->link.state == LINK_ADOPTED))
        examine_in_step(job, job->link.target_id);
    else if (updates || upserts)
        job_make_ready(job, updates ? OPERATION_UPDATE : OPERATION_INSERT);
    else
        job_hold(job, HELD_FAILED, QUEUE_BY_HAND,
                 arena_format(&job->arena,
                              "%s changed, but the connector has no \"update\"; declare one, or mark what may change "
                              "as insert_only under \"fields\"",
                              fields_names(&job->arena, job->changes)));
}

static void on_copy_read(void *context, const struct found *found)
{
    struct job *job = context;
    struct error error;
    struct doc *current = found->outcome == OUTCOME_DONE
                              ? datatype_read(job->lane->outlet->datatype, &job->arena, found->records[0], &error)
                              : NULL;
    if (current) {
        job->changes = changes_after_read(&job->arena, job->lane->to, job_shapes(job), job->changes, current);
        write_changes(job);
    } else if (found->outcome == OUTCOME_DONE) {
        job_fail(job, OUTCOME_REFUSED, error.message);
    } else if (found->outcome == OUTCOME_GONE) {
        examine_missing_copy(job);
    } else {
        job_fail(job, found->outcome, found->reason);
    }
}

void examine_copy(struct job *job)
{
    struct outlet *outlet = job->lane->outlet;
    if (!job_record(job))
        return;
    job->changes = decide_changes(&job->arena, job->lane->to, &job->link, job_shapes(job));
    if (datatype_writes_in_parent(outlet->datatype, OPERATION_UPDATE) ||
        !changes_need_read(&job->arena, job->lane->to, job_shapes(job), job->changes)) {
        write_changes(job);
        return;
    }
    job_move(job, NULL);
    api_get(outlet->api, outlet->datatype, job->link.target_id, on_copy_read, job);
}

void examine_adopted(struct job *job, const struct doc *target_id, struct text sent)
{
    job->link = (struct link){.state = LINK_ADOPTED,
                              .version = job->letter->envelope.version,
                              .target_id = doc_copy(&job->arena, target_id),
                              .sent = arena_copy(&job->arena, sent)};
    job->file = job->link.file;
    job->in_doubt = false;
    links_put(job->lane->ledger->links, job_id(job), &job->link);
    examine_copy(job);
}

static void examine_unsettled(struct job *job)
{
    struct lane *lane = job->lane;
    const struct route *route = lane->ledger->route;
    job->in_doubt = job->has_reserved = true;
    job->intent = job->link.intent;
    if (job->letter->envelope.change != CHANGE_DELETED && datatype_insert_is_repeatable(lane->outlet->datatype))
        job_make_ready(job, OPERATION_INSERT);
    else if (lane->matcher && job->intent.match_key)
        matcher_ask(job);
    else
        job_hold(
            job, HELD_PENDING, QUEUE_BY_HAND,
            arena_format(&job->arena,
                         "the insert may or may not have been done (%s), and %s cannot be searched for it; if it is "
                         "there, link it with \"syncline links import\", and if not, run \"syncline resend %s %.*s\"",
                         job->doubt ? job->doubt : "no answer was stored", route->target_type, route->source_type,
                         TEXT_ARGUMENTS(job_id(job))));
}

static void examine_new(struct job *job)
{
    const struct lane *lane = job->lane;
    if (lane->to->match.count)
        matcher_ask(job);
    else
        guard_ask(job);
}

static void examine_delete(struct job *job)
{
    struct lane *lane = job->lane;
    if (!route_deletes(lane->ledger->route)) {
        job_finish(job);
    } else if (job->is_approved || job->link.state == LINK_DELETING) {
        job_make_ready(job, OPERATION_DELETE);
    } else {
        lane->proposing_since_ms = lane->proposing_since_ms ? lane->proposing_since_ms : lane->outlet->runtime->now_ms;
        job_hold(job, HELD_APPROVAL, QUEUE_PROPOSED,
                 arena_format(&job->arena,
                              "the delete is one of more than %lld; \"syncline approve %s\" lets them go ahead",
                              (long long)lane->ledger->route->flow->deletes->approve_over, lane->ledger->subject.flow));
    }
}

/* A name's record may have been renamed or deleted since it was linked, so an old link is looked up anew. */
static void examine_name(struct job *job)
{
    enum { USE_WITHIN_US = 60 * 1000 * 1000 };
    if (ledger_can_refer_to(job->lane->ledger, &job->link, job->letter->envelope.version + USE_WITHIN_US))
        job_finish(job);
    else
        matcher_ask(job);
}

/* An intent that this job stored, for an insert that it knows was not sent. */
static bool is_own_unused_intent(const struct job *job)
{
    return job->link.state == LINK_INTENT && !job->in_doubt && job->intent.key[0] &&
           memcmp(job->link.intent.key, job->intent.key, sizeof job->intent.key) == 0;
}

static void examine(struct job *job, const struct link *link)
{
    job->link = *link;
    job->file = link->file;
    if (link->stored.length) {
        job->link.stored = arena_copy(&job->arena, link->stored);
        job->link.sent = arena_copy(&job->arena, link->sent);
        job->link.target_id = doc_copy(&job->arena, link->target_id);
        job->link.seat.parent_id = doc_copy(&job->arena, link->seat.parent_id);
    }
    if (is_own_unused_intent(job)) {
        examine_unlink(job, LINK_NONE);
        job->link = (struct link){0};
        job->file = job->link.file;
    }
    job->in_doubt = job->link.state == LINK_INTENT;
    job->has_reserved = job->has_reserved || (job->was_held && job->lane->matcher);
    static void (*const next_steps[])(struct job * job) = {
        [ACTION_NONE] = job_finish,      [ACTION_INSERT] = examine_new,    [ACTION_SETTLE] = examine_unsettled,
        [ACTION_COMPARE] = examine_copy, [ACTION_DELETE] = examine_delete,
    };
    enum action action = decide_action(&job->link, &job->letter->envelope);
    if (job->lane->ledger->route->is_of_names && job->link.state != LINK_INTENT)
        examine_name(job);
    else if (!job->lane->families || !children_examine(job, action))
        next_steps[action](job);
}

/* For each id what is held, or NULL. NULL as a whole if Redis does not answer. */
static const struct held **find_held(const struct shelf *shelf, struct arena *arena, const struct text *ids,
                                     size_t count)
{
    const bool *is_held = shelf_contains(shelf, arena, ids, count);
    LIST_OF(struct text) held_ids = {0};
    for (size_t i = 0; is_held && i < count; i++)
        if (is_held[i])
            *LIST_ADD(arena, &held_ids) = ids[i];
    const struct held *next = is_held ? shelf_get(shelf, arena, held_ids.items, held_ids.count) : NULL;
    const struct held **found = next ? ARENA_ARRAY(arena, const struct held *, count) : NULL;
    for (size_t i = 0; found && i < count; i++)
        found[i] = is_held[i] ? next++ : NULL;
    return found;
}

/* Says whether the job goes on. One that is older than what is held ends, and leaves that where it is. */
static bool heed_held(struct job *job, const struct held *held)
{
    bool is_outdated = held && held->envelope.version > job->letter->envelope.version;
    job->was_held = held && !is_outdated;
    /* A delete that is pending or waiting was held before it could be proposed. */
    job->is_approved = job->letter->shelf && held && (held->state == HELD_APPROVAL || held->state == HELD_FAILED);
    if (is_outdated)
        job_finish(job);
    return !is_outdated;
}

void examine_fresh(struct lane *lane)
{
    size_t count = MIN(lane->fresh.count, EXAMINED_AT_ONCE);
    if (!count)
        return;
    struct arena *scratch = &lane->outlet->scratch;
    arena_reset(scratch);
    struct job **jobs = arena_allocate(scratch, count * sizeof(struct job *));
    struct text *ids = arena_allocate(scratch, count * sizeof *ids);
    struct job *job = jobs_first(&lane->fresh);
    for (size_t i = 0; i < count; i++, job = TAILQ_NEXT(job, neighbours)) {
        jobs[i] = job;
        ids[i] = job_id(job);
    }
    const struct held **held = find_held(lane->ledger->unwritten, scratch, ids, count);
    const struct link *links = held ? links_get(lane->ledger->links, scratch, ids, count) : NULL;
    for (size_t i = 0; links && i < count; i++)
        if (!job_drop_if_lost(jobs[i]) && heed_held(jobs[i], held[i]))
            examine(jobs[i], &links[i]);
    if (links && lane->fresh.count)
        runtime_wake_within(lane->outlet->runtime, 0);
}
