#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"
#include "common/base/log.h"
#include "common/runtime/collected.h"
#include "common/state/candidates.h"
#include "common/state/store.h"

struct resending {
    struct session *session;
    const struct source *source;
    const char *only_target;
    struct report report;
};

static void resend_by(struct resending *resending, struct ledger *ledger, const struct envelope *envelope)
{
    struct arena *arena = &resending->session->runtime.arena;
    const struct side *to = ledger->route->to;
    const struct link *link = links_get(ledger->links, arena, &envelope->id, 1);
    if (!link)
        return;
    if (to && link->target_id && to->match.count)
        candidates_remove(candidates_new(arena, ledger, &to->match), link->target_id);
    if (to && link->state != LINK_NONE) /* or dropping a target's only link would make this look like a first run */
        first_run_store(ledger->redis, ledger->route->target_type, FIRST_RUN_CLEAR);
    links_remove(ledger->links, envelope->id, link);
    shelf_release(ledger->unprepared, envelope->id);
    shelf_release(ledger->unwritten, envelope->id);
    shelf_hold(ledger->unmapped, envelope, HELD_WAITING, QUEUE_DUE, "it is to be sent anew");
    store_ring(ledger->redis);
    struct subject subject = ledger->subject;
    subject.source_id = envelope->id;
    activity_note(ledger->redis, LEVEL_SUCCESS, &subject, "its link was dropped, and it is to be sent anew");
    report_subject(&resending->report, &subject);
    if (link->target_id)
        report_text(&resending->report, "dropped_id", datatype_id_text(arena, link->target_id));
    report_end_row(&resending->report);
}

static void resend_envelope(void *context, const struct envelope *envelope)
{
    struct resending *resending = context;
    LIST_EACH (ledger, &resending->source->ledgers)
        if (!resending->only_target || strcmp(resending->only_target, (*ledger)->route->target_type) == 0)
            resend_by(resending, *ledger, envelope);
}

static enum status resend(struct session *session, const struct invocation *invocation)
{
    static const char *const columns[] = {"source_type", "source_id", "target_type", "dropped_id", NULL};
    const char *type = invocation->arguments[0];
    struct text id = text_of(invocation->arguments[1]);
    struct resending resending = {session, session_source(session, type), invocation_flag(invocation, "to"),
                                  report_start(invocation, columns)};
    if (!resending.source)
        return STATUS_USAGE;
    if (resending.only_target && !workspace_route(session->workspace, text_of(type), text_of(resending.only_target))) {
        log_message("no flow leads from %s to %s", type, resending.only_target);
        return STATUS_USAGE;
    }
    enum status status = session_connect_kafka(session);
    if (status == STATUS_DONE &&
        !collected_read(&session->runtime, resending.source, &id, 1, resend_envelope, &resending))
        status = STATUS_FAILED;
    if (status == STATUS_DONE && !resending.report.row_count) {
        log_message("%s %s has not been collected", type, id.bytes);
        status = STATUS_FAILED;
    }
    report_finish(&resending.report, NULL);
    return status;
}

static enum status run(const struct invocation *invocation)
{
    return session_run(invocation, NULL, resend);
}

const struct command resend_command = {
    .name = "resend",
    .usage = "SYSTEM.DATATYPE ID",
    .summary = "Drop a source record's links, and send it anew",
    .fewest_arguments = 2,
    .most_arguments = 2,
    .flags = {{"to", "SYSTEM.DATATYPE", "only to this target"}, JSON_FLAG},
    .run = run,
};
