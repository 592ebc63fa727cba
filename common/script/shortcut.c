#include "common/script/shortcut.h"

#include "common/doc/number.h"
#include "common/script/sandbox.h"

#include <math.h>

enum { MOST_TERMS = 8 };

struct term {
    char operation; /* before it: one of + - * / and, for concatenation, a dot */
    bool counted;   /* with # */
    struct doc *literal;
    struct field_path path;
};

struct shortcut {
    struct term terms[MOST_TERMS];
    size_t count;
};

/* 0 for anything but an operator that shortcuts know. */
static int precedence_of(const struct token *token)
{
    return token_is(token, "..") ? 1 : token_is_one_of(token, "+-") ? 2 : token_is_one_of(token, "*/") ? 3 : 0;
}

static bool read_term(struct arena *arena, struct tokens tokens, struct term *term)
{
    term->counted = tokens.count && token_is(tokens.items, "#");
    tokens = (struct tokens){tokens.items + term->counted, tokens.count - term->counted};
    struct text text;
    if (tokens.count == 1 && token_plain_string(tokens.items, &text))
        term->literal = doc_string(arena, text);
    else if (tokens.count == 1 && doc_is_number_text(tokens.items->text))
        term->literal = doc_number(arena, tokens.items->text);
    return term->literal || field_path_read(arena, tokens, &term->path);
}

const struct shortcut *shortcut_compile(struct arena *arena, struct tokens tokens)
{
    struct shortcut shortcut = {0};
    int precedence = 0;
    for (size_t start = 0, end = 0; end <= tokens.count; end++) {
        int next = end < tokens.count ? precedence_of(&tokens.items[end]) : precedence;
        if (end < tokens.count && !next)
            continue;
        if (shortcut.count == MOST_TERMS || (precedence && next != precedence))
            return NULL;
        struct term *term = &shortcut.terms[shortcut.count++];
        if (!read_term(arena, (struct tokens){tokens.items + start, end - start}, term))
            return NULL;
        term->operation = start ? tokens.items[start - 1].text.bytes[0] : '\0';
        precedence = next;
        start = end + 1;
    }
    if (shortcut.count == 1 && !shortcut.terms[0].counted)
        return NULL;
    return memcpy(ARENA_NEW(arena, struct shortcut), &shortcut, sizeof shortcut);
}

static struct doc *concatenate(struct arena *arena, struct doc *const *values, size_t count)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        struct text text = doc_text(values[i]);
        bool integer =
            values[i]->kind == DOC_NUMBER && number_is_whole_text(text) && text.length < 19 && text.bytes[0] != '-';
        if (values[i]->kind != DOC_STRING && !integer)
            return NULL;
        length += text.length;
    }
    if (length > SANDBOX_MOST_BYTES / 64)
        return NULL;
    char *end = arena_allocate(arena, length);
    struct doc *joined = doc_string(arena, (struct text){end, length});
    for (size_t i = 0; i < count; i++)
        end = values[i]->length ? mempcpy(end, values[i]->bytes, values[i]->length) : end;
    return joined;
}

/* Lua's integers are followed in doubles, which hold them exactly as long as they stay below 10^15. */
static struct doc *calculate(struct arena *arena, const struct shortcut *shortcut, struct doc *const *values)
{
    double total = 0;
    for (size_t i = 0; i < shortcut->count; i++) {
        struct text text = doc_text(values[i]);
        if (values[i]->kind != DOC_NUMBER && (values[i]->kind != DOC_STRING || !doc_is_number_text(text)))
            return NULL;
        double value = number_to_double(text);
        char operation = shortcut->terms[i].operation;
        total = operation == '*'   ? total * value
                : operation == '/' ? total / value
                : operation == '-' ? total - value
                                   : total + value;
        if (!(fabs(value) < 1e15 && fabs(total) < 1e15))
            return NULL;
    }
    return doc_number(arena, number_from_double(arena, total));
}

struct doc *shortcut_evaluate(const struct shortcut *shortcut, const struct scope *scope, const struct cursor *cursor)
{
    struct doc *values[MOST_TERMS] = {0};
    for (size_t i = 0; i < shortcut->count; i++) {
        const struct term *term = &shortcut->terms[i];
        struct doc *value = term->literal ? term->literal : field_path_follow(&term->path, scope, cursor);
        if (!value || (term->counted && value->kind != DOC_ARRAY))
            return NULL;
        values[i] = term->counted ? doc_integer(scope->arena, value->length) : value;
    }
    if (shortcut->count == 1)
        return values[0];
    return shortcut->terms[1].operation == '.' ? concatenate(scope->arena, values, shortcut->count)
                                               : calculate(scope->arena, shortcut, values);
}
