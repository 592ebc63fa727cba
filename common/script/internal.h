/* What the parts of the sandbox know of each other. */
#pragma once

#include "common/script/binding.h"

/* limits.c */

/* A state whose memory and instructions are counted. */
lua_State *limits_new_state(void);

/* Gives a new scope its whole allowance. */
void limits_reset(lua_State *lua, const struct scope *scope);

enum limits_outcome {
    LIMITS_RETURNED,
    LIMITS_FAILED,    /* the error is on the stack */
    LIMITS_PASSED,    /* see limits_reason() */
    LIMITS_ABANDONED, /* the same, and the state is gone */
};

/* Calls `function` in protected mode, under the watchdog. */
enum limits_outcome limits_run(lua_State *lua, lua_CFunction function);
const char *limits_reason(void);

/* Counts text that a result holds without a copy of it. */
void limits_count_bytes(size_t bytes);

/* Replaces pcall, xpcall, and the standard functions that can loop without end, in the table on top of the stack. */
void limits_open(lua_State *lua);

/* view.c */

/* What a script has read, for "nil from nulls is null" and for the digits of floats. */
void view_forget_reads(void);
bool view_read_only_nulls(void);
struct text view_digits_of(double number);

void view_open(lua_State *lua);

/* The doc behind a view or `null`; NULL for other values. */
struct doc *view_at(lua_State *lua, int index);

/* Pushes the value in `slot`, which may be replaced by the scope's own copy, and counts it as a field that was read. */
void view_push_field(lua_State *lua, struct text name, struct doc **slot);

/* Pushes a doc that can be neither changed nor counted as a field. Null is pushed as `null`. */
void view_push_constant(lua_State *lua, struct doc *doc);

/* Adds an item of the view at `from` to an array of the scope, as exactly as it is there. */
void view_copy_item(lua_State *lua, int from, size_t index, struct doc *array);

/* Pops a value into a slot of the scope, such as its target. */
void view_store(lua_State *lua, struct doc **slot);

/*
 * A table that is assigned to a view stays a Lua value until its script ends, as it may still be filled. Until then a
 * stand-in takes its place, which settling turns into a doc. After an error it is abandoned.
 */
bool view_push_stand_in(lua_State *lua, const struct doc *doc);
void view_settle(lua_State *lua);
void view_abandon(void);

/* The other files */

/* Pushes the table of all functions and libraries. */
void library_push(lua_State *lua);

/* These add to the table on top of the stack. */
void iteration_open(lua_State *lua);
void lists_open(lua_State *lua);
void numbers_open(lua_State *lua);
void texts_open(lua_State *lua);
void dates_open(lua_State *lua);
void codecs_open(lua_State *lua);
void arithmetic_open(lua_State *lua);

/* Pushes the globals of rules or of files, given the library's place on the stack. */
void globals_push_for_rules(lua_State *lua, int library);
void globals_push_for_files(lua_State *lua, int library);
void globals_clear(lua_State *lua, int globals);

/* "a table", "nil" and so on. */
const char *convert_kind_name(lua_State *lua, int index);
