#include "common/http/multipart.h"

#include "common/crypto/crypto.h"
#include "common/doc/json.h"
#include "common/http/url.h"

#include <ctype.h>

enum { BOUNDARY_RANDOM_BYTES = 16 };

/* As browsers do, but for the backslash too, which some servers take for an escape. */
static void append_parameter(struct buffer *body, const char *name, struct text value)
{
    buffer_format(body, "; %s=\"", name);
    for (const char *at = value.bytes; at < value.bytes + value.length; at++) {
        if (*at == '"' || *at == '\\' || iscntrl((unsigned char)*at))
            url_encode(body, (struct text){at, 1}, "");
        else
            buffer_append_byte(body, *at);
    }
    buffer_append_byte(body, '"');
}

static void start_part(struct buffer *body, const char *boundary, struct text name)
{
    buffer_format(body, "--%s\r\nContent-Disposition: form-data", boundary);
    append_parameter(body, "name", name);
}

static void append_text_part(struct buffer *body, const char *boundary, struct text name, const struct doc *value)
{
    start_part(body, boundary, name);
    buffer_append(body, TEXT("\r\n\r\n"));
    if (doc_is_container(value))
        json_write(body, value);
    else
        buffer_append(body, doc_text(value));
    buffer_append(body, TEXT("\r\n"));
}

static void append_file_part(struct http_request *out, const char *boundary, struct text name,
                             const struct upload *file)
{
    start_part(&out->body, boundary, name);
    append_parameter(&out->body, "filename", file->name);
    buffer_format(&out->body, "\r\nContent-Type: %.*s\r\n\r\n", TEXT_ARGUMENTS(file->type));
    out->upload = file->content;
    out->upload_offset = out->body.length;
    buffer_append(&out->body, TEXT("\r\n"));
}

static bool is_list_of_scalars(const struct doc *value)
{
    for (size_t i = 0; doc_at(value, i); i++)
        if (doc_is_container(value->items[i]))
            return false;
    return doc_at(value, 0);
}

static const struct doc *parsed(struct arena *arena, const struct doc *doc)
{
    return doc_is(doc, DOC_RAW) ? json_parse_copy(arena, doc_text(doc), &(struct error){0}) : doc;
}

void multipart_write(struct http_request *out, struct arena *arena, const struct doc *fields, const struct doc *marker,
                     const struct upload *file)
{
    const char *boundary = crypto_hex(arena, crypto_random(arena, BOUNDARY_RANDOM_BYTES)).bytes;
    fields = parsed(arena, fields);
    for (size_t i = 0; doc_is(fields, DOC_OBJECT) && i < fields->length; i++) {
        struct doc_member field = fields->members[i];
        if (field.value == marker)
            append_file_part(out, boundary, field.key, file);
        else if (!is_list_of_scalars(field.value))
            append_text_part(&out->body, boundary, field.key, field.value);
        else
            for (size_t item = 0; item < field.value->length; item++)
                append_text_part(&out->body, boundary, field.key, field.value->items[item]);
    }
    buffer_format(&out->body, "--%s--\r\n", boundary);
    http_add_header(&out->headers, TEXT("Content-Type"),
                    text_of(arena_format(arena, "multipart/form-data; boundary=%s", boundary)), NULL);
}
