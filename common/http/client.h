/*
 * Outgoing HTTP on the event loop, over connections that are kept. It follows no redirect, and never sends a request
 * twice unless that is `repeatable`.
 */
#pragma once

#include "common/http/message.h"

struct http_settings {
    int64_t timeout_ms;
    size_t largest_reply_bytes; /* after decompression */
    const char *ca_file;        /* these three may be NULL, and must outlive the client */
    const char *certificate_file;
    const char *key_file;
};

/* The caller owns it, and leaves it alone from http_send() until `done` or http_cancel(). */
struct http_exchange {
    struct http_request request;
    struct http_reply reply;
    void (*done)(struct http_exchange *exchange);
    struct transfer *transfer; /* NULL unless it is under way */
};

struct http_client *http_client_new(const struct http_settings *settings);

/* Drops what is under way without calling back. Not to be called from `done`. */
void http_client_free(struct http_client *client);

/* Blocks until nothing is under way, for a last exchange that must not be dropped. */
void http_client_finish(struct http_client *client);

/* On a kept connection the request leaves at once. `done` is called from the loop, never from here. */
void http_send(struct http_client *client, struct http_exchange *exchange);

void http_cancel(struct http_exchange *exchange);
