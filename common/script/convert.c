/* Lua values become docs. */
#include "common/doc/number.h"
#include "common/functions/unicode.h"
#include "common/script/internal.h"

#include <math.h>
#include <stdlib.h>

/* { a, nil, c } is a list with a null in it, but { [70412] = x } is a mistake. */
enum { MOST_HOLES = 64 };

static const char list_mark[] = "list";

bool binding_is_nil(lua_State *lua, int index)
{
    return lua_isnoneornil(lua, index) || view_at(lua, index) == doc_null();
}

bool binding_is_table(lua_State *lua, int index)
{
    return lua_istable(lua, index) || doc_is_container(view_at(lua, index));
}

const char *convert_kind_name(lua_State *lua, int index)
{
    static const char *const names[LUA_NUMTYPES] = {
        [LUA_TBOOLEAN] = "a boolean", [LUA_TNUMBER] = "a number",     [LUA_TSTRING] = "a string",
        [LUA_TTABLE] = "a table",     [LUA_TFUNCTION] = "a function", [LUA_TUSERDATA] = "a decimal"};
    const struct doc *view = view_at(lua, index);
    return view ? doc_kind_name(view) : lua_isnoneornil(lua, index) ? "nil" : names[lua_type(lua, index)];
}

void binding_push_list(lua_State *lua, int expected)
{
    lua_createtable(lua, expected, 0);
    luaL_newmetatable(lua, list_mark);
    lua_setmetatable(lua, -2);
}

static bool is_marked_as_list(lua_State *lua, int table)
{
    if (!lua_getmetatable(lua, table))
        return false;
    luaL_getmetatable(lua, list_mark);
    bool marked = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 2);
    return marked;
}

static struct doc *from_number(lua_State *lua, int index, struct arena *arena)
{
    if (lua_isinteger(lua, index))
        return doc_integer(arena, lua_tointeger(lua, index));
    double value = lua_tonumber(lua, index);
    if (!isfinite(value))
        luaL_error(lua, "the result is %s, which JSON cannot hold; was something divided by zero?",
                   isnan(value) ? "NaN (not a number)" : "infinity");
    return doc_number(arena, number_from_double(arena, value));
}

static struct text string_at(lua_State *lua, int index)
{
    struct text text;
    text.bytes = lua_tolstring(lua, index, &text.length);
    return text;
}

static struct text copy_string(lua_State *lua, int index, struct arena *arena)
{
    struct text text = string_at(lua, index);
    if (unicode_valid_length(text) != text.length)
        luaL_error(lua, "the result is not valid UTF-8; sub() counts bytes, so cut text at a utf8.offset()");
    return arena_copy(arena, text);
}

static struct doc *from_userdata(lua_State *lua, int index, struct arena *arena)
{
    luaL_tolstring(lua, index, NULL);
    struct text digits = arena_copy(arena, string_at(lua, -1));
    lua_pop(lua, 1);
    if (!doc_is_number_text(digits))
        luaL_error(lua, "%s cannot be written as JSON", digits.bytes);
    return doc_number(arena, digits);
}

struct text binding_text(lua_State *lua, int index)
{
    struct arena *arena = binding_scope()->arena;
    int type = lua_type(lua, index);
    if (type == LUA_TSTRING)
        return string_at(lua, index);
    if (type == LUA_TNUMBER && !lua_isinteger(lua, index)) {
        struct text digits = view_digits_of(lua_tonumber(lua, index));
        if (digits.length)
            return digits;
    }
    if (type != LUA_TNUMBER && type != LUA_TBOOLEAN && type != LUA_TUSERDATA)
        luaL_error(lua, "text or a number is needed, not %s", convert_kind_name(lua, index));
    return doc_text(type == LUA_TNUMBER ? from_number(lua, index, arena) : binding_to_doc(lua, index));
}

static struct doc *convert(lua_State *lua, int index, int depth);

static struct doc *convert_top(lua_State *lua, int depth)
{
    struct doc *doc = convert(lua, lua_gettop(lua), depth);
    lua_pop(lua, 1);
    return doc ? doc : doc_null();
}

