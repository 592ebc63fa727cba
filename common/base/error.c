#include "common/base/error.h"

#include "common/base/buffer.h"
#include "common/base/secret.h"

void error_format(struct error *error, const char *format, ...)
{
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&message, format, arguments);
    va_end(arguments);
    secret_scrub(&message); /* before the cut, which could leave half a secret that nobody would recognise */
    message.length = text_shorten(buffer_text(&message), sizeof error->message - 1).length;
    memcpy(error->message, buffer_string(&message), message.length + 1);
    buffer_free(&message);
}
