/* Text functions that know Unicode. They take UTF-8, and pass through any byte that is not. */
#pragma once

#include "common/base/buffer.h"

/* Drops white space at both ends, including no-break and zero-width spaces. */
struct text unicode_trim(struct text text);

/* Takes the next run of anything but white space. It is empty when there is no more. */
struct text unicode_take_word(struct text *text);

bool unicode_starts_lower(struct text text);

/* These append to `out`. */
void unicode_lower(struct buffer *out, struct text text);
void unicode_upper(struct buffer *out, struct text text);

/* A form for comparing without case: "STRASSE" and "Straße" fold alike, as do an é in one piece and one in two. */
void unicode_fold(struct buffer *out, struct text text);

/* Looser still: only the letters and digits, without case or accents. "Côte d'Ivoire" becomes "cotedivoire". */
void unicode_essence(struct buffer *out, struct text text);

/* The length of the longest start of `text` that is valid UTF-8. */
size_t unicode_valid_length(struct text text);
