/* A line as words, for the functions that split names and addresses. They only choose where to cut, so lose nothing. */
#pragma once

#include "common/base/buffer.h"

enum { WORDS_MOST = 40 };

struct words {
    struct text items[WORDS_MOST]; /* a comma ends its word; the last item takes all that is left of a longer line */
    size_t count;
};

/* The words lie in `room`, which is cleared first, with their white space reduced to single spaces. */
void words_split(struct words *words, struct text line, struct buffer *room);

/* The words from `first` up to `end`, without a closing comma. */
struct text words_between(const struct words *words, size_t first, size_t end);

/* A list is written " de van der ", in lower case. ASCII case and a closing comma or dot do not count. */
bool word_is_in(struct text word, const char *list);
bool word_ends_in(struct text word, const char *list);

/* Appends a part of the line that began at `start` in `out`, after the separator unless it is the first or blank. */
void words_append(struct buffer *out, size_t start, const char *separator, struct text part);