static void descend(lua_State *lua, int depth)
{
    if (depth >= DOC_DEEPEST)
        luaL_error(lua, "the result is nested more than %d levels deep; does a table contain itself?", DOC_DEEPEST);
    luaL_checkstack(lua, 8, NULL);
}

/* Scalars are borrowed. Containers are copied, since the script may still change them. */
static struct doc *from_view(lua_State *lua, struct doc *doc, int depth)
{
    if (view_push_stand_in(lua, doc))
        return convert_top(lua, depth);
    limits_count_bytes(doc->length);
    if (!doc_is_container(doc))
        return doc;
    descend(lua, depth);
    binding_spend(lua, doc->length);
    doc = doc_copy_shallow(binding_scope()->arena, doc);
    for (uint32_t i = 0; i < doc->length; i++) {
        struct doc **child = doc->kind == DOC_ARRAY ? &doc->items[i] : &doc->members[i].value;
        *child = from_view(lua, *child, depth + 1);
    }
    return doc;
}

struct shape {
    size_t names;
    size_t positions;
    lua_Integer last_position;
};

static struct shape shape_of(lua_State *lua, int table)
{
    struct shape shape = {0};
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        lua_Integer position = lua_isinteger(lua, -2) ? lua_tointeger(lua, -2) : 0;
        if (position < 1 && lua_type(lua, -2) != LUA_TSTRING)
            luaL_error(lua, "a key must be text or a position from 1, not %s", luaL_tolstring(lua, -2, NULL));
        ++*(position ? &shape.positions : &shape.names);
        shape.last_position = position > shape.last_position ? position : shape.last_position;
    }
    if (shape.names && shape.positions)
        luaL_error(lua, "a table has both positions and names, so it is neither an array nor an object");
    if ((size_t)shape.last_position > 2 * shape.positions + MOST_HOLES)
        luaL_error(lua, "an array is almost empty up to position %I; for an object, use tostring() on the keys",
                   shape.last_position);
    return shape;
}

static int compare_members(const void *left, const void *right)
{
    return text_compare(((const struct doc_member *)left)->key, ((const struct doc_member *)right)->key);
}

/* Lua's order of keys differs from run to run, so they are sorted. */
static struct doc *from_named_table(lua_State *lua, int table, size_t count, int depth)
{
    struct arena *arena = binding_scope()->arena;
    struct doc_member *members = arena_allocate(arena, count * sizeof *members);
    size_t filled = 0;
    for (lua_pushnil(lua); lua_next(lua, table); filled++) {
        members[filled].key = copy_string(lua, -2, arena);
        members[filled].value = convert_top(lua, depth + 1);
    }
    qsort(members, count, sizeof *members, compare_members);
    return doc_object_of(arena, members, count);
}

static struct doc *from_table(lua_State *lua, int table, int depth)
{
    descend(lua, depth);
    struct shape shape = shape_of(lua, table);
    if (shape.names || (!shape.positions && !is_marked_as_list(lua, table)))
        return from_named_table(lua, table, shape.names, depth);
    struct arena *arena = binding_scope()->arena;
    struct doc *array = doc_array(arena, (size_t)shape.last_position);
    for (lua_Integer position = 1; position <= shape.last_position; position++) {
        lua_rawgeti(lua, table, position);
        doc_push(arena, array, convert_top(lua, depth + 1));
    }
    return array;
}

static struct doc *convert(lua_State *lua, int index, int depth)
{
    struct arena *arena = binding_scope()->arena;
    binding_spend(lua, 1);
    switch (lua_type(lua, index)) {
    case LUA_TSTRING:
        return doc_string(arena, copy_string(lua, index, arena));
    case LUA_TNUMBER:
        return from_number(lua, index, arena);
    case LUA_TBOOLEAN:
        return doc_boolean(lua_toboolean(lua, index));
    case LUA_TLIGHTUSERDATA:
        return from_view(lua, view_at(lua, index), depth);
    case LUA_TTABLE:
        return from_table(lua, index, depth);
    case LUA_TUSERDATA:
        return from_userdata(lua, index, arena);
    case LUA_TFUNCTION:
        luaL_error(lua, "the result holds a function that was not called");
    }
    return NULL;
}

struct doc *binding_to_doc(lua_State *lua, int index)
{
    return convert(lua, lua_absindex(lua, index), 0);
}
