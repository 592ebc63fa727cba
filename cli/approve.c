#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"

#include <inttypes.h>

static void approve_route(const struct ledger *ledger, struct report *report)
{
    if (shelf_count(ledger->unwritten, QUEUE_FIRST_RUN, QUEUE_FIRST_RUN) > 0)
        first_run_store(ledger->redis, ledger->route->target_type, FIRST_RUN_CLEAR);
    int64_t inserts = shelf_move_all(ledger->unwritten, QUEUE_FIRST_RUN, QUEUE_DUE);
    int64_t deletes = shelf_move_all(ledger->unwritten, QUEUE_MASS_DELETE, QUEUE_DUE);
    if (inserts < 0 || deletes < 0)
        return;
    if (inserts || deletes)
        activity_note(ledger->redis, LEVEL_SUCCESS, &ledger->subject,
                      "approved %" PRId64 " inserts and %" PRId64 " deletes", inserts, deletes);
    report_subject(report, &ledger->subject);
    report_integer(report, "inserts", inserts);
    report_integer(report, "deletes", deletes);
    report_end_row(report);
}

static enum status approve(struct session *session, const struct invocation *invocation)
{
    static const char *const columns[] = {"flow", "source_type", "target_type", "inserts", "deletes", NULL};
    struct report report = report_start(invocation, columns);
    LIST_EACH (source, &session->runtime.sources)
        LIST_EACH (ledger, &source->ledgers)
            approve_route(*ledger, &report);
    report_finish(&report, NULL);
    return STATUS_DONE;
}

static enum status run(const struct invocation *invocation)
{
    return session_run(invocation, invocation->arguments[0], approve);
}

const struct command approve_command = {
    .name = "approve",
    .usage = "FLOW",
    .summary = "Release the deletes, and a first run's inserts, that wait for approval",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .flags = {JSON_FLAG},
    .run = run,
};
