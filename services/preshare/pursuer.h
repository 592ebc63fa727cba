/*
 * Sees to it that the records which others wait for get synced. One that has not been collected is fetched by its id,
 * once in a run, but not while a scan that may bring it is under way or asked for.
 */
#pragma once

#include "common/runtime/runtime.h"

struct pursuer {
    struct runtime *runtime;
    struct ledger *dependency;
    int64_t run_ms; /* how long a run is, for services that go on */

    bool has_new, has_unread; /* or may have */
    int64_t bell;
    int64_t next_run_ms, next_check_ms;
    int64_t run_started_us;
    struct arena arena;
    const struct doc *fetching; /* ids whose rereads are on their way to Kafka */
    struct receipt receipt;
};

void pursuer_step(struct pursuer *pursuer);
