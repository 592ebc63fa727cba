/* `system confirm` and `system rename`: the answers to a run that stopped because a linked system has changed. */
#include "cli/commands.h"
#include "cli/session.h"
#include "common/base/log.h"
#include "common/state/systems.h"

#include <inttypes.h>
#include <stdio.h>

static enum status require_links(struct session *session, const char *name, int64_t *count)
{
    *count = systems_count_links(session->runtime.redis, name);
    if (*count == 0)
        log_message("there are no links with a system \"%s\"", name);
    return *count > 0 ? STATUS_DONE : *count ? STATUS_FAILED : STATUS_USAGE;
}

static enum status confirm(struct session *session, const struct invocation *invocation)
{
    const char *name = invocation->arguments[0];
    const struct system *system = workspace_system(session->workspace, name, &(struct error){0});
    int64_t count = 0;
    enum status status = require_links(session, name, &count);
    if (status != STATUS_DONE)
        return status;
    systems_confirm(session->runtime.redis, name, system);
    activity_note(session->runtime.redis, LEVEL_SUCCESS, &(struct subject){0}, "confirmed that %s %s", name,
                  system ? "has moved" : "is gone");
    printf("The %" PRId64 " links of %s %s.\n", count, name,
           system ? "now hold for its new host" : "are kept, in case it comes back");
    return STATUS_DONE;
}

static enum status rename_system(struct session *session, const struct invocation *invocation)
{
    struct redis *redis = session->runtime.redis;
    const char *old_name = invocation->arguments[0];
    const char *new_name = invocation->arguments[1];
    struct error error;
    if (workspace_system(session->workspace, old_name, &error) ||
        !workspace_system(session->workspace, new_name, &error)) {
        log_message("first rename \"%s\" to \"%s\" in syncline.yaml, and stop the services", old_name, new_name);
        return STATUS_USAGE;
    }
    if (systems_count_links(redis, new_name) > 0) {
        log_message("\"%s\" has links of its own", new_name);
        return STATUS_USAGE;
    }
    int64_t count = 0;
    enum status status = require_links(session, old_name, &count);
    if (status != STATUS_DONE || !systems_rename(redis, old_name, new_name))
        return status == STATUS_DONE ? STATUS_FAILED : status;
    activity_note(redis, LEVEL_SUCCESS, &(struct subject){0}, "renamed %s to %s", old_name, new_name);
    printf("The %" PRId64 " links of %s now belong to %s. The next run reads their sources again.\n", count, old_name,
           new_name);
    return STATUS_DONE;
}

static enum status run_confirm(const struct invocation *invocation)
{
    return session_run(invocation, NULL, confirm);
}

static enum status run_rename(const struct invocation *invocation)
{
    return session_run(invocation, NULL, rename_system);
}

const struct command system_confirm_command = {
    .name = "system confirm",
    .usage = "SYSTEM",
    .summary = "Accept that a linked system has a new host, or is gone",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .run = run_confirm,
};

const struct command system_rename_command = {
    .name = "system rename",
    .usage = "OLD NEW",
    .summary = "Move a system's links to its new name",
    .fewest_arguments = 2,
    .most_arguments = 2,
    .run = run_rename,
};
