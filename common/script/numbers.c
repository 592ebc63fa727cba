/* decimal, round and prices. A decimal is a full userdata, and arithmetic with one makes a decimal of the other side.
 */
#include "common/functions/prices.h"
#include "common/script/internal.h"

enum { LONGEST_QUOTE = 60 };

/* Every function here has the metatable of decimals as its first upvalue. */
#define METATABLE lua_upvalueindex(1)

static const struct decimal *decimal_at(lua_State *lua, int index)
{
    if (lua_type(lua, index) != LUA_TUSERDATA || !lua_getmetatable(lua, index))
        return NULL;
    bool is_decimal = lua_rawequal(lua, -1, METATABLE);
    lua_pop(lua, 1);
    return is_decimal ? lua_touserdata(lua, index) : NULL;
}

static struct decimal to_decimal(lua_State *lua, int index)
{
    const struct decimal *given = decimal_at(lua, index);
    if (given)
        return *given;
    if (lua_isinteger(lua, index))
        return decimal_of_integer(lua_tointeger(lua, index));
    if (lua_type(lua, index) != LUA_TNUMBER && lua_type(lua, index) != LUA_TSTRING)
        luaL_error(lua, "a number is needed, not %s", convert_kind_name(lua, index));
    struct decimal number;
    struct text text = binding_text(lua, index);
    if (!decimal_parse(text, &number)) {
        binding_push_text(lua, text_shorten(text, LONGEST_QUOTE));
        luaL_error(lua, "\"%s\" is not a decimal number such as 1234.50, of at most %d digits", lua_tostring(lua, -1),
                   DECIMAL_MOST_DIGITS);
    }
    return number;
}

static int push_decimal(lua_State *lua, const struct decimal *number)
{
    *(struct decimal *)lua_newuserdatauv(lua, sizeof *number, 0) = *number;
    lua_pushvalue(lua, METATABLE);
    lua_setmetatable(lua, -2);
    return 1;
}

static int refuse_size(lua_State *lua)
{
    return luaL_error(lua, "a decimal can have at most %d digits", DECIMAL_MOST_DIGITS);
}

static int calculate(lua_State *lua,
                     bool (*operation)(const struct decimal *, const struct decimal *, struct decimal *))
{
    struct decimal left = to_decimal(lua, 1), right = to_decimal(lua, 2);
    if (operation == decimal_divide && decimal_is_zero(&right))
        return luaL_error(lua, "a decimal cannot be divided by zero");
    return operation(&left, &right, &left) ? push_decimal(lua, &left) : refuse_size(lua);
}

static int add(lua_State *lua)
{
    return calculate(lua, decimal_add);
}

static int subtract(lua_State *lua)
{
    return calculate(lua, decimal_subtract);
}

static int multiply(lua_State *lua)
{
    return calculate(lua, decimal_multiply);
}

static int divide(lua_State *lua)
{
    return calculate(lua, decimal_divide);
}

static int negate(lua_State *lua)
{
    struct decimal number = to_decimal(lua, 1);
    number.word_count = -number.word_count;
    return push_decimal(lua, &number);
}

static int compare(lua_State *lua)
{
    struct decimal left = to_decimal(lua, 1), right = to_decimal(lua, 2);
    return decimal_compare(&left, &right);
}

static int is_equal(lua_State *lua)
{
    lua_pushboolean(lua, compare(lua) == 0);
    return 1;
}

static int is_below(lua_State *lua)
{
    lua_pushboolean(lua, compare(lua) < 0);
    return 1;
}

static int is_at_most(lua_State *lua)
{
    lua_pushboolean(lua, compare(lua) <= 0);
    return 1;
}

/* Replaces the decimals among the arguments with their digits. */
static int spell_arguments(lua_State *lua)
{
    for (int index = lua_gettop(lua); index > 0; index--) {
        const struct decimal *number = decimal_at(lua, index);
        char room[DECIMAL_TEXT_BYTES];
        if (number) {
            binding_push_text(lua, decimal_text(number, room));
            lua_replace(lua, index);
        }
    }
    return lua_gettop(lua);
}

