/* Commands for Redis, spelt in its protocol from the formats that redis.h describes, and queued. */
#pragma once

#include "common/base/buffer.h"

enum { MOST_OPEN_COMMANDS = 8 };

struct words {
    struct buffer bytes;
    size_t count;
};

/* A command that later ones with the same head may still add to. */
struct open_command {
    struct words words;
    size_t head_length, key_start, key_length; /* in the bytes of its words */
};

/* The zero value, with a prefix, is an empty queue. */
struct commands {
    const char *prefix;
    struct buffer bytes;
    size_t count;

    struct open_command open[MOST_OPEN_COMMANDS];
    size_t open_count;
    struct open_command next;
    struct buffer word;
};

void commands_add(struct commands *commands, const char *format, va_list *arguments);
void commands_join(struct commands *commands, const char *format, va_list *arguments);

/* Brings `bytes` and `count` up to date. */
void commands_close(struct commands *commands);

void commands_clear(struct commands *commands);
void commands_free(struct commands *commands);
