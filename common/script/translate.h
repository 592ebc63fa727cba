/*
 * From the mapping language to plain Lua, token by token:
 *
 *     items:name, items[$0].name    ITEM.name, with a range over `items`
 *     country(country)              FUNCTION(country)
 *     ["a.b"].end                   sourcedoc["a.b"]["end"]
 */
#pragma once

#include "common/script/formula.h"
#include "common/script/tokens.h"

struct translation {
    struct arena *arena;
    struct ranges *ranges;
    struct error *error;
};

/* NULL after an error. */
const struct formula *translate_source(const struct translation *translation, struct text source, bool statements);

/* In formula.c: a path if the translated tokens are one, and otherwise compiled Lua. NULL after an error. */
const struct formula *formula_of_tokens(const struct translation *translation, struct tokens tokens, bool statements);

/* The tokens as a user would write them. */
const char *formula_spelling(const struct translation *translation, struct tokens tokens);
