/* Street lines, by the customs of western Europe and North America. A part that is not there is empty. */
#pragma once

#include "common/base/buffer.h"

struct address {
    struct text street;
    struct text number;
    struct text addition; /* a letter, floor, flat or box */
};

/* The parts lie in `room`. Together they hold all of the line, but for the punctuation between them. */
struct address address_split(struct text line, struct buffer *room);

/* The street comes first, unless `iso2`, which may be NULL, is a country that starts with the number. */
void address_join(struct buffer *out, const struct address *address, const char *iso2);
