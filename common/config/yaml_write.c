#include "common/config/yaml_write.h"

#include "common/base/memory.h"
#include "common/doc/json.h"

#include <ctype.h>

enum { LINE_WIDTH = 100, INDENT = 2 };

/* Words that YAML 1.1 tools take for booleans are quoted too. */
static bool can_stand_bare(struct text text)
{
    static const char *const words[] = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"};
    if (!text.length || !isalpha((unsigned char)text.bytes[0]) || text.bytes[text.length - 1] == ' ')
        return false;
    for (size_t i = 0; i < text.length; i++)
        if (!isalnum((unsigned char)text.bytes[i]) && !(text.bytes[i] && strchr("_-./@ ", text.bytes[i])))
            return false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text.length == strlen(words[i]) && strncasecmp(text.bytes, words[i], text.length) == 0)
            return false;
    return true;
}

/* The character at the start if JSON lets it stand in quotes but YAML does not, or else 0. */
static unsigned unprintable_start(struct text text, size_t *length)
{
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    *length = bytes[0] == 0xC2 ? 2 : bytes[0] == 0xE2 || bytes[0] == 0xEF ? 3 : 1;
    if (*length > text.length)
        *length = 1;
    unsigned code = *length == 1   ? bytes[0]
                    : *length == 2 ? bytes[1]
                                   : (bytes[0] & 0xFU) << 12 | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU);
    bool unprintable = *length == 1
                           ? code == 0x7F
                           : code < 0xA0 || code == 0x2028 || code == 0x2029 || code == 0xFEFF || code >= 0xFFFE;
    return unprintable ? code : 0;
}

static void write_string(struct buffer *out, struct text text)
{
    if (can_stand_bare(text)) {
        buffer_append(out, text);
        return;
    }
    struct buffer json = {0};
    json_write_string(&json, text);
    size_t length = 0;
    for (struct text rest = buffer_text(&json); rest.length; rest = text_after(rest, length)) {
        unsigned code = unprintable_start(rest, &length);
        if (code)
            buffer_format(out, "\\u%04x", code);
        else
            buffer_append(out, (struct text){rest.bytes, length});
    }
    buffer_free(&json);
}

/* Writes the child's key, if it has one. */
static const struct doc *start_child(struct buffer *out, const struct doc *container, size_t index)
{
    if (container->kind == DOC_ARRAY)
        return container->items[index];
    write_string(out, container->members[index].key);
    buffer_append_string(out, ": ");
    return container->members[index].value;
}

void yaml_write(struct buffer *out, const struct doc *doc)
{
    if (doc_is(doc, DOC_STRING)) {
        write_string(out, doc_text(doc));
    } else if (!doc_is_container(doc) || !doc->length) {
        json_write(out, doc);
    } else {
        buffer_append_string(out, doc->kind == DOC_ARRAY ? "[" : "{ ");
        for (uint32_t i = 0; i < doc->length; i++) {
            buffer_append_string(out, i ? ", " : "");
            yaml_write(out, start_child(out, doc, i));
        }
        buffer_append_string(out, doc->kind == DOC_ARRAY ? "]" : " }");
    }
}

static void start_line(struct buffer *out, size_t indent, struct text line_ending)
{
    buffer_format(out, "%.*s%*s", TEXT_ARGUMENTS(line_ending), (int)indent, "");
}

void yaml_write_wrapped(struct buffer *out, const struct doc *doc, size_t indent, struct text line_ending)
{
    size_t start = out->length;
    yaml_write(out, doc);
    if (!doc_is_container(doc) || !doc->length || indent + out->length - start <= LINE_WIDTH)
        return;
    out->length = start;
    buffer_append_byte(out, doc->kind == DOC_ARRAY ? '[' : '{');
    for (uint32_t i = 0; i < doc->length; i++) {
        start_line(out, indent + INDENT, line_ending);
        yaml_write_wrapped(out, start_child(out, doc, i), indent + INDENT, line_ending);
        buffer_append_byte(out, ',');
    }
    start_line(out, indent, line_ending);
    buffer_append_byte(out, doc->kind == DOC_ARRAY ? ']' : '}');
}
