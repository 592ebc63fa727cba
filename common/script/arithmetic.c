/*
 * Arithmetic on text, as in "19.99" * 3. APIs send money as text, so this is common, and Lua's own way, through
 * strtod(), is slow. Whatever is not a plain amount is left to Lua.
 */
#include "common/base/memory.h"
#include "common/doc/number.h"
#include "common/script/internal.h"

static bool push_operand(lua_State *lua, int index)
{
    if (lua_type(lua, index) == LUA_TNUMBER) {
        lua_pushvalue(lua, index);
        return true;
    }
    struct text text;
    text.bytes = lua_tolstring(lua, index, &text.length);
    if (!doc_is_number_text(text))
        return false;
    int64_t integer = 0;
    if (number_is_whole_text(text) && text_to_integer(text, &integer))
        lua_pushinteger(lua, integer);
    else
        lua_pushnumber(lua, number_to_double(text));
    return true;
}

/* Its upvalues are the operator, and Lua's function for it. */
static int calculate(lua_State *lua)
{
    if (push_operand(lua, 1) && push_operand(lua, 2)) {
        lua_arith(lua, (int)lua_tointeger(lua, lua_upvalueindex(1)));
        return 1;
    }
    lua_settop(lua, 2);
    return lua_tocfunction(lua, lua_upvalueindex(2))(lua);
}

void arithmetic_open(lua_State *lua)
{
    static const struct {
        const char *event;
        int code;
    } operators[] = {{"__add", LUA_OPADD}, {"__sub", LUA_OPSUB}, {"__mul", LUA_OPMUL}, {"__div", LUA_OPDIV}};
    lua_pushliteral(lua, "");
    lua_getmetatable(lua, -1);
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        lua_pushinteger(lua, operators[i].code);
        lua_getfield(lua, -2, operators[i].event);
        lua_pushcclosure(lua, calculate, 2);
        lua_setfield(lua, -2, operators[i].event);
    }
    lua_pop(lua, 2);
}
