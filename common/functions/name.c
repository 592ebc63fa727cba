#include "common/functions/name.h"

#include "common/functions/unicode.h"
#include "common/functions/words.h"

/* Start an infix, however they are capitalised. */
static const char particles[] =
    " van von vom vanden vander de den der des du del dela della delle dello dei de' de’ degli di da "
    "dal dall' dalla dalle das dos la le lo ten ter te zu zum zur af av 't ’t v.d v/d vd ";

/* Are names or ordinary words too, so they start an infix only in lower case, or before an article. */
static const char weak_particles[] =
    " in op aan uit onder over voor bij tot thoe het auf aus an am im of à d' d’ l' l’ "
    "do li al el ben bin bint ibn ap v ";

static const char articles[] = " de den der dem het 't ’t t la las los le les ";
static const char conjunctions[] = " y i e und ";

/* Belong to the word after them. */
static const char prefixes[] = " mc mac o' o’ st ste saint fitz ó ní - ";

static const char suffixes[] = " jr sr jnr snr ii iii iv phd ph.d md m.d dds esq mba msc bsc cpa obe mbe cbe kc qc ";

/* End a Spanish or Portuguese given name, as in María del Carmen. */
static const char devotions[] = " carmen pilar mar rosario rocío rocio ángeles Ángeles angeles mercedes dolores nieves "
                                "luz paz jesús jesus dios lourdes fátima fatima guadalupe socorro consuelo conceição ";

static bool starts_infix(const struct words *words, size_t at, size_t end)
{
    struct text word = words->items[at];
    if (word_is_in(word, particles))
        return true;
    return word_is_in(word, weak_particles) &&
           (unicode_starts_lower(word) || (at + 2 < end && word_is_in(words->items[at + 1], articles)));
}

/* The end of the infix that starts at `at`, no further than `limit`; `at` itself if none starts there. */
static size_t infix_end(const struct words *words, size_t at, size_t limit)
{
    if (at >= limit || !starts_infix(words, at, limit + 1 < words->count ? limit + 1 : words->count))
        return at;
    for (at++; at < limit; at++) {
        struct text word = words->items[at];
        if (!word_is_in(word, articles) && !word_is_in(word, particles) && !word_is_in(word, " und tot d "))
            break;
    }
    return at;
}

/* As in Jansen-de Vries. */
static bool ends_in_particle(struct text word)
{
    const char *hyphen = memrchr(word.bytes, '-', word.length);
    return hyphen && word_is_in(text_after(word, (size_t)(hyphen + 1 - word.bytes)), particles) &&
           unicode_starts_lower(text_after(word, (size_t)(hyphen + 1 - word.bytes)));
}

/* Moves the start of a last name back over the words that are tied to it. */
static size_t widen_last(const struct words *words, size_t last)
{
    while (last > 0) {
        struct text before = words->items[last - 1];
        bool joins_two = text_is(before, "-") || (word_is_in(before, conjunctions) && unicode_starts_lower(before) &&
                                                  !text_ends_with(before, "."));
        if (joins_two && last > 1)
            last -= 2;
        else if (ends_in_particle(before) || (last > 1 && word_is_in(before, prefixes)))
            last--;
        else
            break;
    }
    return last;
}

/* `surname` is the last word that is no suffix. */
static struct name split_in_order(const struct words *words, size_t surname)
{
    size_t infix = 0, last = 0;
    for (; infix < surname; infix++) {
        last = infix_end(words, infix, surname);
        bool given_name = infix == 0 ? last == 1 && !unicode_starts_lower(words->items[0]) &&
                                           !word_is_in(words->items[0], " de ten ter von ")
                                     : last > infix && last < surname && word_is_in(words->items[last], devotions);
        if (given_name)
            infix = last - 1;
        else if (last > infix)
            break;
    }
    size_t tied = widen_last(words, infix);
    if (infix == surname || tied < infix)
        infix = last = tied;
    return (struct name){words_between(words, 0, infix), words_between(words, infix, last),
                         words_between(words, last, words->count)};
}

/* The infix stands before the last name or, as in a Dutch index, after either name. */
static struct name split_reversed(const struct words *words, size_t first)
{
    size_t last = infix_end(words, 0, first - 1);
    if (last)
        return (struct name){words_between(words, first, words->count), words_between(words, 0, last),
                             words_between(words, last, first)};
    size_t given = infix_end(words, first, words->count - 1);
    if (given > first && text_ends_with(words->items[given - 1], ","))
        return (struct name){words_between(words, given, words->count), words_between(words, first, given),
                             words_between(words, 0, first)};
    size_t infix = first + !unicode_starts_lower(words->items[first]);
    while (infix < words->count && infix_end(words, infix, words->count) < words->count)
        infix++;
    return (struct name){words_between(words, first, infix), words_between(words, infix, words->count),
                         words_between(words, 0, first)};
}

struct name name_split(struct text line, struct buffer *room)
{
    struct words words;
    words_split(&words, line, room);
    if (!words.count)
        return (struct name){0};
    size_t surname = words.count - 1;
    while (surname > 1 && word_is_in(words.items[surname], suffixes))
        surname--;
    for (size_t i = 0; i < surname; i++)
        if (text_ends_with(words.items[i], ",") && !(i + 1 < surname && word_is_in(words.items[i + 1], suffixes)))
            return split_reversed(&words, i + 1);
    return split_in_order(&words, surname);
}

struct name name_split_family(struct text line, struct buffer *room)
{
    struct words words;
    words_split(&words, line, room);
    size_t last = words.count ? infix_end(&words, 0, words.count - 1) : 0;
    return (struct name){.infix = words_between(&words, 0, last), .last = words_between(&words, last, words.count)};
}

void name_join(struct buffer *out, const struct name *name)
{
    size_t start = out->length;
    words_append(out, start, " ", name->first);
    words_append(out, start, " ", name->infix);
    words_append(out, start, word_ends_in(name->infix, " d' d’ l' l’ ") ? "" : " ", name->last);
}
