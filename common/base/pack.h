/* Avro's binary encoding of numbers and bytes, which the envelopes on the topics and the values in Redis all use. */
#pragma once

#include "common/base/buffer.h"

void pack_integer(struct buffer *out, int64_t value);
void pack_text(struct buffer *out, struct text text);

/* Eight bytes, the lowest first. */
void pack_hash(struct buffer *out, uint64_t hash);

/* Reads bytes that may be corrupt: reading past their end sets `failed`, and gives zeros from then on. */
struct unpacker {
    struct text rest;
    bool failed;
};

int64_t unpack_integer(struct unpacker *unpacker);
struct text unpack_text(struct unpacker *unpacker);
struct text unpack_bytes(struct unpacker *unpacker, size_t count);
uint64_t unpack_hash(struct unpacker *unpacker);

/* An integer from 0 to `last`. */
int unpack_choice(struct unpacker *unpacker, int last);
