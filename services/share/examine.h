/* Reads the links of fresh jobs, and sends each on its way. */
#pragma once

#include "services/share/job.h"

void examine_fresh(struct lane *lane);

/* Goes on with a job whose `link` has a copy: finishes it, or readies an update of what differs. */
void examine_copy(struct job *job);

/* Links the job to a record that the target already has, whose fields are known as far as `sent` says. */
void examine_adopted(struct job *job, const struct doc *target_id, struct text sent);

/* Stores that the target holds the job's record under that id, and finishes the job. */
void examine_in_step(struct job *job, const struct doc *target_id);

/* Handles a copy that the target no longer has. */
void examine_missing_copy(struct job *job);

/* Removes the job's link, or its intent, and stores one in that state in its place unless it is LINK_NONE. */
void examine_unlink(struct job *job, enum link_state state);
