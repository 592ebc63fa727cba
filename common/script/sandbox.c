#include "common/script/sandbox.h"

#include "common/functions/unicode.h"
#include "common/script/internal.h"

/* The numbers are references into the registry. */
static struct {
    lua_State *lua;
    unsigned incarnation;
    int library;
    int rule_globals;
    int file_globals;
    uint32_t mark; /* of the scope that the globals and the allowance belong to */
    bool has_globals;
} sandbox;

/* The call under way. Lua's errors jump, so all that can raise one happens in a function that reads this. */
static struct job {
    struct scope *scope;
    struct chunk *chunk;
    struct text name;
    struct sandbox_arguments arguments;
    struct doc **result;
} job;

struct scope *binding_scope(void)
{
    return job.scope;
}

struct buffer *binding_scratch(void)
{
    static struct buffer scratch;
    buffer_clear(&scratch);
    return &scratch;
}

static lua_State *state(void)
{
    if (sandbox.lua)
        return sandbox.lua;
    lua_State *lua = sandbox.lua = limits_new_state();
    sandbox.incarnation++;
    sandbox.mark = 0;
    view_open(lua);
    library_push(lua);
    globals_push_for_rules(lua, 1);
    sandbox.rule_globals = luaL_ref(lua, LUA_REGISTRYINDEX);
    globals_push_for_files(lua, 1);
    sandbox.file_globals = luaL_ref(lua, LUA_REGISTRYINDEX);
    sandbox.library = luaL_ref(lua, LUA_REGISTRYINDEX);
    return lua;
}

static void push_registered(lua_State *lua, int reference)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, reference);
}

bool sandbox_has_function(struct text name)
{
    lua_State *lua = state();
    push_registered(lua, sandbox.library);
    binding_push_text(lua, name);
    bool found = lua_rawget(lua, -2) == LUA_TFUNCTION;
    lua_pop(lua, 2);
    return found;
}

/* Lua cuts long file names short, so every chunk has a short name, which is replaced in its messages. */
#define FILE_NAME "file"
#define RULE_NAME "rule"

static void push_chunk(lua_State *lua, struct chunk *chunk)
{
    if (chunk->state != sandbox.incarnation) {
        const char *name = chunk->file ? "=" FILE_NAME : "=" RULE_NAME;
        if (luaL_loadbufferx(lua, chunk->code.bytes, chunk->code.length, name, "t") != LUA_OK)
            lua_error(lua);
        push_registered(lua, chunk->file ? sandbox.file_globals : sandbox.rule_globals);
        lua_setupvalue(lua, -2, 1);
        chunk->reference = luaL_ref(lua, LUA_REGISTRYINDEX);
        chunk->state = sandbox.incarnation;
    }
    push_registered(lua, chunk->reference);
}

static void replace_words(struct error *error, const char *old, const char *new)
{
    const char *at = strstr(error->message, old);
    if (at)
        error_format(error, "%.*s%s%s", (int)(at - error->message), error->message, new, at + strlen(old));
}

static void describe_failure(lua_State *lua, struct error *error)
{
    struct text message = text_of(lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : NULL);
    message = message.length ? text_shorten(message, sizeof error->message / 2) : TEXT("error() was given no text");
    message.length = unicode_valid_length(message);
    const struct chunk *chunk = job.chunk;
    if (chunk && chunk->file) {
        bool placed = text_starts_with(message, FILE_NAME ":");
        message = placed ? text_after(message, strlen(FILE_NAME)) : message;
        error_format(error, "%s%s%.*s", chunk->file, placed ? "" : ": ", TEXT_ARGUMENTS(message));
    } else if (text_starts_with(message, RULE_NAME ":")) {
        message = text_after(message, strlen(RULE_NAME ":"));
        struct text line = text_cut(&message, ':');
        if (chunk && memchr(chunk->code.bytes, '\n', chunk->code.length))
            error_format(error, "line %.*s of its Lua:%.*s", TEXT_ARGUMENTS(line), TEXT_ARGUMENTS(message));
        else
            error_format(error, "%.*s", TEXT_ARGUMENTS(text_trim(message)));
    } else {
        error_format(error, "%.*s", TEXT_ARGUMENTS(message));
    }
    replace_words(error, "light userdata", "table");
    replace_words(error, "a userdata value", "a table, decimal or null");
    replace_words(error, "attempt to call a nil value (global ", "there is no such function (");
    if (chunk && !chunk->file)
        replace_words(error, "(global '", "(field '");
}

static void enter_scope(lua_State *lua, struct scope *scope)
{
    if (sandbox.mark != scope->mark && sandbox.has_globals) {
        push_registered(lua, sandbox.rule_globals);
        push_registered(lua, sandbox.file_globals);
        globals_clear(lua, 1);
        globals_clear(lua, 2);
        lua_settop(lua, 0);
    }
    if (sandbox.mark != scope->mark || scope->over_limit)
        limits_reset(lua, scope);
    sandbox.mark = scope->mark;
    scope->over_limit = false;
    view_forget_reads();
}