static int concatenate(lua_State *lua)
{
    lua_concat(lua, spell_arguments(lua));
    return 1;
}

/* Lua's own functions take digits for a number. The second upvalue is one of them. */
static int call_with_digits(lua_State *lua)
{
    int count = spell_arguments(lua);
    lua_pushvalue(lua, lua_upvalueindex(2));
    lua_insert(lua, 1);
    lua_call(lua, count, 1);
    return 1;
}

static int decimal(lua_State *lua)
{
    if (binding_is_nil(lua, 1))
        return binding_give_nil(lua);
    struct decimal number = to_decimal(lua, 1);
    return push_decimal(lua, &number);
}

static int round_to(lua_State *lua)
{
    if (binding_is_nil(lua, 1))
        return binding_give_nil(lua);
    struct decimal number = to_decimal(lua, 1);
    lua_Integer places = luaL_optinteger(lua, 2, 0);
    return places == (int)places && decimal_round(&number, (int)places, &number) ? push_decimal(lua, &number)
                                                                                 : refuse_size(lua);
}

static int prices(lua_State *lua)
{
    if (binding_is_nil(lua, 1))
        return binding_give_nil(lua);
    struct prices given = {0};
    int first = binding_push_parts(lua, price_part_names, PRICE_PARTS);
    for (int part = 0; part < PRICE_PARTS; part++) {
        given.known[part] = !binding_is_nil(lua, first + part);
        if (given.known[part])
            given.value[part] = to_decimal(lua, first + part);
    }
    struct prices all = given;
    struct error error;
    if (!prices_default_rate(&all, doc_get(binding_scope()->settings, TEXT("tax_rate")), &error) ||
        !prices_complete(&all, PRICE_CENT_PLACES, &error) || !prices_check(&given, &all, &error))
        return luaL_error(lua, "%s", error.message);
    if (!all.known[PRICE_NET] || !all.known[PRICE_GROSS])
        return binding_give_nil(lua);
    lua_createtable(lua, 0, PRICE_PARTS);
    for (int part = 0; part < PRICE_PARTS; part++)
        if (all.known[part] && push_decimal(lua, &all.value[part]))
            lua_setfield(lua, -2, price_part_names[part]);
    return 1;
}

/* Wraps a function in the table on top of the stack. */
static void teach_decimals(lua_State *lua, int metatable, const char *name)
{
    lua_pushvalue(lua, metatable);
    lua_getfield(lua, -2, name);
    lua_pushcclosure(lua, call_with_digits, 2);
    lua_setfield(lua, -2, name);
}

void numbers_open(lua_State *lua)
{
    static const luaL_Reg methods[] = {{"__add", add},
                                       {"__sub", subtract},
                                       {"__mul", multiply},
                                       {"__div", divide},
                                       {"__unm", negate},
                                       {"__eq", is_equal},
                                       {"__lt", is_below},
                                       {"__le", is_at_most},
                                       {"__concat", concatenate},
                                       {"__tostring", spell_arguments},
                                       {0}};
    static const luaL_Reg functions[] = {{"decimal", decimal}, {"round", round_to}, {"prices", prices}, {0}};
    int library = lua_gettop(lua), metatable = library + 1;
    luaL_newmetatable(lua, "decimal");
    lua_pushvalue(lua, metatable);
    luaL_setfuncs(lua, methods, 1);
    lua_pushvalue(lua, library);
    lua_pushvalue(lua, metatable);
    luaL_setfuncs(lua, functions, 1);
    teach_decimals(lua, metatable, "tonumber");
    lua_getfield(lua, library, "string");
    teach_decimals(lua, metatable, "format");
    lua_getfield(lua, library, "math");
    teach_decimals(lua, metatable, "abs");
    teach_decimals(lua, metatable, "ceil");
    teach_decimals(lua, metatable, "floor");
    lua_settop(lua, library);
}
