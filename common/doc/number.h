/* Between the text of JSON numbers and doubles. Ordinary amounts take a short way round strtod() and printf(). */
#pragma once

#include "common/base/arena.h"

/* Whether a JSON number has neither a fraction nor an exponent. */
bool number_is_whole_text(struct text number);

/* The double nearest to a JSON number. */
double number_to_double(struct text number);

/* A finite double as "%.15g" writes it, except that -0 is 0. */
struct text number_from_double(struct arena *arena, double value);
