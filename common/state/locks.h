/*
 * Locks on names, among all processes. Each set of locks is one holder, which may take a name more than once. All that
 * a holder has lapses together, five seconds after it was last heard from.
 */
#pragma once

#include "common/state/redis.h"

struct locks *locks_new(struct redis *redis);

/* Lets go of all. These two take NULL. */
void locks_free(struct locks *locks);

/* Call it in every step; it talks to Redis only when it is time to. */
void locks_renew(struct locks *locks);

/* A flag for each name that was taken; NULL if Redis does not answer. */
const bool *locks_take(struct locks *locks, struct arena *arena, const struct text *names, size_t count);

/* Whether all writes that were queued are stored, and nobody else has had the name since it was taken. */
bool locks_confirm(struct locks *locks, struct text name);

/* It takes effect behind the writes that are queued. */
void locks_release(struct locks *locks, struct text name);
