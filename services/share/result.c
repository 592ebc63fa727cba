/* What each outcome of a write means for the link and the job. */
#include "services/share/dispatch.h"

#include "common/connector/reshape.h"
#include "services/share/children.h"
#include "services/share/examine.h"
#include "services/share/files.h"
#include "services/share/matcher.h"

#include <stdlib.h>

static void count(const struct job *job, enum operation operation)
{
    job->lane->unstored.counts[operation]++;
}

/* The target says which record the insert duplicates. */
static void adopt_existing(struct job *job, const struct doc *target_id)
{
    const struct doc *owner = links_take_owner(job->lane->ledger->links, &job->arena, target_id, job_id(job));
    if (owner && text_equal(doc_text(owner), job_id(job))) {
        examine_adopted(job, target_id, TEXT(""));
        return;
    }
    examine_unlink(job, LINK_NONE);
    if (owner)
        job_hold(job, HELD_FAILED, QUEUE_BY_HAND,
                 arena_format(&job->arena, "the target takes it for its record %.*s, which is already linked to %s",
                              TEXT_ARGUMENTS(datatype_id_text(&job->arena, target_id)), owner->bytes));
    else
        job_restart(job, 0);
}

static void take_inserted(struct job *job, const struct doc *target_id)
{
    bool has_moved = job->link.state == LINK_DELETED && job->link.seat.parent_id;
    count(job, has_moved ? OPERATION_UPDATE : OPERATION_INSERT);
    matcher_note_copy(job, target_id);
    if (job->intent.record_hash || job->lane->outlet->datatype->insert->upsert) {
        examine_in_step(job, target_id);
        return;
    }
    /* The record changed between attempts with one key, so the target may have kept either. */
    links_put(job->lane->ledger->links, job_id(job),
              &(struct link){.state = LINK_MADE,
                             .version = job->letter->envelope.version,
                             .target_id = (struct doc *)target_id,
                             .file = files_intended(job)});
    job_restart(job, 0);
}

static void take_insert_result(struct job *job, const struct write_result *result)
{
    if (result->existed) {
        adopt_existing(job, result->id);
    } else if (result->outcome == OUTCOME_DONE) {
        take_inserted(job, result->id);
    } else if (result->outcome != OUTCOME_UNKNOWN) {
        if (!job->in_doubt)
            examine_unlink(job, LINK_NONE);
        job_fail(job, result->outcome, result->reason);
    } else {
        free(job->doubt);
        job->doubt = strdup(result->reason);
        job->in_doubt = true;
        if (datatype_insert_is_repeatable(job->lane->outlet->datatype) || job->intent.match_key)
            job_retry(job, result->reason);
        else
            job_restart(job, 0);
    }
}

static void take_update_result(struct job *job, const struct write_result *result)
{
    if (result->outcome == OUTCOME_GONE) {
        examine_missing_copy(job);
        return;
    }
    if (result->outcome != OUTCOME_DONE || result->existed) {
        const struct writing *update = job->lane->outlet->datatype->update;
        if (result->outcome != OUTCOME_UNKNOWN && !(update && update->apart.count)) /* so nothing has changed */
            links_put(job->lane->ledger->links, job_id(job), &job->link);
        job_fail(job, result->existed ? OUTCOME_REFUSED : result->outcome,
                 result->reason ? result->reason : "the target takes it for a duplicate");
        return;
    }
    const struct datatype *datatype = job->lane->outlet->datatype;
    struct doc *reply =
        reshaping_try(&datatype->write, &job->arena, reshaping_try(&datatype->read, &job->arena, result->record));
    const struct doc *ignored = changes_ignored(&job->arena, job->changes, reply, job->link.sent);
    if (ignored)
        job_note(job, LEVEL_WARNING,
                 arena_format(&job->arena, "the target accepted the update, but kept the old value of %s",
                              fields_names(&job->arena, ignored)));
    const struct doc *target_id = job->operation == OPERATION_INSERT ? result->id : job->link.target_id;
    count(job, OPERATION_UPDATE);
    matcher_note_copy(job, target_id);
    examine_in_step(job, target_id);
}

static void take_delete_result(struct job *job, const struct write_result *result)
{
    if (result->outcome != OUTCOME_DONE && result->outcome != OUTCOME_GONE) {
        job_fail(job, result->outcome, result->reason);
        return;
    }
    if (job_is_moving(job)) {
        children_move_on(job);
        return;
    }
    count(job, OPERATION_DELETE);
    examine_unlink(job, LINK_DELETED);
    job_finish(job);
}

void dispatch_take_result(struct write *write, const struct write_result *result)
{
    struct job *job = (struct job *)write;
    if (job->operation == OPERATION_DELETE)
        take_delete_result(job, result);
    else if (link_has_copy(&job->link))
        take_update_result(job, result);
    else
        take_insert_result(job, result);
}
