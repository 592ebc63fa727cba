#include "common/runtime/runtime.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/loop/loop.h"
#include "common/state/positions.h"
#include "common/state/store.h"
#include "common/state/systems.h"

#include <malloc.h>
#include <sys/param.h>

enum {
    TICK_MS = 100,
    LISTEN_WITHIN_MS = 5,
    POST_EVERY_MS = 1000,
    RECONNECT_WAIT_MS = 200,
    FIRST_CONTACT_PATIENCE_MS = 5000, /* of `sync`, as is the next */
    OUTAGE_PATIENCE_MS = 30000,
    STOP_OUTAGE_PATIENCE_MS = 3000,
};

void runtime_wake_within(struct runtime *runtime, int64_t delay_ms)
{
    timer_start_within(runtime->timer, delay_ms);
}

void runtime_ring(struct runtime *runtime)
{
    store_ring(runtime->redis);
    runtime->next_tick_ms = 0;
    runtime_wake_within(runtime, 0);
}

void runtime_listen(struct runtime *runtime)
{
    runtime->next_tick_ms = MIN(runtime->next_tick_ms, runtime->now_ms + LISTEN_WITHIN_MS);
    runtime_wake_within(runtime, LISTEN_WITHIN_MS);
}

bool runtime_serves(const struct runtime *runtime, const struct datatype *datatype)
{
    return !runtime->plan.only || runtime->plan.only == datatype;
}

bool runtime_can_send(const struct runtime *runtime)
{
    bool overdue = runtime->stopping && runtime->now_ms - runtime->stopped_ms > STOP_OUTAGE_PATIENCE_MS;
    return !overdue && !bus_outage_ms(runtime->bus) && !bus_is_broken(runtime->bus);
}

struct api *runtime_api(struct runtime *runtime, const struct system *system)
{
    struct api **api = &runtime->apis[system - runtime->workspace->systems.items];
    if (!*api)
        *api = api_open(system, runtime->redis, runtime->plan.once ? API_GIVES_UP : API_WAITS);
    return *api;
}

static void on_visit(void *context, struct visit *visit)
{
    struct runtime *runtime = context;
    if (strcmp(visit->path, "/healthz") == 0) {
        visit_answer(visit, 200, NULL, TEXT("ok\n"));
        return;
    }
    if (!runtime->states || runtime->stopping) {
        visit_answer(visit, 503, NULL, TEXT("syncline is starting or stopping\n"));
        return;
    }
    for (size_t i = 0; runtime->plan.services[i]; i++)
        if (runtime->plan.services[i]->visit && runtime->plan.services[i]->visit(runtime->states[i], visit))
            return;
    visit_answer(visit, 404, NULL, TEXT("not found\n"));
}

static void only_wake(void *context)
{
    (void)context;
}

static bool misconfigured(struct runtime *runtime, const struct error *error)
{
    log_message("%s", error->message);
    runtime->servers.misnamed = true;
    return false;
}

/* Whether links are safe in this Redis, and still mean what they did. */
static bool check_state(struct runtime *runtime)
{
    struct error error;
    const char *policy = store_eviction_policy(runtime->redis, &runtime->arena);
    if (policy && strcmp(policy, "noeviction") != 0) {
        error_format(
            &error,
            "Redis may evict keys (maxmemory-policy is %s), and a lost link means a duplicate; set it to noeviction",
            policy);
        return misconfigured(runtime, &error);
    }
    enum systems_verdict verdict =
        policy ? systems_check(runtime->redis, runtime->workspace, &error) : SYSTEMS_UNANSWERED;
    return verdict == SYSTEMS_CHANGED ? misconfigured(runtime, &error) : verdict == SYSTEMS_KNOWN;
}

static bool connect_servers(struct runtime *runtime)
{
    struct error error;
    if (!(runtime->bus = bus_open(&runtime->servers.kafka, runtime->plan.once ? BUS_THRIFTY : BUS_PROMPT, &error)))
        return misconfigured(runtime, &error);
    int64_t deadline_ms = runtime->plan.once ? clock_steady_ms() + FIRST_CONTACT_PATIENCE_MS : INT64_MAX;
    while (!servers_check_redis(&runtime->servers) || !check_state(runtime) || !runtime_reconcile(runtime)) {
        if (clock_steady_ms() >= deadline_ms && !redis_outage_ms(runtime->redis) && !runtime->servers.misnamed)
            bus_report_silence(runtime->bus);
        if (clock_steady_ms() >= deadline_ms || runtime->servers.misnamed || bus_is_broken(runtime->bus) ||
            loop_signal_count())
            return false;
        runtime_wake_within(runtime, RECONNECT_WAIT_MS);
        loop_turn();
    }
    return true;
}

static void start_services(struct runtime *runtime)
{
    size_t count = 0;
    while (runtime->plan.services[count])
        count++;
    runtime->now_ms = clock_steady_ms();
    runtime->states = ARENA_ARRAY(&runtime->arena, void *, count);
    for (size_t i = 0; i < count; i++)
        runtime->states[i] = runtime->plan.services[i]->start(runtime);
    runtime_wake_within(runtime, 0);
}

