/* URLs are built from parts that are each encoded once. What a server gave is passed on as it came. */
#pragma once

#include "common/base/buffer.h"
#include "common/doc/doc.h"

/* Appends data: every byte but letters, digits, "-._~" and those in `kept` is escaped. */
void url_encode(struct buffer *out, struct text data, const char *kept);

/* The reverse, where "+" is a space. */
struct text url_decode(struct arena *arena, struct text encoded);

/* The same for a segment of a path, where "+" is itself. */
struct text url_decode_segment(struct arena *arena, struct text encoded);

/* Appends what is a URL already, escaping only the bytes that cannot be sent. */
void url_append(struct buffer *out, struct text url);

/*
 * Appends an object's members as a form. An array repeats its name, and nested objects take brackets, as in
 * filter[date][from]. Null is an empty value.
 */
void url_append_form(struct buffer *out, struct arena *arena, const struct doc *object);

/* The same as further parameters of a URL, where blank values are left out. */
void url_append_query(struct buffer *url, struct arena *arena, const struct doc *object);

/* A form, or a URL's query, as an object of strings. */
struct doc *url_parse_form(struct arena *arena, struct text form);
struct doc *url_parameters(struct arena *arena, struct text url);

/* As in https://example.com:8443. Empty unless the URL is http or https, and has a host. */
struct text url_origin(struct text url);

bool url_same_origin(struct text left, struct text right);

/* Where `link` leads from the page at `base`, without any fragment. */
struct text url_resolve(struct arena *arena, struct text base, struct text link);
