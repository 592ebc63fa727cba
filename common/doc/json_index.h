/* The first half of parsing: simdjson checks the UTF-8 and the quotes, and finds where each token starts. */
#pragma once

#include "common/base/text.h"

/* Valid until the next call. After the `count` offsets comes the text's length. */
struct json_index {
    const uint32_t *offsets;
    size_t count;
    const char *problem; /* or NULL */
};

struct json_index json_index_make(struct text json);

/* Ends the use of an index, and gives back the memory that an unusually large one took. */
void json_index_release(void);
