/* The process's one event loop. Everything but librdkafka's own threads runs in its callbacks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Waits until something is ready, and runs the callbacks of all that is. */
void loop_turn(void);

/* From now on SIGINT and SIGTERM only wake the loop and are counted, and SIGPIPE is ignored. */
void loop_catch_signals(void);
int loop_signal_count(void);

struct timer;

struct timer *timer_new(void (*fire)(void *context), void *context);

/* Fires once, after the delay, in place of any earlier start. */
void timer_start(struct timer *timer, int64_t delay_ms);

/* Like timer_start(), but leaves a timer alone that would fire sooner. */
void timer_start_within(struct timer *timer, int64_t delay_ms);

void timer_stop(struct timer *timer);
void timer_free(struct timer *timer);

enum readiness { READY_TO_READ = 1, READY_TO_WRITE = 2 };

struct watch;

/* Calls `ready` on every turn in which the descriptor is ready in one of the `wanted` ways. */
struct watch *watch_new(int descriptor, unsigned wanted,
                        void (*ready)(void *context, int descriptor, unsigned readiness), void *context);
void watch_change(struct watch *watch, unsigned wanted);
void watch_free(struct watch *watch);

/* libevent's own handle, for the other files of this module. */
struct event_base *loop_base(void);
