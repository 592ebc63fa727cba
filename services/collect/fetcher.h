/*
 * Reads single records by id and has them published: for a webhook, for a list that is in doubt, and for a record that
 * a full scan did not list. A read that fails is held, and tried again in the next run.
 */
#pragma once

#include "common/base/table.h"
#include "common/runtime/inbox.h"
#include "services/collect/publisher.h"

TAILQ_HEAD(fetches, fetch);

struct fetcher {
    struct publisher *publisher;
    struct inbox *inbox;
    struct table unstarted; /* from id to fetch */
    struct fetches waiting, calling, answered, publishing;
    size_t call_count;
    size_t count;      /* in all states */
    size_t scan_count; /* of those, the ones that a scan waits for */
};

void fetcher_init(struct fetcher *fetcher, struct publisher *publisher, struct inbox *inbox);
void fetcher_free(struct fetcher *fetcher);

/* `letter`, if there is one, is finished once the record is published or held; without one a scan is waiting. */
void fetcher_add(struct fetcher *fetcher, struct text id, bool numeric_id, struct letter *letter);

/* For a letter from the shelf that holds the record itself. */
void fetcher_add_copy(struct fetcher *fetcher, struct letter *letter);

/* To be called when the publisher has dropped a batch. */
void fetcher_take_back(struct fetcher *fetcher);

bool fetcher_has_room(const struct fetcher *fetcher);

/* Starts calls, and a batch of what they have answered if the publisher is free. */
void fetcher_step(struct fetcher *fetcher);

/* To be called when the publisher has finished a batch; says whether that was the fetcher's. */
bool fetcher_take_published(struct fetcher *fetcher);
