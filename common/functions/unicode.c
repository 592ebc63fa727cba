#include "common/functions/unicode.h"

#include "common/base/memory.h"

#include <stdlib.h>
#include <utf8proc.h>

enum {
    INVALID = -1,
    LONGEST_CHARACTER = 4,
    LONGEST_DECOMPOSITION = 18,
    SHARP_S = 0xDF,
    CAPITAL_SIGMA = 0x3A3,
    FINAL_SIGMA = 0x3C2,
    ZERO_WIDTH_SPACE = 0x200B,
    BYTE_ORDER_MARK = 0xFEFF,
};

/* Takes the first character of a text that is not empty, or one byte if that is INVALID. */
static inline int32_t take(struct text *text)
{
    int32_t character = (unsigned char)text->bytes[0];
    ssize_t length =
        character < 0x80 ? 1 : utf8proc_iterate((const uint8_t *)text->bytes, (ssize_t)text->length, &character);
    *text = text_after(*text, length > 0 ? (size_t)length : 1);
    return length > 0 ? character : INVALID;
}

static int32_t first_of(struct text text)
{
    return text.length ? take(&text) : INVALID;
}

static inline void put(struct buffer *out, int32_t character)
{
    if (character < 0x80)
        buffer_append_byte(out, (char)character);
    else
        out->length += (size_t)utf8proc_encode_char(character, (uint8_t *)buffer_reserve(out, LONGEST_CHARACTER));
}

static bool is_ascii(struct text text)
{
    unsigned char all = 0;
    for (size_t i = 0; i < text.length; i++)
        all |= (unsigned char)text.bytes[i];
    return all < 0x80;
}

static bool in_categories(int32_t character, utf8proc_category_t first, utf8proc_category_t last)
{
    utf8proc_category_t category = utf8proc_category(character);
    return category >= first && category <= last;
}

static bool is_space(int32_t character)
{
    if (character < 0x80)
        return character == ' ' || (character >= '\t' && character <= '\r');
    return character == ZERO_WIDTH_SPACE || character == BYTE_ORDER_MARK ||
           in_categories(character, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

static bool has_case(int32_t character)
{
    return in_categories(character, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LT);
}

static struct text trim_start(struct text text)
{
    for (struct text rest = text; rest.length && is_space(take(&rest));)
        text = rest;
    return text;
}

struct text unicode_trim(struct text text)
{
    text = trim_start(text);
    while (text.length) {
        struct text shorter = text_shorten(text, text.length - 1);
        struct text last = text_after(text, shorter.length);
        if (!is_space(take(&last)) || last.length)
            break;
        text = shorter;
    }
    return text;
}

struct text unicode_take_word(struct text *text)
{
    struct text word = *text = trim_start(*text);
    for (struct text rest = *text; rest.length && !is_space(take(&rest));)
        *text = rest;
    word.length -= text->length;
    return word;
}

bool unicode_starts_lower(struct text text)
{
    return utf8proc_category(first_of(text)) == UTF8PROC_CATEGORY_LL;
}

void unicode_lower(struct buffer *out, struct text text)
{
    for (int32_t previous = INVALID, character; text.length; previous = character) {
        char byte = text.bytes[0];
        character = take(&text);
        if (character < 0x80)
            buffer_append_byte(out, byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
        else if (character == CAPITAL_SIGMA && has_case(previous) && !has_case(first_of(text)))
            put(out, FINAL_SIGMA);
        else
            put(out, utf8proc_tolower(character));
    }
}

void unicode_upper(struct buffer *out, struct text text)
{
    while (text.length) {
        char byte = text.bytes[0];
        int32_t character = take(&text);
        if (character < 0x80)
            buffer_append_byte(out, byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte);
        else if (character == SHARP_S)
            buffer_append_string(out, "SS");
        else
            put(out, utf8proc_toupper(character));
    }
}

void unicode_fold(struct buffer *out, struct text text)
{
    uint8_t *folded = NULL;
    ssize_t length = is_ascii(text) ? -1
                                    : utf8proc_map((const uint8_t *)text.bytes, (ssize_t)text.length, &folded,
                                                   UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    if (length < 0)
        unicode_lower(out, text);
    else
        buffer_append(out, (struct text){(const char *)folded, (size_t)length});
    free(folded);
}

/* Only the accents of Latin, Greek and Cyrillic letters: in other scripts, marks are vowels. */
static bool is_accent(int32_t character)
{
    return character >= 0x300 && character < 0x370;
}

static inline void put_essential(struct buffer *out, int32_t character)
{
    int32_t small = character | ' ';
    if ((small >= 'a' && small <= 'z') || (character >= '0' && character <= '9'))
        put(out, small);
    else if (character >= 0x80 && !is_accent(character) &&
             in_categories(character, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NO))
        put(out, character);
}

void unicode_essence(struct buffer *out, struct text text)
{
    while (text.length) {
        int32_t character = take(&text), parts[LONGEST_DECOMPOSITION];
        if (character < 0x80) {
            put_essential(out, character);
            continue;
        }
        ssize_t count =
            utf8proc_decompose_char(character, parts, COUNT_OF(parts), UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE, NULL);
        for (ssize_t i = 0; i < count && i < LONGEST_DECOMPOSITION; i++)
            put_essential(out, parts[i]);
    }
}

size_t unicode_valid_length(struct text text)
{
    size_t valid = 0;
    for (struct text rest = text; rest.length && take(&rest) != INVALID;)
        valid = text.length - rest.length;
    return valid;
}
