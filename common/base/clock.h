/* This machine's clocks. */
#pragma once

#include <stdint.h>

/* Never jumps; for waits and deadlines. */
int64_t clock_steady_ms(void);

/* Since 1970, in UTC. */
int64_t clock_wall_us(void);
