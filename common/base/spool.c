#include "common/base/spool.h"

#include "common/base/buffer.h"
#include "common/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <xxhash.h>

enum { PIECE_BYTES = 256 << 10 };

struct spool {
    int descriptor; /* -1 while everything fits in `piece` */
    size_t stored_bytes;
    struct buffer piece;
    XXH3_state_t *hash;
};

struct spool *spool_new(void)
{
    struct spool *spool = memory_allocate(sizeof *spool);
    *spool = (struct spool){.descriptor = -1, .hash = XXH3_createState()};
    if (XXH3_64bits_reset(spool->hash) != XXH_OK)
        abort();
    return spool;
}

void spool_free(struct spool *spool)
{
    if (!spool)
        return;
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    XXH3_freeState(spool->hash);
    buffer_free(&spool->piece);
    free(spool);
}

static const char *folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

static bool open_file(struct spool *spool)
{
    struct buffer path = {0};
    buffer_format(&path, "%s/syncline-XXXXXX", folder());
    buffer_append_byte(&path, '\0');
    spool->descriptor = mkostemp(path.bytes, O_CLOEXEC);
    bool opened = spool->descriptor >= 0 && unlink(path.bytes) == 0;
    buffer_free(&path);
    return opened;
}

static bool store_piece(struct spool *spool)
{
    if (spool->descriptor < 0 && !open_file(spool))
        return false;
    for (struct text rest = buffer_text(&spool->piece); rest.length;) {
        ssize_t written = write(spool->descriptor, rest.bytes, rest.length);
        if (written < 0)
            return false;
        rest = text_after(rest, (size_t)written);
    }
    spool->stored_bytes += spool->piece.length;
    buffer_clear(&spool->piece);
    return true;
}

bool spool_append(struct spool *spool, struct text bytes, struct error *error)
{
    if (spool->piece.length + bytes.length > PIECE_BYTES && !store_piece(spool))
        return error_set(error, "cannot write a temporary file in %s (TMPDIR): %s", folder(), strerror(errno));
    XXH3_64bits_update(spool->hash, bytes.bytes, bytes.length);
    buffer_append(&spool->piece, bytes);
    return true;
}

size_t spool_length(const struct spool *spool)
{
    return spool->stored_bytes + spool->piece.length;
}

uint64_t spool_hash(const struct spool *spool)
{
    return XXH3_64bits_digest(spool->hash) | 1;
}

ssize_t spool_read(const struct spool *spool, size_t offset, char *into, size_t room)
{
    size_t count = MIN(room, spool_length(spool) - offset);
    if (offset < spool->stored_bytes)
        return pread(spool->descriptor, into, count, (off_t)offset);
    memcpy(into, spool->piece.bytes + (offset - spool->stored_bytes), count);
    return (ssize_t)count;
}
