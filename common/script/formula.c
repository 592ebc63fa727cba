#include "common/script/formula.h"

#include "common/base/memory.h"
#include "common/script/shortcut.h"
#include "common/script/translate.h"

const char *formula_spelling(const struct translation *translation, struct tokens tokens)
{
    struct buffer spelling = {0};
    LIST_EACH (token, &tokens) {
        if (token->kind == TOKEN_ITEM) {
            const struct range *range = &translation->ranges->list.items[token->number];
            buffer_format(&spelling, "%s[$%d]", range->spelling, range->iterator);
        } else {
            const char *space = token->kind == TOKEN_KEYWORD ? " " : "";
            buffer_format(&spelling, "%s%.*s%s", space, TEXT_ARGUMENTS(token->text), space);
        }
    }
    const char *string = arena_string(translation->arena, buffer_text(&spelling));
    buffer_free(&spelling);
    return string;
}

/* The chunk takes the library, the positions and the items as arguments. Its lines are those of the source. */
static void write_lua(struct buffer *lua, const struct formula *formula, struct tokens tokens, bool statements)
{
    buffer_append_string(lua, "local _library");
    for (size_t i = 0; i < formula->position_count; i++)
        buffer_format(lua, ", _position%zu", i);
    for (size_t i = 0; i < formula->range_count; i++)
        buffer_format(lua, ", _item%zu", i);
    buffer_append_string(lua, statements ? " = ...;" : " = ...; return");
    size_t line = 1;
    LIST_EACH (token, &tokens) {
        token_write_line_breaks(lua, token, &line);
        if (token->kind == TOKEN_POSITION || token->kind == TOKEN_ITEM)
            buffer_format(lua, " _%s%zu", token->kind == TOKEN_ITEM ? "item" : "position", token->number);
        else if (token_may_compare_decimals(tokens, token))
            buffer_format(lua, " | _library._comparable %.*s _library._comparable |", TEXT_ARGUMENTS(token->text));
        else
            buffer_format(lua, " %s%.*s", token->kind == TOKEN_FUNCTION ? "_library." : "",
                          TEXT_ARGUMENTS(token->text));
    }
}

const struct formula *formula_of_tokens(const struct translation *translation, struct tokens tokens, bool statements)
{
    struct arena *arena = translation->arena;
    struct formula *formula = ARENA_NEW(arena, struct formula);
    if (!statements && field_path_read(arena, tokens, &formula->path))
        return formula;
    formula->shortcut = statements ? NULL : shortcut_compile(arena, tokens);
    LIST_EACH (token, &tokens) {
        size_t *count = token->kind == TOKEN_ITEM ? &formula->range_count : &formula->position_count;
        if ((token->kind == TOKEN_ITEM || token->kind == TOKEN_POSITION) && token->number >= *count)
            *count = token->number + 1;
    }
    struct buffer lua = {0};
    write_lua(&lua, formula, tokens, statements);
    formula->chunk = ARENA_NEW(arena, struct chunk);
    formula->chunk->code = arena_copy(arena, buffer_text(&lua));
    buffer_free(&lua);
    if (sandbox_compile(formula->chunk, translation->error))
        return formula;
    error_format(translation->error, "not valid Lua: %s", translation->error->message);
    return NULL;
}

/* The usual causes of Lua that does not compile. */
static const char *advice_for(const struct node *node)
{
    static const struct {
        const char *sign;
        const char *advice;
    } habits[] = {
        {"=>", "; a function is written function(x) return ... end"},
        {"!=", "; \"not equal\" is written ~="},
        {"&&", "; && is written and"},
        {"||", "; || is written or"},
        {"?", "; a choice is written CONDITION and A or B, and a.b is safe when a is absent"},
        {"\u2019", "; use straight quotes"},
        {"\u201D", "; use straight quotes"},
    };
    if (node->cut_by_comment)
        return "; \" #\" starts a YAML comment, which cut it short, so put the Lua in quotes";
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (strstr(node->text.bytes, habits[i].sign))
            return habits[i].advice;
    return strpbrk(node->text.bytes, "()=") ? "" : "; a key with spaces or signs in it is written [\"like this\"]";
}

static const struct formula *compile(struct loader *loader, const struct node *node, struct ranges *ranges,
                                     bool statements)
{
    if (!node_is_scalar(node)) {
        loader_problem(loader, node, "a path or Lua is needed here; one that starts with \"%c\" needs quotes",
                       node->kind == NODE_MAP ? '{' : '[');
        return NULL;
    }
    struct error error;
    const struct formula *formula =
        translate_source(&(struct translation){&loader->arena, ranges, &error}, node->text, statements);
    bool advisable = !formula && (node->cut_by_comment || strstr(error.message, "not valid Lua"));
    if (!formula)
        loader_problem(loader, node, "%s%s", error.message, advisable ? advice_for(node) : "");
    return formula;
}

const struct formula *formula_compile(struct loader *loader, const struct node *node, struct ranges *ranges)
{
    return compile(loader, node, ranges, false);
}

const struct formula *formula_compile_statements(struct loader *loader, const struct node *node)
{
    return compile(loader, node, NULL, true);
}

/* A global that an earlier script assigned hides the field of that name, here as in Lua. */
static bool follow_from_global(const struct path *path, struct scope *scope, struct doc **value, struct error *error)
{
    *value = doc_get(scope->source, path->steps.items[0].key);
    if (!sandbox_read_global(scope, path->steps.items[0].key, value, error))
        return false;
    *value = path_get(&(struct path){.steps = {path->steps.items + 1, path->steps.count - 1}}, *value);
    return true;
}

bool formula_run(const struct formula *formula, struct scope *scope, struct cursor *cursor, struct doc **value,
                 struct error *error)
{
    if (!formula->chunk)
        return follow_from_global(&formula->path.rest, scope, value, error);
    if (formula->shortcut && !scope->has_globals && !scope->reads &&
        (*value = shortcut_evaluate(formula->shortcut, scope, cursor)))
        return true;
    struct sandbox_arguments arguments = {cursor->positions, formula->position_count, cursor->items,
                                          formula->range_count};
    return sandbox_evaluate(scope, formula->chunk, arguments, value, error);
}
