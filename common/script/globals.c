/*
 * What a name means when it is not local. A table holds the globals that the scope's scripts have assigned; behind it
 * stand the record's fields for a rule, and the library for a file.
 */
#include "common/script/internal.h"

#define LIBRARY lua_upvalueindex(1)

static struct text name_at(lua_State *lua, int index)
{
    struct text name;
    name.bytes = luaL_checklstring(lua, index, &name.length);
    return name;
}

static struct doc **record_named(struct text name)
{
    struct scope *scope = binding_scope();
    return text_equal(name, TEXT("sourcedoc"))   ? &scope->source
           : text_equal(name, TEXT("targetdoc")) ? &scope->target
                                                 : NULL;
}

static int read_in_file(lua_State *lua)
{
    if (text_equal(name_at(lua, 2), TEXT("settings")))
        view_push_constant(lua, binding_scope()->settings);
    else
        lua_rawget(lua, LIBRARY);
    return 1;
}

static int read_in_rule(lua_State *lua)
{
    struct scope *scope = binding_scope();
    struct text name = name_at(lua, 2);
    if (text_equal(name, TEXT("settings")) || text_equal(name, TEXT("null")))
        return read_in_file(lua);
    struct doc **slot = record_named(name);
    if (!slot && !view_push_stand_in(lua, scope->source)) {
        scope->source = scope_own(scope, scope->source);
        slot = doc_slot(scope->source, name);
    } else if (!slot) { /* this script has assigned a table to sourcedoc */
        lua_getfield(lua, -1, name.bytes);
        return 1;
    }
    lua_pushvalue(lua, 2);
    if (slot || lua_rawget(lua, LIBRARY) != LUA_TUSERDATA)
        view_push_field(lua, name, slot);
    return 1;
}

static int assign_in_file(lua_State *lua)
{
    binding_scope()->has_globals = true;
    lua_rawset(lua, 1);
    return 0;
}

static int assign_in_rule(lua_State *lua)
{
    struct text name = name_at(lua, 2);
    struct doc **record = record_named(name);
    if (record) {
        view_store(lua, record);
        return 0;
    }
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, LIBRARY) == LUA_TFUNCTION && lua_isfunction(lua, 3))
        return luaL_error(lua, "there is already a function called %s; choose another name", name.bytes);
    lua_pop(lua, 1);
    return assign_in_file(lua);
}

static void push_globals(lua_State *lua, int library, lua_CFunction read, lua_CFunction assign)
{
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushvalue(lua, library);
    luaL_setfuncs(lua, (const luaL_Reg[]){{"__index", read}, {"__newindex", assign}, {0}}, 1);
    lua_setmetatable(lua, -2);
}

void globals_push_for_rules(lua_State *lua, int library)
{
    push_globals(lua, library, read_in_rule, assign_in_rule);
}

void globals_push_for_files(lua_State *lua, int library)
{
    push_globals(lua, library, read_in_file, assign_in_file);
}

void globals_clear(lua_State *lua, int globals)
{
    for (lua_pushnil(lua); lua_next(lua, globals);) {
        lua_copy(lua, -2, -1);
        lua_pushnil(lua);
        lua_rawset(lua, globals);
    }
}
