/* What the outcome of a parent's read or write means for each of its children. */
#include "services/share/children.h"
#include "services/share/dispatch.h"
#include "services/share/examine.h"

#include <stdlib.h>

enum { CALLED_OFF_WAIT_MS = 20 };

void brood_init(struct brood *brood, struct lane *lane, struct doc *parent_id)
{
    *brood = (struct brood){
        .lane = lane, .items = {.via = lane->outlet->datatype->via, .arena = &brood->arena, .parent_id = parent_id}};
}

void brood_free(struct brood *brood)
{
    items_free(&brood->items);
    arena_free(&brood->arena);
    *brood = (struct brood){0};
}

static const char *about_parent(struct brood *brood, const char *reason)
{
    return arena_format(&brood->arena, "its parent, %s %.*s, %s", brood->items.via->carrier->type,
                        TEXT_ARGUMENTS(datatype_id_text(&brood->arena, brood->items.parent_id)), reason);
}

void brood_hold(struct brood *brood, struct job *job, const char *reason)
{
    job_hold_unwritten(job, QUEUE_NEXT_RUN, about_parent(brood, reason));
}

struct doc *brood_id_for(struct brood *brood, struct job *job, const struct item *item)
{
    const struct items *items = &brood->items;
    struct arena *arena = &job->arena;
    struct doc *id = item ? items_id_of(items, item->raw) : NULL;
    if (!id && items->via->id_follows_from_seat)
        id = items_id_of(items, job->record);
    if (id || link_has_copy(&job->link))
        return id ? doc_copy(arena, id) : job->link.target_id;
    struct doc *parts = doc_object(arena, 0);
    doc_add(arena, parts, TEXT(""), doc_string(arena, datatype_id_text(arena, items->parent_id)));
    LIST_EACH (path, &items->via->match)
        doc_add(arena, parts, TEXT(""), path_get(*path, item ? item->record : job->record));
    if (!items->via->match.count)
        doc_add(arena, parts, TEXT(""), doc_string(arena, job_id(job)));
    return doc_string(arena, datatype_id_text(arena, parts));
}

/* What is in a parent goes with it. */
static void take_parent_gone(struct brood *brood, struct job *job)
{
    if (job->operation == OPERATION_DELETE) {
        dispatch_take_result(&job->write, &(struct write_result){.outcome = OUTCOME_GONE});
    } else if (job->link.state == LINK_INTENT &&
               job->link.intent.record_hash != text_hash(job->letter->envelope.record, 0)) {
        examine_unlink(job, LINK_NONE);
        job_restart(job, 0);
    } else {
        job->in_doubt = false;
        brood_hold(brood, job,
                   arena_format(&job->arena,
                                "is not there; if it is made anew, under another id, run \"syncline resend %s %.*s\"",
                                job->lane->ledger->route->source_type, TEXT_ARGUMENTS(job_id(job))));
    }
}

bool brood_take_parent(struct brood *brood, struct jobs *waiting, const struct found *found)
{
    bool is_read = found->outcome == OUTCOME_DONE;
    if (is_read && !datatype_is_deleted(brood->items.via->carrier, &brood->arena, found->records[0])) {
        brood->raw_parent = doc_copy(&brood->arena, found->records[0]);
        return true;
    }
    for (struct job *job; (job = jobs_first(waiting));) {
        if (is_read || found->outcome == OUTCOME_GONE)
            take_parent_gone(brood, job);
        else if (found->outcome == OUTCOME_DEFERRED)
            job_fail(job, found->outcome, found->reason);
        else
            brood_hold(brood, job, arena_format(&job->arena, "cannot be read: %s", found->reason));
    }
    return false;
}

/* For a write that was definitely not done. */
static void restore_link(struct job *job)
{
    struct links *links = job->lane->ledger->links;
    if (job->link.state == LINK_NONE || job->link.state == LINK_INTENT)
        links_remove(links, job_id(job), &job->link);
    else
        links_put(links, job_id(job), &job->link);
}

void brood_call_off(struct brood *brood)
{
    LIST_EACH (job, &brood->jobs) {
        restore_link(*job);
        job_restart(*job, CALLED_OFF_WAIT_MS);
    }
}

