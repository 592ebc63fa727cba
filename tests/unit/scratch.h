/* Files for a test to load, which exist only in its own memory. */
#pragma once

#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <unistd.h>

/* The path of a new file with this content. */
static inline const char *scratch_file(const char *content)
{
    int file = memfd_create("scratch", 0);
    assert_int_equal(write(file, content, strlen(content)), strlen(content));
    return arena_format(&test_arena, "/dev/fd/%d", file);
}
