/*
 * Lua's hook counts instructions and its allocator counts bytes, but neither sees a pattern that backtracks for
 * years inside one C function. So a timer also counts the thread's CPU time. It first asks Lua to stop through the
 * hook. If one of the functions that are known to loop does not come back, the timer jumps out of it, and the state,
 * which may be torn, is freed block by block without being looked at.
 */
#include "common/base/memory.h"
#include "common/script/internal.h"
#include "common/script/sandbox.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

enum { HOOK_INSTRUCTIONS = 1000, TICK_MS = 25, TICKS_BEFORE_JUMP = 3, RECORD_COPIES = 8 };

/* The heap is small and nearly all of it is the library, which each collection would visit again. */
enum { COLLECT_AT_PERCENT = 400 };

/* After passing a limit, a record's other rules get this little, so that their errors are reported too. */
enum { GRACE_INSTRUCTIONS = 200000, GRACE_TICKS = 2 };

struct block {
    TAILQ_ENTRY(block) neighbours;
};

static TAILQ_HEAD(, block) blocks = TAILQ_HEAD_INITIALIZER(blocks);
static size_t heap_bytes;

static struct {
    int64_t instructions_left;
    size_t most_arena_bytes;
    size_t borrowed_bytes;
    const char *passed;
} allowance;

/* Shared with the signal handler, which runs on this thread. */
static lua_State *volatile running;
static volatile sig_atomic_t ticks_left;
static volatile sig_atomic_t in_endless_function;
static volatile sig_atomic_t in_allocator;
static sigjmp_buf escape;

static const char too_long[] = "Lua passed the time limit of 0.6 s for one record; is a pattern or loop endless?";
static const char too_many[] = "Lua passed the limit of 50 million instructions for one record; is a loop endless?";
static const char too_large[] = "Lua passed the memory limit of 64 MB for one record";
static const char too_deep[] = "Lua passed the stack limit (stack overflow); does a function call itself without end?";

static void *allocate(void *unused __attribute__((unused)), void *old, size_t old_size, size_t size)
{
    old_size = old ? old_size : 0;
    if (size > old_size && size - old_size > SANDBOX_MOST_BYTES - heap_bytes)
        return NULL;
    in_allocator = true;
    struct block *block = old ? (struct block *)old - 1 : NULL;
    if (block)
        TAILQ_REMOVE(&blocks, block, neighbours);
    if (size) {
        block = block ? memory_resize(block, sizeof *block + size) : memory_allocate(sizeof *block + size);
        TAILQ_INSERT_HEAD(&blocks, block, neighbours);
    } else {
        free(block);
    }
    heap_bytes += size - old_size;
    in_allocator = false;
    return size ? block + 1 : NULL;
}

static void free_state(void)
{
    for (struct block *block = TAILQ_FIRST(&blocks), *next; block; block = next) {
        next = TAILQ_NEXT(block, neighbours);
        free(block);
    }
    TAILQ_INIT(&blocks);
    heap_bytes = 0;
}

static int stop(lua_State *lua, const char *reason)
{
    allowance.passed = allowance.passed ? allowance.passed : reason;
    lua_pushnil(lua);
    return lua_error(lua);
}

void binding_spend(lua_State *lua, size_t instructions)
{
    allowance.instructions_left -= (int64_t)instructions;
    if (allowance.instructions_left < 0)
        stop(lua, too_many);
    if (ticks_left <= 0)
        stop(lua, too_long);
    if (binding_scope()->arena->size + allowance.borrowed_bytes > allowance.most_arena_bytes)
        stop(lua, too_large);
}

void limits_count_bytes(size_t bytes)
{
    allowance.borrowed_bytes += bytes;
}

static void on_hook(lua_State *lua, lua_Debug *event __attribute__((unused)))
{
    binding_spend(lua, HOOK_INSTRUCTIONS);
    if (lua_getstack(lua, SANDBOX_MOST_NESTED_CALLS, &(lua_Debug){0}))
        stop(lua, too_deep);
}

static void on_tick(int signal __attribute__((unused)))
{
    if (!running || --ticks_left > 0)
        return;
    if (ticks_left <= -TICKS_BEFORE_JUMP && in_endless_function && !in_allocator)
        siglongjmp(escape, 1);
    lua_sethook(running, on_hook, LUA_MASKCALL | LUA_MASKCOUNT, 1); /* made to be called from a signal handler */
}

static void start_watchdog(void)
{
    struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_NODEFER};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM, ._sigev_un._tid = gettid()};
    struct timespec tick = {.tv_nsec = TICK_MS * 1000000L};
    static timer_t timer;
    if (sigaction(SIGVTALRM, &action, NULL) != 0 || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){tick, tick}, NULL) != 0) {
        perror("syncline: cannot start the timer that limits Lua");
        abort();
    }
}

lua_State *limits_new_state(void)
{
    static bool watched;
    if (!watched)
        start_watchdog();
    watched = true;
    lua_State *lua = lua_newstate(allocate, NULL);
    lua_gc(lua, LUA_GCINC, COLLECT_AT_PERCENT, 0, 0);
    return lua;
}

