#include "common/functions/address.h"

#include "common/functions/words.h"

#include <ctype.h>

static const char countries_with_number_first[] = " us ca gb ie fr lu mc au nz za in sg my ph hk im je gg pr ";

/* Name a part of a building, so the number after them is not the house's. */
static const char units[] = " apt apartment suite ste unit flat floor fl room rm bldg building # appt app appartement "
                            "bât bat bâtiment étage etage lgh leil whg wohnung top piso int interno scala ";
static const char boxes[] = " bus box bte boîte ";
static const char number_signs[] = " no nr n nº n° n.º num núm número numero ";
static const char multiples[] = " bis ter quater ";

/* Are no street's name by themselves, so a number after them may be part of it. */
static const char openers[] = " rue avenue av ave boulevard bd place allée chemin impasse quai route cours via viale "
                              "piazza corso largo calle carrera avenida avda plaza paseo rua plein laan weg straße "
                              "strasse str platz allee highway hwy ";
static const char links[] = " des du de del der van am statale provinciale ";

/* End a street's name where the number comes last, and where it comes first. */
static const char continental_endings[] =
    " straat laan weg plein kade singel dreef straße strasse str platz allee gade "
    "vej vei veien plass gata gatan vägen katu tie ";
static const char english_endings[] = " street st road rd avenue ave lane ln drive dr close way place court crescent "
                                      "terrace gardens square boulevard blvd row mews grove hill park ";

static const char months[] =
    " januari februari maart april mei juni juli augustus september oktober november december januar februar märz mai "
    "maj august dezember janvier février mars avril juin juillet août septembre octobre novembre décembre enero "
    "febrero "
    "marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre gennaio febbraio aprile maggio giugno "
    "luglio settembre ottobre dicembre maio junho julho outubro ";

/* Past the end, the word is empty. */
static struct text word_at(const struct words *words, size_t at)
{
    return at < words->count ? words->items[at] : TEXT("");
}

static size_t leading_digits(struct text word)
{
    size_t count = 0;
    while (count < word.length && isdigit((unsigned char)word.bytes[count]))
        count++;
    return count;
}

static bool is_ordinal(struct text word)
{
    size_t digits = leading_digits(word);
    struct text ending = text_after(word, digits);
    return digits && (text_is(ending, ".") || word_is_in(ending, " e de ste st nd rd th er re ère ème º ª ° :a :e "));
}

static bool is_unit(struct text word)
{
    return word_is_in(word, units) || text_starts_with(word, "#");
}

/* Whether a house number follows from `at` on, before a part of the building is named. */
static bool number_follows(const struct words *words, size_t at)
{
    for (; at < words->count && !is_unit(words->items[at]) && !word_is_in(words->items[at], boxes); at++)
        if (leading_digits(words->items[at]))
            return true;
    return false;
}

/* As in Via 20 Settembre, Straße des 17. Juni, Plein 1945, An der B 96, Christian 4. Vej and 5th Avenue. */
static bool is_part_of_street(const struct words *words, size_t at)
{
    struct text word = words->items[at], before = word_at(words, at - 1), next = word_at(words, at + 1);
    bool closed = text_ends_with(word, ",");
    bool year = leading_digits(word) == 4 && (text_starts_with(word, "18") || text_starts_with(word, "19"));
    if (year && (at == 1 ? word_is_in(before, openers) : word_is_in(before, months)))
        return true;
    if (!next.length)
        return false;
    if (!closed && word_is_in(word_is_in(next, " de ") ? word_at(words, at + 2) : next, months))
        return true;
    if (!closed && is_ordinal(word) && word_is_in(next, english_endings))
        return true;
    if (!number_follows(words, at + 1))
        return false;
    bool road_number = before.length == 1 && leading_digits(next);
    bool royal_number = text_ends_with(word, ".") && !leading_digits(next);
    return year || road_number || royal_number || word_is_in(before, links) || word_is_in(next, number_signs) ||
           (at == 1 && word_is_in(before, openers) && !(closed && is_ordinal(next)));
}

