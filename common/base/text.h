/* A run of bytes that someone else owns. It may hold NUL, and is not terminated. The zero value is the empty text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct text {
    const char *bytes;
    size_t length;
};

#define TEXT(literal) ((struct text){"" literal, sizeof(literal) - 1})

/* The two arguments that "%.*s" takes. */
#define TEXT_ARGUMENTS(text) (int)(text).length, (text).length ? (text).bytes : ""

/* NULL gives the empty text. */
static inline struct text text_of(const char *string)
{
    return (struct text){string, string ? strlen(string) : 0};
}

static inline bool text_equal(struct text left, struct text right)
{
    return left.length == right.length && (left.length == 0 || memcmp(left.bytes, right.bytes, left.length) == 0);
}

static inline bool text_is(struct text text, const char *string)
{
    return text_equal(text, text_of(string));
}

/* What follows the first `count` bytes, of which there must be that many. */
static inline struct text text_after(struct text text, size_t count)
{
    return count ? (struct text){text.bytes + count, text.length - count} : text;
}

/* Ignores the case of ASCII letters. */
bool text_equal_any_case(struct text left, struct text right);

bool text_starts_with(struct text text, const char *prefix);
bool text_ends_with(struct text text, const char *suffix);

/* Orders by bytes, as memcmp() does. */
int text_compare(struct text left, struct text right);

/* Drops the byte order mark with which Windows starts UTF-8, if it is there. */
struct text text_without_bom(struct text text);

/* Drops ASCII white space at both ends. */
struct text text_trim(struct text text);

/* Returns what stands before the first `separator`, or everything, and leaves what follows it in `rest`. */
struct text text_cut(struct text *rest, char separator);

/* At most `limit` bytes, cut between UTF-8 characters. */
struct text text_shorten(struct text text, size_t limit);

/* Accepts an optional sign and decimal digits that fit, and nothing else. */
bool text_to_integer(struct text text, int64_t *value);

/* XXH3. Hashes are stored, so this function must never change. */
uint64_t text_hash(struct text text, uint64_t seed);

/* The number of edits between two words, ignoring ASCII case; for "did you mean". Long words are far apart. */
size_t text_distance(struct text left, struct text right);