static void allow(lua_State *lua, const struct scope *scope, int64_t instructions, int ticks)
{
    allowance.instructions_left = instructions;
    /* The arena holds the record, and a large one needs room for its copies. */
    allowance.most_arena_bytes = scope->arena->size * (scope->over_limit ? 1 : RECORD_COPIES) + SANDBOX_MOST_BYTES;
    ticks_left = ticks;
    if (lua)
        lua_sethook(lua, on_hook, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
}

void limits_reset(lua_State *lua, const struct scope *scope)
{
    if (scope->over_limit)
        allow(lua, scope, GRACE_INSTRUCTIONS, GRACE_TICKS);
    else
        allow(lua, scope, SANDBOX_MOST_INSTRUCTIONS, SANDBOX_MOST_CPU_MS / TICK_MS);
}

/* Lua reports its own limits as ordinary errors. */
static const char *limit_behind(lua_State *lua, int status)
{
    if (allowance.passed || status == LUA_OK)
        return allowance.passed;
    if (status == LUA_ERRMEM)
        return too_large;
    bool overflow = lua_type(lua, -1) == LUA_TSTRING && strstr(lua_tostring(lua, -1), "stack overflow");
    return overflow || status == LUA_ERRERR ? too_deep : NULL;
}

enum limits_outcome limits_run(lua_State *lua, lua_CFunction function)
{
    allowance.passed = NULL;
    allowance.borrowed_bytes = 0;
    in_endless_function = false;
    if (sigsetjmp(escape, 0)) {
        running = NULL;
        allowance.passed = too_long;
        free_state();
        return LIMITS_ABANDONED;
    }
    running = lua;
    lua_pushcfunction(lua, function);
    int status = lua_pcall(lua, 0, 0, 0);
    running = NULL;
    allowance.passed = limit_behind(lua, status);
    return status == LUA_OK ? LIMITS_RETURNED : allowance.passed ? LIMITS_PASSED : LIMITS_FAILED;
}

const char *limits_reason(void)
{
    return allowance.passed;
}

/* Calls the function at `index` with all that follows it, and says whether it returned. Limits are not caught. */
static bool try_call(lua_State *lua, int index)
{
    sig_atomic_t was_in_endless_function = in_endless_function;
    int status = lua_pcall(lua, lua_gettop(lua) - index, LUA_MULTRET, 0);
    in_endless_function = was_in_endless_function;
    const char *limit = limit_behind(lua, status);
    if (limit)
        stop(lua, limit);
    luaL_checkstack(lua, 1, NULL);
    return status == LUA_OK;
}

static int limited_pcall(lua_State *lua)
{
    luaL_checkany(lua, 1);
    lua_pushboolean(lua, try_call(lua, 1));
    lua_insert(lua, 1);
    return lua_gettop(lua);
}

/* Lua would run the handler with the hook off, so here it runs after the failed call has ended. */
static int limited_xpcall(lua_State *lua)
{
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_pushvalue(lua, 2);
    lua_insert(lua, 1);
    lua_remove(lua, 3);
    bool returned = try_call(lua, 2);
    if (returned)
        lua_remove(lua, 1);
    else
        lua_call(lua, 1, 1);
    lua_pushboolean(lua, returned);
    lua_insert(lua, 1);
    return lua_gettop(lua);
}

static int call_endless_function(lua_State *lua);

static void mark_endless(lua_State *lua)
{
    lua_pushcclosure(lua, call_endless_function, 1);
}

static int call_endless_function(lua_State *lua)
{
    sig_atomic_t was_in_endless_function = in_endless_function;
    in_endless_function = true;
    int count = 0;
    if (lua_getupvalue(lua, lua_upvalueindex(1), 1)) { /* gmatch's iterator, which needs a frame of its own */
        lua_settop(lua, 0);
        lua_pushvalue(lua, lua_upvalueindex(1));
        lua_call(lua, 0, LUA_MULTRET);
        count = lua_gettop(lua);
    } else {
        count = lua_tocfunction(lua, lua_upvalueindex(1))(lua);
    }
    in_endless_function = was_in_endless_function;
    if (count == 1 && lua_iscfunction(lua, -1))
        mark_endless(lua);
    return count;
}

void limits_open(lua_State *lua)
{
    static const char *const endless[][2] = {{"string", "find"}, {"string", "match"}, {"string", "gmatch"},
                                             {"string", "gsub"}, {"string", "rep"},   {"table", "move"},
                                             {"table", "sort"},  {"table", "insert"}, {"table", "remove"}};
    for (size_t i = 0; i < COUNT_OF(endless); i++) {
        lua_getfield(lua, -1, endless[i][0]);
        lua_getfield(lua, -1, endless[i][1]);
        mark_endless(lua);
        lua_setfield(lua, -2, endless[i][1]);
        lua_pop(lua, 1);
    }
    luaL_setfuncs(lua, (const luaL_Reg[]){{"pcall", limited_pcall}, {"xpcall", limited_xpcall}, {0}}, 0);
}
