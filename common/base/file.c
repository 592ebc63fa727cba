#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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
