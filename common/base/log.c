#include "common/base/log.h"

#include "common/base/secret.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

static bool progress_shown;

bool log_has_terminal(void)
{
    return isatty(STDERR_FILENO);
}

void log_progress(const char *line)
{
    if ((!*line && !progress_shown) || !log_has_terminal())
        return;
    (void)fprintf(stderr, "\r%s\033[K", line);
    progress_shown = *line;
}

void log_message(const char *format, ...)
{
    struct buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&line, format, arguments);
    va_end(arguments);
    secret_scrub(&line);
    for (size_t i = 0; i < line.length; i++)
        if (iscntrl((unsigned char)line.bytes[i]) && line.bytes[i] != '\n')
            line.bytes[i] = ' ';
    log_progress("");
    (void)fprintf(stderr, "syncline: %s\n", buffer_string(&line));
    buffer_free(&line);
}
