/*
 * Bytes that grow at the end. The zero value is an empty buffer. Growing may move the bytes. Whoever fills a buffer
 * from input enforces that input's size limit.
 */
#pragma once

#include "common/base/text.h"

#include <stdarg.h>

/* This many bytes past the end are always allocated, so JSON in a buffer can be parsed where it is. */
enum { BUFFER_PADDING = 64 };

struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t room);

/* Makes room for `room` more bytes, and points to it. Add to `length` what was written. */
static inline char *buffer_reserve(struct buffer *buffer, size_t room)
{
    if (__builtin_expect(buffer->capacity - buffer->length <= room, 0))
        buffer_grow(buffer, room);
    return buffer->bytes + buffer->length;
}

static inline void buffer_append(struct buffer *buffer, struct text text)
{
    if (text.length)
        memcpy(buffer_reserve(buffer, text.length), text.bytes, text.length);
    buffer->length += text.length;
}

static inline void buffer_append_byte(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->length++;
}

static inline void buffer_append_string(struct buffer *buffer, const char *string)
{
    buffer_append(buffer, text_of(string));
}

static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->bytes, buffer->length};
}

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
}

void buffer_append_integer(struct buffer *buffer, int64_t value);
void buffer_format(struct buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* The bytes followed by a NUL, valid until the buffer changes. */
const char *buffer_string(struct buffer *buffer);

void buffer_free(struct buffer *buffer);
