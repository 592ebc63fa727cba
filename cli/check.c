#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"

#include <stdio.h>

static void report_problems(const struct loader *loader, const struct invocation *invocation)
{
    struct report report = report_start(invocation, NULL);
    LIST_EACH (problem, &loader->problems) {
        report_string(&report, "problem", *problem);
        report_end_row(&report);
    }
    report_finish(&report, NULL);
}

static enum status run(const struct invocation *invocation)
{
    struct session session;
    struct error error;
    bool valid = session_load(&session, NULL);
    if (valid && !bus_check_properties(&session.workspace->kafka, &error)) {
        loader_problem(&session.loader, session.workspace->kafka_node, "%s", error.message);
        valid = loader_report(&session.loader);
    }
    if (invocation_flag(invocation, "json"))
        report_problems(&session.loader, invocation);
    else if (valid)
        printf("The workspace %s is valid: %zu system%s, %zu flow%s.\n", session.workspace->name,
               session.workspace->systems.count, session.workspace->systems.count == 1 ? "" : "s",
               session.workspace->flows.count, session.workspace->flows.count == 1 ? "" : "s");
    return session_close(&session, valid ? STATUS_DONE : STATUS_USAGE);
}

const struct command check_command = {
    .name = "check",
    .summary = "Validate the workspace, its connectors and its mappings, without any server",
    .flags = {JSON_FLAG},
    .run = run,
};
