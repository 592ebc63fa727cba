#include "common/doc/json.h"

#define HOT static inline __attribute__((always_inline))

/* Besides a text's own bytes: its quotes, and the colon, comma or bracket that may follow without a reservation. */
enum { PUNCTUATION_BYTES = 4 };

static bool needs_escape(unsigned char byte)
{
    return byte < ' ' || byte == '"' || byte == '\\';
}

/* needs_escape() for eight bytes at once: nonzero if any does. */
HOT uint64_t escapes_in(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    return ((word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) & ~word & ones * 0x80;
}

/* Copies in words, of which the last two overlap, and says whether no byte needs an escape. */
HOT bool copy_checking(char *out, const char *bytes, size_t length)
{
    uint64_t escapes = 0;
    uint64_t word;
    if (length >= 8) {
        for (size_t i = 0; i < length - 8; i += 8) {
            memcpy(out + i, memcpy(&word, bytes + i, 8), 8);
            escapes |= escapes_in(word);
        }
        memcpy(out + length - 8, memcpy(&word, bytes + length - 8, 8), 8);
        return !(escapes | escapes_in(word));
    }
    if (length >= 4) {
        uint32_t head;
        uint32_t tail;
        memcpy(out, memcpy(&head, bytes, 4), 4);
        memcpy(out + length - 4, memcpy(&tail, bytes + length - 4, 4), 4);
        return !escapes_in((uint64_t)head << 32 | tail);
    }
    if (!length)
        return true;
    return !(needs_escape((unsigned char)(out[0] = bytes[0])) +
             needs_escape((unsigned char)(out[length / 2] = bytes[length / 2])) +
             needs_escape((unsigned char)(out[length - 1] = bytes[length - 1])));
}

static void write_escaped(struct buffer *out, struct text utf8)
{
    static const char letters[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    buffer_append_byte(out, '"');
    while (utf8.length) {
        size_t run = 0;
        while (run < utf8.length && !needs_escape((unsigned char)utf8.bytes[run]))
            run++;
        buffer_append(out, (struct text){utf8.bytes, run});
        if (run == utf8.length)
            break;
        unsigned char byte = (unsigned char)utf8.bytes[run];
        if (letters[byte])
            buffer_append(out, (struct text){(char[]){'\\', letters[byte]}, 2});
        else
            buffer_format(out, "\\u%04x", byte);
        utf8 = text_after(utf8, run + 1);
    }
    buffer_append_byte(out, '"');
}

/* The functions below keep the end of the output in a register, and set `out->length` only when they must. */

HOT char *reserve(struct buffer *out, char *end, size_t room)
{
    if (__builtin_expect((size_t)(out->bytes + out->capacity - end) > room + PUNCTUATION_BYTES, 1))
        return end;
    out->length = (size_t)(end - out->bytes);
    return buffer_reserve(out, room + PUNCTUATION_BYTES);
}

HOT char *write_string(struct buffer *out, char *end, struct text utf8)
{
    end = reserve(out, end, utf8.length);
    if (__builtin_expect(copy_checking(end + 1, utf8.bytes, utf8.length), 1)) {
        end[0] = end[utf8.length + 1] = '"';
        return end + utf8.length + 2;
    }
    out->length = (size_t)(end - out->bytes);
    write_escaped(out, utf8);
    return buffer_reserve(out, PUNCTUATION_BYTES);
}

static char *write_container(struct buffer *out, char *end, const struct doc *doc);

HOT char *write_value(struct buffer *out, char *end, const struct doc *doc)
{
    if (doc_is(doc, DOC_STRING))
        return write_string(out, end, (struct text){doc->bytes, doc->length});
    if (doc_is_container(doc))
        return write_container(out, end, doc);
    struct text text = doc && doc->kind != DOC_NULL ? (struct text){doc->bytes, doc->length} : TEXT("null");
    end = reserve(out, end, text.length);
    copy_checking(end, text.bytes, text.length);
    return end + text.length;
}

static char *write_container(struct buffer *out, char *end, const struct doc *doc)
{
    bool array = doc->kind == DOC_ARRAY;
    end = reserve(out, end, 0);
    *end++ = array ? '[' : '{';
    for (uint32_t i = 0, count = doc->length; i < count; i++) {
        if (!array) {
            end = write_string(out, end, doc->members[i].key);
            *end++ = ':';
        }
        end = write_value(out, end, array ? doc->items[i] : doc->members[i].value);
        *end++ = ',';
    }
    end -= doc->length > 0;
    *end++ = array ? ']' : '}';
    return reserve(out, end, 0);
}

void json_write(struct buffer *out, const struct doc *doc)
{
    const char *end = write_value(out, buffer_reserve(out, 0), doc);
    out->length = (size_t)(end - out->bytes);
}

void json_write_string(struct buffer *out, struct text utf8)
{
    const char *end = write_string(out, buffer_reserve(out, 0), utf8);
    out->length = (size_t)(end - out->bytes);
}

void json_write_indented(struct buffer *out, const struct doc *doc, int indent)
{
    bool object = doc_is(doc, DOC_OBJECT);
    if (doc_is_blank(doc) || !(object || doc_is_container(doc_at(doc, 0)))) {
        json_write(out, doc);
        return;
    }
    buffer_append_byte(out, object ? '{' : '[');
    for (uint32_t i = 0; i < doc->length; i++) {
        buffer_format(out, "%s\n%*s", i ? "," : "", indent + 2, "");
        if (object) {
            json_write_string(out, doc->members[i].key);
            buffer_append_string(out, ": ");
        }
        json_write_indented(out, object ? doc->members[i].value : doc->items[i], indent + 2);
    }
    buffer_format(out, "\n%*s%c", indent, "", object ? '}' : ']');
}

struct text json_text(struct arena *arena, const struct doc *doc)
{
    struct buffer json = {0};
    json_write(&json, doc);
    struct text text = arena_copy(arena, buffer_text(&json));
    buffer_free(&json);
    return text;
}

struct text json_text_padded(struct arena *arena, const struct doc *doc)
{
    struct buffer json = {0};
    json_write(&json, doc);
    struct text text = {memcpy(arena_allocate(arena, json.length + BUFFER_PADDING), json.bytes, json.length),
                        json.length};
    buffer_free(&json);
    return text;
}
