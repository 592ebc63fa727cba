/*
 * Arithmetic on text, as in "19.99" * 3. APIs send money as text, so this is common, and Lua's own way, through
 * strtod(), is slow. Whatever is not a plain amount is left to Lua. Also here: equality of decimals and numbers.
 */
#include "common/base/memory.h"
#include "common/doc/number.h"
#include "common/functions/decimal.h"
#include "common/script/internal.h"

#include <float.h>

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

/* See token_may_compare_decimals(). A decimal with more digits than a number holds stays, to be compared exactly. */
static int make_comparable(lua_State *lua)
{
    lua_settop(lua, lua_rawequal(lua, 1, lua_upvalueindex(1)) ? 2 : 1);
    struct decimal decimal;
    if (lua_type(lua, -1) != LUA_TUSERDATA || !decimal_parse(binding_text(lua, -1), &decimal))
        return 1;
    decimal = decimal_reduced(&decimal);
    int64_t integer = 0;
    if (decimal_to_integer(&decimal, &integer))
        lua_pushinteger(lua, integer);
    else if (decimal_digit_count(&decimal) <= DBL_DIG)
        lua_pushnumber(lua, number_to_double(decimal_text(&decimal, (char[DECIMAL_TEXT_BYTES]){0})));
    return 1;
}

static void add_comparable(lua_State *lua)
{
    lua_newuserdatauv(lua, 0, 0);
    lua_newtable(lua);
    lua_pushvalue(lua, -2);
    lua_pushcclosure(lua, make_comparable, 1);
    lua_setfield(lua, -2, "__bor");
    lua_setmetatable(lua, -2);
    lua_setfield(lua, -2, "_comparable");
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
    add_comparable(lua);
}
