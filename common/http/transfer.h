/* Inside the module: what client.c shares with stream.c, which moves a file while a transfer lasts. */
#pragma once

#include "common/http/client.h"

#include <curl/curl.h>

enum { RECEIVE_BYTES = 32 << 10 };

struct stream {
    struct timer *timer; /* NULL unless a file is under way */
    int64_t timeout_ms;
    int64_t moved_ms; /* when a byte last came or went */
    size_t sent_bytes;
    bool disk_failed;
};

/* An easy handle, with the options that never change already set. */
struct transfer {
    struct http_client *client;
    CURL *easy;
    struct http_exchange *exchange;
    const char *method; /* as last set */
    struct curl_slist *lines;
    size_t line_capacity;
    int sendings;
    struct stream stream;
    struct transfer *next_idle;
    struct transfer *next;
    char failure[CURL_ERROR_SIZE];
};

/* Ends the transfer with that result, and calls back. */
void transfer_finish(struct transfer *transfer, CURLcode code);

/* Sets the options for the request's upload or download, and then sets them back. */
void stream_start(struct transfer *transfer, int64_t timeout_ms);
void stream_end(struct transfer *transfer);

/* Whether the reply's body is the file that was asked for. */
bool stream_is_download(const struct transfer *transfer);

/* False ends the transfer. */
bool stream_receive(struct transfer *transfer, struct text bytes);
