/*
 * Looks for a record in the target: before an insert, by the flow's `match`; and after one of unknown outcome, by that
 * or else by the fields of the connector's `find`.
 *
 * The target must have been read since the scan that brought the record began. A few records are looked up with `find`;
 * for many, one list is fewer calls. Either way the answers go into the index of candidates.h, which gives the verdict.
 */
#pragma once

#include "services/share/job.h"

/* NULL if there is nothing to search by. The functions below take that, and jobs of such a lane. */
struct matcher *matcher_new(struct lane *lane);
void matcher_free(struct matcher *matcher);

/* Readies the job's insert, links it, or holds it, once the target has been read. It needs a matcher. */
void matcher_ask(struct job *job);

void matcher_step(struct matcher *matcher);
bool matcher_is_working(const struct matcher *matcher);

/* The key of the job's record, which is parsed; 0 if it has none. */
uint64_t matcher_key_of(const struct job *job);

/* Keep the index in step with our own writes. */
void matcher_note_copy(struct job *job, const struct doc *target_id);
void matcher_forget_copy(const struct job *job);
void matcher_unreserve(const struct job *job);
