/* Enters the jobs that wait for a parent into its list of items. */
#include "common/state/seats.h"
#include "services/share/children.h"
#include "services/share/dispatch.h"
#include "services/share/examine.h"

enum { SIBLING_WAIT_MS = 20 };

static struct item *find_own_item(const struct brood *brood, const struct job *job)
{
    const struct seat *seat = &job->link.seat;
    if (seat->key) {
        struct item *renamed = items_find(&brood->items, seat->next_key);
        return renamed ? renamed : items_find(&brood->items, seat->key);
    }
    struct item *item = link_has_copy(&job->link) ? items_find_by_id(&brood->items, job->link.target_id) : NULL;
    return item ? item : items_find(&brood->items, job->seat.key);
}

/* The link to an item as it is now. */
static struct link link_to(struct brood *brood, struct job *job, enum link_state state)
{
    return (struct link){
        .state = state,
        .version = job->letter->envelope.version,
        .target_id = brood_id_for(brood, job, job->item),
        .sent = arena_copy(&job->arena, items_hashes_of(&brood->items, job->item)),
        .seat = {.parent_id = doc_copy(&job->arena, brood->items.parent_id), .key = job->item->key},
    };
}

/* The merge_ functions say whether the job is part of the write; if it is not, it has ended or gone elsewhere. */

static bool merge_delete(struct job *job)
{
    struct item *item = job->item;
    if (item)
        item->is_removed = true;
    else
        dispatch_take_result(&job->write, &(struct write_result){.outcome = OUTCOME_GONE});
    return item;
}

static bool merge_update(struct brood *brood, struct job *job)
{
    struct item *item = job->item;
    if (!item) {
        examine_missing_copy(job);
        return false;
    }
    if (item->key != job->seat.key && items_find(&brood->items, job->seat.key)) {
        brood_hold(brood, job, "already has another item with the new values of \"match\"");
        return false;
    }
    job->changes = changes_after_read(&job->arena, job->lane->to, job_shapes(job), job->changes, item->record);
    if (items_change(&brood->items, item, job->changes))
        return true;
    examine_in_step(job, brood_id_for(brood, job, item));
    return false;
}

static bool merge_adopted(struct brood *brood, struct job *job)
{
    job->link = link_to(brood, job, LINK_ADOPTED);
    links_put(job->lane->ledger->links, job_id(job), &job->link);
    seats_put(job->lane->ledger->links, job_id(job), &job->link.seat);
    if (!brood->items.via->carries[OPERATION_UPDATE]) {
        examine_copy(job);
        return false;
    }
    job->operation = OPERATION_UPDATE;
    job->changes = decide_changes(&job->arena, job->lane->to, &job->link, job_shapes(job));
    return merge_update(brood, job);
}

static void take_settled(struct brood *brood, struct job *job)
{
    struct link link = link_to(brood, job, LINK_MADE);
    job->lane->unstored.counts[OPERATION_INSERT]++;
    job->in_doubt = false;
    if (job->record && job->link.intent.record_hash == text_hash(job->letter->envelope.record, 0)) {
        examine_in_step(job, link.target_id);
        return;
    }
    links_put(job->lane->ledger->links, job_id(job), &link);
    job_restart(job, 0);
}

static bool merge_insert(struct brood *brood, struct job *job)
{
    const struct seat *intended = job->link.state == LINK_INTENT ? &job->link.seat : NULL;
    if (job->item && !intended)
        return merge_adopted(brood, job);
    if (job->item) {
        take_settled(brood, job);
    } else if (job->in_doubt && !brood->items.is_shown) {
        brood_hold(brood, job, "does not show its items when it is read");
    } else if (intended &&
               (intended->key != job->seat.key || !seat_is_in(intended, &job->arena, job->seat.parent_id))) {
        examine_unlink(job, LINK_NONE);
        job_restart(job, 0);
    } else {
        job->in_doubt = false;
        items_add(&brood->items, job->written);
        return true;
    }
    return false;
}

static bool merge_job(struct brood *brood, struct job *job)
{
    job->item = find_own_item(brood, job);
    if (job->item && job->item->has_twin) {
        brood_hold(brood, job, "has several items that match this one");
        return false;
    }
    if (job->operation == OPERATION_DELETE)
        return merge_delete(job);
    return job->operation == OPERATION_UPDATE ? merge_update(brood, job) : merge_insert(brood, job);
}

/*
 * Says whether the job may have the key that it wants; if not, its attempt has ended. A key that a sibling gives up is
 * taken only by a later write, or after an unknown outcome nobody could tell whose the item is.
 */
