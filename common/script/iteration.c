/*
 * pairs, ipairs and next, for views as well as tables. pairs takes a table's keys in sorted order, because a mapping
 * must give the same result in every process.
 */
#include "common/script/internal.h"

#include <stdlib.h>

struct key {
    int type;
    double number;
    struct text text;
    lua_Integer place; /* in the unsorted list */
};

static int compare_keys(const void *left, const void *right)
{
    const struct key *one = left;
    const struct key *other = right;
    if (one->type != other->type)
        return one->type - other->type;
    return one->number != other->number ? (one->number < other->number ? -1 : 1) : text_compare(one->text, other->text);
}

static void push_table_keys(lua_State *lua)
{
    struct buffer *list = binding_scratch();
    size_t count = 0;
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_next(lua, 1);) {
        struct key key = {.type = lua_type(lua, -2), .place = (lua_Integer)++count};
        if (key.type == LUA_TSTRING)
            key.text.bytes = lua_tolstring(lua, -2, &key.text.length);
        else
            key.number = key.type == LUA_TBOOLEAN ? lua_toboolean(lua, -2) : lua_tonumber(lua, -2);
        buffer_append(list, (struct text){(const char *)&key, sizeof key});
        lua_copy(lua, -2, -1);
        lua_rawseti(lua, -3, key.place);
        binding_spend(lua, 1);
    }
    struct key *keys = (struct key *)list->bytes;
    if (count)
        qsort(keys, count, sizeof *keys, compare_keys);
    lua_createtable(lua, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, -2, keys[i].place);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
}

static void push_key(lua_State *lua, const struct doc *view, size_t index)
{
    if (view->kind == DOC_ARRAY)
        lua_pushinteger(lua, (lua_Integer)index + 1);
    else
        binding_push_text(lua, view->members[index].key);
}

static void push_view_keys(lua_State *lua, const struct doc *view)
{
    lua_createtable(lua, (int)view->length, 0);
    for (uint32_t i = 0; i < view->length; i++) {
        push_key(lua, view, i);
        lua_rawseti(lua, -2, i + 1);
    }
}

/* Follows the key on top of the stack with its value in the first argument, or pops it if that is nil. */
static bool add_value(lua_State *lua)
{
    lua_pushvalue(lua, -1);
    if (lua_gettable(lua, 1) != LUA_TNIL)
        return true;
    lua_pop(lua, 2);
    return false;
}

/* Its upvalues are the keys, and how many have been visited. */
static int next_pair(lua_State *lua)
{
    lua_Integer visited = lua_tointeger(lua, lua_upvalueindex(2));
    while (lua_rawgeti(lua, lua_upvalueindex(1), ++visited) != LUA_TNIL) {
        if (add_value(lua)) {
            lua_pushinteger(lua, visited);
            lua_replace(lua, lua_upvalueindex(2));
            return 2;
        }
    }
    return 1;
}

static void check_table(lua_State *lua)
{
    luaL_argexpected(lua, binding_is_nil(lua, 1) || binding_is_table(lua, 1), 1, "table");
}

static int pairs(lua_State *lua)
{
    check_table(lua);
    lua_settop(lua, 1);
    if (lua_istable(lua, 1))
        push_table_keys(lua);
    else
        push_view_keys(lua, lua_isnil(lua, 1) ? doc_null() : view_at(lua, 1));
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_pair, 2);
    lua_pushvalue(lua, 1);
    return 2;
}

/* A null in an array reads as nil, but does not end it. */
static int next_item(lua_State *lua)
{
    lua_Integer position = (lua_Integer)((lua_Unsigned)luaL_checkinteger(lua, 2) + 1);
    const struct doc *view = view_at(lua, 1);
    if (view && !doc_at(view, (size_t)position - 1))
        return 0;
    lua_pushinteger(lua, position);
    return lua_geti(lua, 1, position) == LUA_TNIL && !view ? 0 : 2;
}

static int ipairs(lua_State *lua)
{
    check_table(lua);
    lua_settop(lua, 1);
    lua_pushcfunction(lua, next_item);
    lua_insert(lua, 1);
    lua_pushinteger(lua, 0);
    return 3;
}

/* How many of a view's children come up to and with the key in the second argument. */
static size_t count_through_key(lua_State *lua, const struct doc *view)
{
    if (lua_isnil(lua, 2))
        return 0;
    if (view->kind == DOC_ARRAY)
        return (size_t)luaL_checkinteger(lua, 2);
    const char *slot = (const char *)doc_slot(view, binding_text(lua, 2));
    luaL_argcheck(lua, slot, 2, "no such key; use pairs() to remove keys in a loop");
    return (size_t)(slot - (const char *)view->members) / sizeof *view->members + 1;
}

static int next(lua_State *lua)
{
    check_table(lua);
    lua_settop(lua, 2);
    const struct doc *view = view_at(lua, 1);
    if (lua_istable(lua, 1) && lua_next(lua, 1))
        return 2;
    for (size_t i = view ? count_through_key(lua, view) : 0; view && i < view->length; i++) {
        push_key(lua, view, i);
        if (add_value(lua))
            return 2;
    }
    lua_pushnil(lua);
    return 1;
}

void iteration_open(lua_State *lua)
{
    luaL_setfuncs(lua, (const luaL_Reg[]){{"pairs", pairs}, {"ipairs", ipairs}, {"next", next}, {0}}, 0);
}
