/*
 * A join fills a field of a near record from the records of a far datatype: a hop, or a `refs` entry that turns ids
 * back into names. Both sides come to keys, and records with an equal key belong together. Nothing here does I/O.
 */
#pragma once

#include "common/base/table.h"
#include "common/connector/connector.h"

enum join_kind {
    JOIN_HOP,
    JOIN_NAMES,
    JOIN_BEFORE_WRITE, /* a hop that must find something */
};

struct join {
    enum join_kind kind;
    const char *name; /* differs once the declaration is edited */
    const struct datatype *near, *far;
    const struct path *field;
    bool many;
    struct paths far_keys;
    LIST_OF(const struct template *) near_keys; /* of a hop, one for each far key */
    struct paths fields;                        /* what a hop takes, where none is all; or the path of a name */
    const struct path *parent;                  /* of a name, in a hierarchy */
};

/* A key is UTF-8, with this byte between its parts. */
enum { JOIN_PART_SEPARATOR = 0xFD };

struct keys {
    struct text *items;
    size_t count;
};

/* A far record, as the index keeps it. */
struct join_entry {
    struct keys keys;
    struct doc *value;
};

/* What `record` lacks of its keys is looked for in `raw`, as a `read` mapping may drop the id. */
struct join_entry join_entry_of(const struct join *join, struct arena *arena, struct doc *record, struct doc *raw);

struct joined {
    struct doc *record;
    struct keys keys; /* all that the result depends on, as far as `found` shows */
    const char *lack; /* what the record must wait for, or NULL */
};

/* `found` leads from a key to an array of the values that have it, in their final order. `id` may be NULL. */
struct joined join_record(const struct join *join, struct arena *arena, struct doc *record, struct doc *id,
                          const struct table *found);
