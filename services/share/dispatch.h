/* Sends ready jobs, in batches as full as can be had, and takes in what comes of them. */
#pragma once

#include "services/share/job.h"

void dispatch_ready(struct lane *lane);

enum batch_wait {
    WAIT_LONGER,
    WAIT_NEEDLESS, /* no more records are on their way */
    WAIT_OVER,     /* they take too long, or there is no room for them */
};

/* Whether a call that could hold more, and has waited since then, should wait on. If so, a step follows in time. */
enum batch_wait dispatch_wait(struct lane *lane, int64_t since_ms);

/* As api_take_turns(). The next step comes when it is worth asking again. */
size_t dispatch_take_turns(struct api *api, size_t wanted);

/* What the link of an update or delete must say until the outcome is known. */
struct link dispatch_uncertain_link(struct job *job);

/* The `done` of a job's write. */
void dispatch_take_result(struct write *write, const struct write_result *result);
