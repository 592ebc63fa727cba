/* Messages for people, on standard error, with secrets scrubbed and control characters made harmless. */
#pragma once

#include <stdbool.h>

/* Writes "syncline: MESSAGE" as a line. */
void log_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

bool log_has_terminal(void);

/* Shows a line that the next one replaces, if standard error is a terminal. The empty string removes it. */
void log_progress(const char *line);
