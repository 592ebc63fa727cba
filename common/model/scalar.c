#include "common/calendar/day.h"
#include "common/calendar/moment.h"
#include "common/functions/decimal.h"
#include "common/model/encode.h"

#include <ctype.h>
#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_QUOTE = 60, LONGEST_VARINT = 10, LONGEST_FLOAT = 400, NANOSECONDS_A_MICROSECOND = 1000 };

static const int64_t microseconds_a_day = (int64_t)SECONDS_A_DAY * MICROSECONDS_A_SECOND;

void encode_long(struct buffer *out, int64_t value)
{
    uint64_t zigzag = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    char *start = buffer_reserve(out, LONGEST_VARINT), *next = start;
    for (; zigzag > 0x7F; zigzag >>= 7)
        *next++ = (char)(zigzag | 0x80);
    *next++ = (char)zigzag;
    out->length += (size_t)(next - start);
}

void encode_bytes(struct buffer *out, struct text bytes)
{
    encode_long(out, (int64_t)bytes.length);
    buffer_append(out, bytes);
}

const char *type_title(const struct type *type)
{
    static const char *const logical[] = {NULL, "a decimal", "a UUID", "a date", "a time of day", "a timestamp"};
    static const char *const plain[] = {"null",     "true or false", "a whole number", "a whole number", "a number",
                                        "a number", "a string",      "a string",       "an object",      "a string",
                                        "a string", "an array",      "an object",      "a union"};
    return type->logical ? logical[type->logical] : plain[type->kind];
}

bool type_takes(const struct type *type, const struct doc *value, enum spelling spelling)
{
    static const enum doc_kind kinds[] = {DOC_NULL,   DOC_FALSE,  DOC_NUMBER, DOC_NUMBER, DOC_NUMBER,
                                          DOC_NUMBER, DOC_STRING, DOC_STRING, DOC_OBJECT, DOC_STRING,
                                          DOC_STRING, DOC_ARRAY,  DOC_OBJECT};
    if (type->logical && spelling == SPELT_AS_VALUE)
        return value->kind == DOC_STRING ||
               (value->kind == DOC_NUMBER && (type->logical == LOGICAL_DECIMAL || type->logical == LOGICAL_TIMESTAMP));
    return kinds[type->kind] == (value->kind == DOC_TRUE ? DOC_FALSE : value->kind);
}

static bool refuse(struct error *error, const struct doc *value, const char *complaint)
{
    const char *quote = value->kind == DOC_STRING ? "\"" : "";
    return error_set(error, "%s%.*s%s %s", quote, TEXT_ARGUMENTS(text_shorten(doc_text(value), LONGEST_QUOTE)), quote,
                     complaint);
}

static bool encode_integer(const struct type *type, const struct doc *value, struct buffer *out, struct error *error)
{
    int64_t integer;
    struct decimal number;
    bool whole = text_to_integer(doc_text(value), &integer) ||
                 (decimal_parse(doc_text(value), &number) && decimal_to_integer(&number, &integer));
    if (!whole || (type->kind == TYPE_INT && integer != (int32_t)integer))
        return refuse(error, value,
                      type->kind == TYPE_INT ? "is not a whole number of 32 bits" : "is not a whole number of 64 bits");
    encode_long(out, integer);
    return true;
}

static bool encode_float(const struct type *type, const struct doc *value, struct buffer *out, struct error *error)
{
    char digits[LONGEST_FLOAT + 1];
    if (value->length > LONGEST_FLOAT)
        return refuse(error, value, "has too many digits");
    *(char *)mempcpy(digits, value->bytes, value->length) = '\0';
    union {
        double wide;
        float narrow;
        uint64_t wide_bits;
        uint32_t narrow_bits;
    } number;
    bool narrow = type->kind == TYPE_FLOAT;
    if (narrow)
        number.narrow = strtof(digits, NULL);
    else
        number.wide = strtod(digits, NULL);
    if (narrow ? isinf(number.narrow) : isinf(number.wide))
        return refuse(error, value, "is too large");
    uint64_t bytes = htole64(narrow ? number.narrow_bits : number.wide_bits);
    buffer_append(out, (struct text){(const char *)&bytes, narrow ? sizeof number.narrow : sizeof number.wide});
    return true;
}

static bool encode_decimal(const struct type *type, const struct doc *value, struct buffer *out, struct error *error)
{
    struct decimal number, scaled;
    if (!decimal_parse(doc_text(value), &number))
        return refuse(error, value, "is not a decimal number");
    if (number.scale > type->scale && decimal_reduced(&number).scale > type->scale) {
        refuse(error, value, "has more than the model's");
        return error_set(error, "%s %ld decimal places; use round()", error->message, type->scale);
    }
    char room[DECIMAL_MOST_BYTES];
    if (!decimal_round(&number, (int)type->scale, &scaled) || (int64_t)decimal_digit_count(&scaled) > type->precision)
        return refuse(error, value, "is too large for the model's precision");
    struct text bytes = decimal_bytes(&scaled, room);
    if (type->kind == TYPE_BYTES)
        encode_long(out, (int64_t)bytes.length);
    else if ((int64_t)bytes.length > type->size)
        return refuse(error, value, "is too large for the model's size");
    for (int64_t length = (int64_t)bytes.length; length < type->size; length++)
        buffer_append_byte(out, scaled.word_count < 0 ? '\xFF' : '\0');
    buffer_append(out, bytes);
    return true;
}

