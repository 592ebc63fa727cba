/* What a flow makes of one source record: first on its `from` side, then for each target. */
#pragma once

#include "common/workspace/workspace.h"

enum conversion_kind {
    CONVERTED,
    CONVERTED_IF_LINKED, /* outside the filter, but a copy that exists is kept in step */
    CONVERSION_SKIPPED,
    CONVERSION_DELETES, /* outside the filter, and a copy that exists is deleted */
    CONVERSION_FAILED,
};

struct conversion {
    enum conversion_kind kind;
    struct doc *record;  /* of the first two kinds */
    const char *problem; /* why it failed, or else the errors that `on_error: warn` let through, or NULL */
    bool filtered_out;
};

/* Filters, maps and fits to the model. */
struct conversion convert_source(struct arena *arena, const struct route *route, struct doc *record);

/* Maps that result to the route's target. Any kind without a record is passed on. */
struct conversion convert_for_target(struct arena *arena, const struct route *route, struct conversion source);
