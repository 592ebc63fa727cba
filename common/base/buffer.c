#include "common/base/buffer.h"

#include "common/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { SMALLEST_CAPACITY = 120, LONGEST_INTEGER = 20 };

void buffer_grow(struct buffer *buffer, size_t room)
{
    buffer->capacity = MAX(MAX(buffer->capacity * 2, SMALLEST_CAPACITY), buffer->length + room + 1);
    buffer->bytes = memory_resize(buffer->bytes, buffer->capacity + BUFFER_PADDING);
}

void buffer_append_integer(struct buffer *buffer, int64_t value)
{
    char digits[LONGEST_INTEGER];
    size_t start = sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        digits[--start] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0)
        digits[--start] = '-';
    buffer_append(buffer, (struct text){digits + start, sizeof digits - start});
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(buffer, format, arguments);
    va_end(arguments);
}

void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *end = buffer_reserve(buffer, 1);
    size_t room = buffer->capacity - buffer->length;
    int length = vsnprintf(end, room, format, arguments);
    if (length > 0 && (size_t)length >= room)
        length = vsnprintf(buffer_reserve(buffer, (size_t)length + 1), (size_t)length + 1, format, again);
    va_end(again);
    buffer->length += (size_t)MAX(length, 0);
}

const char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->bytes;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
