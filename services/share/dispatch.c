#include "services/share/dispatch.h"

#include "common/connector/reshape.h"
#include "common/runtime/progress.h"
#include "common/state/locks.h"
#include "services/share/children.h"
#include "services/share/family.h"
#include "services/share/files.h"
#include "services/share/matcher.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/random.h>

enum { LONGEST_BATCH_WAIT_MS = 3000, LONGEST_FAMILY_WAIT_MS = 30000, LONGEST_QUIET_CHECK_WAIT_MS = 40 };

static bool siblings_may_return(const struct lane *lane, int64_t waited_ms)
{
    return lane->proposing_since_ms || (lane->resting.count && waited_ms < LONGEST_BATCH_WAIT_MS);
}

enum batch_wait dispatch_wait(struct lane *lane, int64_t since_ms)
{
    struct outlet *outlet = lane->outlet;
    struct runtime *runtime = outlet->runtime;
    int64_t waited_ms = runtime->now_ms - since_ms;
    bool is_patient = lane->families && runtime->plan.once; /* nobody is waiting for any one record */
    if (waited_ms >= (is_patient ? LONGEST_FAMILY_WAIT_MS : LONGEST_BATCH_WAIT_MS) ||
        (outlet->is_full && !outlet->call_count && !lane->fresh.count))
        return WAIT_OVER;
    if (runtime->now_ms >= lane->next_quiet_check_ms) {
        bool expects_more = lane->fresh.count || outlet->is_full || matcher_is_working(lane->matcher) ||
                            (lane->families && siblings_may_return(lane, waited_ms));
        if (!expects_more && progress_is_mapped(runtime, lane->ledger) && inbox_is_caught_up(outlet->inbox))
            return WAIT_NEEDLESS;
        lane->next_quiet_check_ms = runtime->now_ms + MIN(1 + waited_ms / 2, LONGEST_QUIET_CHECK_WAIT_MS);
    }
    runtime_wake_within(runtime, lane->next_quiet_check_ms - runtime->now_ms);
    return WAIT_LONGER;
}

/* One system call gives a secret, from which each key follows by a count. */
static void draw_key(uint64_t key[2])
{
    static uint64_t state[3];
    if (!state[2]++ && getentropy(state, 2 * sizeof *state) != 0)
        abort();
    struct text bytes = {(const char *)state, sizeof state};
    key[0] = text_hash(bytes, 0) | 1;
    key[1] = text_hash(bytes, 1);
}

static const char *as_uuid(struct arena *arena, const uint64_t key[2])
{
    return arena_format(arena, "%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-8%03" PRIx64 "-%012" PRIx64, key[0] >> 32,
                        key[0] >> 16 & 0xFFFF, key[0] >> 4 & 0xFFF, key[1] >> 52, key[1] & 0xFFFFFFFFFFFF);
}

/* False if the attempt has ended. */
static bool prepare_insert(struct job *job)
{
    const struct datatype *datatype = job->lane->outlet->datatype;
    struct text json = job->letter->envelope.record;
    uint64_t hash = text_hash(json, 0);
    if (!job->intent.key[0])
        draw_key(job->intent.key);
    job->intent.record_hash = job->in_doubt && (job->intent.record_hash != hash || files_have_changed(job)) ? 0 : hash;
    job->intent.match_key = job->in_doubt ? job->intent.match_key : matcher_key_of(job);
    job->write.key = datatype_insert_needs_key(datatype) ? as_uuid(&job->arena, job->intent.key) : NULL;
    const struct via *via = datatype->insert->via;
    job->write.sent = job->written == job->record && !via ? doc_new(&job->arena, DOC_RAW, json) : job->written;
    struct doc *updatable =
        link_has_copy(&job->link) ? decide_updatable(&job->arena, job->lane->to, job_shapes(job)) : NULL;
    job->write.sent = updatable ? updatable : job->write.sent;
    struct error error;
    if (!via || via_wrap_insert(via, &job->arena, &job->write, &error))
        return true;
    job_fail(job, OUTCOME_REFUSED, error.message);
    return false;
}

/* The target may hold either value of each field that is written, or nothing at all. */
struct link dispatch_uncertain_link(struct job *job)
{
    struct link link = job->link;
    link.version = job->letter->envelope.version;
    if (job->operation == OPERATION_DELETE) {
        link.state = LINK_DELETING;
        link.sent = TEXT("");
    } else {
        link.sent = fields_common(&job->arena, fields_hashes(&job->arena, job->written), link.sent);
        link.file = files_have_changed(job) ? FILE_MARK_UNKNOWN : link.file;
    }
    return link;
}

struct sending {
    struct job **jobs;
    size_t count;
};

/* Takes jobs out of the queue. One that this process may no longer write ends the taking. */
static struct sending take_jobs(struct lane *lane, struct jobs *ready, size_t most)
{
    struct sending sending = {arena_allocate(&lane->outlet->scratch, most * sizeof(struct job *)), 0};
    for (struct job *job; sending.count < most && (job = jobs_first(ready));) {
        if (job_drop_if_lost(job) || (job->operation != OPERATION_DELETE && !job_record(job)))
            continue;
        if (!inbox_holds(lane->outlet->inbox, job->letter->message.partition))
            break;
        job->write = (struct write){.id = job->link.target_id,
                                    .record = reshaped_fields(&job->arena, job->record, job->written),
                                    .sent = job->changes,
                                    .file = files_upload(job),
                                    .done = dispatch_take_result};
        if (job->operation == OPERATION_INSERT && !prepare_insert(job))
            continue;
        job_move(job, NULL);
        sending.jobs[sending.count++] = job;
    }
    return sending;
}

