/* A rule's `type`. What would lose meaning is an error. */
#pragma once

#include "common/base/error.h"
#include "common/doc/doc.h"

enum conversion { CONVERT_NOTHING, CONVERT_TO_STRING, CONVERT_TO_NUMBER, CONVERT_TO_INTEGER, CONVERT_TO_BOOLEAN };

/* Ends with NULL. */
extern const char *const conversion_names[];

/* `value` is not absent, and null passes. NULL after an error. */
struct doc *conversion_apply(enum conversion type, struct arena *arena, struct doc *value, struct error *error);
