#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"
#include "common/runtime/progress.h"
#include "common/state/scans.h"
#include "common/state/store.h"

enum { SECOND_US = 1000000 };

static const char *trouble_of(struct runtime *runtime, const struct side *side)
{
    return side ? store_read_post(runtime->redis, &runtime->arena, "trouble", side->datatype->system->origin.name)
                : NULL;
}

static const char *state_of(const struct scans *scans, const char *trouble, int64_t queued)
{
    if (trouble)
        return "paused";
    if (scans->running)
        return "scanning";
    if (scans->failure.length)
        return "failing";
    return queued ? "behind" : scans->last_end_us ? "idle" : "new";
}

static void report_route(struct runtime *runtime, const struct source *source, const struct ledger *ledger,
                         struct report *report)
{
    struct scans scans;
    bool loaded = scans_load(runtime->redis, &runtime->arena, source->datatype->type, &scans);
    int64_t queued = progress_unmapped(runtime, ledger) + progress_unprepared(runtime, ledger) +
                     progress_unwritten(runtime, ledger) + ledger_count_held(ledger, QUEUE_DUE, QUEUE_DUE);
    int64_t held = ledger_count_held(ledger, QUEUE_NEXT_RUN, QUEUE_FIRST_RUN) +
                   shelf_count(source->unread, QUEUE_NEXT_RUN, QUEUE_FIRST_RUN);
    int64_t approval = shelf_count(ledger->unwritten, QUEUE_MASS_DELETE, QUEUE_FIRST_RUN);
    const char *trouble = trouble_of(runtime, ledger->route->from);
    trouble = trouble ? trouble : trouble_of(runtime, ledger->route->to);
    struct tally tally;
    if (!loaded || !ledger_read_tally(ledger, &tally))
        return;
    report_subject(report, &ledger->subject);
    report_string(report, "state", state_of(&scans, trouble, queued));
    if (scans.last_end_us)
        report_text(report, "last_scan", moment_text(&report->row, scans.last_end_us - scans.last_end_us % SECOND_US));
    report_integer(report, "queued", queued);
    report_integer(report, "held", held);
    report_integer(report, "approval", approval);
    report_tally(report, &tally);
    report_text(report, "problem", trouble ? text_of(trouble) : scans.failure);
    report_end_row(report);
}

static enum status show(struct session *session, const struct invocation *invocation)
{
    static const char *const columns[] = {"flow",   "source_type", "target_type", "state", "last_scan",
                                          "queued", "held",        "problem",     NULL};
    struct report report = report_start(invocation, columns);
    LIST_EACH (source, &session->runtime.sources)
        LIST_EACH (ledger, &source->ledgers)
            report_route(&session->runtime, source, *ledger, &report);
    report_finish(&report, session->workspace->flows.count ? NULL : "The workspace has no flows.");
    return STATUS_DONE;
}

static enum status run(const struct invocation *invocation)
{
    return session_run(invocation, invocation->arguments[0], show);
}

const struct command status_command = {
    .name = "status",
    .usage = "[FLOW]",
    .summary = "Show each flow's last scan, and what is queued or held",
    .most_arguments = 1,
    .flags = {JSON_FLAG},
    .run = run,
};
