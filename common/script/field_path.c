#include "common/script/field_path.h"

#include "common/base/memory.h"

/* How many of the tokens spell one step of a path; 0 if they spell none. */
static size_t read_step(const struct token *token, size_t count, struct path_step *step)
{
    if (count >= 2 && token_is(token, ".") && token[1].kind == TOKEN_NAME) {
        step->key = token[1].text;
        return 2;
    }
    if (count < 3 || !token_is(token, "[") || !token_is(&token[2], "]"))
        return 0;
    int64_t position = 0;
    if (token[1].kind == TOKEN_NUMBER && text_to_integer(token[1].text, &position))
        step->position = (size_t)position;
    return position || token_plain_string(&token[1], &step->key) ? 3 : 0;
}

static bool is_constant(struct tokens tokens)
{
    static const char *const in_math[] = {"pi", "huge", "maxinteger", "mininteger"};
    for (size_t i = 0; i < COUNT_OF(in_math); i++)
        if (tokens.count == 3 && text_is(tokens.items[0].text, "math") && text_is(tokens.items[2].text, in_math[i]))
            return true;
    return text_is(tokens.items[0].text, "null");
}

bool field_path_read(struct arena *arena, struct tokens tokens, struct field_path *path)
{
    const struct token *first = tokens.items;
    if (!tokens.count || (first->kind != TOKEN_ITEM && first->kind != TOKEN_NAME) || is_constant(tokens))
        return false;
    path->range = first->number;
    path->root = first->kind == TOKEN_ITEM           ? ROOT_ITEM
                 : text_is(first->text, "sourcedoc") ? ROOT_SOURCE
                 : text_is(first->text, "targetdoc") ? ROOT_TARGET
                 : text_is(first->text, "settings")  ? ROOT_SETTINGS
                                                     : ROOT_FIELD;
    if (path->root == ROOT_FIELD)
        LIST_ADD(arena, &path->rest.steps)->key = first->text;
    for (size_t i = 1, taken; i < tokens.count; i += taken)
        if (!(taken = read_step(&first[i], tokens.count - i, LIST_ADD(arena, &path->rest.steps))))
            return false;
    return true;
}
