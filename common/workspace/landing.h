/* Where fields of a flow's model land in a target's record, so that options written for the one can act on the other.
 */
#pragma once

#include "common/workspace/workspace.h"

/* Found by sending a marker through the side's mapping, which works for scripts too. NULL if it does not come out. */
const struct path *landing_of(struct arena *arena, const struct side *to, const struct path *model_field);

/* Whether a rule writes at, above or below the path. `doubt` is the answer where only Lua might. */
bool landing_is_written(const struct side *to, const struct path *path, bool doubt);

/* Whether `find`, which may be NULL, searches by nothing but these fields, and so finds all that agree in them. */
bool finding_serves(const struct finding *find, const struct paths *fields);