static bool run(lua_CFunction function, struct error *error)
{
    lua_State *lua = state();
    struct scope *scope = job.scope;
    enter_scope(lua, scope);
    enum limits_outcome outcome = limits_run(lua, function);
    sandbox.has_globals = scope->has_globals;
    if (outcome == LIMITS_RETURNED)
        return true;
    view_abandon();
    scope->over_limit = outcome != LIMITS_FAILED;
    const char *file = job.chunk ? job.chunk->file : NULL;
    if (scope->over_limit)
        error_format(error, "%s%s%s", file ? file : "", file ? ": " : "", limits_reason());
    else
        describe_failure(lua, error);
    if (outcome == LIMITS_ABANDONED) {
        sandbox.lua = NULL;
        return false;
    }
    lua_settop(lua, 0);
    if (scope->over_limit)
        lua_gc(lua, LUA_GCCOLLECT);
    return false;
}

static int compile(lua_State *lua)
{
    push_chunk(lua, job.chunk);
    return 0;
}

bool sandbox_compile(struct chunk *chunk, struct error *error)
{
    struct scope scope = scope_open(&(struct arena){0}, NULL, NULL);
    job = (struct job){.scope = &scope, .chunk = chunk};
    bool compiled = run(compile, error);
    job.scope = NULL;
    return compiled;
}

/* Calls the function at the bottom of the stack with what stands above it, and the job's arguments. */
static void call_with_arguments(lua_State *lua)
{
    const struct sandbox_arguments *arguments = &job.arguments;
    luaL_checkstack(lua, (int)(arguments->position_count + arguments->doc_count) + LUA_MINSTACK, NULL);
    for (size_t i = 0; i < arguments->position_count; i++)
        lua_pushinteger(lua, (lua_Integer)arguments->positions[i]);
    for (size_t i = 0; i < arguments->doc_count; i++)
        view_push_field(lua, TEXT("item"), &arguments->docs[i]);
    lua_call(lua, lua_gettop(lua) - 1, 1);
    if (job.result)
        *job.result = binding_to_doc(lua, 1);
    view_settle(lua);
}

static int evaluate(lua_State *lua)
{
    push_chunk(lua, job.chunk);
    push_registered(lua, sandbox.library);
    call_with_arguments(lua);
    if (job.result && !*job.result && view_read_only_nulls())
        *job.result = doc_null();
    return 0;
}

bool sandbox_evaluate(struct scope *scope, struct chunk *chunk, struct sandbox_arguments arguments, struct doc **result,
                      struct error *error)
{
    job = (struct job){.scope = scope, .chunk = chunk, .arguments = arguments, .result = result};
    return run(evaluate, error);
}

/* A file runs anew for each call, so that its locals cannot carry anything from one record to the next. */
static int run_file(lua_State *lua)
{
    push_chunk(lua, job.chunk);
    lua_call(lua, 0, 1);
    return lua_type(lua, 1);
}

static int call(lua_State *lua)
{
    run_file(lua);
    if (job.name.length) {
        lua_getfield(lua, 1, job.name.bytes);
        lua_remove(lua, 1);
    }
    call_with_arguments(lua);
    return 0;
}

bool sandbox_call(struct scope *scope, struct chunk *file, const char *name, struct sandbox_arguments arguments,
                  struct doc **result, struct error *error)
{
    job = (struct job){.scope = scope, .chunk = file, .name = text_of(name), .arguments = arguments, .result = result};
    return run(call, error);
}

static int list_functions(lua_State *lua)
{
    struct arena *arena = job.scope->arena;
    int type = run_file(lua);
    view_settle(lua);
    *job.result = type == LUA_TFUNCTION ? doc_boolean(true) : type == LUA_TTABLE ? doc_array(arena, 0) : NULL;
    for (lua_pushnil(lua); type == LUA_TTABLE && lua_next(lua, 1); lua_pop(lua, 1))
        if (lua_type(lua, -2) == LUA_TSTRING && lua_isfunction(lua, -1))
            doc_push(arena, *job.result, binding_to_doc(lua, -2));
    return 0;
}

bool sandbox_list_functions(struct scope *scope, struct chunk *file, struct doc **names, struct error *error)
{
    job = (struct job){.scope = scope, .chunk = file, .result = names};
    return run(list_functions, error);
}

static int read_global(lua_State *lua)
{
    push_registered(lua, sandbox.rule_globals);
    binding_push_text(lua, job.name);
    if (lua_rawget(lua, 1) != LUA_TNIL && !lua_isfunction(lua, 2))
        *job.result = binding_to_doc(lua, 2);
    return 0;
}

bool sandbox_read_global(struct scope *scope, struct text name, struct doc **value, struct error *error)
{
    job = (struct job){.scope = scope, .name = name, .result = value};
    return run(read_global, error);
}
