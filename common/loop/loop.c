#include "common/loop/loop.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>

struct timer {
    struct event *event;
    void (*fire)(void *context);
    void *context;
    int64_t due_ms; /* INT64_MAX when it is not started */
};

struct watch {
    struct event *event;
    void (*ready)(void *context, int descriptor, unsigned readiness);
    void *context;
};

static int signal_count;

struct event_base *loop_base(void)
{
    static struct event_base *base;
    if (!base) {
        struct event_config *config = event_config_new();
        event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_PRECISE_TIMER);
        base = event_base_new_with_config(config);
        event_config_free(config);
    }
    return base;
}

void loop_turn(void)
{
    event_base_loop(loop_base(), EVLOOP_ONCE);
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
    (void)number, (void)what, (void)context;
    signal_count++;
}

void loop_catch_signals(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    evsignal_add(evsignal_new(loop_base(), SIGINT, on_signal, NULL), NULL);
    evsignal_add(evsignal_new(loop_base(), SIGTERM, on_signal, NULL), NULL);
}

int loop_signal_count(void)
{
    return signal_count;
}

static void on_timer(evutil_socket_t descriptor, short what, void *context)
{
    (void)descriptor, (void)what;
    struct timer *timer = context;
    timer->due_ms = INT64_MAX;
    timer->fire(timer->context);
}

struct timer *timer_new(void (*fire)(void *context), void *context)
{
    struct timer *timer = memory_allocate(sizeof *timer);
    *timer = (struct timer){evtimer_new(loop_base(), on_timer, timer), fire, context, INT64_MAX};
    return timer;
}

void timer_start(struct timer *timer, int64_t delay_ms)
{
    delay_ms = delay_ms > 0 ? delay_ms : 0;
    timer->due_ms = clock_steady_ms() + delay_ms;
    event_base_update_cache_time(loop_base());
    evtimer_add(timer->event, (&(struct timeval){.tv_sec = delay_ms / 1000, .tv_usec = delay_ms % 1000 * 1000}));
}

void timer_start_within(struct timer *timer, int64_t delay_ms)
{
    if (clock_steady_ms() + delay_ms < timer->due_ms)
        timer_start(timer, delay_ms);
}

void timer_stop(struct timer *timer)
{
    timer->due_ms = INT64_MAX;
    evtimer_del(timer->event);
}

void timer_free(struct timer *timer)
{
    if (timer)
        event_free(timer->event);
    free(timer);
}

static void on_ready(evutil_socket_t descriptor, short what, void *context)
{
    struct watch *watch = context;
    watch->ready(watch->context, descriptor,
                 (what & EV_READ ? READY_TO_READ : 0) | (what & EV_WRITE ? READY_TO_WRITE : 0));
}

struct watch *watch_new(int descriptor, unsigned wanted,
                        void (*ready)(void *context, int descriptor, unsigned readiness), void *context)
{
    struct watch *watch = memory_allocate(sizeof *watch);
    *watch = (struct watch){event_new(loop_base(), descriptor, 0, on_ready, watch), ready, context};
    watch_change(watch, wanted);
    return watch;
}

void watch_change(struct watch *watch, unsigned wanted)
{
    short what =
        (short)(EV_PERSIST | (wanted & READY_TO_READ ? EV_READ : 0) | (wanted & READY_TO_WRITE ? EV_WRITE : 0));
    event_del(watch->event);
    event_assign(watch->event, loop_base(), event_get_fd(watch->event), what, on_ready, watch);
    event_add(watch->event, NULL);
}

void watch_free(struct watch *watch)
{
    if (watch)
        event_free(watch->event);
    free(watch);
}
