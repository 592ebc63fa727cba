/* Every command, in the order of the help. COMMAND(name) stands for the `struct command` called name_command. */
#pragma once

#include "cli/command.h"

// clang-format off
#define COMMANDS(COMMAND) \
    COMMAND(check) \
    COMMAND(sync) \
    COMMAND(up) \
    COMMAND(run) \
    COMMAND(status) \
    COMMAND(activity) \
    COMMAND(held) \
    COMMAND(links) \
    COMMAND(links_import) \
    COMMAND(retry) \
    COMMAND(approve) \
    COMMAND(resend) \
    COMMAND(diff) \
    COMMAND(system_confirm) \
    COMMAND(system_rename) \
    COMMAND(map) \
    COMMAND(test) \
    COMMAND(mapping_show) \
    COMMAND(mapping_diff) \
    COMMAND(schema) \
    COMMAND(connectors) \
    COMMAND(probe) \
    COMMAND(login) \
    COMMAND(help)
// clang-format on

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)

/* Ends with NULL. */
extern const struct command *const commands[];

/* The help of one command, or with NULL the list of all. */
void help_print(const struct command *command);

/* The command that `words` start with, or NULL after saying what is wrong. `words` ends with NULL. */
const struct command *command_find(const char *const *words);
