#include "common/script/tokens.h"

#include "common/base/memory.h"

#include <ctype.h>

enum { LOOK_AHEAD = 3 };

static bool is_keyword(struct text word)
{
    static const char *const keywords[] = {"and",      "break",  "do",   "else", "elseif", "end",  "false", "for",
                                           "function", "goto",   "if",   "in",   "local",  "nil",  "not",   "or",
                                           "repeat",   "return", "then", "true", "until",  "while"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (text_is(word, keywords[i]))
            return true;
    return false;
}

/* The text ends with a NUL, so these may look one byte ahead. */

static bool is_digit(const char *at)
{
    return isdigit((unsigned char)*at);
}

/* Lines that were pasted from a web page have no-break spaces. */
static size_t space_length(const char *at)
{
    return isspace((unsigned char)*at) ? 1 : strncmp(at, "\u00A0", 2) == 0 ? 2 : 0;
}

/* Any alphabet counts, but not the block of curly quotes and dashes that word processors put in. */
static bool is_letter(const char *at)
{
    bool punctuation = space_length(at) || strncmp(at, "\xE2\x80", 2) == 0;
    return isalpha((unsigned char)*at) || *at == '_' || ((unsigned char)*at >= 0x80 && !punctuation);
}

/* The end of a [[long string]] that starts here, or NULL if none does. */
static const char *skip_long_string(const char *at)
{
    size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
    if (*at != '[' || at[level + 1] != '[')
        return NULL;
    for (at += level + 2; *at; at++)
        if (*at == ']' && strspn(at + 1, "=") == level && at[level + 1] == ']')
            return at + level + 2;
    return at;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (space_length(at)) {
            at += space_length(at);
        } else if (at[0] == '-' && at[1] == '-') {
            const char *end = skip_long_string(at + 2);
            at = end ? end : strchrnul(at, '\n');
        } else {
            return at;
        }
    }
}

static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *skip_number(const char *at)
{
    const char *exponent = strncasecmp(at, "0x", 2) == 0 ? "pP" : "eE";
    while (isalnum((unsigned char)*at) || *at == '.')
        at += strchr(exponent, *at) && (at[1] == '+' || at[1] == '-') ? 2 : 1;
    return at;
}

static const char *skip_symbol(const char *at)
{
    static const char *const long_ones[] = {"...", "..", "==", "~=", "<=", ">=", "<<", ">>", "//", "::"};
    for (size_t i = 0; i < COUNT_OF(long_ones); i++)
        if (strncmp(at, long_ones[i], strlen(long_ones[i])) == 0)
            return at + strlen(long_ones[i]);
    for (at++; ((unsigned char)*at & 0xC0) == 0x80;)
        at++;
    return at;
}

static struct token read_token(const char *start)
{
    struct token token = {0};
    const char *end = *start == '"' || *start == '\'' ? skip_quoted(start) : skip_long_string(start);
    if (end) {
        token.kind = TOKEN_STRING;
    } else if (is_letter(start)) {
        for (end = start; is_letter(end) || is_digit(end);)
            end++;
        token.kind = is_keyword((struct text){start, (size_t)(end - start)}) ? TOKEN_KEYWORD : TOKEN_NAME;
    } else if (is_digit(start) || (*start == '.' && is_digit(start + 1))) {
        token.kind = TOKEN_NUMBER;
        end = skip_number(start);
    } else if (*start == '$' && is_digit(start + 1) && !is_digit(start + 2)) {
        token = (struct token){.kind = TOKEN_POSITION, .number = (size_t)(start[1] - '0')};
        end = start + 2;
    } else {
        token.kind = TOKEN_SYMBOL;
        end = skip_symbol(start);
    }
    token.text = (struct text){start, (size_t)(end - start)};
    return token;
}

struct tokens tokens_read(struct arena *arena, struct text source)
{
    struct tokens tokens = {0};
    const char *counted = arena_string(arena, source);
    size_t line = 1;
    for (const char *at = skip_blanks(counted); *at;) {
        for (; counted < at; counted++)
            line += *counted == '\n';
        struct token *token = LIST_ADD(arena, &tokens);
        *token = read_token(at);
        token->line = line;
        at = skip_blanks(at + token->text.length);
    }
    for (int i = 0; i < LOOK_AHEAD; i++)
        LIST_ADD(arena, &tokens)->kind = TOKEN_END;
    tokens.count -= LOOK_AHEAD;
    return tokens;
}

void token_write_line_breaks(struct buffer *code, const struct token *token, size_t *line)
{
    for (; *line < token->line; ++*line)
        buffer_append_byte(code, '\n');
    for (size_t i = 0; i < token->text.length; i++)
        *line += token->text.bytes[i] == '\n';
}

bool token_is(const struct token *token, const char *spelling)
{
    return (token->kind == TOKEN_SYMBOL || token->kind == TOKEN_KEYWORD) && text_is(token->text, spelling);
}

bool token_is_one_of(const struct token *token, const char *symbols)
{
    return token->kind == TOKEN_SYMBOL && token->text.length == 1 && strchr(symbols, token->text.bytes[0]);
}

bool token_plain_string(const struct token *token, struct text *inside)
{
    struct text text = token->text;
    if (token->kind != TOKEN_STRING || text.length < 2 || text.bytes[text.length - 1] != text.bytes[0] ||
        memchr(text.bytes, '\\', text.length))
        return false;
    *inside = (struct text){text.bytes + 1, text.length - 2};
    return true;
}

bool token_starts_arguments(const struct token *token)
{
    return token->kind == TOKEN_STRING || token_is_one_of(token, "({");
}

bool token_may_compare_decimals(struct tokens tokens, const struct token *token)
{
    const struct token *next = token + 1;
    return (token_is(token, "==") || token_is(token, "~=")) && token > tokens.items &&
           next < tokens.items + tokens.count && next->kind != TOKEN_STRING && next->kind != TOKEN_KEYWORD;
}

bool token_starts_bad_position(const struct token *token)
{
    if (!token_is(token, "["))
        return false;
    bool negative = token_is(&token[1], "-");
    const struct token *number = &token[1 + negative];
    return number->kind == TOKEN_NUMBER && token_is(&number[1], "]") && (negative || text_is(number->text, "0"));
}
