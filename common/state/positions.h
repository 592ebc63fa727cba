/*
 * How far each topic has been written, and how far each bookmark in it has been dealt with.
 *
 * These are in Redis, not Kafka, so that a position is stored in one transaction with the links that its messages led
 * to, and so that every route has its own. They only move forward.
 */
#pragma once

#include "common/state/redis.h"

void positions_store_end(struct redis *redis, const char *topic, int partition, int64_t offset);
void positions_store(struct redis *redis, const char *topic, const char *bookmark, int partition, int64_t offset);

/* These give -1 if Redis does not answer. */
int64_t positions_load(struct redis *redis, const char *topic, const char *bookmark, int partition);
int64_t positions_lag(struct redis *redis, const char *topic, const char *bookmark);

/* The ends of all partitions, as an array in which each partition's number is followed by its end. */
struct doc *positions_ends(struct redis *redis, struct arena *arena, const char *topic);

/* For a topic that has been made anew. */
void positions_forget(struct redis *redis, const char *topic);
