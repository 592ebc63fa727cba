/*
 * Tells what follows a source of the changes to its records: its own joiner, its children's listers, and the indexes of
 * those that join it. This is stored with what is remembered of the records, in one transaction.
 */
#pragma once

#include "common/runtime/runtime.h"

struct revision {
    struct envelope envelope;
    struct doc *base;   /* with its details; NULL if it is deleted */
    struct doc *record; /* as it is published; NULL if it is not */
};

struct revisions {
    struct revision *items;
    size_t count;
};

/* Whether the records that the source reads are kept, as bases.h says. */
bool source_keeps_bases(const struct source *source);

void followers_tell_read(const struct source *source, struct arena *arena, const struct revisions *revisions);
void followers_tell_published(const struct source *source, struct arena *arena, const struct revisions *revisions);
