/* What holds for a workspace's state in Redis as a whole. docs/architecture.md lists its keys. */
#pragma once

#include "common/state/redis.h"

/* The version of the keys and values. Each packed value also starts with it. */
enum { STORE_FORMAT = 1 };

/* The stored version: 0 if there is no state yet, and -1 if Redis does not answer. */
int64_t store_format(struct redis *redis);

/* Marks the state as begun. 1 if this call began it, 0 if it was, and -1 if Redis does not answer. */
int64_t store_begin(struct redis *redis);

/* The policy by which Redis evicts keys when it is full; NULL if it does not answer. */
const char *store_eviction_policy(struct redis *redis, struct arena *arena);

/* Tells every running process to look for scans that were asked for, and for held records that are due. */
void store_ring(struct redis *redis);

/* A number that changes with each ring. 0 means that the state has vanished, and -1 that Redis does not answer. */
int64_t store_bell(struct redis *redis);

/* A note that lapses unless it is posted again within three seconds; NULL takes it down. */
void store_post(struct redis *redis, const char *board, const char *subject, const char *note);

/* The note, or NULL. */
const char *store_read_post(struct redis *redis, struct arena *arena, const char *board, const char *subject);

/* Keeps a model's schema under its id, so that messages written with an older one stay readable. */
void store_schema(struct redis *redis, uint32_t id, struct text schema);
