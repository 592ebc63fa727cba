/*
 * Heap memory. Exhaustion aborts the process, so no caller checks for NULL: every size that input decides is capped
 * elsewhere, and a restarted service loses nothing. Release with free().
 */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void *memory_allocate(size_t size) __attribute__((returns_nonnull, malloc));
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *memory_resize(void *memory, size_t size) __attribute__((returns_nonnull));
