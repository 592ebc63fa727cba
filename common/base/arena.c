#include "common/base/arena.h"

#include "common/base/buffer.h"
#include "common/base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

enum { SMALLEST_BLOCK = 1000, LARGEST_USUAL_BLOCK = 1 << 20, FIRST_LIST_CAPACITY = 4 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

void *arena_allocate_in_new_block(struct arena *arena, size_t size)
{
    size_t block_size = MAX(size, MIN(MAX(arena->size, SMALLEST_BLOCK), LARGEST_USUAL_BLOCK));
    struct arena_block *block = memory_allocate(sizeof *block + block_size);
    block->older = arena->blocks;
    block->size = block_size;
    arena->blocks = block;
    arena->size += block_size;
    if (block_size - size >= arena->room) {
        arena->next = block->bytes + size;
        arena->room = block_size - size;
    }
    return block->bytes;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
    return memset(arena_allocate(arena, count * size), 0, count * size);
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    bool full = count == 0 || (count >= FIRST_LIST_CAPACITY && powerof2(count));
    if (!full) {
        memset((char *)items + count * item_size, 0, item_size);
        return items;
    }
    void *larger = arena_zeroed(arena, MAX(count * 2, FIRST_LIST_CAPACITY), item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

struct text arena_copy(struct arena *arena, struct text text)
{
    char *bytes = arena_allocate(arena, text.length + 1);
    if (text.length)
        memcpy(bytes, text.bytes, text.length);
    bytes[text.length] = '\0';
    return (struct text){bytes, text.length};
}

struct text arena_lower_case(struct arena *arena, struct text text)
{
    char *bytes = arena_allocate(arena, text.length + 1);
    for (size_t i = 0; i < text.length; i++)
        bytes[i] = (char)tolower((unsigned char)text.bytes[i]);
    bytes[text.length] = '\0';
    return (struct text){bytes, text.length};
}

const char *arena_string(struct arena *arena, struct text text)
{
    return arena_copy(arena, text).bytes;
}

const char *arena_format(struct arena *arena, const char *format, ...)
{
    struct buffer formatted = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&formatted, format, arguments);
    va_end(arguments);
    const char *string = arena_string(arena, buffer_text(&formatted));
    buffer_free(&formatted);
    return string;
}

void arena_reset(struct arena *arena)
{
    struct arena_block *block = arena->blocks;
    if (!block)
        return;
    if (block->older || block->size > LARGEST_USUAL_BLOCK) {
        /* One block as large as all of them, so that a next use of the same size allocates nothing. */
        size_t size = MIN(arena->size, LARGEST_USUAL_BLOCK);
        arena_free(arena);
        arena_allocate_in_new_block(arena, size);
    }
    arena->next = arena->blocks->bytes;
    arena->room = arena->blocks->size;
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}
