/* Reads records back from a collect topic, at the offsets that collect noted. */
#pragma once

#include "common/runtime/runtime.h"

/*
 * Calls `visit` with the newest envelope of each id that has one, in no order. `runtime` is laid out, with a bus whose
 * topics are prepared. False if a server does not answer.
 */
bool collected_read(struct runtime *runtime, const struct source *source, const struct text *ids, size_t count,
                    void (*visit)(void *context, const struct envelope *envelope), void *context);
