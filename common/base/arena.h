/*
 * Memory that is handed out piece by piece and released all at once: one arena for a record, a page or a loaded
 * workspace. The zero value is an empty arena. Pieces never move.
 */
#pragma once

#include "common/base/text.h"

struct arena {
    char *next;
    size_t room;
    struct arena_block *blocks;
    size_t size; /* of all blocks */
};

void *arena_allocate_in_new_block(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* Uninitialised, and aligned for pointers and 64-bit numbers. */
static inline void *arena_allocate(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (__builtin_expect(size >= arena->room, 0))
        return arena_allocate_in_new_block(arena, size);
    void *piece = arena->next;
    arena->next += size;
    arena->room -= size;
    return piece;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

#define ARENA_NEW(arena, type) ((type *)arena_zeroed(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

/* An array in an arena. The zero value is empty. */
#define LIST_OF(type)                                                                                                  \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count;                                                                                                  \
    }

/* Adds a zeroed item to a list that only this macro has grown, and points to it. Earlier items may move. */
#define LIST_ADD(arena, list)                                                                                          \
    ((list)->items = arena_grow(arena, (list)->items, (list)->count, sizeof(__typeof__(*(list)->items))),              \
     &(list)->items[(list)->count++])

#define LIST_EACH(item, list)                                                                                          \
    for (__typeof__(*(list)->items) *item = (list)->items; item && item < (list)->items + (list)->count; item++)

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Copies are followed by a NUL. */
struct text arena_copy(struct arena *arena, struct text text);
struct text arena_lower_case(struct arena *arena, struct text text); /* of ASCII letters */
const char *arena_string(struct arena *arena, struct text text);
const char *arena_format(struct arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Invalidates every piece, and keeps one block for the next use. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
