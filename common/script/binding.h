/*
 * For C functions that Lua calls. To add some, write an opener that sets them in the table on top of the stack, and
 * list it in library.c.
 *
 * An error jumps out of the function, so hold no heap memory: use the scope's arena or the scratch buffer. Objects and
 * arrays arrive as views, so read them with lua_getfield() and lua_geti(), never raw. A full userdata is written as
 * the number that its __tostring gives.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/script/scope.h"

#include <lauxlib.h>
#include <lua.h>

/* Has the record's arena and the settings. */
struct scope *binding_scope(void);

/* Empty, and shared by all bindings. */
struct buffer *binding_scratch(void);

/* Counts a loop's work as instructions, and raises an error past a limit. */
void binding_spend(lua_State *lua, size_t instructions);

/* No argument, nil or `null`. */
bool binding_is_nil(lua_State *lua, int index);

/* A Lua table or a view. */
bool binding_is_table(lua_State *lua, int index);

/*
 * The text of a string, boolean or number, which lasts while the value is on the stack; anything else is an error. A
 * float that was just read from the record has the digits that it had there.
 */
struct text binding_text(lua_State *lua, int index);

static inline void binding_push_text(lua_State *lua, struct text text)
{
    lua_pushlstring(lua, text.bytes, text.length);
}

static inline int binding_give_nil(lua_State *lua)
{
    lua_pushnil(lua);
    return 1;
}

/*
 * For a function that takes one table: pushes its named fields, and gives the place of the first. A table written in
 * Lua may have no others, so that a misspelling shows; an object of the record may.
 */
int binding_push_parts(lua_State *lua, const char *const *names, int count);

/* Null and absent are pushed as nil. Lua cannot change the doc, which must last as long as the scope. */
void binding_push_doc(lua_State *lua, struct doc *doc);

/* A copy in the scope's arena, or NULL for nil. What JSON cannot hold is an error. */
struct doc *binding_to_doc(lua_State *lua, int index);

/* Pushes a table that is written as [] even when it is empty. */
void binding_push_list(lua_State *lua, int expected);
