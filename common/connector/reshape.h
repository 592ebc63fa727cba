/*
 * A record has up to three shapes. The system sends it raw; `read` gives it the shape that flows see on both sides; and
 * `write` gives it the shape that the system takes.
 */
#pragma once

#include "common/connector/connector.h"

/*
 * `raw` is parsed whole and stays unchanged; without `read` it is the result. DOC_NULL if the mapping skips the record,
 * and NULL if it fails. Take the id, `updated`, `deleted` and `file` from `raw`.
 */
struct doc *datatype_read(const struct datatype *datatype, struct arena *arena, struct doc *raw, struct error *error);

/* The shape in which `record` is written, which for a child of `via` lacks its parent's id. The result is as for
 * datatype_read(). */
struct doc *datatype_write(const struct datatype *datatype, struct arena *arena, struct doc *record,
                           struct error *error);

/* Both in turn: what would write a raw record back as it is. A skipped record is an error. */
struct doc *datatype_write_back(const struct datatype *datatype, struct arena *arena, struct doc *raw,
                                struct error *error);

/* What {record.x} sees in a write: the written fields, and those of `record` that have another name there. */
struct doc *reshaped_fields(struct arena *arena, struct doc *record, struct doc *written);

/* Loads the mapping that a key of the datatype names, if it is given. It sees the system's settings, less secrets. */
struct reshaping reshaping_load(struct loader *loader, const struct datatype *datatype, const char *key);

/* What datatype_read() does, for any such mapping. */
struct doc *reshaping_apply(const struct reshaping *reshaping, struct arena *arena, struct doc *record,
                            struct error *error);

/* For comparing, never for writing: leaves out the outputs of rules that fail. NULL if a script fails, or for NULL. */
struct doc *reshaping_try(const struct reshaping *reshaping, struct arena *arena, struct doc *record);
