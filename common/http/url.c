#include "common/http/url.h"

#include "common/doc/json.h"

#include <ctype.h>
#include <stdlib.h>

void url_encode(struct buffer *out, struct text data, const char *kept)
{
    static const char digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < data.length; i++) {
        unsigned char byte = (unsigned char)data.bytes[i];
        if (isalnum(byte) || (byte && (strchr("-._~", byte) || strchr(kept, byte))))
            buffer_append_byte(out, (char)byte);
        else
            buffer_append(out, (struct text){(char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3});
    }
}

void url_append(struct buffer *out, struct text url)
{
    url_encode(out, url, "/?&=%:!\"$'()*+,;<>@[\\]^`{|}");
}

struct pairs {
    struct buffer *out;
    struct arena *arena;
    const char *separator; /* what goes before the next pair */
    bool keeps_blanks;
};

static struct text nested_name(struct arena *arena, struct text outer, struct text inner)
{
    return outer.length ? text_of(arena_format(arena, "%.*s[%.*s]", TEXT_ARGUMENTS(outer), TEXT_ARGUMENTS(inner)))
                        : inner;
}

static void append_pairs(struct pairs *pairs, struct text name, const struct doc *value)
{
    struct error error;
    if (doc_is(value, DOC_RAW))
        value = json_parse_copy(pairs->arena, doc_text(value), &error);
    if (!value || (doc_is_blank(value) && !(pairs->keeps_blanks && name.length)))
        return;
    if (value->kind == DOC_OBJECT && value->length) {
        for (const struct doc_member *member = value->members; member < value->members + value->length; member++)
            append_pairs(pairs, nested_name(pairs->arena, name, member->key), member->value);
    } else if (value->kind == DOC_ARRAY && value->length) {
        for (size_t i = 0; i < value->length; i++) {
            struct text index = doc_text(doc_integer(pairs->arena, (int64_t)i));
            bool nested = value->items[i]->kind >= DOC_ARRAY;
            append_pairs(pairs, nested ? nested_name(pairs->arena, name, index) : name, value->items[i]);
        }
    } else {
        buffer_append_string(pairs->out, pairs->separator);
        url_encode(pairs->out, name, "");
        buffer_append_byte(pairs->out, '=');
        url_encode(pairs->out, doc_text(value), "");
        pairs->separator = "&";
    }
}

void url_append_form(struct buffer *out, struct arena *arena, const struct doc *object)
{
    append_pairs(&(struct pairs){out, arena, "", true}, TEXT(""), object);
}

void url_append_query(struct buffer *url, struct arena *arena, const struct doc *object)
{
    if (object)
        append_pairs(&(struct pairs){url, arena, strchr(buffer_string(url), '?') ? "&" : "?", false}, TEXT(""), object);
}

static struct text decode(struct arena *arena, struct text encoded, char plus)
{
    char *bytes = arena_allocate(arena, encoded.length);
    size_t length = 0;
    for (size_t i = 0; i < encoded.length; i++) {
        const char *at = encoded.bytes + i;
        if (*at == '%' && i + 2 < encoded.length && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            bytes[length++] = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            i += 2;
        } else {
            bytes[length++] = *at == '+' ? plus : *at;
        }
    }
    return (struct text){bytes, length};
}

struct text url_decode(struct arena *arena, struct text encoded)
{
    return decode(arena, encoded, ' ');
}

struct text url_decode_segment(struct arena *arena, struct text encoded)
{
    return decode(arena, encoded, '+');
}

struct doc *url_parse_form(struct arena *arena, struct text form)
{
    struct doc *object = doc_object(arena, 0);
    while (form.length) {
        struct text value = text_cut(&form, '&');
        struct text name = url_decode(arena, text_cut(&value, '='));
        doc_add(arena, object, name, doc_string(arena, url_decode(arena, value)));
    }
    return object;
}

struct doc *url_parameters(struct arena *arena, struct text url)
{
    text_cut(&url, '?');
    return url_parse_form(arena, url);
}

static size_t scheme_length(struct text url)
{
    struct text scheme = text_cut(&url, ':');
    bool known = text_equal_any_case(scheme, TEXT("http")) || text_equal_any_case(scheme, TEXT("https"));
    return known && text_starts_with(url, "//") ? scheme.length : 0;
}

struct text url_origin(struct text url)
{
    size_t start = scheme_length(url) + strlen("://");
    size_t end = start;
    while (end < url.length && !strchr("/?#", url.bytes[end]))
        end++;
    return (struct text){url.bytes, scheme_length(url) && end > start ? end : 0};
}

static struct text without_usual_port(struct text origin)
{
    const char *port = scheme_length(origin) == strlen("https") ? ":443" : ":80";
    origin.length -= text_ends_with(origin, port) ? strlen(port) : 0;
    return origin;
}

bool url_same_origin(struct text left, struct text right)
{
    left = without_usual_port(url_origin(left));
    return left.length && text_equal_any_case(left, without_usual_port(url_origin(right)));
}

static bool has_scheme(struct text link)
{
    size_t length = 0;
    while (length < link.length && isalpha((unsigned char)link.bytes[length]))
        length++;
    return length && text_starts_with(text_after(link, length), "://");
}

/* How much of `base` stays in front of the link. */
static size_t kept_length(struct text base, struct text link)
{
    if (has_scheme(link))
        return 0;
    if (text_starts_with(link, "//"))
        return scheme_length(base) + 1;
    size_t origin_length = url_origin(base).length;
    if (text_starts_with(link, "/"))
        return origin_length;
    size_t length = text_cut(&(struct text){base.bytes, base.length}, '?').length;
    while (!text_starts_with(link, "?") && length > origin_length && base.bytes[length - 1] != '/')
        length--;
    return length;
}

struct text url_resolve(struct arena *arena, struct text base, struct text link)
{
    link = text_trim(text_cut(&link, '#'));
    size_t kept = kept_length(base, link);
    bool needs_slash = kept && kept == url_origin(base).length && !text_starts_with(link, "/");
    return text_of(
        arena_format(arena, "%.*s%s%.*s", (int)kept, base.bytes, needs_slash ? "/" : "", TEXT_ARGUMENTS(link)));
}
