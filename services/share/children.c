#include "services/share/children.h"

#include "common/state/seats.h"
#include "services/share/examine.h"
#include "services/share/family.h"

/* Sets where the record says that it belongs. If it does not say, the attempt has ended. */
static bool find_seat(struct job *job)
{
    const struct via *via = job->lane->outlet->datatype->via;
    struct error error;
    if (!job_record(job))
        return false;
    job->seat.parent_id = via_parent_id(via, &job->arena, job->record, &error);
    job->seat.key = fields_match_key(job->record, &via->match);
    if (job->seat.parent_id && (job->seat.key || !via->match.count))
        return true;
    LIST_EACH (path, &via->match)
        if (job->seat.parent_id && !fields_match_key(job->record, &(struct paths){path, 1}))
            error_format(&error, "it is found in its %s by \"%s\", which is blank", via->carrier->origin.name,
                         (*path)->spelling);
    job_fail(job, OUTCOME_REFUSED, error.message);
    return false;
}

static void examine_moved(struct job *job)
{
    const struct datatype *datatype = job->lane->outlet->datatype;
    if (datatype_can(datatype, OPERATION_DELETE) && datatype_can(datatype, OPERATION_INSERT)) {
        job_make_ready(job, OPERATION_DELETE);
        return;
    }
    job_fail(job, OUTCOME_REFUSED,
             arena_format(&job->arena,
                          "it has moved, but the connector cannot take it out of %s %.*s; remove it there, and run "
                          "\"syncline resend %s %.*s\"",
                          datatype->via->carrier->type,
                          TEXT_ARGUMENTS(datatype_id_text(&job->arena, job->link.seat.parent_id)),
                          job->lane->ledger->route->source_type, TEXT_ARGUMENTS(job_id(job))));
}

bool children_examine(struct job *job, enum action action)
{
    const struct via *via = job->lane->outlet->datatype->via;
    const struct seat *known = &job->link.seat;
    if (action == ACTION_NONE)
        return false;
    bool is_delete = job->letter->envelope.change == CHANGE_DELETED;
    if (!is_delete && via->list == VIA_REPLACE && via->carries[OPERATION_INSERT])
        job->in_doubt = false; /* it is safe to repeat */
    if (!is_delete && !find_seat(job))
        return true;
    if (action == ACTION_COMPARE && known->parent_id && !seat_is_in(known, &job->arena, job->seat.parent_id)) {
        examine_moved(job);
        return true;
    }
    bool can_settle = action == ACTION_SETTLE && known->key && via->carrier->get;
    if (!via->carries[OPERATION_INSERT] || (action != ACTION_INSERT && !can_settle))
        return false;
    job_make_ready(job, OPERATION_INSERT);
    return true;
}

void children_make_ready(struct job *job)
{
    const struct via *via = job->lane->outlet->datatype->via;
    const struct link *link = &job->link;
    const struct doc *parent_id = link->state == LINK_DELETED ? NULL : link->seat.parent_id;
    parent_id = parent_id ? parent_id : job->seat.parent_id;
    parent_id = parent_id ? parent_id : doc_get(link->target_id, text_of(via->parent->spelling));
    if (parent_id)
        family_join(job, parent_id);
    else
        job_fail(job, OUTCOME_REFUSED,
                 arena_format(&job->arena,
                              "its link was imported, and does not say in which %s it is; remove it there, and the "
                              "link with \"syncline links remove\"",
                              via->carrier->origin.name));
}

void children_move_on(struct job *job)
{
    examine_unlink(job, LINK_NONE);
    links_put(job->lane->ledger->links, job_id(job),
              &(struct link){.state = LINK_DELETED,
                             .version = job->letter->envelope.version,
                             .seat.parent_id = job->seat.parent_id});
    job_restart(job, 0);
}
