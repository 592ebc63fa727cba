/* The ways in which one record fails to fit its model, gathered in one message. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

/* Where a walk is. Each lives on the stack and points to the one above it; NULL is the record itself. */
struct place {
    const struct place *above;
    struct text key;
    size_t position; /* from 1 in an array, else 0 */
};

struct misfits {
    struct error *error; /* NULL to count only */
    size_t count;
};

/* Adds "PATH: CAUSE", while there is room. */
void misfit_add(struct misfits *misfits, const struct place *place, const char *cause);
