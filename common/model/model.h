/*
 * A flow's model: an Avro schema that mapped records must fit, and in which they are published.
 *
 * A fitted record is still a doc with exact values, in which absent and null differ. Only its Avro form, where every
 * field must have a value, takes the schema's defaults.
 */
#pragma once

#include "common/config/node.h"
#include "common/doc/path.h"

struct model;

/* `node` is the name of a shipped model, or a path. Lives in the loader's arena. NULL after problems. */
const struct model *model_load(struct loader *loader, const struct node *node);

/* The shipped name, or the file's name without its folder and ending: what a connector's baselines are named after. */
const char *model_name(const struct model *model);

/* The schema as it was written, and the id in its messages, which follows from that text: above 1000, below 2^31. */
struct text model_schema_text(const struct model *model);
uint32_t model_schema_id(const struct model *model);

/*
 * Checks a mapped record against the model, and derives the rest of any prices, name, address or country that it gives
 * in part. `settings` are the flow's, or NULL. The result may share parts with `record`, which is not changed. NULL if
 * it does not fit: the error then lists the misfits, each with its field's path.
 */
struct doc *model_fit(const struct model *model, struct arena *arena, struct doc *record, const struct doc *settings,
                      struct error *error);

/*
 * Appends a zero byte, the schema's id in four big-endian bytes, and the record in Avro's binary encoding. The record
 * was fitted, or merged from fitted ones; false, with nothing appended, if a merge has left it without a required
 * field.
 */
bool model_encode(const struct model *model, const struct doc *fitted, struct buffer *out, struct error *error);

/* Whether the model has a place at `path`, where any position stands for an item. The error names the nearest field. */
bool model_check_path(const struct model *model, const struct path *path, struct error *error);
