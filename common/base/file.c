#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 16 };

bool file_read(const char *path, struct buffer *content, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = file;
    while (file >= 0 && content->length <= FILE_LARGEST_BYTES &&
           (count = read(file, buffer_reserve(content, READ_BYTES), READ_BYTES)) > 0)
        content->length += (size_t)count;
    int cause = errno;
    if (file >= 0)
        close(file);
    if (count < 0)
        return error_set(error, "cannot read %s: %s", path, strerror(cause));
    return count == 0 || error_set(error, "%s is larger than the limit of %d MB", path, FILE_LARGEST_BYTES >> 20);
}

bool file_replace(const char *path, struct text content, struct error *error)
{
    char real[PATH_MAX];
    char draft[PATH_MAX + 8];
    struct stat old;
    if (!realpath(path, real) || stat(real, &old) != 0)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    (void)snprintf(draft, sizeof draft, "%s.XXXXXX", real);
    int file = mkostemp(draft, O_CLOEXEC);
    ssize_t count = file;
    while (file >= 0 && content.length && (count = write(file, content.bytes, content.length)) >= 0)
        content = text_after(content, (size_t)count);
    bool replaced = count >= 0 && fchmod(file, old.st_mode) == 0 && fsync(file) == 0 && rename(draft, real) == 0;
    if (!replaced)
        error_format(error, "cannot write %s: %s", path, strerror(errno));
    if (!replaced && file >= 0)
        unlink(draft);
    if (file >= 0)
        close(file);
    return replaced;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

const char *file_beside(struct arena *arena, const char *neighbour, const char *path)
{
    while (strncmp(path, "./", 2) == 0 && path[2])
        path += 2;
    const char *slash = strrchr(neighbour, '/');
    int folder_length = path[0] == '/' || !slash ? 0 : (int)(slash - neighbour + 1);
    return arena_format(arena, "%.*s%s", folder_length, neighbour, path);
}

const char *file_shipped(struct arena *arena, const char *path)
{
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0) {
        const char *installed = file_beside(arena, program, "../share/syncline");
        if (file_exists(installed))
            return arena_format(arena, "%s/%s", installed, path);
    }
    return arena_format(arena, "%s/%s", SYNCLINE_SOURCE, path);
}
