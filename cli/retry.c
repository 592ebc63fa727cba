#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"
#include "common/runtime/collected.h"
#include "common/state/scans.h"
#include "common/state/store.h"

struct retrial {
    struct arena arena;
    const struct ledger *ledger;
    LIST_OF(struct text) refused;
    int64_t remapped;
};

static void note_refused(void *context, const struct shelf *shelf, const struct held *held)
{
    struct retrial *retrial = context;
    if ((held->state == HELD_FAILED || shelf == retrial->ledger->unprepared) && held->envelope.change != CHANGE_DELETED)
        *LIST_ADD(&retrial->arena, &retrial->refused) = arena_copy(&retrial->arena, held->envelope.id);
}

static void map_again(void *context, const struct envelope *envelope)
{
    struct retrial *retrial = context;
    if (envelope->change == CHANGE_DELETED)
        return;
    shelf_hold(retrial->ledger->unmapped, envelope, HELD_WAITING, QUEUE_DUE, "it is to be tried again");
    shelf_release(retrial->ledger->unprepared, envelope->id);
    shelf_release(retrial->ledger->unwritten, envelope->id);
    retrial->remapped++;
}

static int64_t make_due(const struct shelf *shelf)
{
    return shelf_move_all(shelf, QUEUE_NEXT_RUN, QUEUE_DUE) + shelf_move_all(shelf, QUEUE_BY_HAND, QUEUE_DUE);
}

/* What a later service holds is mapped again first, since a mended mapping is the usual reason to retry. */
static enum status retry_route(struct session *session, const struct source *source, const struct ledger *ledger,
                               int64_t *count)
{
    struct retrial retrial = {.ledger = ledger};
    *count += make_due(ledger->unmapped);
    enum status status =
        shelf_walk(ledger->unprepared, note_refused, &retrial) && shelf_walk(ledger->unwritten, note_refused, &retrial)
            ? STATUS_DONE
            : STATUS_FAILED;
    if (status == STATUS_DONE && retrial.refused.count)
        status = session_connect_kafka(session);
    if (status == STATUS_DONE && retrial.refused.count &&
        !collected_read(&session->runtime, source, retrial.refused.items, retrial.refused.count, map_again, &retrial))
        status = STATUS_FAILED;
    *count +=
        retrial.remapped + (status == STATUS_DONE ? make_due(ledger->unprepared) + make_due(ledger->unwritten) : 0);
    arena_free(&retrial.arena);
    return status;
}

/* What collect could not publish has to be listed again. */
static int64_t retry_source(const struct source *source)
{
    int64_t unusable = shelf_count(source->unread, QUEUE_BY_HAND, QUEUE_BY_HAND);
    if (unusable > 0)
        scans_ask(source->unread->redis, source->datatype->type, SCAN_FULL);
    return unusable + shelf_move_all(source->unread, QUEUE_NEXT_RUN, QUEUE_DUE);
}

static enum status retry(struct session *session, const struct invocation *invocation)
{
    static const char *const columns[] = {"flow", "source_type", "target_type", "queued", NULL};
    struct report report = report_start(invocation, columns);
    enum status status = STATUS_DONE;
    LIST_EACH (source, &session->runtime.sources) {
        if (source->planned && !source->ledgers.count)
            retry_source(source);
        LIST_EACH (ledger, &source->ledgers) {
            int64_t count = ledger == source->ledgers.items ? retry_source(source) : 0;
            status = status == STATUS_DONE ? retry_route(session, source, *ledger, &count) : status;
            if (status != STATUS_DONE)
                continue;
            report_subject(&report, &(*ledger)->subject);
            report_integer(&report, "queued", count);
            report_end_row(&report);
        }
    }
    store_ring(session->runtime.redis);
    report_finish(&report, NULL);
    return status;
}

static enum status run(const struct invocation *invocation)
{
    return session_run(invocation, invocation->arguments[0], retry);
}

const struct command retry_command = {
    .name = "retry",
    .usage = "[FLOW]",
    .summary = "Queue failed records again; a pending insert is looked for, never sent",
    .most_arguments = 1,
    .flags = {JSON_FLAG},
    .run = run,
};
