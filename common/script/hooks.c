#include "common/script/hooks.h"

#include "common/base/file.h"
#include "common/script/sandbox.h"
#include "common/script/tokens.h"

struct hooks {
    struct chunk *chunk;
    const struct doc *names; /* see sandbox_list_functions() */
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
static bool check_positions(const struct chunk *chunk, struct error *error)
{
    struct arena arena = {0};
    struct tokens tokens = tokens_read(&arena, chunk->code);
    size_t line = 0;
    bool meant = false;
    for (size_t i = 2; i < tokens.count; i++) {
        const struct token *token = &tokens.items[i];
        if (!token_starts_bad_position(token))
            continue;
        meant = meant || token_is(&token[3], "=") || token_is(&token[4], "=");
        line = !line && token_is(&token[-2], ".") ? token->line : line;
    }
    arena_free(&arena);
    return !line || meant ||
           error_set(error, "%s:%zu: positions count from 1, so the first item is [1]", chunk->file, line);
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
    struct doc *names = NULL;
    if (!sandbox_compile(chunk, &error) || !check_positions(chunk, &error) ||
        !sandbox_list_functions(&scope, chunk, &names, &error)) {
        loader_problem(loader, NULL, "%s", error.message);
        return NULL;
    }
    if (!names) {
        loader_problem(loader, NULL, "%s:1: the file must return a function, or for hooks a table of them", path);
        return NULL;
    }
    struct hooks *hooks = ARENA_NEW(arena, struct hooks);
    *hooks = (struct hooks){chunk, names};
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

/* Of the tokens, so that comments, layout and line endings do not count. */
uint64_t hooks_fingerprint(const struct hooks *hooks)
{
    struct arena arena = {0};
    struct tokens tokens = tokens_read(&arena, hooks->chunk->code);
    uint64_t fingerprint = 0;
    LIST_EACH (token, &tokens)
        fingerprint = text_hash(token->text, fingerprint);
    arena_free(&arena);
    return fingerprint;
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
