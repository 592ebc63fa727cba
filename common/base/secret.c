#include "common/base/secret.h"

#include "common/base/arena.h"

#include <ctype.h>

enum { SHORTEST_SECRET = 4 };

static struct arena storage;
static LIST_OF(struct text) secrets;

void secret_register(struct text secret)
{
    if (secret.length < SHORTEST_SECRET)
        return;
    LIST_EACH (known, &secrets)
        if (text_equal(*known, secret))
            return;
    *LIST_ADD(&storage, &secrets) = arena_copy(&storage, secret);
}

static bool spells_in_hex(struct text text, unsigned char byte)
{
    static const char digits[] = "0123456789abcdef";
    return text.length >= 2 && tolower((unsigned char)text.bytes[0]) == digits[byte >> 4] &&
           tolower((unsigned char)text.bytes[1]) == digits[byte & 15];
}

/* How many bytes at the start of `text` spell `byte` in an escaped form; 0 if none do. */
static size_t escaped_length(struct text text, char byte)
{
    if (text.bytes[0] == '%' && spells_in_hex(text_after(text, 1), (unsigned char)byte))
        return 3;
    if (text_starts_with(text, "\\u00") && spells_in_hex(text_after(text, 4), (unsigned char)byte))
        return 6;
    if (text.length >= 2 && text.bytes[0] == '\\' && text.bytes[1] == byte)
        return 2;
    return (byte == ' ' && text.bytes[0] == '+') || (byte == '+' && text.bytes[0] == ' ');
}

/* How many bytes at the start of `text` spell the secret, each of its bytes plainly or escaped; 0 if none do. */
static size_t spelt_length(struct text text, struct text secret)
{
    if (text.length >= secret.length && memcmp(text.bytes, secret.bytes, secret.length) == 0)
        return secret.length;
    size_t used = 0;
    for (size_t i = 0; i < secret.length; i++) {
        if (used == text.length)
            return 0;
        size_t length = escaped_length(text_after(text, used), secret.bytes[i]);
        if (!length && text.bytes[used] != secret.bytes[i])
            return 0;
        used += length ? length : 1;
    }
    return used;
}

static size_t longest_secret_at(struct text text)
{
    size_t longest = 0;
    LIST_EACH (secret, &secrets) {
        size_t length = spelt_length(text, *secret);
        longest = length > longest ? length : longest;
    }
    return longest;
}

void secret_scrub(struct buffer *text)
{
    if (!secrets.count)
        return;
    struct buffer clean = {0};
    for (struct text rest = buffer_text(text); rest.length;) {
        size_t length = longest_secret_at(rest);
        buffer_append(&clean, length ? TEXT("[secret]") : (struct text){rest.bytes, 1});
        rest = text_after(rest, length ? length : 1);
    }
    buffer_free(text);
    *text = clean;
}
