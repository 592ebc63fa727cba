/*
 * The command line. Each command is one file that defines a `struct command`; main.c lists them, parses the arguments
 * by their descriptions, and moves to the folder that -C names.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1, /* some records, scans or checks failed or are held */
    STATUS_USAGE = 2,  /* wrong usage or configuration */
};

enum { MOST_FLAGS = 8 };

struct flag {
    const char *name;  /* without the dashes */
    const char *value; /* what to call its value in the help, or NULL if it takes none */
    const char *help;
};

#define JSON_FLAG                                                                                                      \
    {                                                                                                                  \
        "json", NULL, "print one JSON object a line"                                                                   \
    }

struct invocation {
    const struct command *command;
    const char **arguments; /* ends with NULL */
    size_t argument_count;
    const char *values[MOST_FLAGS];
};

struct command {
    const char *name;  /* one word, or two as in "links import" */
    const char *usage; /* its arguments, as in "MAPPING [FILE]" */
    const char *summary;
    size_t fewest_arguments;
    size_t most_arguments;
    struct flag flags[MOST_FLAGS];
    enum status (*run)(const struct invocation *invocation);
};

/* The flag's value, "" if it takes none, or NULL if it was not given. */
const char *invocation_flag(const struct invocation *invocation, const char *name);
