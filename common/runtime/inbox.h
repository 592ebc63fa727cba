/*
 * What a service has to do for one type: the messages in those partitions of a topic that this process holds a lease
 * on, and the held records of those partitions that are due.
 *
 * Letters may be finished in any order. A position is stored only up to the oldest unfinished one, and behind the
 * writes that were queued for it, so after a crash all that was not done comes again.
 */
#pragma once

#include "common/runtime/runtime.h"

#include <sys/queue.h>

struct letter {
    struct envelope envelope;
    const struct shelf *shelf; /* where it came from; NULL if by the topic */
    bool is_backlog;           /* it was in the topic before this process started */

    struct message message;
    struct shelving *shelving;
    TAILQ_ENTRY(letter) neighbours;
    char bytes[];
};

/* Without a topic there is one partition, and only shelves. `service` and `type` name the work that is shared out. */
struct inbox *inbox_open(struct runtime *runtime, const char *service, const char *type, struct topic *topic);

/* Frees unfinished letters too. */
void inbox_close(struct inbox *inbox);

/* A position to keep in the topic. Reading starts at the earliest of them. */
void inbox_add_bookmark(struct inbox *inbox, const char *bookmark);
void inbox_add_shelf(struct inbox *inbox, const struct shelf *shelf);

/* Keeps the lease, stores positions, and tells collect if much is waiting. Call it at the end of every step. */
void inbox_step(struct inbox *inbox);

/* NULL if there is none now. */
struct letter *inbox_take(struct inbox *inbox);

/* Whether due records have been read ahead. Take them in the same step: by a later one, the shelf may hold newer. */
bool inbox_insists(const struct inbox *inbox);

/* Frees it. Hold or release the record first. */
void inbox_finish(struct inbox *inbox, struct letter *letter);

/* Holds a letter for a target that no flow leads to from its source any more, so that it is there if one does again. */
void inbox_shelve_stray(const struct inbox *inbox, const struct letter *letter);

/* Whether the letter lies past the bookmark with that index, counted in the order of adding. */
bool inbox_is_unread(const struct inbox *inbox, const struct letter *letter, size_t bookmark);

/* Whether this process may act for the partition now; and whether it has lost the letter's, for good. */
bool inbox_holds(const struct inbox *inbox, int partition);
bool inbox_has_lost(const struct letter *letter);

/* A number that differs each time the partition is gained; 0 while it is not ours. */
size_t inbox_term(const struct inbox *inbox, int partition);

/* Whether all that Redis knows to be in our partitions has been taken. */
bool inbox_is_caught_up(const struct inbox *inbox);

/* Makes an inbox that is no longer served stop slowing collect. */
void inbox_give_up(struct inbox *inbox);

/* Whether some process has said that much is waiting for the service. */
bool inbox_is_backed_up(struct runtime *runtime, const char *service, const char *type);

/* The key of an envelope on a share or preshare topic, which mixes sources. Valid until the next call. */
struct text share_key(struct text source_type, struct text id);
