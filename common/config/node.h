/*
 * A YAML 1.2 or JSON file as a tree that remembers where everything stood, and the loader that gathers what is wrong
 * with it. Loading goes on after a problem, so that one run shows them all.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/doc/doc.h"

/* Owns all that is loaded through it. The zero value is ready. */
struct loader {
    struct arena arena;
    LIST_OF(const char *) problems; /* each "FILE:LINE: MESSAGE" */
};

enum node_kind { NODE_NULL, NODE_BOOLEAN, NODE_NUMBER, NODE_STRING, NODE_LIST, NODE_MAP };

/* Both count from 0, and columns count characters. */
struct node_mark {
    int line;
    int column;
};

struct node {
    enum node_kind kind;
    struct text text; /* a scalar as it was written, with ${...} filled in; followed by a NUL */
    const char *key;  /* in a map */
    const char *file;
    int line;            /* of the value */
    int key_line;        /* of its key */
    bool cut_by_comment; /* an unquoted value with " #" behind it, which may have been meant as Lua's length operator */
    bool in_brackets;    /* a map or list written with { } or [ ] */
    int key_column;
    struct node_mark end; /* just past the value, for those who rewrite it */
    LIST_OF(struct node) children;
};

enum node_variables { NODE_FILL_VARIABLES, NODE_KEEP_VARIABLES };

/* NULL after a problem with the file as a whole. `named_by` is where its path was written, or NULL. */
struct node *node_load(struct loader *loader, const char *path, const struct node *named_by,
                       enum node_variables variables);

/* The same for YAML that is not in a file; `name` stands in for the path. */
struct node *node_parse(struct loader *loader, const char *name, struct text yaml, enum node_variables variables);

static inline bool node_is_scalar(const struct node *node)
{
    return node->kind != NODE_LIST && node->kind != NODE_MAP;
}

/* NULL unless `map` is a map with that key. */
const struct node *node_get(const struct node *map, const char *key);

/* `over` laid on `under`: maps are merged key by key, and anything else replaces. Changes neither. */
const struct node *node_overlay(struct loader *loader, const struct node *under, const struct node *over);

/* The same value as JSON. It borrows the node's text. */
struct doc *node_to_doc(struct arena *arena, const struct node *node);

/* Notes a problem at a node; with NULL, the message names the place itself. Repeats are dropped. */
void loader_problem(struct loader *loader, const struct node *node, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Logs the problems, and says whether there were none. */
bool loader_report(const struct loader *loader);

/* Finds the closest of some names: start with `wanted` alone, offer each, and ask for the advice. */
struct nearest {
    const char *wanted;
    const char *name;
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *name);

/* "; did you mean "NAME"?", or "" if none was offered. */
const char *nearest_advice(const struct nearest *nearest, struct arena *arena);
