/*
 * A mapping turns one record into another: a rule file, or a .lua file that returns a function. It is compiled once,
 * lives as long as its loader, and does no I/O when it is applied.
 */
#pragma once

#include "common/config/node.h"
#include "common/doc/path.h"

struct mapping;

/* NULL after a problem. `named_by` is where the path was written, or NULL. */
const struct mapping *mapping_load(struct loader *loader, const char *path, const struct node *named_by);

/* The same for a path or a baseline's name, as a user wrote it at `named_by` or on the command line. */
const struct mapping *mapping_load_named(struct loader *loader, const char *reference, const struct node *named_by);

/*
 * What the mapping is to see as `settings`: `given` (a flow's `settings`, or NULL), checked against what the mapping
 * declares, with its defaults. A missing setting is a problem at `needed_by`.
 */
struct doc *mapping_settings(struct loader *loader, const struct mapping *mapping, const struct node *given,
                             const struct node *needed_by);

struct mapping_result {
    struct doc *target;           /* NULL if the record is skipped or a script failed; after rule errors, half-mapped */
    LIST_OF(const char *) errors; /* each names its rule, file and line */
};

/*
 * Says whether there were no errors. `source` is parsed whole (no DOC_RAW) and stays unchanged. The result lies in
 * `arena` and borrows from `source`, `settings` and the mapping, so copy a container before changing it.
 */
bool mapping_apply(const struct mapping *mapping, struct arena *arena, struct doc *source, struct doc *settings,
                   struct mapping_result *result);

/* The errors as one message. */
const char *mapping_errors(const struct mapping_result *result, struct arena *arena);

/* Changes when the rules, scripts, tables or baselines do, but not with a rule file's comments or layout. */
uint64_t mapping_fingerprint(const struct mapping *mapping);

/* What an enabled rule writes. */
struct mapping_target {
    const struct path *path; /* a step with a position or an iterator enters an array */
    const struct node *node;
    const char *rule;          /* how messages name the rule */
    const struct node *source; /* as written, or NULL */
    const char *ref_from;      /* NULL without `ref` */
    const char *ref_to;        /* NULL in `ref: NAME`, where the side of the mapping says which end is meant */
    bool ref_optional;
};

struct mapping_targets {
    struct mapping_target *items;
    size_t count;
    bool complete; /* false if Lua (a script or `post`) may write others */
};

const struct mapping_targets *mapping_targets(const struct mapping *mapping);

/* The first rule with a `ref`, or NULL. Applying a mapping passes such ids through. */
const struct node *mapping_first_ref(const struct mapping *mapping);
