/*
 * The commonest expressions, worked out in C, since entering Lua costs more than they do: `#items`, `first .. " " ..
 * last` and `price * quantity`. A shortcut handles only ordinary values, and gives exactly what Lua would. For nil,
 * an overflow or any error it declines, and Lua decides.
 */
#pragma once

#include "common/script/field_path.h"

/* NULL unless the tokens are paths, lengths and literals, joined by operators of one precedence. */
const struct shortcut *shortcut_compile(struct arena *arena, struct tokens tokens);

/* NULL if it declines. */
struct doc *shortcut_evaluate(const struct shortcut *shortcut, const struct scope *scope, const struct cursor *cursor);
