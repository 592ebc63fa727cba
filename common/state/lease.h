/*
 * Shares some numbered slots, such as a topic's partitions, among the processes that want them.
 *
 * Members get even shares. A guest, which is what `sync` is, takes slots only while there is no member, so it never
 * waits for a rebalance and never disturbs running services. A slot that is not renewed lapses within three seconds.
 * Otherwise it passes on only when its holder gives it back, so two processes never work on one record.
 */
#pragma once

#include "common/state/redis.h"

enum slot {
    SLOT_FOREIGN = '-',
    SLOT_OURS = '+',
    SLOT_SURPLUS = '>', /* ours, but to be given back once its work is done */
};

enum standing { AS_MEMBER, AS_GUEST };

struct lease *lease_new(struct redis *redis, const char *group, int slot_count, enum standing standing);

/* Gives all slots back. */
void lease_free(struct lease *lease);

/* Talks to Redis only when it is time to. Says whether any slot has changed. */
bool lease_renew(struct lease *lease);

enum slot lease_slot(const struct lease *lease, int slot);
void lease_give_back(struct lease *lease, int slot);

/* False once so long has passed since a renewal that another process may have taken the slots. */
bool lease_is_current(const struct lease *lease);
