#include "cli/commands.h"

#include <stdio.h>

static void print_flag(const char *dashes, const struct flag *flag)
{
    int width = printf("  %s%s %s", dashes, flag->name, flag->value ? flag->value : "");
    printf("%*s%s\n", width < 28 ? 28 - width : 2, "", flag->help);
}

static void print_overview(void)
{
    puts("syncline keeps records in step between HTTP systems.\n\nUsage: syncline [-C DIR] COMMAND [ARGUMENTS]\n");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-16s%s\n", (*command)->name, (*command)->summary);
    puts("\n\"syncline COMMAND --help\" has the details, and \"syncline --version\" the version.\n"
         "Exit status: 0 done, 1 something failed or is held, 2 wrong usage or configuration.");
}

void help_print(const struct command *command)
{
    if (!command) {
        print_overview();
        return;
    }
    printf("Usage: syncline %s [OPTIONS] %s\n\n%s\n\n", command->name, command->usage ? command->usage : "",
           command->summary);
    print_flag("-", &(struct flag){"C", "DIR", "run as if started in this folder"});
    for (size_t i = 0; i < MOST_FLAGS && command->flags[i].name; i++)
        print_flag("--", &command->flags[i]);
}

static enum status run(const struct invocation *invocation)
{
    const struct command *command = invocation->argument_count ? command_find(invocation->arguments) : NULL;
    if (invocation->argument_count && !command)
        return STATUS_USAGE;
    help_print(command);
    return STATUS_DONE;
}

const struct command help_command = {
    .name = "help",
    .usage = "[COMMAND]",
    .summary = "List the commands, or explain one",
    .most_arguments = 2,
    .run = run,
};
