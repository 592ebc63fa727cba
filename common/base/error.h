/*
 * Why something failed, in words for the user. A function that can fail returns false or NULL, and fills the caller's
 * `struct error`. Messages start in lower case and have no full stop, so that callers can put the place in front.
 */
#pragma once

#include <stdbool.h>

struct error {
    char message[1024];
};

void error_format(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the message and gives false, for `return error_set(...)`. The old message may be one of the arguments. */
#define error_set(error, ...) (error_format(error, __VA_ARGS__), error_false())

static inline bool error_false(void)
{
    return false;
}
