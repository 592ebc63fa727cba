/* The JSON Schema (draft 7) of a configuration file, from its option tables, for editors to complete and check it. */
#pragma once

#include "common/config/options.h"

struct doc *schema_of(struct arena *arena, const struct section *file);
