#include "cli/commands.h"
#include "common/base/log.h"
#include "common/config/node.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define LIST_COMMAND(name) &name##_command,
const struct command *const commands[] = {COMMANDS(LIST_COMMAND) NULL};

/* How many of `words` the command's name takes; 0 if they do not start with it. */
static size_t name_length(const struct command *command, const char *const *words)
{
    size_t count = 0;
    for (struct text rest = text_of(command->name); rest.length; count++)
        if (!words[count] || !text_is(text_cut(&rest, ' '), words[count]))
            return 0;
    return count;
}

const struct command *command_find(const char *const *words)
{
    const struct command *found = NULL;
    struct nearest nearest = {.wanted = words[0]};
    for (const struct command *const *command = commands; *command; command++) {
        nearest_offer(&nearest, (*command)->name);
        if (name_length(*command, words) > (found ? name_length(found, words) : 0))
            found = *command;
    }
    if (!found)
        log_message("unknown command \"%s\"; did you mean \"%s\"? \"syncline help\" lists them all", words[0],
                    nearest.name);
    return found;
}

static int flag_index(const struct command *command, struct text name)
{
    for (int i = 0; i < MOST_FLAGS && command->flags[i].name; i++)
        if (text_is(name, command->flags[i].name))
            return i;
    return -1;
}

const char *invocation_flag(const struct invocation *invocation, const char *name)
{
    int index = flag_index(invocation->command, text_of(name));
    return index < 0 ? NULL : invocation->values[index];
}

/* Takes "--name", "--name=VALUE" or "--name VALUE", and returns how many words that was; 0 if it is wrong. */
static size_t take_flag(struct invocation *invocation, const char *const *words)
{
    const struct command *command = invocation->command;
    struct text value = text_after(text_of(words[0]), 2);
    int index = words[0][1] == '-' ? flag_index(command, text_cut(&value, '=')) : -1;
    if (index < 0) {
        log_message("%s has no option %s; see \"syncline %s --help\"", command->name, words[0], command->name);
        return 0;
    }
    const struct flag *flag = &command->flags[index];
    bool attached = strchr(words[0], '=');
    if (flag->value ? !attached && !words[1] : attached) {
        log_message("--%s takes %s", flag->name, flag->value ? flag->value : "no value");
        return 0;
    }
    bool separate = flag->value && !attached;
    invocation->values[index] = separate ? words[1] : value.bytes;
    return separate ? 2 : 1;
}

/* Sorts `words` into flags and arguments. The arguments stay in `words`. */
static bool parse(struct invocation *invocation, const char **words)
{
    invocation->arguments = words;
    bool flags_ended = false;
    for (size_t i = 0, taken = 1; words[i]; i += taken, taken = 1) {
        if (flags_ended || words[i][0] != '-' || !words[i][1])
            words[invocation->argument_count++] = words[i];
        else if (strcmp(words[i], "--") == 0)
            flags_ended = true;
        else if (!(taken = take_flag(invocation, words + i)))
            return false;
    }
    words[invocation->argument_count] = NULL;
    const struct command *command = invocation->command;
    if (invocation->argument_count >= command->fewest_arguments &&
        invocation->argument_count <= command->most_arguments)
        return true;
    if (invocation->argument_count > command->most_arguments)
        log_message("\"%s\" is one argument too many", words[command->most_arguments]);
    log_message("usage: syncline %s %s", command->name, command->usage ? command->usage : "");
    return false;
}

struct general_flags {
    bool help;
    bool version;
};

/* Removes the flags that every command takes from `words`, and follows -C. */
static bool take_general_flags(const char **words, struct general_flags *flags)
{
    size_t kept = 0;
    bool flags_ended = false;
    for (size_t i = 0; words[i]; i++) {
        struct text word = flags_ended ? TEXT("") : text_of(words[i]);
        flags_ended = flags_ended || text_is(word, "--");
        if (text_is(word, "--help") || text_is(word, "-h")) {
            flags->help = true;
        } else if (text_is(word, "--version")) {
            flags->version = true;
        } else if (!text_starts_with(word, "-C")) {
            words[kept++] = words[i];
        } else {
            const char *folder = word.length > 2 ? word.bytes + 2 : words[++i];
            if (!folder || chdir(folder) != 0) {
                log_message("-C %s: %s", folder ? folder : "DIR", folder ? strerror(errno) : "the folder is missing");
                return false;
            }
        }
    }
    words[kept] = NULL;
    return true;
}

static enum status run(const char **words)
{
    struct general_flags flags = {0};
    if (!take_general_flags(words, &flags))
        return STATUS_USAGE;
    if (flags.version) {
        puts("syncline " SYNCLINE_VERSION);
        return STATUS_DONE;
    }
    struct invocation invocation = {.command = words[0] ? command_find(words) : NULL};
    if (words[0] && !invocation.command)
        return STATUS_USAGE;
    if (flags.help || !words[0]) {
        help_print(invocation.command);
        return flags.help ? STATUS_DONE : STATUS_USAGE;
    }
    if (!parse(&invocation, words + name_length(invocation.command, words)))
        return STATUS_USAGE;
    return invocation.command->run(&invocation);
}

int main(int argc, char **argv)
{
    enum status status = run((const char **)argv + (argc > 0));
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_message("cannot write the output: %s", strerror(errno));
        return STATUS_FAILED;
    }
    return (int)status;
}
