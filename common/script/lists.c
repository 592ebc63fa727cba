/* map, filter, reduce, sum, join and split. Each takes its list or text first, and gives nil for nil. */
#include "common/script/internal.h"
#include "common/script/sandbox.h"

enum { LIST = 1, FUNCTION = 2 };

/* A table's length reaches past its holes, so that join({ a, nil, c }) loses nothing. */
static lua_Integer list_length(lua_State *lua)
{
    const struct doc *view = view_at(lua, LIST);
    if (view ? view->kind == DOC_OBJECT && view->length : !lua_istable(lua, LIST))
        luaL_argerror(lua, LIST, lua_pushfstring(lua, "a list is needed, not %s", convert_kind_name(lua, LIST)));
    if (view)
        return view->length;
    lua_Integer length = 0;
    for (lua_pushnil(lua); lua_next(lua, LIST); lua_pop(lua, 1))
        if (lua_isinteger(lua, -2) && lua_tointeger(lua, -2) > length)
            length = lua_tointeger(lua, -2);
    return length;
}

static void check_function(lua_State *lua)
{
    luaL_argcheck(lua, lua_isfunction(lua, FUNCTION), FUNCTION,
                  "a function is needed; wrap a named one, as in function(x) return trim(x) end");
}

/* Says whether the item is there. A null is pushed as nil. */
static bool push_item(lua_State *lua, lua_Integer position)
{
    binding_spend(lua, 1);
    lua_geti(lua, LIST, position);
    if (!binding_is_nil(lua, -1))
        return true;
    lua_pop(lua, 1);
    lua_pushnil(lua);
    return false;
}

/* Pushes what the function makes of an item. One written in Lua also gets the position. */
static void push_result(lua_State *lua, lua_Integer position)
{
    bool positioned = !lua_iscfunction(lua, FUNCTION);
    lua_pushvalue(lua, FUNCTION);
    push_item(lua, position);
    if (positioned)
        lua_pushinteger(lua, position);
    lua_call(lua, 1 + positioned, 1);
}

/* Pops a value into the list below it. Nil would leave a hole, so it becomes null. */
static void set_item(lua_State *lua, lua_Integer position)
{
    if (lua_isnil(lua, -1)) {
        lua_pop(lua, 1);
        view_push_constant(lua, doc_null());
    }
    lua_rawseti(lua, -2, position);
}

static int map(lua_State *lua)
{
    if (binding_is_nil(lua, LIST))
        return binding_give_nil(lua);
    lua_Integer length = list_length(lua);
    check_function(lua);
    binding_push_list(lua, (int)(length % SANDBOX_MOST_BYTES));
    for (lua_Integer position = 1; position <= length; position++) {
        push_result(lua, position);
        set_item(lua, position);
    }
    return 1;
}

static int filter(lua_State *lua)
{
    if (binding_is_nil(lua, LIST))
        return binding_give_nil(lua);
    lua_Integer length = list_length(lua);
    check_function(lua);
    if (lua_istable(lua, LIST))
        binding_push_list(lua, 0);
    else /* a view of a view, which keeps its nulls and digits */
        binding_push_doc(lua, doc_array(binding_scope()->arena, 0));
    struct doc *view = view_at(lua, -1);
    for (lua_Integer position = 1, count = 0; position <= length; position++) {
        push_result(lua, position);
        bool kept = lua_toboolean(lua, -1) && !binding_is_nil(lua, -1);
        lua_pop(lua, 1);
        if (kept && view) {
            view_copy_item(lua, LIST, (size_t)position - 1, view);
        } else if (kept) {
            push_item(lua, position);
            set_item(lua, ++count);
        }
    }
    return 1;
}

static int reduce(lua_State *lua)
{
    if (binding_is_nil(lua, LIST))
        return binding_give_nil(lua);
    lua_Integer length = list_length(lua);
    check_function(lua);
    lua_Integer position = 1;
    if (lua_gettop(lua) == FUNCTION) /* without a start, the first item is one */
        push_item(lua, position++);
    lua_settop(lua, FUNCTION + 1);
    for (; position <= length; position++) {
        lua_pushvalue(lua, FUNCTION);
        lua_insert(lua, -2);
        push_item(lua, position);
        lua_call(lua, 2, 1);
    }
    return 1;
}

static int sum(lua_State *lua)
{
    if (binding_is_nil(lua, LIST))
        return binding_give_nil(lua);
    lua_Integer length = list_length(lua);
    bool mapped = lua_gettop(lua) >= FUNCTION;
    if (mapped)
        check_function(lua);
    lua_pushinteger(lua, 0);
    for (lua_Integer position = 1; position <= length; position++) {
        if (mapped)
            push_result(lua, position);
        else
            push_item(lua, position);
        if (binding_is_nil(lua, -1))
            lua_pop(lua, 1);
        else
            lua_arith(lua, LUA_OPADD);
    }
    return 1;
}

static int join(lua_State *lua)
{
    if (binding_is_nil(lua, LIST))
        return binding_give_nil(lua);
    lua_Integer length = list_length(lua);
    struct text separator = binding_is_nil(lua, 2) ? TEXT("") : binding_text(lua, 2);
    luaL_Buffer joined;
    luaL_buffinit(lua, &joined);
    for (lua_Integer position = 1, count = 0; position <= length; position++) {
        bool present = push_item(lua, position);
        struct text text = present ? binding_text(lua, -1) : TEXT("");
        lua_pop(lua, 1); /* the list, the record or the arena still holds the text, unless it is a view's string */
        const struct doc *item = doc_at(view_at(lua, LIST), (size_t)position - 1);
        text = doc_is(item, DOC_STRING) || doc_is(item, DOC_NUMBER) ? doc_text(item) : text;
        if (present && count++)
            luaL_addlstring(&joined, separator.bytes, separator.length);
        luaL_addlstring(&joined, text.bytes, text.length);
    }
    luaL_pushresult(&joined);
    return 1;
}

static int split(lua_State *lua)
{
    if (binding_is_nil(lua, 1))
        return binding_give_nil(lua);
    struct text rest = binding_text(lua, 1);
    luaL_argcheck(lua, !binding_is_nil(lua, 2), 2, "a separator is needed");
    struct text separator = binding_text(lua, 2);
    binding_push_list(lua, 0);
    lua_Integer count = 0;
    for (bool more = rest.length; more;) {
        binding_spend(lua, 1);
        size_t length = 1; /* the empty separator splits into characters */
        if (separator.length) {
            const char *found = memmem(rest.bytes, rest.length, separator.bytes, separator.length);
            length = found ? (size_t)(found - rest.bytes) : rest.length;
        }
        while (!separator.length && length < rest.length && ((unsigned char)rest.bytes[length] & 0xC0) == 0x80)
            length++;
        lua_pushlstring(lua, rest.bytes, length);
        lua_rawseti(lua, -2, ++count);
        more = length < rest.length;
        rest = text_after(rest, more ? length + separator.length : 0);
    }
    return 1;
}

void lists_open(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"map", map}, {"filter", filter}, {"reduce", reduce}, {"sum", sum}, {"join", join}, {"split", split}, {0}};
    luaL_setfuncs(lua, functions, 0);
}
