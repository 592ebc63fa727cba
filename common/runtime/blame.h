/*
 * Says why a record is waiting, by following what it refers to. This is worked out when someone asks, so that it is
 * current, and costs records that wait only briefly nothing.
 */
#pragma once

#include "common/runtime/runtime.h"

/* For an envelope on the ledger's `unprepared` shelf. NULL if it is no longer waiting for anything. */
const char *blame_waiting(struct runtime *runtime, struct arena *arena, const struct ledger *ledger,
                          const struct envelope *envelope);
