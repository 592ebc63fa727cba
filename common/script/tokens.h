/* Lua source as tokens, with the mapping language's additions: $0 to $9, and names in any alphabet. */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_KEYWORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SYMBOL,
    TOKEN_POSITION, /* $0 to $9 */
    TOKEN_ITEM,     /* not in the source: stands for `items[$0]` */
    TOKEN_FUNCTION, /* not in the source: a name that means the library's function */
};

struct token {
    enum token_kind kind;
    struct text text;
    size_t line;
    size_t number; /* of a position's iterator, or an item's range */
};

struct tokens {
    struct token *items;
    size_t count;
};

/* Any text gives tokens; Lua's compiler finds what is wrong. Three TOKEN_END follow, uncounted, for looking ahead. */
struct tokens tokens_read(struct arena *arena, struct text source);

/* For writing tokens out again: moves from `line` to the token's, and sets `line` to where the token will end. */
void token_write_line_breaks(struct buffer *code, const struct token *token, size_t *line);

/* Whether it is this symbol or keyword. */
bool token_is(const struct token *token, const char *spelling);

/* Whether it is one of these symbols of one character. */
bool token_is_one_of(const struct token *token, const char *symbols);

/* Whether it is a quoted string without escapes; if so, sets what is between the quotes. */
bool token_plain_string(const struct token *token, struct text *inside);

/* Whether it starts the arguments of a call. */
bool token_starts_arguments(const struct token *token);

/*
 * Lua never finds a decimal equal to a number. So `a == b` is compiled as `a | X == X | b`, where X is the library's
 * `_comparable`, whose `|` turns a decimal into a number. This says whether a token of the list needs that.
 */
bool token_may_compare_decimals(struct tokens tokens, const struct token *token);

/* Whether it starts "[0]", or a negative position. */
bool token_starts_bad_position(const struct token *token);
