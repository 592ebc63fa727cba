#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"

/* An entry of no flow, such as a failed scan, concerns each flow that reads its source. */
static bool concerns_flow(const struct session *session, const struct doc *entry)
{
    struct text flow = doc_text(doc_get(entry, TEXT("flow")));
    if (!session->flow || flow.length)
        return !session->flow || text_is(flow, session->flow->origin.name);
    const struct doc *type = doc_get(entry, TEXT("source_type"));
    const struct source *source = type ? runtime_source(&session->runtime, type->bytes) : NULL;
    return !type || (source && source->planned);
}

static enum status list(struct session *session, const struct invocation *invocation)
{
    static const char *const columns[] = {"time", "level", "source_type", "source_id", "target_type", "message", NULL};
    struct report report = report_start(invocation, columns);
    const struct doc *entries = activity_read(session->runtime.redis, &session->runtime.arena);
    for (size_t i = 0; doc_at(entries, i); i++) {
        if (concerns_flow(session, entries->items[i])) {
            report.next = entries->items[i];
            report_end_row(&report);
        }
    }
    report_finish(&report, entries ? "Nothing has happened yet." : NULL);
    return STATUS_DONE;
}

static enum status run(const struct invocation *invocation)
{
    return session_run(invocation, invocation->arguments[0], list);
}

const struct command activity_command = {
    .name = "activity",
    .usage = "[FLOW]",
    .summary = "List what has happened, oldest first",
    .most_arguments = 1,
    .flags = {JSON_FLAG},
    .run = run,
};
