#include "common/script/internal.h"

static bool is_listed(const char *key, const char *const *names, int count)
{
    while (count && strcmp(key, names[count - 1]) != 0)
        count--;
    return count;
}

int binding_push_parts(lua_State *lua, const char *const *names, int count)
{
    if (!binding_is_table(lua, 1))
        luaL_argerror(lua, 1,
                      lua_pushfstring(lua, "a table such as { %s = ... } is needed, not %s", names[0],
                                      convert_kind_name(lua, 1)));
    lua_settop(lua, 1);
    for (lua_pushnil(lua); lua_istable(lua, 1) && lua_next(lua, 1); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) == LUA_TSTRING && is_listed(lua_tostring(lua, -2), names, count))
            continue;
        lua_pushfstring(lua, "\"%s\" is not one of its parts:", luaL_tolstring(lua, -2, NULL));
        for (int i = 0; i < count; i++)
            lua_pushfstring(lua, i ? ", %s" : " %s", names[i]);
        lua_concat(lua, count + 1);
        luaL_argerror(lua, 1, lua_tostring(lua, -1));
    }
    lua_settop(lua, 1);
    for (int i = 0; i < count; i++)
        lua_getfield(lua, 1, names[i]);
    return 2;
}
