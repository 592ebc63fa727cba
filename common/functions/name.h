/* People's names, by the customs of western Europe and North America. A part that is not there is empty. */
#pragma once

#include "common/base/buffer.h"

struct name {
    struct text first; /* with any titles and middle names */
    struct text infix; /* such as "van der", "von" or "de la" */
    struct text last;  /* with any suffix, such as "Jr." */
};

/* Reads "First infix Last" or "Last, First". The parts lie in `room`, and together hold every word. */
struct name name_split(struct text line, struct buffer *room);

/* Takes the infix off a family name. */
struct name name_split_family(struct text line, struct buffer *room);

void name_join(struct buffer *out, const struct name *name);
