/* `up` and `run`: services that go on until they are stopped. */
#include "cli/commands.h"
#include "cli/session.h"
#include "common/base/log.h"
#include "services/services.h"

#include <stdlib.h>

#define USUAL_ADDRESS "127.0.0.1:8390"

static const struct service *const all_services[] = {&console_service,  &collect_service, &transform_service,
                                                     &preshare_service, &share_service,   NULL};

static const char *listen_address(const char *fallback)
{
    const char *address = getenv("SYNCLINE_LISTEN");
    return address && *address ? address : fallback;
}

static enum status serve(struct session *session, const struct run_plan *plan, const char *what)
{
    struct runtime runtime;
    if (runtime_open(&runtime, session->workspace, plan)) {
        log_message("%s is running%s%s", what, plan->listen ? ", and listens on " : "",
                    plan->listen ? plan->listen : "");
        while (runtime_turn(&runtime))
            continue;
        runtime_stop(&runtime);
    }
    return session_close(session, runtime_close(&runtime) ? STATUS_DONE : status_of_failure(&runtime));
}

static enum status up(const struct invocation *invocation)
{
    (void)invocation;
    struct session session;
    if (!session_load(&session, NULL))
        return session_close(&session, STATUS_USAGE);
    return serve(&session, &(struct run_plan){.services = all_services, .listen = listen_address(USUAL_ADDRESS)},
                 session.workspace->name);
}

static const struct service *find_service(const char *name)
{
    for (const struct service *const *service = all_services; *service; service++)
        if (strcmp((*service)->name, name) == 0)
            return *service;
    log_message("there is no service \"%s\"; run collect, transform, preshare, share or console", name);
    return NULL;
}

/* The type that --only names, if the service has work for it. */
static const struct datatype *find_only(const struct workspace *workspace, const struct service *service,
                                        const char *type)
{
    struct error error;
    const struct datatype *datatype = workspace_datatype(workspace, type, &error);
    if (!datatype) {
        log_message("--only %s", error.message);
        return NULL;
    }
    bool writes = service == &share_service || service == &preshare_service;
    LIST_EACH (route, &workspace->routes)
        if (service != &console_service && strcmp(writes ? route->target_type : route->source_type, type) == 0)
            return datatype;
    log_message("--only %s leaves %s nothing to do: it takes a flow's %s", type, service->name,
                writes ? "target" : "source");
    return NULL;
}

static enum status run(const struct invocation *invocation)
{
    const struct service *service = find_service(invocation->arguments[0]);
    if (!service)
        return STATUS_USAGE;
    const char *only = invocation_flag(invocation, "only");
    struct run_plan plan = {.services = (const struct service *const[]){service, NULL},
                            .listen = listen_address(service == &console_service ? USUAL_ADDRESS : NULL)};
    struct session session;
    if (!session_load(&session, NULL) || (only && !(plan.only = find_only(session.workspace, service, only))))
        return session_close(&session, STATUS_USAGE);
    return serve(&session, &plan, service->name);
}

const struct command up_command = {
    .name = "up",
    .summary = "Run every service until stopped",
    .run = up,
};

const struct command run_command = {
    .name = "run",
    .usage = "SERVICE",
    .summary = "Run one service until stopped: collect, transform, preshare, share or console",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .flags = {{"only", "SYSTEM.DATATYPE", "work on this source alone, or for preshare and share on this target"}},
    .run = run,
};
