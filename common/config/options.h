/*
 * Option tables. Each kind of map in a configuration file has one, which says for every key its type, default, help
 * text and the struct member that it fills. Reading, `check` and the JSON Schemas all follow from it.
 */
#pragma once

#include "common/config/node.h"

/* What an option accepts, and the type of the member that it fills. Pointers stay NULL where the key is absent. */
enum option_type {
    OPTION_TEXT,         /* const char *: any scalar, as it was written */
    OPTION_TEXTS,        /* struct strings: a list of scalars, or one */
    OPTION_FILE,         /* const char *: a path, resolved from the file that names it */
    OPTION_PATH,         /* const struct path *: a place in a record */
    OPTION_PATHS,        /* struct paths: a list of them, or one */
    OPTION_BOOLEAN,      /* bool */
    OPTION_INTEGER,      /* int64_t: from `minimum` to `maximum`, which 0 leaves open */
    OPTION_DURATION,     /* int64_t: milliseconds, from `minimum`; written as 500ms, 1.5s, 5m, 1h30m or 7d */
    OPTION_CHOICE,       /* an enum: the position in `choices` */
    OPTION_NODE,         /* const struct node *: anything, null included, for the owner to read */
    OPTION_SECTION,      /* a pointer to the struct of `section` */
    OPTION_SECTION_LIST, /* LIST_OF(that struct) */
    OPTION_SECTION_MAP,  /* LIST_OF(that struct), each named by its key */
};

struct strings {
    const char **items;
    size_t count;
};

struct paths {
    const struct path **items;
    size_t count;
};

struct option {
    const char *name;
    enum option_type type;
    size_t offset;
    const char *help;
    const char *fallback; /* the default as a user would write it; for a section, "{}" means all of its defaults */
    bool required;
    int64_t minimum;
    int64_t maximum;
    const char *const *choices; /* ends with NULL */
    const struct section *section;
};

/* Starts a row of a table: { OPTION("every", DURATION, struct source, every_ms), .fallback = "60s", .help = "..." } */
#define OPTION(key, kind, owner, member) .name = (key), .type = OPTION_##kind, .offset = offsetof(owner, member)

/* The first member of every section's struct. */
struct origin {
    const char *name; /* its key in the map above it */
    const struct node *node;
};

struct section {
    const char *title; /* "a flow", for messages */
    size_t size;
    const struct option *options; /* ends with a row that has no name */
    const char *shorthand;        /* the key that a lone scalar stands for, if any */
};

/* A new struct filled from `node`, where null means an empty map. It is returned even after problems. */
void *options_read(struct loader *loader, const struct section *section, const struct node *node);

/* Where the key was written, or else where its section was: the place to name in a problem. */
const struct node *origin_of(const struct origin *origin, const char *key);

bool options_parse_duration(struct text text, int64_t *milliseconds);
