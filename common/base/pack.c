#include "common/base/pack.h"

#include <endian.h>

enum { LONGEST_INTEGER = 10, MORE_FOLLOWS = 0x80 };

void pack_integer(struct buffer *out, int64_t value)
{
    char *end = buffer_reserve(out, LONGEST_INTEGER);
    uint64_t zigzag = ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
    for (; zigzag >= MORE_FOLLOWS; zigzag >>= 7)
        *end++ = (char)(zigzag | MORE_FOLLOWS);
    *end++ = (char)zigzag;
    out->length = (size_t)(end - out->bytes);
}

void pack_text(struct buffer *out, struct text text)
{
    pack_integer(out, (int64_t)text.length);
    buffer_append(out, text);
}

void pack_hash(struct buffer *out, uint64_t hash)
{
    hash = htole64(hash);
    buffer_append(out, (struct text){(const char *)&hash, sizeof hash});
}

static int fail(struct unpacker *unpacker)
{
    *unpacker = (struct unpacker){.failed = true};
    return 0;
}

int64_t unpack_integer(struct unpacker *unpacker)
{
    uint64_t zigzag = 0;
    for (size_t i = 0; i < unpacker->rest.length && i < LONGEST_INTEGER; i++) {
        unsigned char byte = (unsigned char)unpacker->rest.bytes[i];
        zigzag |= (uint64_t)(byte & ~MORE_FOLLOWS) << (7 * i);
        if (!(byte & MORE_FOLLOWS)) {
            unpacker->rest = text_after(unpacker->rest, i + 1);
            return (int64_t)((zigzag >> 1) ^ -(zigzag & 1));
        }
    }
    return fail(unpacker);
}

struct text unpack_bytes(struct unpacker *unpacker, size_t count)
{
    if (count > unpacker->rest.length)
        count = (size_t)fail(unpacker);
    struct text bytes = {unpacker->rest.bytes, count};
    unpacker->rest = text_after(unpacker->rest, count);
    return bytes;
}

struct text unpack_text(struct unpacker *unpacker)
{
    return unpack_bytes(unpacker, (size_t)unpack_integer(unpacker));
}

uint64_t unpack_hash(struct unpacker *unpacker)
{
    uint64_t hash = 0;
    struct text bytes = unpack_bytes(unpacker, sizeof hash);
    if (bytes.length)
        memcpy(&hash, bytes.bytes, sizeof hash);
    return le64toh(hash);
}

int unpack_choice(struct unpacker *unpacker, int last)
{
    int64_t value = unpack_integer(unpacker);
    return value >= 0 && value <= last ? (int)value : fail(unpacker);
}
