#include "common/base/text.h"

#include <ctype.h>
#include <sys/param.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_COMPARED_WORD = 64 };

bool text_equal_any_case(struct text left, struct text right)
{
    if (left.length != right.length)
        return false;
    for (size_t i = 0; i < left.length; i++)
        if (tolower((unsigned char)left.bytes[i]) != tolower((unsigned char)right.bytes[i]))
            return false;
    return true;
}

bool text_starts_with(struct text text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.length >= length && text_is((struct text){text.bytes, length}, prefix);
}

bool text_ends_with(struct text text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text.length >= length && text_is(text_after(text, text.length - length), suffix);
}

int text_compare(struct text left, struct text right)
{
    size_t shared = MIN(left.length, right.length);
    int order = shared ? memcmp(left.bytes, right.bytes, shared) : 0;
    return order ? order : (left.length > right.length) - (left.length < right.length);
}

struct text text_without_bom(struct text text)
{
    return text_starts_with(text, "\xEF\xBB\xBF") ? text_after(text, 3) : text;
}

struct text text_trim(struct text text)
{
    while (text.length && isspace((unsigned char)text.bytes[0]))
        text = text_after(text, 1);
    while (text.length && isspace((unsigned char)text.bytes[text.length - 1]))
        text.length--;
    return text;
}

struct text text_cut(struct text *rest, char separator)
{
    const char *found = rest->length ? memchr(rest->bytes, separator, rest->length) : NULL;
    struct text head = {rest->bytes, found ? (size_t)(found - rest->bytes) : rest->length};
    *rest = text_after(*rest, head.length + (found != NULL));
    return head;
}

struct text text_shorten(struct text text, size_t limit)
{
    if (text.length <= limit)
        return text;
    while (limit && ((unsigned char)text.bytes[limit] & 0xC0) == 0x80)
        limit--;
    return (struct text){text.bytes, limit};
}

bool text_to_integer(struct text text, int64_t *value)
{
    bool negative = text.length && text.bytes[0] == '-';
    if (negative || (text.length && text.bytes[0] == '+'))
        text = text_after(text, 1);
    int64_t sum = 0;
    for (size_t i = 0; i < text.length; i++) {
        int digit = text.bytes[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, negative ? -digit : digit, &sum))
            return false;
    }
    *value = sum;
    return text.length > 0;
}

uint64_t text_hash(struct text text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.length ? text.bytes : "", text.length, seed);
}

size_t text_distance(struct text left, struct text right)
{
    if (left.length > LONGEST_COMPARED_WORD || right.length > LONGEST_COMPARED_WORD)
        return LONGEST_COMPARED_WORD;
    size_t row[LONGEST_COMPARED_WORD + 1];
    for (size_t j = 0; j <= right.length; j++)
        row[j] = j;
    for (size_t i = 0; i < left.length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < right.length; j++) {
            size_t replaced =
                diagonal + (tolower((unsigned char)left.bytes[i]) != tolower((unsigned char)right.bytes[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    }
    return row[right.length];
}
