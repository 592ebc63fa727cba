/* A datatype's `read` mapping, which gives what the system sends the shape that flows see. */
#pragma once

#include "common/connector/connector.h"

/*
 * `raw` is parsed whole and stays unchanged; without `read` it is the result. DOC_NULL if the mapping skips the record,
 * and NULL if it fails. Take the id, `updated`, `deleted` and `file` from `raw`.
 */
struct doc *datatype_read(const struct datatype *datatype, struct arena *arena, struct doc *raw, struct error *error);

/* Loads the mapping that a key of the datatype names, if it is given. It sees the system's settings, less secrets. */
struct reshaping reshaping_load(struct loader *loader, const struct datatype *datatype, const char *key);

/* What datatype_read() does, for any such mapping. */
struct doc *reshaping_apply(const struct reshaping *reshaping, struct arena *arena, struct doc *record,
                            struct error *error);
