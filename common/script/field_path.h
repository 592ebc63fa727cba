/* A path in an expression, followed in C: from a field, sourcedoc, targetdoc, settings or an iterator's item. */
#pragma once

#include "common/doc/path.h"
#include "common/script/scope.h"
#include "common/script/tokens.h"

enum { MOST_RANGES = 16 };

/* Where a rule's iterators are. */
struct cursor {
    size_t positions[PATH_ITERATORS]; /* from 1 */
    struct doc *items[MOST_RANGES];
};

struct field_path {
    enum { ROOT_FIELD, ROOT_SOURCE, ROOT_TARGET, ROOT_SETTINGS, ROOT_ITEM } root;
    size_t range;     /* of ROOT_ITEM */
    struct path rest; /* for ROOT_FIELD, it starts with the field */
};

/* Says whether the translated tokens are a path. */
bool field_path_read(struct arena *arena, struct tokens tokens, struct field_path *path);

static inline struct doc *field_path_follow(const struct field_path *path, const struct scope *scope,
                                            const struct cursor *cursor)
{
    struct doc *root = path->root == ROOT_ITEM       ? cursor->items[path->range]
                       : path->root == ROOT_TARGET   ? scope->target
                       : path->root == ROOT_SETTINGS ? scope->settings
                                                     : scope->source;
    return path_get(&path->rest, root);
}
