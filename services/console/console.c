/* Webhooks. An event becomes a message on its datatype's reread topic, and is acknowledged once Kafka has that. */
#include "services/services.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/connector/webhook.h"

#include <stdlib.h>
#include <sys/queue.h>

enum { KAFKA_PATIENCE_MS = 4000, MOST_UNACKNOWLEDGED = 10000, WARN_EVERY_MS = 10000 };

/* A delivery whose events are on their way to Kafka. */
struct hook {
    struct visit *visit; /* NULL once it has been answered */
    struct webhook_verdict verdict;
    struct receipt receipt;
    int64_t deadline_ms;
    TAILQ_ENTRY(hook) neighbours;
};

struct console {
    struct runtime *runtime;
    TAILQ_HEAD(, hook) hooks;
    size_t hook_count;
    int64_t next_warning_ms; /* anyone can send a bad delivery, and must not be able to flood the activity */
    struct buffer message;
};

static void *start(struct runtime *runtime)
{
    struct console *console = memory_zeroed(1, sizeof *console);
    console->runtime = runtime;
    TAILQ_INIT(&console->hooks);
    return console;
}

static void answer_unavailable(struct visit *visit)
{
    visit_answer(visit, 503, NULL, TEXT("the event cannot be stored now; send it again\n"));
}

/* As its sender wrote it, which is what some signatures cover. */
static const char *public_url(struct visit *visit)
{
    struct text scheme = doc_text(doc_get(visit->headers, TEXT("x-forwarded-proto")));
    struct text host = doc_text(doc_get(visit->headers, TEXT("x-forwarded-host")));
    scheme = scheme.length ? scheme : TEXT("http");
    host = host.length ? host : doc_text(doc_get(visit->headers, TEXT("host")));
    return arena_format(&visit->arena, "%.*s://%.*s%s", TEXT_ARGUMENTS(scheme), TEXT_ARGUMENTS(host), visit->target);
}

static void send_events(struct console *console, struct hook *hook)
{
    LIST_EACH (event, &hook->verdict.events) {
        const struct source *source = runtime_source(console->runtime, event->datatype->type);
        if (!source || event->id.length > ENVELOPE_LONGEST_ID)
            continue;
        buffer_clear(&console->message);
        struct envelope reread = envelope_of_reread(text_of(event->datatype->type), event->id);
        envelope_encode(&console->message, &reread);
        topic_send(source->rereads, event->id, buffer_text(&console->message), &hook->receipt);
    }
}

static bool visit_hooks(void *state, struct visit *visit)
{
    struct console *console = state;
    struct runtime *runtime = console->runtime;
    const struct system *system =
        text_starts_with(text_of(visit->path), "/hooks/")
            ? workspace_system(runtime->workspace, visit->path + strlen("/hooks/"), &(struct error){0})
            : NULL;
    if (!system)
        return false;
    struct delivery delivery = {visit->method, public_url(visit), visit->headers, visit->body, clock_wall_us()};
    struct webhook_verdict verdict = webhook_judge(system, &visit->arena, &delivery);
    if (verdict.reason && runtime->now_ms >= console->next_warning_ms) {
        activity_note(runtime->redis, LEVEL_WARNING, &(struct subject){0}, "refused a webhook for %s: %s",
                      system->origin.name, verdict.reason);
        console->next_warning_ms = runtime->now_ms + WARN_EVERY_MS;
    }
    if (verdict.events.count && (!runtime_can_send(runtime) || console->hook_count >= MOST_UNACKNOWLEDGED)) {
        answer_unavailable(visit);
        return true;
    }
    struct hook *hook = memory_allocate(sizeof *hook);
    *hook = (struct hook){.visit = visit, .verdict = verdict, .deadline_ms = clock_steady_ms() + KAFKA_PATIENCE_MS};
    TAILQ_INSERT_TAIL(&console->hooks, hook, neighbours);
    console->hook_count++;
    send_events(console, hook);
    return true;
}

static void step(void *state)
{
    struct console *console = state;
    for (struct hook *hook = TAILQ_FIRST(&console->hooks), *next; hook; hook = next) {
        next = TAILQ_NEXT(hook, neighbours);
        if (hook->receipt.awaited) {
            if (hook->visit && console->runtime->now_ms >= hook->deadline_ms) {
                answer_unavailable(hook->visit);
                hook->visit = NULL;
            }
            continue;
        }
        if (hook->visit)
            visit_answer(hook->visit, hook->verdict.status, hook->verdict.content_type, hook->verdict.body);
        TAILQ_REMOVE(&console->hooks, hook, neighbours);
        console->hook_count--;
        free(hook);
    }
}

static bool is_busy(const void *state)
{
    const struct console *console = state;
    return console->hook_count && runtime_can_send(console->runtime);
}

static void close_console(void *state)
{
    struct console *console = state;
    for (struct hook *hook = TAILQ_FIRST(&console->hooks), *next; hook; hook = next) {
        next = TAILQ_NEXT(hook, neighbours);
        if (hook->visit)
            answer_unavailable(hook->visit);
        free(hook);
    }
    buffer_free(&console->message);
    free(console);
}

const struct service console_service = {"console", start, step, is_busy, close_console, visit_hooks};
