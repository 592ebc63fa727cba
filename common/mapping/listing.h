/* A mapping's merged rules as data, for showing them and for comparing two mappings. */
#pragma once

#include "common/mapping/rule_file.h"

struct listed_rule {
    const struct written_rule *written;
    const char *target; /* or "pre" or "post" */
    struct doc *keys;   /* as they were written; `pre` and `post` have a source */
    uint64_t tables;    /* a fingerprint of their cells */
};

struct listing {
    LIST_OF(struct listed_rule) rules;
    struct doc *settings; /* the declarations, by name */
};

/* `reference` is a rule file's path or a baseline's name. The listing is empty after a problem. */
struct listing listing_load(struct loader *loader, const char *reference);

struct listing_change {
    const char *change; /* "added", "removed", "changed" or "moved" */
    const char *target; /* or "settings.NAME" */
    struct doc *before; /* NULL if it was added */
    struct doc *after;  /* NULL if it was removed */
    bool table_changed;
};

struct listing_changes {
    struct listing_change *items;
    size_t count;
};

/* Rules are paired by their target, and where several have the same one, by their order. */
struct listing_changes listing_compare(struct arena *arena, const struct listing *before, const struct listing *after);
