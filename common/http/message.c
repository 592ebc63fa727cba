#include "common/http/message.h"

#include "common/base/memory.h"

#include <ctype.h>
#include <time.h>

void http_request_start(struct http_request *request, const char *method)
{
    request->method = method;
    request->repeatable = false;
    request->upload = request->download = NULL;
    buffer_clear(&request->url);
    buffer_clear(&request->headers);
    buffer_clear(&request->body);
}

void http_request_free(struct http_request *request)
{
    buffer_free(&request->url);
    buffer_free(&request->headers);
    buffer_free(&request->body);
}

void http_reply_free(struct http_reply *reply)
{
    buffer_free(&reply->headers);
    buffer_free(&reply->body);
}

bool http_is_header_name(struct text name)
{
    for (size_t i = 0; i < name.length; i++)
        if (!isalnum((unsigned char)name.bytes[i]) && !(name.bytes[i] && strchr("-_.!#$%&'*+^`|~", name.bytes[i])))
            return false;
    return name.length > 0;
}

bool http_add_header(struct buffer *headers, struct text name, struct text value, struct error *error)
{
    if (!http_is_header_name(name))
        return error_set(error, "\"%.*s\" cannot be the name of a header", TEXT_ARGUMENTS(name));
    for (size_t i = 0; i < value.length; i++)
        if ((unsigned char)value.bytes[i] < ' ' && value.bytes[i] != '\t')
            return error_set(error, "the header %.*s cannot hold a line break or other control character",
                             TEXT_ARGUMENTS(name));
    buffer_append(headers, name);
    buffer_append(headers, TEXT(": "));
    buffer_append(headers, value);
    buffer_append_byte(headers, '\0');
    return true;
}

bool http_next_header(struct text *rest, struct text *name, struct text *value)
{
    if (!rest->length)
        return false;
    struct text line = text_cut(rest, '\0');
    *name = text_cut(&line, ':');
    *value = text_trim(line);
    return true;
}

struct text http_header(const struct buffer *headers, const char *name)
{
    struct text wanted = text_of(name);
    for (struct text rest = buffer_text(headers), found, value; http_next_header(&rest, &found, &value);)
        if (text_equal_any_case(found, wanted))
            return value;
    return TEXT("");
}

struct doc *http_headers_doc(struct arena *arena, const struct buffer *headers)
{
    struct doc *doc = doc_object(arena, 0);
    for (struct text rest = buffer_text(headers), name, value; http_next_header(&rest, &name, &value);) {
        name = arena_lower_case(arena, name);
        const struct doc *earlier = doc_get(doc, name);
        if (earlier)
            value =
                text_of(arena_format(arena, "%.*s, %.*s", TEXT_ARGUMENTS(doc_text(earlier)), TEXT_ARGUMENTS(value)));
        doc_set(arena, doc, name, doc_string(arena, value));
    }
    return doc;
}

static bool has_next_relation(struct text parameters)
{
    while (parameters.length) {
        struct text value = text_cut(&parameters, ';');
        if (!text_equal_any_case(text_trim(text_cut(&value, '=')), TEXT("rel")))
            continue;
        value = text_trim(value);
        bool quoted = text_starts_with(value, "\"");
        value = text_after(value, quoted);
        for (struct text relations = text_cut(&value, quoted ? '"' : ','); relations.length;)
            if (text_equal_any_case(text_cut(&relations, ' '), TEXT("next")))
                return true;
    }
    return false;
}

struct text http_next_link(struct text links)
{
    text_cut(&links, '<');
    while (links.length) {
        struct text target = text_cut(&links, '>');
        if (has_next_relation(text_cut(&links, '<')))
            return target;
    }
    return TEXT("");
}

int64_t http_date_us(struct text date)
{
    static const char *const patterns[] = {"%a, %d %b %Y %T GMT", "%A, %d-%b-%y %T GMT", "%a %b %e %T %Y"};
    char string[48] = "";
    if (!date.length || date.length >= sizeof string)
        return 0;
    memcpy(string, date.bytes, date.length);
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct tm parts = {0};
        const char *end = strptime(string, patterns[i], &parts);
        if (end && !*end)
            return (int64_t)timegm(&parts) * 1000000;
    }
    return 0;
}
