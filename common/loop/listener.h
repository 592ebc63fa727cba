/* An HTTP server on the event loop. */
#pragma once

#include "common/base/error.h"
#include "common/doc/doc.h"

enum { LISTENER_LARGEST_BODY = 8 << 20 };

/* A request, which lives until it is answered. The answer may come on a later turn of the loop. */
struct visit {
    struct arena arena;
    const char *method;
    const char *target; /* path and query, as sent */
    const char *path;
    struct doc *query;   /* an object of decoded strings */
    struct doc *headers; /* an object of strings, with the names in lower case */
    struct text body;
    struct evhttp_request *request;
};

struct listener;

/* `address` is HOST:PORT, where port 0 means any. */
struct listener *listener_open(const char *address, void (*handle)(void *context, struct visit *visit), void *context,
                               struct error *error);
int listener_port(const struct listener *listener);
void listener_close(struct listener *listener);

/* Frees the visit. A NULL type is plain text. */
void visit_answer(struct visit *visit, int status, const char *content_type, struct text body);