static bool claim_key(struct brood *brood, struct seats *seats, struct job *job)
{
    if (!job->seat.key || job->operation == OPERATION_DELETE || job->link.state == LINK_INTENT)
        return true;
    const struct doc *owner = table_get(&seats->owners, seat_key(&job->seat.key));
    if (!owner)
        table_put(&seats->owners, arena_copy(&brood->arena, seat_key(&job->seat.key)),
                  doc_string(&brood->arena, arena_copy(&brood->arena, job_id(job))));
    if (!owner || text_equal(doc_text(owner), job_id(job)))
        return true;
    const struct job *sibling = table_get(&job->lane->jobs, doc_text(owner));
    bool in_ring = sibling && sibling->wants_taken_key && job->operation == OPERATION_UPDATE;
    job->wants_taken_key = !in_ring;
    if (in_ring && brood->items.via->carries[OPERATION_DELETE]) {
        job->operation = OPERATION_DELETE;
        return true;
    }
    if (sibling && !in_ring)
        job_restart(job, SIBLING_WAIT_MS);
    else
        brood_hold(brood, job,
                   arena_format(&job->arena, "has an item that matches this one, and is already linked to %.*s",
                                TEXT_ARGUMENTS(doc_text(owner))));
    return false;
}

static void store_intent(struct brood *brood, struct job *job)
{
    struct links *links = job->lane->ledger->links;
    struct link link = {.state = LINK_INTENT, .version = job->letter->envelope.version, .seat = job->seat};
    if (job->operation == OPERATION_INSERT) {
        link.intent.record_hash = job->intent.record_hash = text_hash(job->letter->envelope.record, 0);
    } else {
        link = dispatch_uncertain_link(job);
        bool renames = job->operation == OPERATION_UPDATE && job->seat.key != job->item->key;
        link.seat = (struct seat){brood->items.parent_id, job->item->key, renames ? job->seat.key : 0};
    }
    links_put(links, job_id(job), &link);
    seats_put(links, job_id(job), &link.seat);
}

/* Takes as many as may go together. */
static void take_waiting(struct brood *brood, struct jobs *waiting, struct seats *seats)
{
    size_t most = SIZE_MAX;
    for (struct job *job; (job = jobs_first(waiting));) {
        most = job->most_in_write && job->most_in_write < most ? job->most_in_write : most;
        if (brood->jobs.count >= most)
            return;
        if (job_drop_if_lost(job))
            continue;
        job_move(job, NULL);
        if (!inbox_holds(brood->lane->outlet->inbox, job->letter->message.partition))
            job_restart(job, SIBLING_WAIT_MS);
        else if (claim_key(brood, seats, job))
            *LIST_ADD(&brood->arena, &brood->jobs) = job;
    }
}

/* Says why the list cannot be trusted, or gives NULL. Replacing one that is merely not shown would empty it. */
static const char *read_items(struct brood *brood, const struct seats *seats)
{
    struct error error;
    const struct via *via = brood->items.via;
    if (!items_read(&brood->items, brood->raw_parent, &error))
        return arena_format(&brood->arena, "cannot be read: %s", error.message);
    if (!brood->items.is_shown && seats->sure_count && (via->list == VIA_REPLACE || via->carries[OPERATION_UPDATE]))
        return arena_format(&brood->arena, "should have items, but its \"get\" gives no \"%s\"", via->into->spelling);
    return NULL;
}

static bool hold_all(struct brood *brood, const char *reason)
{
    LIST_EACH (job, &brood->jobs)
        brood_hold(brood, *job, reason);
    return false;
}

bool brood_merge(struct brood *brood, struct jobs *waiting, struct write *update)
{
    struct seats seats = {0};
    struct error error;
    if (seats_load(brood->lane->ledger->links, &brood->arena, brood->items.parent_id, &seats))
        take_waiting(brood, waiting, &seats);
    table_free(&seats.owners);
    const char *problem = read_items(brood, &seats);
    if (problem)
        return hold_all(brood, problem);
    size_t kept = 0;
    LIST_EACH (job, &brood->jobs)
        if (merge_job(brood, *job))
            brood->jobs.items[kept++] = *job;
    brood->jobs.count = kept;
    if (kept && !items_write(&brood->items, update, &error))
        return hold_all(brood, arena_format(&brood->arena, "cannot be written: %s", error.message));
    update->current = brood->raw_parent;
    LIST_EACH (job, &brood->jobs)
        store_intent(brood, *job);
    return kept;
}
