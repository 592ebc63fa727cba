/* Whole files, and where they are. */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/base/error.h"

enum { FILE_LARGEST_BYTES = 256 << 20 };

/* Appends the file to `content`. The error names the path. */
bool file_read(const char *path, struct buffer *content, struct error *error);

/* Gives an existing file new content, whole or not at all. It keeps its permissions, and a link to it stays one. */
bool file_replace(const char *path, struct text content, struct error *error);

bool file_exists(const char *path);

/* `path` as it is meant when the file `neighbour` names it. */
const char *file_beside(struct arena *arena, const char *neighbour, const char *path);

/* The path of something that ships with syncline, such as "connectors/shopify": installed, or in the source tree. */
const char *file_shipped(struct arena *arena, const char *path);
