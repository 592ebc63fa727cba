/*
 * The systems that links were made with. A link is only an id, so with another host behind a name it would point at
 * some other record, and under a new name everything would be inserted again. Both stop a run until someone says which
 * it is.
 */
#pragma once

#include "common/state/redis.h"
#include "common/workspace/workspace.h"

enum systems_verdict { SYSTEMS_UNANSWERED, SYSTEMS_CHANGED, SYSTEMS_KNOWN };

/* Notes the hosts of systems that have no links yet. The error of a change says what to do. */
enum systems_verdict systems_check(struct redis *redis, const struct workspace *workspace, struct error *error);

/* How many links, intents included, name the system at either end; -1 if Redis does not answer. */
int64_t systems_count_links(struct redis *redis, const char *name);

/* Accepts the system's present host, or with NULL that the name is gone. Its links stay. */
void systems_confirm(struct redis *redis, const char *name, const struct system *system);

/* Gives the links of one name to another, and has their sources read again. False if Redis does not answer. */
bool systems_rename(struct redis *redis, const char *old_name, const char *new_name);
