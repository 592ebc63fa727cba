/*
 * Inside the module: the scan of a list with `for_each`. It scans the parents in full, and each page of them gives one
 * page with all their children. It cannot be resumed.
 */
#pragma once

#include "common/api/api.h"

/* These work as their namesakes in api.h do, but the descent lasts until it is freed, which a callback may do. */
struct descent *descent_start(struct api *api, const struct scan_plan *plan);
void descent_continue(struct descent *descent);
void descent_free(struct descent *descent);
