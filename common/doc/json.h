/*
 * JSON text to docs and back.
 *
 * A parsed doc borrows from the text, which must outlive it. The parser reads up to BUFFER_PADDING bytes past the end,
 * so the text must lie in a `struct buffer` or other memory with that much behind it; json_parse_copy() takes any text.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/doc/path.h"

/* NULL for anything but one valid value in UTF-8, nested no deeper than DOC_DEEPEST. */
struct doc *json_parse(struct arena *arena, struct text json, struct error *error);
struct doc *json_parse_copy(struct arena *arena, struct text json, struct error *error);

/* Parses `levels` levels of containers. Those below are left as DOC_RAW, checked only for balanced brackets. */
struct doc *json_parse_levels(struct arena *arena, struct text json, size_t levels, struct error *error);

/* Parses everything but the containers in the array at `records` (NULL: the top), which are left as DOC_RAW. */
struct doc *json_parse_page(struct arena *arena, struct text json, const struct path *records, struct error *error);

/* Appends compact JSON. Absent is written as null. */
void json_write(struct buffer *out, const struct doc *doc);
void json_write_string(struct buffer *out, struct text utf8);

/* For files that people read: objects, and arrays that hold them, get a line for each child. */
void json_write_indented(struct buffer *out, const struct doc *doc, int indent);

/* Compact JSON in the arena, for messages and other rare uses. */
struct text json_text(struct arena *arena, const struct doc *doc);

/* The same, with the padding that json_parse() needs. */
struct text json_text_padded(struct arena *arena, const struct doc *doc);
