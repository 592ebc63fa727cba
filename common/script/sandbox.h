/*
 * The process's one Lua state, for use by one thread. Scripts reach no files, processes or network, and nothing that
 * they make outlives their scope. That guards against mistakes in trusted scripts; it is not a security boundary.
 *
 * The scripts of a scope share these limits. Passing one is an error that pcall cannot catch.
 */
#pragma once

#include "common/base/error.h"
#include "common/script/scope.h"

enum {
    SANDBOX_MOST_INSTRUCTIONS = 50000000,
    SANDBOX_MOST_CPU_MS = 600,
    SANDBOX_MOST_BYTES = 64 << 20,
    SANDBOX_MOST_NESTED_CALLS = 50000,
};

/* Lua source text. Its owner fills in the first two members. */
struct chunk {
    struct text code;
    const char *file; /* for a whole file; NULL for a rule's Lua, whose globals are the record's fields */
    int reference;    /* of its compiled form, */
    unsigned state;   /* in this incarnation of the Lua state */
};

/* A file's errors start with "FILE:LINE: ". */
bool sandbox_compile(struct chunk *chunk, struct error *error);

/*
 * What a chunk is given, behind the library if it is a rule's: numbers that are positions, then docs. A doc may be
 * replaced by the scope's own copy of it.
 */
struct sandbox_arguments {
    const size_t *positions;
    size_t position_count;
    struct doc **docs;
    size_t doc_count;
};

/* Runs a rule's Lua. Nil gives NULL, or null if every field that was read was null. `result` may be NULL. */
bool sandbox_evaluate(struct scope *scope, struct chunk *chunk, struct sandbox_arguments arguments, struct doc **result,
                      struct error *error);

/* Runs a file, then calls the function `name` in the table that it returns, or with NULL the function that it returns.
 */
bool sandbox_call(struct scope *scope, struct chunk *file, const char *name, struct sandbox_arguments arguments,
                  struct doc **result, struct error *error);

/* Runs a file. `names` becomes an array of the functions in its table, true for one function, or else NULL. */
bool sandbox_list_functions(struct scope *scope, struct chunk *file, struct doc **names, struct error *error);

/* Sets `value` to a global that an earlier script of the scope assigned, and leaves it alone if there is none. */
bool sandbox_read_global(struct scope *scope, struct text name, struct doc **value, struct error *error);

/* Whether the library has a function of this name. */
bool sandbox_has_function(struct text name);
