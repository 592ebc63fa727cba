#include "common/doc/number.h"

#include "common/base/buffer.h"

#include <math.h>
#include <stdlib.h>

enum { DIGITS = 15, MOST_PLACES = 18, ROOM = 24 };

/* All exact, so multiplying or dividing by one rounds only once. */
static const double powers[MOST_PLACES + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                               1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

bool number_is_whole_text(struct text number)
{
    for (size_t i = 0; i < number.length; i++)
        if (number.bytes[i] == '.' || number.bytes[i] > '9')
            return false;
    return true;
}

static double parse_any(struct text number)
{
    struct arena arena = {0};
    double value = strtod(arena_string(&arena, number), NULL);
    arena_free(&arena);
    return value;
}

double number_to_double(struct text number)
{
    bool negative = number.bytes[0] == '-';
    if (number.length - negative > DIGITS)
        return parse_any(number);
    int64_t digits = 0;
    size_t places = 0;
    for (size_t i = negative; i < number.length; i++) {
        if (number.bytes[i] > '9')
            return parse_any(number);
        if (number.bytes[i] == '.')
            places = number.length - i - 1;
        else
            digits = digits * 10 + (number.bytes[i] - '0');
    }
    return (negative ? -1 : 1) * ((double)digits / powers[places]);
}

static struct text write_scaled(struct arena *arena, bool negative, uint64_t digits, int places)
{
    for (; places >= 4 && digits % 10000 == 0; places -= 4)
        digits /= 10000;
    for (; places && digits % 10 == 0; places--)
        digits /= 10;
    char *end = (char *)arena_allocate(arena, ROOM) + ROOM;
    char *start = end;
    for (; digits || places >= 0; digits /= 10) {
        *--start = (char)('0' + digits % 10);
        if (--places == 0)
            *--start = '.';
    }
    if (negative)
        *--start = '-';
    return (struct text){start, (size_t)(end - start)};
}

struct text number_from_double(struct arena *arena, double value)
{
    if (value == 0)
        return TEXT("0");
    double size = fabs(value);
    int places = size < 1 ? MOST_PLACES : DIGITS - 1;
    while (places && size * powers[places] >= powers[DIGITS] - 1)
        places--;
    double scaled = size * powers[places];
    if (scaled > powers[DIGITS - 1] && scaled < powers[DIGITS] - 1) {
        /* The product is off by at most a sixteenth, so it rounds as the exact one does unless it is near a half. */
        uint64_t digits = (uint64_t)(scaled + 0.5);
        if (fabs(scaled - (double)digits) < 0.4)
            return write_scaled(arena, value < 0, digits, places);
    }
    return text_of(arena_format(arena, "%.15g", value));
}
