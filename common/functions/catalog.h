/*
 * Translations in gettext's .mo files. The C library reads them only for the process's own locale, and cannot list
 * them, which finding a country by its name in any language needs.
 */
#pragma once

#include "common/base/text.h"

/* Steps through a file's content: start `position` at 0, and stop at false. A damaged file just ends early. */
bool catalog_next(struct text file, size_t *position, struct text *original, struct text *translation);
