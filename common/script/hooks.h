/*
 * A .lua file that returns a table of functions, or one function: a connector's hooks, or a scripted mapping. Its
 * functions take docs and give one back, under the limits of sandbox.h.
 */
#pragma once

#include "common/base/error.h"
#include "common/config/node.h"

struct hooks;

/* NULL after a problem. `named_by` is where the path was written, or NULL. They live as long as the loader. */
const struct hooks *hooks_load(struct loader *loader, const char *path, const struct node *named_by);

/* A NULL name stands for the file's one function. NULL hooks have nothing. */
bool hooks_have(const struct hooks *hooks, const char *name);

/* Notes a problem for each function whose name is not in `names`, which ends with NULL. */
void hooks_allow_only(struct loader *loader, const struct hooks *hooks, const char *const *names);

/* Changes when the file does. */
uint64_t hooks_fingerprint(const struct hooks *hooks);

struct hook_call {
    const char *name;
    struct doc *const *arguments; /* NULL ones are nil. Lua may edit what it is given, but the caller's docs stay */
    size_t argument_count;
    struct doc *settings; /* or NULL */
};

/* Sets `result`, to NULL for nil. It may borrow from the arguments. */
bool hooks_call(const struct hooks *hooks, struct arena *arena, const struct hook_call *call, struct doc **result,
                struct error *error);
