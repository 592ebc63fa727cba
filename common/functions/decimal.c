/* GMP does the arithmetic, on the digits as integers, in temporaries that are kept so that nothing is allocated. */
#include "common/functions/decimal.h"

#include <gmp.h>
#include <stdlib.h>
#include <sys/param.h>

enum { LARGEST_POWER = 4 * DECIMAL_MOST_DIGITS };

_Static_assert(sizeof(mp_limb_t) == sizeof(unsigned long) && sizeof(long) == sizeof(int64_t), "words are GMP's limbs");

static mpz_t result, operand, rest, powers[LARGEST_POWER + 1];

__attribute__((constructor)) static void initialise(void)
{
    mpz_inits(result, operand, rest, NULL);
}

static mpz_srcptr power_of_ten(int exponent)
{
    static bool known[LARGEST_POWER + 1];
    if (!known[exponent]) {
        mpz_init(powers[exponent]);
        mpz_ui_pow_ui(powers[exponent], 10, (unsigned long)exponent);
        known[exponent] = true;
    }
    return powers[exponent];
}

/* A view that lasts for the enclosing block. */
#define DIGITS(number) mpz_roinit_n((mpz_t){{0}}, (number)->words, (number)->word_count)

static int count_digits(mpz_srcptr digits)
{
    int count = (int)mpz_sizeinbase(digits, 10); /* may be one too many */
    return count - (mpz_cmpabs(digits, power_of_ten(count - 1)) < 0);
}

static void divide_result(mpz_srcptr divisor)
{
    bool negative = (mpz_sgn(result) < 0) != (mpz_sgn(divisor) < 0);
    mpz_tdiv_qr(result, rest, result, divisor);
    mpz_mul_2exp(rest, rest, 1);
    if (mpz_cmpabs(rest, divisor) >= 0)
        (negative ? mpz_sub_ui : mpz_add_ui)(result, result, 1);
}

/* Multiplies the result by ten to the power of `places`. */
static void shift_result(int places)
{
    if (places > 0)
        mpz_mul(result, result, power_of_ten(places));
    else if (places < 0)
        divide_result(power_of_ten(-places));
}

static bool store_result(int scale, struct decimal *number)
{
    if (scale < 0)
        shift_result(-scale);
    scale = MAX(scale, 0);
    while (scale > DECIMAL_MOST_DIGITS || mpz_cmpabs(result, power_of_ten(DECIMAL_MOST_DIGITS)) >= 0) {
        int excess = MAX(count_digits(result), scale) - DECIMAL_MOST_DIGITS;
        if (excess > scale)
            return false;
        shift_result(-excess);
        scale -= excess;
    }
    *number = (struct decimal){.word_count = (int)mpz_size(result) * mpz_sgn(result), .scale = scale};
    for (size_t i = 0; i < mpz_size(result); i++)
        number->words[i] = mpz_getlimbn(result, (mp_size_t)i);
    return true;
}

/* Takes digits and at most one point into the result, and gives the scale, or -1. */
static int take_digits(struct text *text)
{
    int digits = 0, significant = 0, scale = -1;
    unsigned long pending = 0, worth = 1;
    mpz_set_ui(result, 0);
    for (; text->length; *text = text_after(*text, 1)) {
        char byte = text->bytes[0];
        if (byte == '.' && scale < 0) {
            scale = 0;
            continue;
        }
        if (byte < '0' || byte > '9')
            break;
        digits = 1;
        scale += scale >= 0;
        significant += significant || byte != '0';
        if (MAX(significant, scale) > DECIMAL_MOST_DIGITS)
            return -1;
        if (worth > ULONG_MAX / 10) {
            mpz_mul_ui(result, result, worth);
            mpz_add_ui(result, result, pending);
            pending = 0;
            worth = 1;
        }
        pending = pending * 10 + (unsigned long)(byte - '0');
        worth *= 10;
    }
    mpz_mul_ui(result, result, worth);
    mpz_add_ui(result, result, pending);
    return digits ? MAX(scale, 0) : -1;
}

bool decimal_parse(struct text text, struct decimal *number)
{
    bool negative = text.length && text.bytes[0] == '-';
    text = text_after(text, negative || (text.length && text.bytes[0] == '+'));
    int scale = take_digits(&text);
    int64_t exponent = 0;
    if (scale < 0 ||
        (text.length && ((text.bytes[0] | ' ') != 'e' || !text_to_integer(text_after(text, 1), &exponent))))
        return false;
    if (exponent < scale - DECIMAL_MOST_DIGITS || exponent > scale + DECIMAL_MOST_DIGITS)
        return false;
    if (negative)
        mpz_neg(result, result);
    return store_result(scale - (int)exponent, number);
}

struct decimal decimal_of_integer(int64_t value)
{
    return (struct decimal){.words = {value < 0 ? -(uint64_t)value : (uint64_t)value},
                            .word_count = (value > 0) - (value < 0)};
}

