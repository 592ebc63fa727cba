/*
 * Baselines are the mappings that come with a connector, in numbered versions: version 2 of "order.read" is
 * CONNECTOR/mappings/order.read@2.yaml. A file without a number is version 1.
 */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

/* Whether the path ends with .lua, in any case. */
bool baseline_is_script(const char *path);

/* The file of "order.read" (the newest) or "order.read@2" in a connector's folder; NULL, with the reason, if none. */
const char *baseline_find(struct arena *arena, const char *connector_folder, const char *name, struct error *error);

/*
 * The file that a user means by `reference`, written in the file `neighbour` (NULL: on the command line). That is a
 * file's path, a shipped baseline such as "shopify/order.read@2", or a local one such as "./connectors/crm/order.read".
 */
const char *baseline_resolve(struct arena *arena, const char *neighbour, const char *reference, struct error *error);
