/*
 * The records in a file or pipe of any size: JSON Lines, values spread over lines, or the items of a top-level array.
 * One record is in memory at a time, and a malformed one costs only itself.
 */
#pragma once

#include "common/doc/json.h"

enum { JSON_STREAM_LARGEST_RECORD_BYTES = 128 << 20 };

/* Fill in the first three members, and zero the rest. */
struct json_stream {
    int file;
    void (*before_waiting)(void *context); /* called before each read, if set */
    void *context;

    size_t line; /* where the last record started */
    struct buffer window;
    size_t start; /* of what is not used yet */
    size_t lines_passed;
    enum { STREAM_NEW, STREAM_AT_TOP, STREAM_ARRAY_OPENED, STREAM_AFTER_ITEM, STREAM_AFTER_COMMA } state;
    bool crowded; /* the last record shared its line */
    bool ended;
    struct error failure; /* what ended it early, until that is reported */
};

/* False at the end. Otherwise `record` is set, to NULL with an error if it is malformed; it lasts until the next call.
 */
bool json_stream_next(struct json_stream *stream, struct arena *arena, struct doc **record, struct error *error);

void json_stream_free(struct json_stream *stream);
