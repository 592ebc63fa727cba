/*
 * A path or Lua expression on one value, as in a flow's filter or a connector's `refused`. It sees the value's fields
 * by name, the whole as `sourcedoc`, and `settings`. A plain path never enters Lua. The limits of sandbox.h apply.
 */
#pragma once

#include "common/base/error.h"
#include "common/config/node.h"

struct expression;

/* NULL after a problem, and for a NULL node. The expression lives as long as the loader. */
const struct expression *expression_compile(struct loader *loader, const struct node *node);

/* Sets `value`, to NULL if it is absent. It may borrow from `record` and `settings`, which stay unchanged. */
bool expression_evaluate(const struct expression *expression, struct arena *arena, struct doc *record,
                         struct doc *settings, struct doc **value, struct error *error);

/* Sets `holds` unless the value is absent, null or false. */
bool expression_test(const struct expression *expression, struct arena *arena, struct doc *record, struct doc *settings,
                     bool *holds, struct error *error);