static void take_unknown(struct brood *brood, struct job *job, const char *reason)
{
    const struct via *via = brood->items.via;
    free(job->doubt);
    job->doubt = strdup(reason);
    job->in_doubt = job->operation == OPERATION_INSERT && via->list == VIA_APPEND;
    if (job->in_doubt && (!via->match.count || !via->carrier->get))
        job_restart(job, 0);
    else
        job_retry(job, reason);
}

/* A refusal may be the fault of any one child, so each half is tried by itself. */
static void take_failure(struct brood *brood, struct job *job, const struct write_result *result)
{
    if (result->outcome == OUTCOME_UNKNOWN) {
        take_unknown(brood, job, result->reason);
        return;
    }
    restore_link(job);
    if (result->outcome == OUTCOME_GONE) {
        take_parent_gone(brood, job);
    } else if (result->outcome != OUTCOME_REFUSED) {
        job_fail(job, result->outcome, result->reason);
    } else if (brood->jobs.count > 1) {
        job->most_in_write = (brood->jobs.count + 1) / 2;
        job_restart(job, 0);
    } else {
        brood_hold(brood, job, arena_format(&job->arena, "was not written: %s", result->reason));
    }
}

/* `after` has the items that the parent shows now, if it shows any. */
static void take_done(struct brood *brood, struct job *job, const struct items *after, bool some_are_missing)
{
    const struct item *item = NULL;
    if (job->operation != OPERATION_DELETE)
        item = job->seat.key ? items_find(after, job->seat.key) : items_claim_alike(after, job->written);
    if (job->operation == OPERATION_INSERT && job->seat.key && !item && some_are_missing) {
        job_hold(job, HELD_FAILED, QUEUE_BY_HAND, about_parent(brood, "accepted the write, but left this item out"));
        return;
    }
    struct write_result result = {OUTCOME_DONE, .record = item ? item->raw : NULL};
    if (job->operation == OPERATION_INSERT)
        result.id = brood_id_for(brood, job, item);
    else if (job->operation == OPERATION_UPDATE)
        job->link.target_id = brood_id_for(brood, job, item);
    dispatch_take_result(&job->write, &result);
}

static struct items items_after(struct brood *brood, struct doc *raw_parent)
{
    struct items after = {.via = brood->items.via, .arena = &brood->arena, .parent_id = brood->items.parent_id};
    items_read(&after, raw_parent, &(struct error){0});
    return after;
}

static void take_all_done(struct brood *brood, struct items *after)
{
    const struct via *via = after->via;
    size_t expected = items_count(&brood->items);
    if (after->all.count > expected && via->list == VIA_REPLACE)
        job_note(brood->jobs.items[0], LEVEL_WARNING,
                 about_parent(brood, "has more items than it was sent; its update may not replace the list"));
    for (size_t i = brood->jobs.count; i--;) /* the last item that is alike belongs to the last job */
        take_done(brood, brood->jobs.items[i], after, after->is_shown && after->all.count < expected);
    items_free(after);
}

bool brood_take_result(struct brood *brood, const struct write_result *result)
{
    const struct via *via = brood->items.via;
    if (result->outcome != OUTCOME_DONE) {
        LIST_EACH (job, &brood->jobs)
            take_failure(brood, *job, result);
        return true;
    }
    struct items after = items_after(brood, result->record);
    LIST_EACH (job, &brood->jobs)
        if ((*job)->operation == OPERATION_INSERT && !after.is_shown && via->carrier->get && !via->id_follows_from_seat)
            return false;
    take_all_done(brood, &after);
    return true;
}

void brood_take_read_back(struct brood *brood, const struct found *found)
{
    const struct via *via = brood->items.via;
    if (found->outcome != OUTCOME_DONE && via->match.count) { /* the next attempt finds the items, and their ids */
        LIST_EACH (job, &brood->jobs)
            take_unknown(brood, *job, about_parent(brood, "was written, but cannot be read back"));
        return;
    }
    struct items after = items_after(brood, found->outcome == OUTCOME_DONE ? found->records[0] : NULL);
    take_all_done(brood, &after);
}
