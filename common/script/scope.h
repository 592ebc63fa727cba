/*
 * What the paths and scripts of one record see. The docs that a scope is given are never changed: a container is
 * copied, one level deep, before anything may write to it, and the copy carries the scope's mark.
 *
 * A marked container stands in one place only, and only below other marked ones.
 */
#pragma once

#include "common/doc/doc.h"

struct scope {
    struct arena *arena;
    struct doc *source;
    struct doc *target;
    struct doc *settings;
    struct doc *reads; /* if set, an object that gathers the fields that Lua reads */
    uint32_t mark;
    bool has_globals; /* Lua has assigned one */
    bool over_limit;  /* the last script passed one of the sandbox's limits */
};

/* Lua's globals and limits start afresh with each scope. There is nothing to close. */
struct scope scope_open(struct arena *arena, struct doc *source, struct doc *settings);

/* `doc`, or if it is someone else's container, a copy to put in its place. */
static inline struct doc *scope_own(const struct scope *scope, struct doc *doc)
{
    if (!doc_is_container(doc) || doc->owner == scope->mark)
        return doc;
    doc = doc_copy_shallow(scope->arena, doc);
    doc->owner = scope->mark;
    return doc;
}

struct doc *scope_copy_unmarked(const struct scope *scope, struct doc *marked);

/* The same value without marks, which may stand in a second place. */
static inline struct doc *scope_share(const struct scope *scope, struct doc *doc)
{
    return doc && doc->owner == scope->mark ? scope_copy_unmarked(scope, doc) : doc;
}
