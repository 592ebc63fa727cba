#include "common/functions/words.h"

#include "common/functions/unicode.h"

#include <ctype.h>

enum { LONGEST_LISTED_WORD = 20 };

static void add_word(struct words *words, struct text word)
{
    struct text *last = words->count ? &words->items[words->count - 1] : NULL;
    if (last && (words->count == WORDS_MOST || text_is(word, ",")))
        last->length = (size_t)(word.bytes - last->bytes) + word.length;
    else
        words->items[words->count++] = word;
}

void words_split(struct words *words, struct text line, struct buffer *room)
{
    words->count = 0;
    buffer_clear(room);
    buffer_reserve(room, line.length + 1); /* so that the words never move */
    for (struct text run; (run = unicode_take_word(&line)).length;) {
        if (room->length)
            buffer_append_byte(room, ' ');
        struct text rest = {room->bytes + room->length, run.length};
        buffer_append(room, run);
        while (rest.length) {
            const char *start = rest.bytes;
            text_cut(&rest, ',');
            add_word(words, (struct text){start, (size_t)(rest.bytes - start)});
        }
    }
}

struct text words_between(const struct words *words, size_t first, size_t end)
{
    if (first >= end)
        return (struct text){0};
    const char *start = words->items[first].bytes;
    struct text span = {start, (size_t)(words->items[end - 1].bytes - start) + words->items[end - 1].length};
    while (span.length && (span.bytes[span.length - 1] == ',' || span.bytes[span.length - 1] == ' '))
        span.length--;
    return span;
}

/* Spells the end of the word as a list would, and points to the first letter. There is a space on both sides. */
static char *spell(struct text word, char room[LONGEST_LISTED_WORD + 3])
{
    while (word.length && (word.bytes[word.length - 1] == ',' || word.bytes[word.length - 1] == '.'))
        word.length--;
    if (word.length > LONGEST_LISTED_WORD)
        word = text_after(word, word.length - LONGEST_LISTED_WORD);
    room[0] = ' ';
    for (size_t i = 0; i < word.length; i++)
        room[i + 1] = (char)tolower((unsigned char)word.bytes[i]);
    memcpy(room + word.length + 1, " ", sizeof " ");
    return room + 1;
}

bool word_is_in(struct text word, const char *list)
{
    char room[LONGEST_LISTED_WORD + 3];
    return strstr(list, spell(word, room) - 1);
}

bool word_ends_in(struct text word, const char *list)
{
    char room[LONGEST_LISTED_WORD + 3];
    struct text spelt = text_trim(text_of(spell(word, room)));
    for (struct text rest = text_of(list + 1); rest.length;) {
        struct text ending = text_cut(&rest, ' ');
        if (ending.length <= spelt.length && text_equal(text_after(spelt, spelt.length - ending.length), ending))
            return true;
    }
    return false;
}

void words_append(struct buffer *out, size_t start, const char *separator, struct text part)
{
    part = unicode_trim(part);
    if (part.length && out->length > start)
        buffer_append_string(out, separator);
    buffer_append(out, part);
}
