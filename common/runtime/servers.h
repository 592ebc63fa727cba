/* The Kafka and Redis that a workspace names, or else those that deploy/local-servers starts for it. */
#pragma once

#include "common/bus/bus.h"
#include "common/state/redis.h"

#include <sys/types.h>

struct servers {
    struct arena arena;
    struct redis *redis;
    struct properties kafka;
    pid_t lender;  /* the script's process, or 0 */
    int lifeline;  /* its standard input: it lets go of the servers when this closes, even by kill -9 */
    bool misnamed; /* the failure was one of configuration */
};

/* Does not connect. After a failure, which is logged, the servers must still be closed. */
bool servers_open(struct servers *servers, const struct workspace *workspace);

/* Whether Redis answers, with state that this version can read. If not, that is logged. */
bool servers_check_redis(struct servers *servers);

void servers_close(struct servers *servers);
