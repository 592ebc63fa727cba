/* How detail requests, `add` and `for_each` make up a record. Docs that are given stay unchanged. */
#pragma once

#include "common/connector/connector.h"

/* The record with the fields of the datatype's `add`. `parent` may be NULL. */
struct doc *completion_add(const struct datatype *datatype, struct arena *arena, struct doc *record,
                           struct doc *parent);

/* Whether the request names a field that the record leaves blank, in its path: then there is nothing to ask for. */
bool completion_is_moot(const struct completion *detail, struct arena *arena, struct doc *record);

/* The record with what a detail request gave. NULL if that is to be merged, and is not an object. */
struct doc *completion_fill(const struct completion *detail, struct arena *arena, struct doc *record, struct doc *reply,
                            struct error *error);

/* An array with the rows that a parent embeds. NULL if the parent does not say, which is not the same as none. */
struct doc *completion_embedded(const struct datatype *child, struct arena *arena, struct doc *parent);

/* A row of a parent's list as a record. One that is a bare value, such as an id, becomes { "value": ROW }. */
struct doc *completion_child(const struct datatype *child, struct arena *arena, struct doc *row, struct doc *parent);
