#include "common/script/translate.h"

#include "common/base/table.h"

enum { DEEPEST = 200 };

/* A chain is a value with its suffixes, as in order.lines[2].sku. Each level of brackets has one under way. */
struct level {
    char bracket;
    size_t chain_start;
    int next_iterator; /* that a colon in the chain stands for */
};

struct translator {
    const struct translation *translation;
    const struct token *next;
    struct tokens out;
    struct table declared; /* names that are local somewhere; no scopes are kept, so this errs on the safe side */
    struct level levels[DEEPEST];
    struct level *level;
    int open_blocks;
    bool statements;
};

static void find_declared(struct table *declared, struct tokens tokens)
{
    LIST_EACH (token, &tokens) {
        bool function = token_is(token, "function");
        if (!function && !token_is(token, "local") && !token_is(token, "for"))
            continue;
        for (struct token *name = token + 1; name->kind == TOKEN_NAME || token_is_one_of(name, function ? "(," : ",");
             name++) {
            if (name->kind == TOKEN_NAME && name[-1].kind == TOKEN_NAME)
                break;
            if (name->kind == TOKEN_NAME)
                table_put(declared, name->text, name);
        }
    }
}

static void emit(struct translator *translator, enum token_kind kind, struct text text)
{
    *LIST_ADD(translator->translation->arena, &translator->out) =
        (struct token){kind, text, translator->next->line, translator->next->number};
}

static const struct token *last_emitted(const struct translator *translator)
{
    static const struct token none;
    return translator->out.count ? &translator->out.items[translator->out.count - 1] : &none;
}

static bool follows_value(const struct translator *translator)
{
    const struct token *last = last_emitted(translator);
    return last->kind == TOKEN_NAME || last->kind == TOKEN_ITEM || last->kind == TOKEN_FUNCTION ||
           last->kind == TOKEN_STRING || token_is_one_of(last, ")]}");
}

static void start_chain(struct translator *translator)
{
    translator->level->chain_start = translator->out.count;
    translator->level->next_iterator = 0;
}

static struct tokens current_chain(const struct translator *translator)
{
    size_t start = translator->level->chain_start;
    return (struct tokens){translator->out.items + start, translator->out.count - start};
}

static bool is_word(const struct token *token)
{
    return token->kind == TOKEN_NAME || token->kind == TOKEN_KEYWORD;
}

/* Whether Lua takes it as it is. Its name for the library must mean a field here. */
static bool is_lua_name(const struct token *word)
{
    if (text_is(word->text, "_library"))
        return false;
    for (size_t i = 0; i < word->text.length; i++)
        if ((unsigned char)word->text.bytes[i] >= 0x80)
            return false;
    return word->kind == TOKEN_NAME;
}

static void emit_quoted(struct translator *translator, struct text word)
{
    emit(translator, TOKEN_STRING,
         text_of(arena_format(translator->translation->arena, "\"%.*s\"", TEXT_ARGUMENTS(word))));
}

static void emit_key(struct translator *translator, const struct token *word)
{
    if (is_lua_name(word)) {
        emit(translator, TOKEN_SYMBOL, TEXT("."));
        emit(translator, TOKEN_NAME, word->text);
    } else {
        emit(translator, TOKEN_SYMBOL, TEXT("["));
        emit_quoted(translator, word->text);
        emit(translator, TOKEN_SYMBOL, TEXT("]"));
    }
}

/* Whether the chain may depend on a local variable, and so cannot be evaluated by itself. */
static bool chain_is_local(const struct translator *translator)
{
    struct tokens chain = current_chain(translator);
    LIST_EACH (token, &chain)
        if (token->kind == TOKEN_NAME && (token == chain.items || !token_is(token - 1, ".")) &&
            table_get(&translator->declared, token->text))
            return translator->open_blocks || translator->statements;
    return false;
}

static unsigned iterators_in(const struct ranges *ranges, struct tokens tokens)
{
    unsigned iterators = 0;
    LIST_EACH (token, &tokens) {
        if (token->kind == TOKEN_POSITION)
            iterators |= 1U << token->number;
        if (token->kind == TOKEN_ITEM)
            iterators |= 1U << ranges->list.items[token->number].iterator;
    }
    return iterators;
}

static bool find_range(const struct translation *translation, struct tokens array, int iterator, size_t *number)
{
    struct ranges *ranges = translation->ranges;
    const char *spelling = formula_spelling(translation, array);
    for (*number = 0; *number < ranges->list.count; ++*number)
        if (ranges->list.items[*number].iterator == iterator &&
            strcmp(ranges->list.items[*number].spelling, spelling) == 0)
            return true;
    if (*number == MOST_RANGES)
        return error_set(translation->error, "a rule can iterate at most %d arrays", MOST_RANGES);
    struct range range = {iterator, iterators_in(ranges, array), formula_of_tokens(translation, array, false),
                          spelling};
    *LIST_ADD(translation->arena, &ranges->list) = range;
    return range.array;
}

static bool use_iterator(const struct translation *translation, int iterator)
{
    if (!translation->ranges)
        return error_set(translation->error, "only a rule's source can iterate, with $0 or a colon; use map() here");
    if (iterator >= PATH_ITERATORS)
        return error_set(translation->error, "there are only ten iterators");
    translation->ranges->iterators |= 1U << iterator;
    return true;
}

