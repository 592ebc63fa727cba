/*
 * What it means for a job that its record is an item of a parent. Its link has a seat, which says where: children.c
 * sends the job to the right family, merge.c enters it into the parent's list, and brood.c takes in what comes of that.
 */
#pragma once

#include "services/share/decision.h"
#include "services/share/items.h"
#include "services/share/job.h"

/* Comes before the usual step for the action, and says whether it took that step's place. */
bool children_examine(struct job *job, enum action action);

/* Takes a job whose `operation` goes through the parent. */
void children_make_ready(struct job *job);

/* A child moves to another parent, or makes way for a sibling, by a delete and then an insert. */
static inline bool job_is_moving(const struct job *job)
{
    return job->operation == OPERATION_DELETE && job->letter->envelope.change != CHANGE_DELETED;
}

/* Goes on with a moving job whose delete is done. */
void children_move_on(struct job *job);

/* The jobs of one write of a parent. */
struct brood {
    struct lane *lane;
    struct arena arena;
    struct doc *raw_parent;
    struct items items;
    LIST_OF(struct job *) jobs;
};

void brood_init(struct brood *brood, struct lane *lane, struct doc *parent_id);
void brood_free(struct brood *brood);

/* False if the parent cannot be written, in which case the attempts of all who were waiting have ended. */
bool brood_take_parent(struct brood *brood, struct jobs *waiting, const struct found *found);

/*
 * Takes waiting jobs. Those that need no write end, and for the others it fills in the update and queues what must be
 * known after a crash. Says whether there are any.
 */
bool brood_merge(struct brood *brood, struct jobs *waiting, struct write *update);

/* Each of these ends the attempts; the second not if the parent must be read for the ids of new items. */
void brood_call_off(struct brood *brood);
bool brood_take_result(struct brood *brood, const struct write_result *result);
void brood_take_read_back(struct brood *brood, const struct found *found);

/* For merge.c and brood.c. */

/* Holds a job for the next run, with a reason that follows the name of the parent. */
void brood_hold(struct brood *brood, struct job *job, const char *reason);

/* The item's own id, or else one made of its parent's and its `match` values. `item` may be NULL. */
struct doc *brood_id_for(struct brood *brood, struct job *job, const struct item *item);
