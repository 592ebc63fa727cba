/* Sends ready jobs, in batches as full as can be had, and takes in what comes of them. */
#pragma once

#include "services/share/job.h"

void dispatch_ready(struct lane *lane);

/* The `done` of a job's write. */
void dispatch_take_result(struct write *write, const struct write_result *result);
