#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"
#include "common/runtime/blame.h"

struct held_listing {
    struct report report;
    struct runtime *runtime;
    const struct ledger *referring; /* whose shelf of waiting records is being walked, or NULL */
};

static void report_held(void *context, const struct shelf *shelf, const struct held *held)
{
    struct held_listing *listing = context;
    struct report *report = &listing->report;
    const char *blame = listing->referring && held->state == HELD_WAITING
                            ? blame_waiting(listing->runtime, &report->row, listing->referring, &held->envelope)
                            : NULL;
    struct subject subject = shelf->subject;
    subject.source_id = held->envelope.id;
    report_subject(report, &subject);
    report_string(report, "state", held_state_name(held->state));
    report_text(report, "reason", blame ? text_of(blame) : held->reason);
    report_string(report, "service", shelf->service);
    report_text(report, "time", moment_text(&report->row, held->time_us));
    report_end_row(report);
}

/* A name that cannot be found or made shows in the reasons of the records that wait for it. */
static bool is_of_names(const struct shelf *shelf)
{
    return strchr(shelf->subject.source_type, '.') != strrchr(shelf->subject.source_type, '.');
}

static enum status list(struct session *session, const struct invocation *invocation)
{
    static const char *const columns[] = {"source_type", "source_id", "target_type", "state", "reason", NULL};
    struct runtime *runtime = &session->runtime;
    struct held_listing listing = {report_start(invocation, columns), runtime, NULL};
    struct shelves shelves = {0};
    bool listed = shelves_list(&runtime->arena, runtime->redis, &shelves);
    LIST_EACH (shelf, &shelves) {
        struct subject *subject = &(*shelf)->subject;
        const struct route *route =
            workspace_route(session->workspace, text_of(subject->source_type), text_of(subject->target_type));
        const struct source *source = runtime_source(runtime, subject->source_type);
        subject->flow = route ? route->flow->origin.name : NULL;
        listing.referring = route && strcmp((*shelf)->service, "preshare") == 0 ? runtime_ledger(runtime, route) : NULL;
        if (is_of_names(*shelf))
            continue;
        if (!session->flow ||
            (route ? route->flow == session->flow : !subject->target_type && source && source->planned))
            listed = listed && shelf_walk(*shelf, report_held, &listing);
    }
    report_finish(&listing.report, listed ? "Nothing is held." : NULL);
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