struct text decimal_text(const struct decimal *number, char room[DECIMAL_TEXT_BYTES])
{
    char digits[DECIMAL_TEXT_BYTES];
    bool negative = number->word_count < 0;
    int count = (int)strlen(mpz_get_str(digits, 10, DIGITS(number))) - negative;
    char *end = room + DECIMAL_TEXT_BYTES, *start = end;
    for (int place = 0; place < count || place <= number->scale; place++) {
        if (place && place == number->scale)
            *--start = '.';
        *--start = place < count ? digits[negative + count - 1 - place] : '0';
    }
    if (negative)
        *--start = '-';
    return (struct text){start, (size_t)(end - start)};
}

/* Leaves the two in the result and the operand, with the scale that it returns. */
static int align(const struct decimal *left, const struct decimal *right)
{
    int scale = MAX(left->scale, right->scale);
    mpz_mul(result, DIGITS(left), power_of_ten(scale - left->scale));
    mpz_mul(operand, DIGITS(right), power_of_ten(scale - right->scale));
    return scale;
}

bool decimal_add(const struct decimal *left, const struct decimal *right, struct decimal *sum)
{
    int scale = align(left, right);
    mpz_add(result, result, operand);
    return store_result(scale, sum);
}

bool decimal_subtract(const struct decimal *left, const struct decimal *right, struct decimal *difference)
{
    int scale = align(left, right);
    mpz_sub(result, result, operand);
    return store_result(scale, difference);
}

bool decimal_multiply(const struct decimal *left, const struct decimal *right, struct decimal *product)
{
    mpz_mul(result, DIGITS(left), DIGITS(right));
    return store_result(left->scale + right->scale, product);
}

/* Leaves the quotient's digits in the result, and zero in the rest if they are exact. */
static void divide(const struct decimal *left, const struct decimal *right, int places)
{
    align(left, right);
    shift_result(places);
    divide_result(operand);
}

/* Drops zeros from the end of the result's fraction, many at a time, and gives the scale that is left. */
static int reduce_result(int scale, int least_scale)
{
    for (int step = 16; step; step /= 2)
        for (; scale - step >= least_scale && mpz_divisible_p(result, power_of_ten(step)); scale -= step)
            mpz_divexact(result, result, power_of_ten(step));
    return scale;
}

bool decimal_divide(const struct decimal *left, const struct decimal *right, struct decimal *quotient)
{
    if (decimal_is_zero(right))
        return false;
    int natural_scale = MAX(left->scale - right->scale, 0);
    int whole_digits = count_digits(DIGITS(left)) - left->scale - count_digits(DIGITS(right)) + right->scale;
    int scale = MIN(MAX(DECIMAL_QUOTIENT_DIGITS - whole_digits, natural_scale), DECIMAL_MOST_DIGITS);
    divide(left, right, scale);
    return store_result(mpz_sgn(rest) ? scale : reduce_result(scale, natural_scale), quotient);
}

bool decimal_divide_to(const struct decimal *left, const struct decimal *right, int places, struct decimal *quotient)
{
    if (decimal_is_zero(right) || places < 0 || places > DECIMAL_MOST_DIGITS)
        return false;
    divide(left, right, places);
    return store_result(places, quotient) && quotient->scale == places;
}

bool decimal_round(const struct decimal *number, int places, struct decimal *rounded)
{
    if (places < -DECIMAL_MOST_DIGITS || places > DECIMAL_MOST_DIGITS)
        return false;
    mpz_set(result, DIGITS(number));
    shift_result(places - number->scale);
    return store_result(places, rounded) && rounded->scale >= places;
}

struct decimal decimal_reduced(const struct decimal *number)
{
    struct decimal reduced = *number;
    mpz_set(result, DIGITS(number));
    store_result(reduce_result(number->scale, 0), &reduced);
    return reduced;
}

int decimal_compare(const struct decimal *left, const struct decimal *right)
{
    align(left, right);
    return mpz_cmp(result, operand);
}

bool decimal_to_integer(const struct decimal *number, int64_t *value)
{
    mpz_tdiv_qr(result, rest, DIGITS(number), power_of_ten(number->scale));
    *value = mpz_get_si(result);
    return mpz_sgn(rest) == 0 && mpz_fits_slong_p(result);
}

size_t decimal_digit_count(const struct decimal *number)
{
    return (size_t)count_digits(DIGITS(number));
}

struct text decimal_bytes(const struct decimal *number, char room[DECIMAL_MOST_BYTES])
{
    /* A negative number's bytes are those of its complement, inverted. */
    bool negative = number->word_count < 0;
    (negative ? mpz_com : mpz_set)(result, DIGITS(number));
    size_t length = mpz_sizeinbase(result, 2) / CHAR_BIT + 1;
    for (size_t i = 0; i < length; i++) {
        mp_limb_t word = mpz_getlimbn(result, (mp_size_t)(i / sizeof word));
        room[length - 1 - i] = (char)((negative ? ~word : word) >> (i % sizeof word * CHAR_BIT));
    }
    return (struct text){room, length};
}
