/* When a source is scanned next, and when its scan must wait. */
#pragma once

#include "common/runtime/runtime.h"

/*
 * The earliest time that any of the source's flows asks for. `last_us` is when the last scan started, or 0. A process
 * that has just taken the source over scans at once, except by cron, where only a missed time is made up for.
 */
int64_t schedule_next_us(const struct source *source, int64_t last_us, int64_t now_us, bool taking_over);

/* A slow target slows the reading, unless another target, or another source, wants the records now. */
bool schedule_is_ahead(struct runtime *runtime, const struct source *source);
