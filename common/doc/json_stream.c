#include "common/doc/json_stream.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

enum { READ_BYTES = 128 << 10, END = -1 };

static struct text unused_part(const struct json_stream *stream)
{
    return text_after(buffer_text(&stream->window), stream->start);
}

static bool read_more(struct json_stream *stream)
{
    struct buffer *window = &stream->window;
    if (stream->ended)
        return false;
    if (stream->start)
        memmove(window->bytes, window->bytes + stream->start, window->length -= stream->start);
    stream->start = 0;
    if (stream->before_waiting)
        stream->before_waiting(stream->context);
    ssize_t count = 0;
    if (window->length > JSON_STREAM_LARGEST_RECORD_BYTES)
        error_format(&stream->failure, "a record is larger than the limit of %d MB; the rest is not read",
                     JSON_STREAM_LARGEST_RECORD_BYTES >> 20);
    else
        count = TEMP_FAILURE_RETRY(read(stream->file, buffer_reserve(window, READ_BYTES), READ_BYTES));
    if (count < 0)
        error_format(&stream->failure, "cannot read: %s", strerror(errno));
    window->length = *stream->failure.message ? 0 : window->length + (size_t)count;
    stream->ended = count <= 0;
    return !stream->ended;
}

/* The byte at an offset from the start, or END. */
static inline int byte_at(struct json_stream *stream, size_t offset)
{
    while (__builtin_expect(stream->start + offset >= stream->window.length, 0))
        if (!read_more(stream))
            return END;
    return (unsigned char)stream->window.bytes[stream->start + offset];
}

static void advance(struct json_stream *stream, size_t count)
{
    struct text rest = unused_part(stream);
    rest.length = count < rest.length ? count : rest.length;
    stream->start += rest.length;
    for (const char *at; rest.length && (at = memchr(rest.bytes, '\n', rest.length)); stream->lines_passed++)
        rest = text_after(rest, (size_t)(at + 1 - rest.bytes));
}

/* The offset of the first byte from `offset` on that is not a space, on the same line. */
static size_t skip_spaces(struct json_stream *stream, size_t offset)
{
    for (int byte; (byte = byte_at(stream, offset)) == ' ' || byte == '\t' || byte == '\r';)
        offset++;
    return offset;
}

/* Moves to the next byte that means something. Files that were joined have a byte order mark at each seam. */
static int skip_blanks(struct json_stream *stream)
{
    for (;;) {
        int byte = byte_at(stream, 0);
        bool mark = byte == 0xEF && byte_at(stream, 1) == 0xBB && byte_at(stream, 2) == 0xBF;
        if (!mark && byte != ' ' && byte != '\t' && byte != '\r' && byte != '\n')
            return byte;
        stream->start += mark ? 3 : 1;
        stream->lines_passed += byte == '\n';
    }
}

/* The offset just past a string whose inside starts at `offset`; 0 if its line ends first. */
static size_t skip_string(struct json_stream *stream, size_t offset)
{
    for (;;) {
        struct text rest = unused_part(stream);
        while (offset < rest.length && rest.bytes[offset] != '"' && rest.bytes[offset] != '\\' &&
               rest.bytes[offset] != '\n')
            offset++;
        int byte = byte_at(stream, offset++);
        if (byte == '"' || byte == END || byte == '\n')
            return byte == '"' ? offset : 0;
        offset += byte == '\\';
    }
}

/* The length of the value at the start, going by brackets and quotes alone; 0 if it breaks off. */
static size_t measure_value(struct json_stream *stream)
{
    size_t depth = 0;
    int previous = ',';
    for (size_t offset = 0;;) {
        int byte = byte_at(stream, offset++);
        bool closes = byte == '}' || byte == ']';
        if (!depth && (closes || byte == ',' || byte <= ' '))
            return offset - 1;
        if (byte == END || (byte == '"' && !(offset = skip_string(stream, offset))))
            return 0;
        if (byte == '{' || byte == '[') {
            if (previous != ',' && previous != ':' && previous != '[')
                return 0; /* the next record, after one that was cut off */
            depth++;
        }
        depth -= closes;
        if (!depth && (closes || byte == '"'))
            return offset;
        previous = byte > ' ' ? byte : previous;
    }
}

/* Moves to the next line, and returns the last byte of this one that is not a space. */
static int skip_line(struct json_stream *stream)
{
    int last = 0;
    for (int byte; (byte = byte_at(stream, 0)) != END;) {
        advance(stream, 1);
        if (byte == '\n')
            break;
        last = byte > ' ' ? byte : last;
    }
    return last;
}

/* Leaves a malformed record: its first line, and the lines that look like the inside or the end of one. */
static void skip_malformed(struct json_stream *stream, size_t indent)
{
    int last = skip_line(stream);
    bool spread = last == '{' || last == '[' || last == ',';
    while (spread) {
        size_t next_indent = skip_spaces(stream, 0);
        int first = byte_at(stream, next_indent);
        spread =
            first == '}' || first == ']' || first == '"' || first == '\n' || (first != END && next_indent > indent);
        if (spread)
            skip_line(stream);
    }
    if (stream->state != STREAM_AT_TOP)
        stream->state = STREAM_AFTER_COMMA;
}

