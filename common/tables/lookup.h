/* A `lookup` table: a sheet with a key column and a value column. Keys are compared byte by byte, in constant time. */
#pragma once

#include "common/config/node.h"

struct lookup;

/* Lives in the loader's arena. NULL after problems, which are noted at `named_by` and name the table's file and line.
 */
const struct lookup *lookup_load(struct loader *loader, const char *path, const struct node *named_by);

/* A string that the table owns, or NULL. */
struct doc *lookup_get(const struct lookup *lookup, struct text key);

/* Changes when a cell does. */
uint64_t lookup_fingerprint(const struct lookup *lookup);