static bool encode_in_unit(const struct type *type, int64_t microseconds, struct buffer *out, struct error *error)
{
    int64_t count;
    if (type->unit_ns > 1)
        count = divide_down(microseconds, type->unit_ns / NANOSECONDS_A_MICROSECOND);
    else if (__builtin_mul_overflow(microseconds, NANOSECONDS_A_MICROSECOND, &count))
        return error_set(error, "the year is out of the range of a timestamp in nanoseconds");
    encode_long(out, count);
    return true;
}

static bool encode_timestamp(const struct type *type, const struct doc *value, struct buffer *out, struct error *error)
{
    int64_t count;
    if (value->kind == DOC_STRING)
        return moment_parse(doc_text(value), NULL, &count, error) && encode_in_unit(type, count, out, error);
    /* A number counts in the type's own unit. One that lands in 1970, or ages away, was meant in another. */
    double years = text_to_integer(doc_text(value), &count) ? fabs((double)count * (double)type->unit_ns / 3.15e16) : 0;
    if (years < 1 || years > 1000)
        return refuse(error, value, "is not a count in the timestamp's unit; convert it with date()");
    encode_long(out, count);
    return true;
}

static bool encode_date(const struct doc *value, struct buffer *out, struct error *error)
{
    int64_t moment_us;
    if (!moment_parse(doc_text(value), NULL, &moment_us, error))
        return false;
    if (moment_us % microseconds_a_day)
        return refuse(error, value, "has a time of day; format_date(..., \"%F\", zone) gives the date in a zone");
    encode_long(out, moment_us / microseconds_a_day);
    return true;
}

static bool encode_time(const struct type *type, const struct doc *value, struct buffer *out, struct error *error)
{
    char moment[LONGEST_QUOTE];
    int length = snprintf(moment, sizeof moment, "1970-01-01T%.*sZ", TEXT_ARGUMENTS(doc_text(value)));
    int64_t moment_us;
    if (length >= LONGEST_QUOTE || !moment_parse((struct text){moment, (size_t)length}, NULL, &moment_us, error))
        return refuse(error, value, "is not a time of day such as 20:15:00");
    return encode_in_unit(type, moment_us, out, error);
}

static bool is_uuid(struct text text)
{
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    bool fits = text.length == strlen(form);
    for (size_t i = 0; fits && i < text.length; i++)
        fits = form[i] == '-' ? text.bytes[i] == '-' : isxdigit((unsigned char)text.bytes[i]);
    return fits;
}

static bool encode_symbol(const struct type *type, const struct doc *value, struct buffer *out, struct error *error)
{
    LIST_EACH (symbol, &type->symbols) {
        if (text_equal(*symbol, doc_text(value))) {
            encode_long(out, symbol - type->symbols.items);
            return true;
        }
    }
    refuse(error, value, "is not one of");
    for (size_t i = 0; i < type->symbols.count && strlen(error->message) < sizeof error->message / 4; i++)
        error_format(error, "%s%s %s", error->message, i ? "," : "", type->symbols.items[i].bytes);
    return false;
}

/* In a default, each character up to U+00FF stands for one byte. */
static bool encode_raw(const struct type *type, const struct doc *value, enum spelling spelling, struct buffer *out,
                       struct error *error)
{
    const unsigned char *bytes = (const unsigned char *)value->bytes;
    int64_t length = value->length;
    for (size_t i = 0; spelling == SPELT_AS_DEFAULT && i < value->length; i++) {
        if (bytes[i] > 0xC3)
            return refuse(error, value, "has a character that is no byte");
        length -= bytes[i] >= 0xC0;
    }
    if (type->kind == TYPE_BYTES)
        encode_long(out, length);
    else if (length != type->size)
        return error_set(error, "needs exactly %ld bytes, but has %ld", type->size, length);
    for (size_t i = 0; i < value->length; i++) {
        bool in_two = spelling == SPELT_AS_DEFAULT && bytes[i] >= 0xC0;
        buffer_append_byte(out, (char)(in_two ? bytes[i] << 6 | (bytes[i + 1] & 0x3F) : bytes[i]));
        i += in_two;
    }
    return true;
}

bool encode_scalar(const struct type *type, const struct doc *value, enum spelling spelling, struct buffer *out,
                   struct error *error)
{
    switch (spelling == SPELT_AS_VALUE ? type->logical : LOGICAL_NONE) {
    case LOGICAL_DECIMAL:
        return encode_decimal(type, value, out, error);
    case LOGICAL_DATE:
        return encode_date(value, out, error);
    case LOGICAL_TIME:
        return encode_time(type, value, out, error);
    case LOGICAL_TIMESTAMP:
        return encode_timestamp(type, value, out, error);
    case LOGICAL_UUID:
        if (!is_uuid(doc_text(value)))
            return refuse(error, value, "is not a UUID");
        break;
    case LOGICAL_NONE:
        break;
    }
    switch (type->kind) {
    case TYPE_BOOLEAN:
        buffer_append_byte(out, value->kind == DOC_TRUE);
        return true;
    case TYPE_STRING:
        encode_bytes(out, doc_text(value));
        return true;
    case TYPE_INT:
    case TYPE_LONG:
        return encode_integer(type, value, out, error);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return encode_float(type, value, out, error);
    case TYPE_BYTES:
    case TYPE_FIXED:
        return encode_raw(type, value, spelling, out, error);
    case TYPE_ENUM:
        return encode_symbol(type, value, out, error);
    default:
        return true;
    }
}
