/*
 * The process's known secrets. Whoever learns one registers it, and every error, log line and stored reason is
 * scrubbed, because remote systems echo what they were sent.
 */
#pragma once

#include "common/base/buffer.h"

/* Also covers the secret as it is spelt in a URL, a form or a JSON string. Fewer than four bytes are ignored. */
void secret_register(struct text secret);

/* Replaces each known secret with "[secret]". */
void secret_scrub(struct buffer *text);
