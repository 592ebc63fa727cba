/*
 * Finds the records that a full scan did not list. Absence is only a suspicion, so each is fetched, and `get` decides.
 * A parent without `get` is marked, and the lists of its children decide about those.
 */
#pragma once

#include "services/collect/fetcher.h"

/*
 * Takes the next few, unless they were read since `started_us`. Start `cursor` at 0; it is 0 again after the last.
 * False, with nothing done, if Redis does not answer.
 */
bool sweep_some(struct fetcher *fetcher, int64_t started_us, int64_t *cursor);
