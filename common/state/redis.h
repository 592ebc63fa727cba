/*
 * The connection to Redis. Questions block for one round trip, so callers ask about a batch, not a record.
 *
 * Writes are queued, and go out in one transaction in front of the next question or flush. They stay queued until
 * Redis has confirmed them, so an outage loses none, and a process always reads its own writes. A transaction whose
 * reply was lost is sent again: every queued write must be harmless to repeat.
 *
 * While Redis is unreachable, questions fail at once, and one message says so.
 *
 * A command is a format of words between single spaces. "@" at the start of a word is the workspace's key prefix.
 * Within a word, %s takes a C string, %t a struct text and %d an int64_t. A word that is just %* takes a
 * `const struct text *` and a size_t, and stands for that many words.
 */
#pragma once

#include "common/base/error.h"
#include "common/doc/doc.h"

struct redis;

/* Takes redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE] or unix:///PATH. It connects when first needed. */
struct redis *redis_open(const char *url, const char *workspace_name, struct error *error);
void redis_close(struct redis *redis);

/* The reply in the arena, where nil is DOC_NULL and any bytes are a DOC_STRING. NULL if there is none. */
struct doc *redis_ask(struct redis *redis, struct arena *arena, const char *format, ...);

/* For a question whose answer is a count: nil gives 0, and no answer -1. */
int64_t redis_ask_integer(struct redis *redis, const char *format, ...);

/* Visits every field of the hash at the prefixed key, a batch at a time. False if Redis failed on the way. */
bool redis_walk(struct redis *redis, const char *key,
                void (*visit)(void *context, struct arena *arena, struct text field, struct text value), void *context);

/* A reply, or an item of one, as a number; 0 if it is not one. */
int64_t redis_integer(const struct doc *reply);

/*
 * Queues a write. Commands on one key that have the same head, which is marked by "|" as in "HSET @key | %t %t", are
 * joined into one where that changes nothing; so a batch costs a few commands, and not a few for each record.
 */
void redis_tell(struct redis *redis, const char *format, ...);

/* Whether all that was queued is now stored. */
bool redis_flush(struct redis *redis);

/* Redis's clock, which all processes share. It never gives the same moment twice; 0 if Redis is unreachable. */
int64_t redis_time_us(struct redis *redis);

/* For how long Redis has been failing; 0 while it works. */
int64_t redis_outage_ms(const struct redis *redis);