/* Where the number ends within its word. 12-14 and 12/3 are numbers, but 12-2 is a Dutch floor. */
static size_t number_length(struct text word)
{
    size_t length = leading_digits(word);
    struct text first = {word.bytes, length};
    while (length + 1 < word.length && (word.bytes[length] == '-' || word.bytes[length] == '/')) {
        struct text second = {word.bytes + length + 1, leading_digits(text_after(word, length + 1))};
        bool lower = second.length == first.length ? text_compare(second, first) <= 0 : second.length < first.length;
        if (!second.length || (word.bytes[length] == '-' && lower))
            break;
        length += 1 + second.length;
    }
    return length;
}

static struct text after_separators(struct text text)
{
    while (text.length && text.bytes[0] && strchr(" ,-/.", text.bytes[0]))
        text = text_after(text, 1);
    return text;
}

/* `numbered` is the number and all that follows it. */
static struct address with_addition(struct text street, struct text numbered)
{
    size_t length = number_length(numbered);
    struct text rest = text_after(numbered, length);
    if (text_starts_with(rest, " - ") && rest.length > 3 && leading_digits(text_after(rest, 3)) == rest.length - 3)
        length = numbered.length;
    return (struct address){street, {numbered.bytes, length}, after_separators(text_after(numbered, length))};
}

/* As in Hauptstr.5 and nº5, but not in the A1 or Mannheim's Q7. */
static struct address split_unspaced(struct text line)
{
    size_t letters = 0;
    for (size_t i = 0; i < line.length; i++) {
        struct text before = {line.bytes + i - letters, letters};
        if (isdigit((unsigned char)line.bytes[i]) && (letters > 3 || (letters > 1 && word_is_in(before, number_signs))))
            return with_addition((struct text){line.bytes, i}, text_after(line, i));
        letters = line.bytes[i] == ' ' || isdigit((unsigned char)line.bytes[i]) ? 0 : letters + 1;
    }
    return (struct address){.street = line};
}

static struct address split_number_last(const struct words *words)
{
    for (size_t at = 1; at < words->count; at++) {
        struct text word = words->items[at];
        struct text street = words_between(words, 0, at), rest = words_between(words, at, words->count);
        if (leading_digits(word) && !is_part_of_street(words, at))
            return with_addition(street, rest);
        if (word.bytes[0] == '#' && leading_digits(text_after(word, 1)))
            return (struct address){street, words_between(words, at, at + 1),
                                    words_between(words, at + 1, words->count)};
        if (word_is_in(word, " s/n ") || (at > 1 && word_is_in(word, units) && leading_digits(word_at(words, at + 1)) &&
                                          word_is_in(words->items[at - 1], english_endings)))
            return (struct address){.street = street, .addition = rest};
    }
    return split_unspaced(words_between(words, 0, words->count));
}

/* How many of the words after a leading number belong to it: 12 bis, 12 B rue Haute, 12 1/2. */
static size_t number_tail(const struct words *words, size_t number)
{
    struct text next = word_at(words, number + 1);
    return number + 2 < words->count &&
           (word_is_in(next, multiples) || word_is_in(next, " 1/2 ½ ") ||
            (next.length == 1 && isalpha((unsigned char)next.bytes[0]) &&
             word_is_in(words->items[number + 2],
                        " rue avenue av boulevard bd place allée chemin impasse quai route ")));
}

/* As in Apt 4B, Bât C, #12, 2nd Floor and St 4B, but not in Flat Rock Road. */
static bool starts_unit(const struct words *words, size_t at)
{
    struct text word = words->items[at], next = word_at(words, at + 1);
    if (leading_digits(word))
        return next.length ? is_ordinal(word) && word_is_in(next, " floor fl étage etage ")
                           : word_is_in(words->items[at - 1], " st street ave avenue blvd dr drive ");
    bool is_label = next.length && (next.length <= 2 || next.bytes[0] == '#' || leading_digits(next) ||
                                    leading_digits(text_after(next, 1)));
    return text_starts_with(word, "#") || (is_label && word_is_in(word, units) && !word_is_in(next, english_endings));
}

