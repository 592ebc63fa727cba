/*
 * Exact decimal numbers that keep their scale: 1.10 + 2 is 3.10. They are plain values that own no memory, and the zero
 * value is 0. Rounding is always half away from zero. For one thread only.
 *
 * A number has at most DECIMAL_MOST_DIGITS digits. A longer result loses the end of its fraction; if that is not
 * enough, the function gives false.
 */
#pragma once

#include "common/base/buffer.h"

enum { DECIMAL_MOST_DIGITS = 76, DECIMAL_QUOTIENT_DIGITS = 28, DECIMAL_MOST_BYTES = 32, DECIMAL_TEXT_BYTES = 80 };

struct decimal {
    unsigned long words[DECIMAL_MOST_BYTES / sizeof(unsigned long)]; /* the digits, as one binary number */
    int word_count;                                                  /* negated in a negative number */
    int scale;                                                       /* how many digits follow the point */
};

/* Accepts JSON's numbers, and also +1, 007, .5 and 5. */
bool decimal_parse(struct text text, struct decimal *number);

struct decimal decimal_of_integer(int64_t value);

/* As a JSON number without an exponent, in `room`. */
struct text decimal_text(const struct decimal *number, char room[DECIMAL_TEXT_BYTES]);

/* The result may be one of the operands. */
bool decimal_add(const struct decimal *left, const struct decimal *right, struct decimal *sum);
bool decimal_subtract(const struct decimal *left, const struct decimal *right, struct decimal *difference);
bool decimal_multiply(const struct decimal *left, const struct decimal *right, struct decimal *product);

/* Exact if it ends within DECIMAL_QUOTIENT_DIGITS digits, else rounded there. Dividing by zero gives false. */
bool decimal_divide(const struct decimal *left, const struct decimal *right, struct decimal *quotient);

/* The quotient with exactly that many places, rounded once. */
bool decimal_divide_to(const struct decimal *left, const struct decimal *right, int places, struct decimal *quotient);

/* To exactly that many places; -2 rounds to hundreds. */
bool decimal_round(const struct decimal *number, int places, struct decimal *rounded);

/* Without the zeros that end its fraction, so equal numbers have equal members. */
struct decimal decimal_reduced(const struct decimal *number);

/* Negative, zero or positive, as `left` is below, equal to or above `right`. */
int decimal_compare(const struct decimal *left, const struct decimal *right);

static inline bool decimal_is_zero(const struct decimal *number)
{
    return number->word_count == 0;
}

/* False unless it is whole, and fits. */
bool decimal_to_integer(const struct decimal *number, int64_t *value);

/* The number of digits, without leading zeros or the point. */
size_t decimal_digit_count(const struct decimal *number);

/* The digits as a big-endian two's complement integer of the least length, in `room`. */
struct text decimal_bytes(const struct decimal *number, char room[DECIMAL_MOST_BYTES]);
