/* A place in a doc, as users write it: customer.email, lines[1].sku or tags["a.b"]. Positions count from 1. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/doc/doc.h"

enum { PATH_ITERATORS = 10 };

struct path_step {
    struct text key;
    size_t position; /* 0 in a step that takes a key or an iterator */
    bool iterates;   /* [$0] to [$9], which only mapping rules have */
    int iterator;
};

struct path {
    const char *spelling;
    LIST_OF(struct path_step) steps; /* none for "." and "", which mean the value itself */
};

/* A key without brackets is anything up to the next dot or bracket. The path borrows nothing from `spelling`. */
struct path *path_parse(struct arena *arena, struct text spelling, struct error *error);

/* Also takes the iterators [$0] to [$9], and "items:name", where each colon stands for the next iterator. */
struct path *path_parse_pattern(struct arena *arena, struct text spelling, struct error *error);

/* Whether two paths name the same place, however they are spelt and whichever iterators they use. */
bool path_equal(const struct path *left, const struct path *right);

/* Appends a step to the spelling of a path. */
void path_write_step(struct buffer *spelling, const struct path_step *step);

/* NULL if nothing is there. A NULL path gives `doc`. */
struct doc *path_get(const struct path *path, struct doc *doc);

/* A doc like `doc`, which stays as it is, with `value` at the path. What leads there is made if it is missing. */
struct doc *path_with(struct arena *arena, const struct path *path, struct doc *doc, struct doc *value);
