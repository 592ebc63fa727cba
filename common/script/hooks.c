#include "common/script/hooks.h"

#include "common/base/file.h"
#include "common/script/sandbox.h"
#include "common/script/tokens.h"

struct hooks {
    struct chunk *chunk;
    struct doc *names; /* see sandbox_list_functions() */
    uint64_t fingerprint;
};

static bool read_code(struct arena *arena, const char *path, struct text *code, struct error *error)
{
    struct buffer content = {0};
    bool read = file_read(path, &content, error);
    *code = arena_copy(arena, buffer_text(&content));
    buffer_free(&content);
    if (text_starts_with(*code, "\uFEFF"))
        *code = text_after(*code, strlen("\uFEFF"));
    if (read && memchr(code->bytes, '\0', code->length))
        return error_set(error, "%s is not UTF-8 text; save it as UTF-8", path);
    return read;
}

/* `source.items[0]` would quietly be nil. A file that makes a table with a key 0 may mean it. */
static bool check_positions(const struct chunk *chunk, struct tokens tokens, struct error *error)
{
    size_t line = 0;
    bool meant = false;
    for (size_t i = 2; i < tokens.count; i++) {
        const struct token *token = &tokens.items[i];
        if (!token_starts_bad_position(token))
            continue;
        meant = meant || token_is(&token[3], "=") || token_is(&token[4], "=");
        line = !line && token_is(&token[-2], ".") ? token->line : line;
    }
    return !line || meant ||
           error_set(error, "%s:%zu: positions count from 1, so the first item is [1]", chunk->file, line);
}

static bool may_make_decimals(struct tokens tokens)
{
    LIST_EACH (token, &tokens)
        if (text_is(token->text, "decimal") || text_is(token->text, "round") || text_is(token->text, "prices"))
            return true;
    return false;
}

/* The code with each token on the line that it had, and its comparisons ready for decimals. */
static struct text widen_comparisons(struct arena *arena, struct tokens tokens)
{
    struct buffer code = {0};
    size_t line = 1;
    LIST_EACH (token, &tokens) {
        token_write_line_breaks(&code, token, &line);
        if (token_may_compare_decimals(tokens, token))
            buffer_format(&code, " | _comparable %.*s _comparable |", TEXT_ARGUMENTS(token->text));
        else
            buffer_format(&code, " %.*s", TEXT_ARGUMENTS(token->text));
    }
    struct text text = arena_copy(arena, buffer_text(&code));
    buffer_free(&code);
    return text;
}

/* Its fingerprint is that of its tokens, so that comments, layout and line endings do not count. */
static bool compile(struct arena *arena, struct hooks *hooks, struct error *error)
{
    struct arena scratch = {0};
    struct tokens tokens = tokens_read(&scratch, hooks->chunk->code);
    LIST_EACH (token, &tokens)
        hooks->fingerprint = text_hash(token->text, hooks->fingerprint);
    if (may_make_decimals(tokens))
        hooks->chunk->code = widen_comparisons(arena, tokens);
    bool compiled = sandbox_compile(hooks->chunk, error) && check_positions(hooks->chunk, tokens, error);
    arena_free(&scratch);
    return compiled;
}

const struct hooks *hooks_load(struct loader *loader, const char *path, const struct node *named_by)
{
    struct arena *arena = &loader->arena;
    struct chunk *chunk = ARENA_NEW(arena, struct chunk);
    chunk->file = arena_string(arena, text_of(path));
    struct error error;
    if (!read_code(arena, path, &chunk->code, &error)) {
        loader_problem(loader, named_by, "%s", error.message);
        return NULL;
    }
    struct scope scope = scope_open(arena, NULL, NULL);
    struct hooks *hooks = ARENA_NEW(arena, struct hooks);
    hooks->chunk = chunk;
    if (!compile(arena, hooks, &error) || !sandbox_list_functions(&scope, chunk, &hooks->names, &error)) {
        loader_problem(loader, NULL, "%s", error.message);
        return NULL;
    }
    if (!hooks->names) {
        loader_problem(loader, NULL, "%s:1: the file must return a function, or for hooks a table of them", path);
        return NULL;
    }
    return hooks;
}

bool hooks_have(const struct hooks *hooks, const char *name)
{
    if (!hooks || !name)
        return hooks && hooks->names->kind == DOC_TRUE;
    for (size_t i = 0; doc_at(hooks->names, i); i++)
        if (text_is(doc_text(doc_at(hooks->names, i)), name))
            return true;
    return false;
}

void hooks_allow_only(struct loader *loader, const struct hooks *hooks, const char *const *names)
{
    for (size_t i = 0; hooks && doc_at(hooks->names, i); i++) {
        struct nearest nearest = {.wanted = arena_string(&loader->arena, doc_text(doc_at(hooks->names, i)))};
        const char *const *name = names;
        for (; *name && strcmp(*name, nearest.wanted) != 0; name++)
            nearest_offer(&nearest, *name);
        if (!*name)
            loader_problem(loader, NULL, "%s: unknown hook \"%s\"%s", hooks->chunk->file, nearest.wanted,
                           nearest_advice(&nearest, &loader->arena));
    }
}

uint64_t hooks_fingerprint(const struct hooks *hooks)
{
    return hooks->fingerprint;
}

bool hooks_call(const struct hooks *hooks, struct arena *arena, const struct hook_call *call, struct doc **result,
                struct error *error)
{
    struct scope scope = scope_open(arena, NULL, call->settings);
    struct sandbox_arguments arguments = {.docs = ARENA_ARRAY(arena, struct doc *, call->argument_count),
                                          .doc_count = call->argument_count};
    for (size_t i = 0; i < call->argument_count; i++)
        arguments.docs[i] = call->arguments[i];
    *result = NULL;
    return sandbox_call(&scope, hooks->chunk, call->name, arguments, result, error);
}
