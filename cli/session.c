#include "cli/session.h"

#include "common/base/log.h"

bool session_load(struct session *session, const char *flow_name)
{
    *session = (struct session){0};
    session->workspace = workspace_load(&session->loader);
    if (!loader_report(&session->loader))
        return false;
    struct error error;
    if (flow_name && !(session->flow = workspace_flow(session->workspace, flow_name, &error)))
        log_message("%s", error.message);
    return session->flow || !flow_name;
}

enum status status_of_failure(const struct runtime *runtime)
{
    return runtime->servers.misnamed ? STATUS_USAGE : STATUS_FAILED;
}

enum status session_connect(struct session *session)
{
    struct runtime *runtime = &session->runtime;
    *runtime = (struct runtime){.workspace = session->workspace, .plan = {.flow = session->flow, .once = true}};
    if (!servers_open(&runtime->servers, session->workspace) || !servers_check_redis(&runtime->servers))
        return status_of_failure(runtime);
    runtime->redis = runtime->servers.redis;
    runtime_lay_out(runtime);
    return STATUS_DONE;
}

enum status session_connect_kafka(struct session *session)
{
    struct runtime *runtime = &session->runtime;
    struct error error;
    if (runtime->bus)
        return STATUS_DONE;
    if (!(runtime->bus = bus_open(&runtime->servers.kafka, BUS_PROMPT, &error))) {
        log_message("%s", error.message);
        return STATUS_USAGE;
    }
    for (int attempt = 0; attempt < 3; attempt++)
        if (bus_prepare(runtime->bus, runtime->topics.items, runtime->topics.count))
            return STATUS_DONE;
    bus_report_silence(runtime->bus);
    return STATUS_FAILED;
}

enum status session_close(struct session *session, enum status status)
{
    struct runtime *runtime = &session->runtime;
    if (runtime->redis && (!redis_flush(runtime->redis) || redis_outage_ms(runtime->redis)) && status == STATUS_DONE)
        status = STATUS_FAILED;
    bus_close(runtime->bus);
    servers_close(&runtime->servers);
    arena_free(&runtime->arena);
    arena_free(&session->loader.arena);
    return status;
}

enum status session_run(const struct invocation *invocation, const char *flow_name,
                        enum status (*act)(struct session *session, const struct invocation *invocation))
{
    struct session session;
    enum status status = session_load(&session, flow_name) ? session_connect(&session) : STATUS_USAGE;
    return session_close(&session, status == STATUS_DONE ? act(&session, invocation) : status);
}

const struct source *session_source(const struct session *session, const char *type)
{
    struct error error;
    if (!workspace_datatype(session->workspace, type, &error)) {
        log_message("%s", error.message);
        return NULL;
    }
    const struct source *source = runtime_source(&session->runtime, type);
    if (!source)
        log_message("no flow reads %s; name the record as its source knows it", type);
    return source;
}
