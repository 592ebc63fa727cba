/* What the commands that look at, or change, a workspace's state start from. */
#pragma once

#include "cli/command.h"
#include "common/runtime/runtime.h"

struct session {
    struct loader loader;
    const struct workspace *workspace;
    const struct flow *flow; /* the one that was named, or NULL */
    struct runtime runtime;  /* laid out for that flow, with Redis and no services */
};

/* Loads the workspace in the current folder, and finds the flow unless its name is NULL. Logs what is wrong. */
bool session_load(struct session *session, const char *flow_name);

/* Connects to Redis, starting the local servers if the workspace has no others. STATUS_DONE if that worked. */
enum status session_connect(struct session *session);

/* Also connects to Kafka. */
enum status session_connect_kafka(struct session *session);

/* Stores what was queued, and frees everything. Returns `status`, or STATUS_FAILED if Redis failed at any point. */
enum status session_close(struct session *session, enum status status);

/* Loads, connects, acts and closes. */
enum status session_run(const struct invocation *invocation, const char *flow_name,
                        enum status (*act)(struct session *session, const struct invocation *invocation));

/* The source that a user means by SYSTEM.DATATYPE, or NULL after saying what is wrong. */
const struct source *session_source(const struct session *session, const char *type);

/* The exit status of a runtime whose run has failed. */
enum status status_of_failure(const struct runtime *runtime);
