/* From a declared request to the bytes that are sent, less the login. */
#pragma once

#include "common/connector/template.h"
#include "common/http/multipart.h"

/* A request with its placeholders filled in, which paging may still add to. Its docs may be shared or NULL. */
struct draft {
    const struct request *request;
    const struct filling *filling;
    struct text url; /* if set, it is used as it is, in place of the path */
    struct doc *query;
    struct doc *headers;
    struct doc *body;
    const struct upload *file; /* what {file} stands for */
};

/* The body comes filled in, since a write gives its placeholders another meaning there. */
struct draft request_draft(const struct request *request, struct arena *arena, const struct filling *filling,
                           struct doc *body);

/* Fails where a value cannot be sent as data: an empty segment of the path, or a line break in a header. */
bool request_write(const struct draft *draft, struct arena *arena, struct http_request *out, struct error *error);

/* Both at once, for a read. */
bool request_build(const struct request *request, struct arena *arena, const struct filling *filling,
                   struct http_request *out, struct error *error);

/* The path of each {record.x} in it. */
struct paths request_fields(const struct request *request, struct arena *arena);

/* Adds the members of an object as headers, leaving out the blank ones. */
bool request_add_headers(struct http_request *out, const struct doc *headers, struct error *error);

/* Only appends to the URL and the headers, so that it can be undone. `access_token` is for OAuth. */
bool request_log_in(const struct system *system, struct text access_token, struct arena *arena,
                    struct http_request *out, struct error *error);
