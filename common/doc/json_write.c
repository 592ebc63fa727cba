#include "common/doc/json.h"

static bool needs_escape(unsigned char byte)
{
    return byte < ' ' || byte == '"' || byte == '\\';
}

static void write_escape(struct buffer *out, unsigned char byte)
{
    static const char letters[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    if (letters[byte])
        buffer_append(out, (struct text){(char[]){'\\', letters[byte]}, 2});
    else
        buffer_format(out, "\\u%04x", byte);
}

void json_write_string(struct buffer *out, struct text utf8)
{
    char *end = buffer_reserve(out, utf8.length + 2);
    *end++ = '"';
    for (size_t i = 0; i < utf8.length; i++) {
        if (__builtin_expect(!needs_escape((unsigned char)utf8.bytes[i]), 1)) {
            *end++ = utf8.bytes[i];
            continue;
        }
        out->length = (size_t)(end - out->bytes);
        write_escape(out, (unsigned char)utf8.bytes[i]);
        end = buffer_reserve(out, utf8.length - i);
    }
    *end++ = '"';
    out->length = (size_t)(end - out->bytes);
}

static void write_plain_string(struct buffer *out, const struct doc *string)
{
    char *start = buffer_reserve(out, string->length + 2);
    start[0] = '"';
    memcpy(start + 1, string->bytes, string->length);
    start[string->length + 1] = '"';
    out->length += string->length + 2;
}

static void write_container(struct buffer *out, const struct doc *doc)
{
    bool array = doc->kind == DOC_ARRAY;
    buffer_append_byte(out, array ? '[' : '{');
    for (uint32_t i = 0; i < doc->length; i++) {
        if (i)
            buffer_append_byte(out, ',');
        if (!array) {
            json_write_string(out, doc->members[i].key);
            buffer_append_byte(out, ':');
        }
        json_write(out, array ? doc->items[i] : doc->members[i].value);
    }
    buffer_append_byte(out, array ? ']' : '}');
}

void json_write(struct buffer *out, const struct doc *doc)
{
    if (!doc || doc->kind == DOC_NULL)
        buffer_append(out, TEXT("null"));
    else if (doc->kind == DOC_ARRAY || doc->kind == DOC_OBJECT)
        write_container(out, doc);
    else if (doc->kind != DOC_STRING)
        buffer_append(out, (struct text){doc->bytes, doc->length});
    else if (doc->plain)
        write_plain_string(out, doc);
    else
        json_write_string(out, (struct text){doc->bytes, doc->length});
}

struct text json_text(struct arena *arena, const struct doc *doc)
{
    struct buffer json = {0};
    json_write(&json, doc);
    struct text text = arena_copy(arena, buffer_text(&json));
    buffer_free(&json);
    return text;
}