bool runtime_open(struct runtime *runtime, const struct workspace *workspace, const struct run_plan *plan)
{
    /* Pages and Kafka's batches come and go all the time; giving their memory back would cost a page fault for each 4
     * kB. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    *runtime = (struct runtime){.workspace = workspace, .plan = *plan, .failed = true};
    runtime->apis = ARENA_ARRAY(&runtime->arena, struct api *, workspace->systems.count);
    runtime->timer = timer_new(only_wake, NULL);
    loop_catch_signals();
    if (!servers_open(&runtime->servers, workspace))
        return false;
    runtime->redis = runtime->servers.redis;
    struct error error;
    if (plan->listen && !(runtime->listener = listener_open(plan->listen, on_visit, runtime, &error)))
        return misconfigured(runtime, &error);
    runtime_lay_out(runtime);
    bool connected = connect_servers(runtime);
    runtime->failed = !connected && !loop_signal_count();
    if (connected)
        start_services(runtime);
    return connected;
}

/* Before the services step, so that no position is ever stored ahead of the ends of what it led to. */
static void store_ends(struct runtime *runtime)
{
    LIST_EACH (topic, &runtime->topics) {
        for (int partition = 0; (*topic)->ends_moved && partition < (*topic)->partition_count; partition++)
            positions_store_end(runtime->redis, (*topic)->name, partition, (*topic)->ends[partition]);
        (*topic)->ends_moved = false;
    }
}

static void post_troubles(struct runtime *runtime)
{
    runtime->next_post_ms = runtime->now_ms + POST_EVERY_MS;
    for (size_t i = 0; i < runtime->workspace->systems.count && !redis_outage_ms(runtime->redis); i++)
        if (runtime->apis[i] && api_trouble(runtime->apis[i]) && !runtime->plan.once)
            store_post(runtime->redis, "trouble", runtime->workspace->systems.items[i].origin.name,
                       api_trouble(runtime->apis[i]));
}

static void tick(struct runtime *runtime)
{
    runtime->next_tick_ms = runtime->now_ms + TICK_MS;
    int64_t bell = store_bell(runtime->redis);
    runtime->bell = bell > 0 ? bell : runtime->bell;
    if (bell == 0 && !runtime->failed) {
        log_message("Redis has lost this workspace's state; stopping, so that nothing is inserted twice");
        runtime->failed = true;
    }
    if (runtime->now_ms >= runtime->next_post_ms)
        post_troubles(runtime);
}

static bool servers_down_for(const struct runtime *runtime, int64_t duration_ms)
{
    return redis_outage_ms(runtime->redis) > duration_ms || bus_outage_ms(runtime->bus) > duration_ms;
}

bool runtime_turn(struct runtime *runtime)
{
    loop_turn();
    runtime->now_ms = clock_steady_ms();
    bus_step(runtime->bus);
    store_ends(runtime);
    if (runtime->now_ms >= runtime->next_tick_ms)
        tick(runtime);
    for (size_t i = 0; runtime->plan.services[i]; i++)

        runtime->plan.services[i]->step(runtime->states[i]);
    redis_flush(runtime->redis);
    runtime_wake_within(runtime, runtime->next_tick_ms - runtime->now_ms);
    if (bus_is_broken(runtime->bus) || (runtime->plan.once && servers_down_for(runtime, OUTAGE_PATIENCE_MS)))
        runtime->failed = true;
    return !runtime->failed && !loop_signal_count();
}

static bool is_busy(const struct runtime *runtime)
{
    for (size_t i = 0; runtime->plan.services[i]; i++)
        if (runtime->plan.services[i]->is_busy(runtime->states[i]))
            return true;
    return redis_outage_ms(runtime->redis) && !servers_down_for(runtime, STOP_OUTAGE_PATIENCE_MS);
}

void runtime_stop(struct runtime *runtime)
{
    runtime->stopping = true;
    runtime->stopped_ms = runtime->now_ms;
    for (size_t i = 0; i < runtime->workspace->systems.count; i++)
        if (runtime->apis[i])
            api_stop(runtime->apis[i]);
    while (is_busy(runtime) && loop_signal_count() < 2)
        runtime_turn(runtime);
    for (size_t i = 0; runtime->plan.services[i]; i++)

        runtime->plan.services[i]->close(runtime->states[i]);
    runtime->failed = !redis_flush(runtime->redis) || runtime->failed;
}

bool runtime_close(struct runtime *runtime)
{

    for (size_t i = 0; i < runtime->workspace->systems.count; i++)
        if (runtime->apis[i])
            api_close(runtime->apis[i]);
    listener_close(runtime->listener);
    bus_close(runtime->bus);
    timer_free(runtime->timer);
    servers_close(&runtime->servers);
    arena_free(&runtime->arena);
    return !runtime->failed;
}