/* Any words before the number name a flat or a house. */
static struct address split_number_first(const struct words *words, size_t number)
{
    size_t street = number + 1 + number_tail(words, number);
    size_t end = number ? words->count : street + 1;
    while (end < words->count && !text_ends_with(words->items[end - 1], ",") && !starts_unit(words, end))
        end++;
    struct address address = {words_between(words, street, end), words_between(words, number, street),
                              number ? words_between(words, 0, number) : words_between(words, end, words->count)};
    struct address lettered = with_addition(address.street, address.number);
    return address.addition.length || leading_digits(lettered.addition) ? address : lettered;
}

/* Not so in 1e Helmersstraat 12, 5th Avenue or 11 Novemberlaan 5. */
static bool starts_with_number(const struct words *words)
{
    struct text first = words->items[0];
    if (words->count < 2 || !leading_digits(first))
        return false;
    if (is_ordinal(first) && !word_is_in(word_at(words, 2), english_endings))
        return false;
    for (size_t at = 1; at + 1 < words->count && !text_ends_with(words->items[at - 1], ","); at++)
        if (leading_digits(words->items[at + 1]) && word_ends_in(words->items[at], continental_endings))
            return false;
    return true;
}

/* The position of 14 in "Flat 2, 14 High Street" and "Rose Cottage, 14 High Street", or else 0. */
static size_t number_after_dwelling(const struct words *words)
{
    bool flat = is_unit(words->items[0]);
    for (size_t at = 1; at + 1 < words->count; at++) {
        if (!leading_digits(words->items[at]) || leading_digits(words->items[at + 1]))
            continue;
        bool after_comma = text_ends_with(words->items[at - 1], ",");
        if (flat ? at > 1 && (after_comma || leading_digits(words->items[at - 1]))
                 : after_comma && (word_is_in(words->items[words->count - 1], english_endings) ||
                                   word_is_in(words->items[at + 1], openers)))
            return at;
    }
    return 0;
}

struct address address_split(struct text line, struct buffer *room)
{
    struct words words;
    words_split(&words, line, room);
    if (!words.count)
        return (struct address){0};
    if (words.count == 1 && leading_digits(words.items[0]))
        return with_addition(TEXT(""), words_between(&words, 0, 1));
    if (starts_with_number(&words))
        return split_number_first(&words, 0);
    size_t number = number_after_dwelling(&words);
    if (number)
        return split_number_first(&words, number);
    if (words.count > 2 && word_is_in(words.items[0], units) && starts_unit(&words, 0) && !number_follows(&words, 2))
        return (struct address){.street = words_between(&words, 2, words.count),
                                .addition = words_between(&words, 0, 2)};
    return split_number_last(&words);
}

void address_join(struct buffer *out, const struct address *address, const char *iso2)
{
    size_t start = out->length;
    struct text addition = address->addition;
    if (!iso2 || !word_is_in(text_of(iso2), countries_with_number_first)) {
        bool floor = address->number.length && addition.length && leading_digits(addition) == addition.length;
        words_append(out, start, " ", address->street);
        words_append(out, start, " ", address->number);
        words_append(out, start, floor ? "-" : " ", addition);
        return;
    }
    bool letter = addition.length == 1 && isalpha((unsigned char)addition.bytes[0]);
    bool with_number = address->number.length && (letter || word_is_in(addition, multiples));
    words_append(out, start, " ", address->number);
    words_append(out, start, letter ? "" : " ", with_number ? addition : TEXT(""));
    words_append(out, start, " ", address->street);
    words_append(out, start, ", ", with_number ? TEXT("") : addition);
}
