/*
 * Publishes the records of a source that has joins. Reading one only stores it and queues it, and so does a change on
 * the far side; the joiner takes it from there, through its hops, its `read` mapping and its `refs`.
 */
#pragma once

#include "services/collect/publisher.h"

struct joiner {
    struct publisher *publisher;
    struct queued taken; /* while the publisher has them */
};

enum joiner_turn { JOINER_BUSY, JOINER_DRAINED };

/* Starts on the oldest in the queue, if the publisher is free. `run` goes into their envelopes. */
enum joiner_turn joiner_step(struct joiner *joiner, int64_t run);

/* To be called when the publisher has finished a batch; says whether that was the joiner's. */
bool joiner_take_published(struct joiner *joiner);
