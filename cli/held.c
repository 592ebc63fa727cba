#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"

static void report_held(void *context, const struct shelf *shelf, const struct held *held)
{
    struct report *report = context;
    struct subject subject = shelf->subject;
    subject.source_id = held->envelope.id;
    report_subject(report, &subject);
    report_string(report, "state", held_state_name(held->state));
    report_text(report, "reason", held->reason);
    report_string(report, "service", shelf->service);
    report_text(report, "time", moment_text(&report->row, held->time_us));
    report_end_row(report);
}

static enum status list(struct session *session, const struct invocation *invocation)
{
    static const char *const columns[] = {"source_type", "source_id", "target_type", "state", "reason", NULL};
    struct runtime *runtime = &session->runtime;
    struct report report = report_start(invocation, columns);
    struct shelves shelves = {0};
    bool listed = shelves_list(&runtime->arena, runtime->redis, &shelves);
    LIST_EACH (shelf, &shelves) {
        struct subject *subject = &(*shelf)->subject;
        const struct route *route =
            workspace_route(session->workspace, text_of(subject->source_type), text_of(subject->target_type));
        const struct source *source = runtime_source(runtime, subject->source_type);
        subject->flow = route ? route->flow->origin.name : NULL;
        if (!session->flow ||
            (route ? route->flow == session->flow : !subject->target_type && source && source->ledgers.count))
            listed = listed && shelf_walk(*shelf, report_held, &report);
    }
    report_finish(&report, listed ? "Nothing is held." : NULL);
    return listed ? STATUS_DONE : STATUS_FAILED;
}

static enum status run(const struct invocation *invocation)
{
    return session_run(invocation, invocation->arguments[0], list);
}

const struct command held_command = {
    .name = "held",
    .usage = "[FLOW]",
    .summary = "List the records that wait, and why",
    .most_arguments = 1,
    .flags = {JSON_FLAG},
    .run = run,
};
