/* One real record to try a mapping on. */
#pragma once

#include "cli/command.h"
#include "common/doc/doc.h"

/* The record as the workspace last collected it, or else as `get` gives it now. Logs why there is none. */
enum status sample_find(struct arena *arena, const char *type, const char *id, struct doc **record);
