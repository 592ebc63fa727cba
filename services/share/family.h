/*
 * The jobs of a lane that wait to be written inside one parent. A family gathers until no more records are on their
 * way, and then locks the parent, reads it, and writes it once. children.h says what that means for each job.
 */
#pragma once

#include "services/share/job.h"

/* NULL unless the target's records are children. The functions below take that. */
struct families *families_new(struct lane *lane);
void families_free(struct families *families);

/* Opens those that have waited enough, and sends those whose parent has been read. */
void families_step(struct families *families);

/* Keeps the locks, also while no steps are taken. */
void families_renew(struct families *families);

void family_join(struct job *job, const struct doc *parent_id);

/* The name of the lock that every write of the record holds. */
struct text family_lock_name(struct arena *arena, const struct datatype *datatype, const struct doc *id);
