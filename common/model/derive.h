/*
 * Completes the prices, names, countries and addresses that a record gives in part. Only absent fields are filled, but
 * for country codes, which are put in their field's form. A part that turns out to be empty is null, so that it clears
 * an older value.
 */
#pragma once

#include "common/model/misfit.h"
#include "common/model/schema.h"

/* `value` itself, or a copy of as much of it as changes. Values of the wrong type are left for encoding to report. */
struct doc *derive_parts(const struct type *type, struct arena *arena, struct doc *value, const struct doc *settings,
                         struct misfits *misfits);