/* The spaces before the start, as far as the window shows. */
static size_t indent_of_start(const struct json_stream *stream)
{
    size_t indent = 0;
    while (indent < stream->start && isblank((unsigned char)stream->window.bytes[stream->start - indent - 1]))
        indent++;
    return indent;
}

/* Empty if the line's end has not been read yet. */
static struct text rest_of_line(const struct json_stream *stream)
{
    struct text rest = unused_part(stream);
    const char *end = rest.length ? memchr(rest.bytes, '\n', rest.length) : NULL;
    return text_trim((struct text){rest.bytes, end ? (size_t)(end - rest.bytes) : 0});
}

/* The usual case, which needs no measuring: the record is the rest of its line, but for an array's comma. */
static struct doc *read_whole_line(struct json_stream *stream, struct arena *arena, struct error *error)
{
    if (stream->crowded)
        return NULL;
    struct text line = rest_of_line(stream);
    if (!line.length && unused_part(stream).length < READ_BYTES && read_more(stream))
        line = rest_of_line(stream);
    if (!line.length)
        return NULL;
    line.length -= stream->state != STREAM_AT_TOP && line.bytes[line.length - 1] == ',';
    struct doc *record = line.length && line.bytes[line.length - 1] == '}' ? json_parse(arena, line, error) : NULL;
    stream->start += record ? line.length : 0;
    return record;
}

static struct doc *read_measured(struct json_stream *stream, struct arena *arena, struct error *error)
{
    size_t indent = indent_of_start(stream);
    bool opened = byte_at(stream, 0) == '{' || byte_at(stream, 0) == '[';
    size_t length = measure_value(stream);
    size_t after = skip_spaces(stream, length);
    int follower = byte_at(stream, after);
    bool in_array = stream->state != STREAM_AT_TOP;
    bool bounded = length && (follower == END || (follower && strchr(in_array ? "\n,]" : "\n{[", follower)));
    stream->crowded = bounded && follower != '\n' && byte_at(stream, skip_spaces(stream, after + 1)) != '\n';
    struct text json = {unused_part(stream).bytes, length};
    struct doc *record = NULL;
    if (bounded && length <= unused_part(stream).length)
        record = json_parse(arena, json, error);
    else
        error_format(error, "not valid JSON: %s",
                     !opened  ? "a record starts with \"{\""
                     : length ? "text follows the value"
                              : "it is cut off or malformed");
    if (record || (bounded && in_array))
        advance(stream, length);
    else
        skip_malformed(stream, indent);
    return record;
}

static void check_encoding(struct json_stream *stream)
{
    int first = byte_at(stream, 0);
    if (first == 0xFF || first == 0xFE || first == 0 || (first != END && first != '\n' && byte_at(stream, 1) == 0)) {
        error_format(&stream->failure, "the input is UTF-16 or not text; save it as UTF-8");
        stream->ended = true;
        stream->window.length = 0;
    }
    stream->state = STREAM_AT_TOP;
}

/* Moves past an array's brackets and commas, to the first byte of a record or END. */
static int skip_punctuation(struct json_stream *stream)
{
    for (;; stream->start++) {
        int byte = skip_blanks(stream);
        if (stream->state == STREAM_AT_TOP && byte == '[')
            stream->state = STREAM_ARRAY_OPENED;
        else if (stream->state != STREAM_AT_TOP && byte == ']')
            stream->state = STREAM_AT_TOP;
        else if (stream->state == STREAM_AFTER_ITEM && byte == ',')
            stream->state = STREAM_AFTER_COMMA;
        else
            return byte;
    }
}

bool json_stream_next(struct json_stream *stream, struct arena *arena, struct doc **record, struct error *error)
{
    if (stream->state == STREAM_NEW)
        check_encoding(stream);
    int first = skip_punctuation(stream);
    bool in_array = stream->state != STREAM_AT_TOP;
    stream->line = stream->lines_passed + 1;
    *record = NULL;
    if (first != END && stream->state != STREAM_AFTER_ITEM) {
        stream->state = in_array ? STREAM_AFTER_ITEM : STREAM_AT_TOP;
        *record = read_whole_line(stream, arena, error);
        *record = *record ? *record : read_measured(stream, arena, error);
    } else if (in_array) {
        error_format(error, "not valid JSON: the array %s", first == END ? "is cut off" : "lacks a comma or its end");
        stream->state = first == END ? STREAM_AT_TOP : STREAM_AFTER_COMMA;
    }
    if (!*stream->failure.message)
        return first != END || in_array;
    *error = stream->failure;
    *stream->failure.message = '\0';
    stream->state = STREAM_AT_TOP;
    *record = NULL;
    return true;
}

void json_stream_free(struct json_stream *stream)
{
    buffer_free(&stream->window);
}