/* Replaces the chain so far with its current item. */
static bool iterate_chain(struct translator *translator, int iterator)
{
    size_t range = 0;
    if (!use_iterator(translator->translation, iterator) ||
        !find_range(translator->translation, current_chain(translator), iterator, &range))
        return false;
    translator->out.count = translator->level->chain_start;
    emit(translator, TOKEN_ITEM, TEXT(""));
    translator->out.items[translator->out.count - 1].number = range;
    translator->level->next_iterator = iterator + 1;
    return true;
}

static void translate_name(struct translator *translator)
{
    const struct token *name = translator->next;
    const struct token *last = last_emitted(translator);
    bool own = token_is(last, ":") || token_is(last, "function"); /* a method, or a function being defined */
    if (!own)
        start_chain(translator);
    if (!is_lua_name(name)) {
        emit(translator, TOKEN_NAME, TEXT("sourcedoc"));
        emit_key(translator, name);
    } else if (own || !token_starts_arguments(name + 1) || !sandbox_has_function(name->text)) {
        emit(translator, TOKEN_NAME, name->text);
    } else if (!table_get(&translator->declared, name->text)) {
        emit(translator, TOKEN_FUNCTION, name->text);
    } else { /* `local date = date(x)`: only the running script knows which is meant */
        emit(translator, TOKEN_FUNCTION, TEXT("_prefer_function"));
        emit(translator, TOKEN_SYMBOL, TEXT("("));
        emit(translator, TOKEN_NAME, name->text);
        emit(translator, TOKEN_SYMBOL, TEXT(","));
        emit(translator, TOKEN_FUNCTION, name->text);
        emit(translator, TOKEN_SYMBOL, TEXT(")"));
    }
}

static bool open_bracket(struct translator *translator)
{
    const struct token *bracket = translator->next;
    struct error *error = translator->translation->error;
    bool key_in_table = translator->level->bracket == '{' && token_is_one_of(last_emitted(translator), "{,;");
    if (!follows_value(translator)) {
        start_chain(translator);
        if (token_is(bracket, "[") && !key_in_table) {
            if (bracket[1].kind != TOKEN_POSITION && !token_is(&bracket[2], "]"))
                return error_set(error, "Lua writes a list in braces, as in { a, b }, and an odd key as [\"a.b\"]");
            emit(translator, TOKEN_NAME, TEXT("sourcedoc"));
        }
    }
    bool indexing = token_is(bracket, "[") && follows_value(translator) && !chain_is_local(translator);
    if (indexing && token_starts_bad_position(bracket))
        return error_set(error, "positions count from 1, so the first item is [1]; [$0] takes every item");
    if (indexing && bracket[1].kind == TOKEN_POSITION && token_is(&bracket[2], "]")) {
        translator->next += 2;
        return iterate_chain(translator, (int)bracket[1].number);
    }
    if (translator->level == &translator->levels[DEEPEST - 1])
        return error_set(error, "brackets are nested more than %d deep", DEEPEST);
    emit(translator, TOKEN_SYMBOL, bracket->text);
    *++translator->level = (struct level){bracket->text.bytes[0], translator->out.count, 0};
    return true;
}

/* A source that starts with one of Lua's words, such as `end.date`, can only mean a field. */
static bool is_field_named_by_keyword(const struct translator *translator, const struct token *token)
{
    return token->kind == TOKEN_KEYWORD && !translator->out.count && !translator->statements &&
           (token[1].kind == TOKEN_END || token_is_one_of(&token[1], ".:[")) && !token_is(token, "nil") &&
           !token_is(token, "true") && !token_is(token, "false") && !token_is(token, "not");
}

static bool copy_token(struct translator *translator)
{
    const struct token *token = translator->next;
    bool outermost = translator->level == translator->levels;
    if (token_is(token, ",") && outermost && !translator->statements && !translator->open_blocks)
        return error_set(translator->translation->error, "a source has one value; write a list as { a, b }");
    if (token->kind == TOKEN_POSITION && !use_iterator(translator->translation, (int)token->number))
        return false;
    translator->level -= token_is_one_of(token, ")]}") && !outermost;
    translator->open_blocks += token_is(token, "function") || token_is(token, "do") || token_is(token, "if");
    translator->open_blocks -= token_is(token, "end");
    emit(translator, token->kind, token->text);
    return true;
}

static bool translate_token(struct translator *translator)
{
    const struct token *token = translator->next;
    bool suffix = follows_value(translator) && token_is_one_of(token, ".:") && is_word(token + 1);
    if (suffix && token_is(token, ":") && !token_starts_arguments(token + 2)) {
        if (!iterate_chain(translator, translator->level->next_iterator))
            return false;
        emit_key(translator, ++translator->next);
    } else if (suffix && token_is(token, ".")) {
        emit_key(translator, ++translator->next);
    } else if (token->kind == TOKEN_NAME || is_field_named_by_keyword(translator, token)) {
        translate_name(translator);
    } else {
        return token_is_one_of(token, "([{") ? open_bracket(translator) : copy_token(translator);
    }
    return true;
}

const struct formula *translate_source(const struct translation *translation, struct text source, bool statements)
{
    struct tokens tokens = tokens_read(translation->arena, source);
    struct translator translator = {.translation = translation, .next = tokens.items, .statements = statements};
    translator.level = translator.levels;
    find_declared(&translator.declared, tokens);
    bool fine = tokens.count || statements || error_set(translation->error, "the expression is empty");
    for (; fine && translator.next->kind != TOKEN_END; translator.next++)
        fine = translate_token(&translator);
    table_free(&translator.declared);
    return fine ? formula_of_tokens(translation, translator.out, statements) : NULL;
}
