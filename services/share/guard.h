/*
 * The guard of a first run. Without `match`, inserts into a target that holds records but has no links may all be
 * duplicates: the workspace may be a fresh clone, or have the wrong Redis. They are held until someone approves.
 */
#pragma once

#include "services/share/job.h"

struct guard *guard_new(struct outlet *outlet);
void guard_free(struct guard *guard);

/* Readies the job's insert, holds it, or keeps it until the target has been looked at. */
void guard_ask(struct job *job);

void guard_step(struct guard *guard);