/* The parent that the job's write changes, which must not be written for its children at the same time; or empty. */
static struct text lock_name_of(struct job *job)
{
    const struct datatype *datatype = job->lane->outlet->datatype;
    if (datatype->has_children)
        return link_has_copy(&job->link) ? family_lock_name(&job->arena, datatype, job->link.target_id) : TEXT("");
    const struct doc *parent_id = job->operation == OPERATION_DELETE ? job->link.seat.parent_id : job->seat.parent_id;
    return parent_id ? family_lock_name(&job->arena, datatype->via->carrier, parent_id) : TEXT("");
}

/* Keeps only the jobs that need no lock or get theirs. */
static void take_locks(struct outlet *outlet, struct sending *sending)
{
    struct text *names = ARENA_ARRAY(&outlet->scratch, struct text, sending->count);
    size_t count = 0;
    for (size_t i = 0; i < sending->count; i++) {
        names[count] = sending->jobs[i]->lock = lock_name_of(sending->jobs[i]);
        count += names[count].length != 0;
    }
    const bool *taken = count ? locks_take(outlet->locks, &outlet->scratch, names, count) : NULL;
    size_t kept = 0;
    for (size_t i = 0; i < sending->count; i++) {
        struct job *job = sending->jobs[i];
        if (!job->lock.length || (taken && *taken++)) {
            sending->jobs[kept++] = job;
            continue;
        }
        job->lock = TEXT("");
        job_restart(job, LONGEST_QUIET_CHECK_WAIT_MS);
    }
    sending->count = kept;
}

/* Makes durable what must be known after a crash, and keeps only the jobs for which that worked. */
static void store_intents(struct lane *lane, struct sending *sending)
{
    struct arena *scratch = &lane->outlet->scratch;
    struct text *ids = arena_allocate(scratch, sending->count * sizeof *ids);
    struct link *intents = arena_allocate(scratch, sending->count * sizeof *intents);
    size_t count = 0;
    for (size_t i = 0; i < sending->count; i++) {
        struct job *job = sending->jobs[i];
        if (link_has_copy(&job->link)) {
            struct link link = dispatch_uncertain_link(job);
            links_put(lane->ledger->links, job_id(job), &link);
            continue;
        }
        ids[count] = job_id(job);
        intents[count++] = (struct link){.state = LINK_INTENT,
                                         .version = job->letter->envelope.version,
                                         .intent = job->intent,
                                         .file = files_intended(job),
                                         .stored = job->link.stored};
    }
    const bool *won = count ? links_claim(lane->ledger->links, scratch, ids, intents, count) : NULL;
    bool stored = count ? won != NULL : redis_flush(lane->ledger->redis);
    size_t kept = 0;
    for (size_t i = 0; i < sending->count; i++) {
        struct job *job = sending->jobs[i];
        if (stored && (link_has_copy(&job->link) || *won++))
            sending->jobs[kept++] = job;
        else
            job_restart(job, stored ? 0 : LONGEST_QUIET_CHECK_WAIT_MS);
    }
    sending->count = kept;
}

static void only_wake(void *context)
{
    (void)context;
}

size_t dispatch_take_turns(struct api *api, size_t wanted)
{
    return api_take_turns(api, wanted, only_wake, NULL);
}

static void dispatch_operation(struct lane *lane, enum operation operation)
{
    struct outlet *outlet = lane->outlet;
    struct jobs *ready = &lane->ready[operation];
    size_t size = datatype_batch_size(outlet->datatype, operation);
    for (struct job *job; !size && (job = jobs_first(ready));)
        job_hold(job, HELD_FAILED, QUEUE_BY_HAND,
                 "no record of the target matches, and its connector has no \"insert\"");
    if (!ready->count || !size)
        return;
    size_t wanted =
        ready->count >= size ? ready->count / size : dispatch_wait(lane, jobs_first(ready)->since_ms) != WAIT_LONGER;
    size_t turns = wanted ? dispatch_take_turns(outlet->api, wanted) : 0;
    if (!turns)
        return;
    arena_reset(&outlet->scratch);
    struct sending sending = take_jobs(lane, ready, turns * size);
    if (outlet->locks)
        take_locks(outlet, &sending);
    store_intents(lane, &sending);
    struct write **writes = arena_allocate(&outlet->scratch, sending.count * sizeof(struct write *));
    for (size_t i = 0; i < sending.count; i++)
        writes[i] = &sending.jobs[i]->write;
    for (size_t first = 0; first < sending.count; first += size, turns--)
        api_write(outlet->api, outlet->datatype, operation, writes + first, MIN(size, sending.count - first));
    if (turns)
        api_return_turns(outlet->api, turns);
    if (sending.count && ready->count && ready->count < size)
        runtime_wake_within(outlet->runtime, 1);
}

void dispatch_ready(struct lane *lane)
{
    if (redis_outage_ms(lane->ledger->redis))
        return;
    /* Deletes go first, because they may free a unique value that an update or insert needs. */
    dispatch_operation(lane, OPERATION_DELETE);
    dispatch_operation(lane, OPERATION_UPDATE);
    dispatch_operation(lane, OPERATION_INSERT);
    families_step(lane->families);
}
