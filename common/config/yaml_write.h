/* Docs as YAML in its { } and [ ] style, which is valid wherever a value can stand. */
#pragma once

#include "common/base/buffer.h"
#include "common/doc/doc.h"

/* On one line. Absent is written as null. */
void yaml_write(struct buffer *out, const struct doc *doc);

/* A container that makes its line too long gets a line for each child; the line it starts on has that indent. */
void yaml_write_wrapped(struct buffer *out, const struct doc *doc, size_t indent, struct text line_ending);
