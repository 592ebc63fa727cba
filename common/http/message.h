/* Requests and replies as plain data. The zero values are empty, and their buffers are meant to be used again. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/spool.h"
#include "common/doc/doc.h"

#define HTTP_JSON "application/json"
#define HTTP_FORM "application/x-www-form-urlencoded"

/* Headers lie in a buffer, each as "Name: value" and a NUL. */
struct http_request {
    const char *method;
    struct buffer url;
    struct buffer headers;
    struct buffer body;
    bool repeatable; /* it may be sent again when a kept connection turns out to be closed */

    /* With either of these, the timeout is for silence and not for the whole. Neither is the request's own. */
    const struct spool *upload; /* goes into the body, at `upload_offset` */
    size_t upload_offset;
    struct spool *download; /* takes the body of a reply with status 200 */
    size_t largest_download_bytes;
};

enum http_ending {
    HTTP_ANSWERED,
    HTTP_NOT_SENT, /* no byte of the request left */
    HTTP_BROKEN,
    HTTP_TIMED_OUT,
    HTTP_TOO_LARGE,
};

struct http_reply {
    enum http_ending ending;
    int status;
    struct buffer headers;
    struct buffer body;
    char failure[256]; /* unless it was answered */
};

void http_request_start(struct http_request *request, const char *method);
void http_request_free(struct http_request *request);
void http_reply_free(struct http_reply *reply);

bool http_is_header_name(struct text name);

/* Refuses a name or value that could end the header and start another. */
bool http_add_header(struct buffer *headers, struct text name, struct text value, struct error *error);

/* Takes the first header off `rest`. False when none is left. */
bool http_next_header(struct text *rest, struct text *name, struct text *value);

/* The first value under that name, whatever its case; or the empty text. */
struct text http_header(const struct buffer *headers, const char *name);

/* An object with the names in lower case. The values of a repeated header are joined by commas. */
struct doc *http_headers_doc(struct arena *arena, const struct buffer *headers);

/* The target of rel="next" in a Link header, or the empty text. */
struct text http_next_link(struct text links);

/* An HTTP date in microseconds since 1970; 0 if it is not one. */
int64_t http_date_us(struct text date);
