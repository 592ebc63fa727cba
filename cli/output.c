#include "cli/output.h"

#include "common/base/secret.h"

#include <stdio.h>

void output_print(struct buffer *text)
{
    secret_scrub(text);
    if (text->length)
        (void)fwrite(text->bytes, 1, text->length, stdout);
    buffer_free(text);
}
