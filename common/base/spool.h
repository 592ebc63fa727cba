/*
 * Bytes of any size in constant memory: all but the last piece lie in a temporary file. That file has no name, so it
 * vanishes with the process. It is made in $TMPDIR, or else in /var/tmp, since /tmp is often memory.
 */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

#include <sys/types.h>

struct spool *spool_new(void);
void spool_free(struct spool *spool);

/* Fails if the disk does not take them, after which the spool is only good for freeing. */
bool spool_append(struct spool *spool, struct text bytes, struct error *error);

size_t spool_length(const struct spool *spool);

/* Of all bytes so far; never 0. Hashes are stored, so this function must never change. */
uint64_t spool_hash(const struct spool *spool);

/* Copies some bytes from an offset before the end, and returns how many; or -1 if the disk fails. */
ssize_t spool_read(const struct spool *spool, size_t offset, char *into, size_t room);
