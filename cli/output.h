/* What commands print on standard output. */
#pragma once

#include "common/base/buffer.h"

/* Prints the text without any secret in it, and frees it. main() reports a failure to write. */
void output_print(struct buffer *text);
