/* All that a script can call. What is not listed here does not exist in the sandbox. */
#include "common/base/memory.h"
#include "common/script/internal.h"

#include <lualib.h>

/* Each adds its functions to the table on top of the stack. */
static void (*const openers[])(lua_State *lua) = {
    limits_open, iteration_open, lists_open, arithmetic_open, numbers_open, texts_open, dates_open, codecs_open,
};

static const char *const base_functions[] = {"assert", "error", "select", "tonumber", "tostring"};

static const luaL_Reg standard_libraries[] = {
    {"math", luaopen_math}, {"string", luaopen_string}, {"table", luaopen_table}, {"utf8", luaopen_utf8}};

static int type_of(lua_State *lua)
{
    luaL_checkany(lua, 1);
    const struct doc *view = view_at(lua, 1);
    lua_pushstring(lua, !view ? luaL_typename(lua, 1) : view == doc_null() ? "null" : "table");
    return 1;
}

/* For rules: the first argument if it is a function, and otherwise the second. */
static int prefer_function(lua_State *lua)
{
    lua_settop(lua, lua_isfunction(lua, 1) ? 1 : 2);
    return 1;
}

static int refuse_change(lua_State *lua)
{
    return luaL_error(lua, "a library cannot be changed; use a local function");
}

/* Replaces the table on top of the stack with a front for it, so that no record can leave anything in it. */
static void protect(lua_State *lua)
{
    lua_newuserdatauv(lua, 0, 0);
    lua_createtable(lua, 0, 3);
    lua_rotate(lua, -3, -1);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, refuse_change);
    lua_setfield(lua, -2, "__newindex");
    lua_pushliteral(lua, "library");
    lua_setfield(lua, -2, "__name");
    lua_setmetatable(lua, -2);
}

static void protect_tables(lua_State *lua, int library)
{
    for (lua_pushnil(lua); lua_next(lua, library); lua_pop(lua, 1)) {
        if (!lua_istable(lua, -1))
            continue;
        lua_pushvalue(lua, -2);
        lua_pushvalue(lua, -2);
        protect(lua);
        lua_rawset(lua, library);
    }
}

void library_push(lua_State *lua)
{
    lua_newtable(lua);
    int library = lua_gettop(lua);
    luaL_requiref(lua, LUA_GNAME, luaopen_base, false);
    for (size_t i = 0; i < COUNT_OF(base_functions); i++) {
        lua_getfield(lua, -1, base_functions[i]);
        lua_setfield(lua, library, base_functions[i]);
    }
    lua_pop(lua, 1);
    for (size_t i = 0; i < COUNT_OF(standard_libraries); i++) {
        luaL_requiref(lua, standard_libraries[i].name, standard_libraries[i].func, false);
        lua_setfield(lua, library, standard_libraries[i].name);
    }
    luaL_setfuncs(lua, (const luaL_Reg[]){{"type", type_of}, {"_prefer_function", prefer_function}, {0}}, 0);
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        openers[i](lua);
    protect_tables(lua, library);
    view_push_constant(lua, doc_null());
    lua_setfield(lua, library, "null");
}
