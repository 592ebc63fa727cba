#include "services/share/matcher.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/connector/via.h"
#include "common/workspace/landing.h"
#include "services/share/examine.h"
#include "services/share/files.h"
#include "services/share/survey.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    MOST_FINDS_A_RUN = 50, /* where the target can be listed */
    JUDGED_AT_ONCE = 500,
    TWIN_WAIT_MS = 50,
    FAILURE_MEMORY_MS = 10000,
    LONGEST_INDEX_LAG_US = 300 * 1000 * 1000,
};

struct matcher {
    struct lane *lane;
    bool can_find;
    struct survey survey;
    int64_t failure_until_ms;
    struct jobs waiting; /* for the target to be read */
    struct jobs read;
    size_t find_call_count;
    int64_t finds_run_us; /* the run for which `find_count` counts */
    size_t find_count;
    int64_t bell;
    int64_t rung_us; /* soon after the bell last rang, or this process started */
};

struct matcher *matcher_new(struct lane *lane)
{
    struct outlet *outlet = lane->outlet;
    const struct finding *find = outlet->datatype->find;
    const struct paths *fields = lane->to->match.count || !find ? &lane->to->match : &find->record_paths;
    if (!fields->count || datatype_writes_in_parent(outlet->datatype, OPERATION_INSERT))
        return NULL;
    struct matcher *matcher = memory_zeroed(1, sizeof *matcher);
    matcher->lane = lane;
    matcher->can_find = finding_serves(find, fields);
    matcher->survey = (struct survey){.api = outlet->api,
                                      .datatype = outlet->datatype,
                                      .fields = fields,
                                      .parent = lane->to->match_parent,
                                      .candidates = candidates_new(&outlet->runtime->arena, lane->ledger, fields)};
    jobs_init(&matcher->waiting);
    jobs_init(&matcher->read);
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    if (matcher)
        survey_free(&matcher->survey);
    free(matcher);
}

bool matcher_is_working(const struct matcher *matcher)
{
    return matcher && (matcher->waiting.count || matcher->read.count || matcher->find_call_count);
}

uint64_t matcher_key_of(const struct job *job)
{
    return job->lane->matcher ? survey_key(&job->lane->matcher->survey, job->record) : 0;
}

void matcher_note_copy(struct job *job, const struct doc *target_id)
{
    if (job->lane->matcher && job->lane->to->match.count)
        candidates_put(job->lane->matcher->survey.candidates, target_id, matcher_key_of(job),
                       fields_hashes(&job->arena, job->written), clock_wall_us() + LONGEST_INDEX_LAG_US);
}

void matcher_forget_copy(const struct job *job)
{
    if (job->lane->matcher)
        candidates_remove(job->lane->matcher->survey.candidates, job->link.target_id);
}

void matcher_unreserve(const struct job *job)
{
    if (job->lane->matcher)
        candidates_unreserve(job->lane->matcher->survey.candidates, job_id(job));
}

void matcher_ask(struct job *job)
{
    bool deleted = job->letter->envelope.change == CHANGE_DELETED;
    if (!deleted && !job_record(job))
        return;
    uint64_t key = deleted ? 0 : matcher_key_of(job);
    job->match_key = job->in_doubt ? job->intent.match_key : key;
    job->can_be_found = job->lane->matcher->can_find && key == job->match_key;
    job->needed_us = job->in_doubt || job->letter->shelf || job->letter->is_backlog ? 0 : job->letter->envelope.run;
    if (job->match_key)
        job_move(job, &job->lane->matcher->waiting);
    else
        job_make_ready(job, OPERATION_INSERT);
}

static void on_found(void *context, const struct found *found)
{
    struct job *job = context;
    struct matcher *matcher = job->lane->matcher;
    matcher->find_call_count--;
    if (found->outcome != OUTCOME_DONE) {
        job->attempts = found->outcome == OUTCOME_DEFERRED ? job->attempts
                                                           : (int)job->lane->outlet->datatype->system->retry->attempts;
        job_fail(job, found->outcome, arena_format(&job->arena, "the look-up failed: %s", found->reason));
        return;
    }
    /* Answers overtake each other: at the time of an earlier question, a record would look deleted to a later one. */
    int64_t answered_us = MAX(found->asked_us, redis_time_us(job->lane->ledger->redis));
    arena_reset(&matcher->survey.arena);
    for (size_t i = 0; i < found->record_count; i++) {
        if (!survey_enter(&matcher->survey, found->records[i], answered_us)) {
            job_fail(job, OUTCOME_REFUSED, "the look-up gave a record that has no id, or that \"read\" fails on");
            return;
        }
    }
    job->found_us = found->asked_us;
    job_move(job, &matcher->read);
}

static bool prefers_find(struct matcher *matcher, const struct job *job)
{
    if (!job->can_be_found || job->in_doubt || !matcher->survey.datatype->list)
        return job->can_be_found;
    if (matcher->finds_run_us != job->needed_us)
        matcher->find_count = 0;
    matcher->finds_run_us = job->needed_us;
    return matcher->find_count + matcher->waiting.count <= MOST_FINDS_A_RUN;
}

static bool list_is_recent(const struct matcher *matcher, const struct job *job)
{
    const struct listed *listed = &matcher->survey.listed;
    return (job->needs_full_list ? listed->last_full_us : listed->last_us) >= job->needed_us;
}

static void find(struct matcher *matcher, struct job *job)
{
    matcher->find_call_count++;
    matcher->find_count++;
    job_move(job, NULL);
    api_find(matcher->survey.api, matcher->survey.datatype, job->record, on_found, job);
}

/* Says whether the job has left the queue. */
static bool list_for(struct matcher *matcher, struct job *job)
{
    struct survey *survey = &matcher->survey;
    const struct runtime *runtime = matcher->lane->outlet->runtime;
    if (!survey->datatype->list) {
        job_fail(job, OUTCOME_REFUSED, "it cannot be looked up, because the values to search by have changed since");
        return true;
    }
    if (!survey->failure) {
        survey_start(survey, job->needs_full_list);
        return false;
    }
    job->attempts = (int)survey->datatype->system->retry->attempts;
    job_retry(job,
              arena_format(&job->arena, "the target cannot be listed, so nothing is inserted: %s", survey->failure));
    matcher->failure_until_ms =
        matcher->failure_until_ms ? matcher->failure_until_ms : runtime->now_ms + FAILURE_MEMORY_MS;
    return true;
}

static void read_target(struct matcher *matcher)
{
    struct survey *survey = &matcher->survey;
    const struct runtime *runtime = matcher->lane->outlet->runtime;
    size_t concurrency = (size_t)survey->datatype->system->concurrency;
    if (!matcher->waiting.count || survey->scan || matcher->find_call_count >= concurrency)
        return;
    if (matcher->failure_until_ms && runtime->now_ms >= matcher->failure_until_ms && !runtime->plan.once) {
        free(survey->failure);
        survey->failure = NULL;
        matcher->failure_until_ms = 0;
    }
    int64_t now_us = redis_time_us(runtime->redis);
    if (!now_us || !candidates_load_listed(survey->candidates, &survey->listed))
        return;
    if (matcher->bell != runtime->bell)
        matcher->rung_us = now_us;
    matcher->bell = runtime->bell;
    for (struct job *job; matcher->find_call_count < concurrency && (job = jobs_first(&matcher->waiting));) {
        if (!job->needed_us) /* what was held, or left over, may be of any age */
            job->needed_us = job->in_doubt ? now_us : matcher->rung_us;
        if (list_is_recent(matcher, job))
            job_move(job, &matcher->read);
        else if (prefers_find(matcher, job))
            find(matcher, job);
        else if (!list_for(matcher, job))
            return;
    }
}

static void take_no_match(struct matcher *matcher, struct job *job)
{
    const struct datatype *datatype = matcher->survey.datatype;
    bool name_has_moved = !job->in_doubt && link_has_copy(&job->link);
    bool insert_was_not_done = job->in_doubt && job->found_us && datatype->find->consistent;
    if (name_has_moved || insert_was_not_done) {
        examine_unlink(job, LINK_NONE);
        job_restart(job, 0);
    } else if (!job->in_doubt && job->letter->envelope.change == CHANGE_RECORD_IF_LINKED) {
        job_fail(job, OUTCOME_REFUSED, "no record has that name, and its ref does not say \"create: true\"");
    } else if (!job->in_doubt) {
        job_make_ready(job, OPERATION_INSERT);

    } else {
        job->attempts = job->found_us ? job->attempts : (int)datatype->system->retry->attempts;
        job_retry(job, arena_format(&job->arena,
                                    "%s; a look-up does not find it, which proves nothing, so later runs look again; "
                                    "if it is not there, run \"syncline resend %s %.*s\"",
                                    job->doubt ? job->doubt : "no answer was stored",
                                    job->lane->ledger->route->source_type, TEXT_ARGUMENTS(job_id(job))));
    }
}

static void take_match(struct job *job, const struct match_answer *answer)
{
    if (!job->in_doubt) {
        examine_adopted(job, answer->target_id, answer->sent);
        return;
    }
    job->lane->unstored.counts[OPERATION_INSERT]++;
    bool unchanged = job->record && text_hash(job->letter->envelope.record, 0) == job->intent.record_hash;
    if (unchanged && !job->lane->outlet->datatype->update && !files_are_behind(job)) {
        examine_in_step(job, answer->target_id);
        return;
    }
    links_put(job->lane->ledger->links, job_id(job),
              &(struct link){.state = unchanged ? LINK_ADOPTED : LINK_MADE,
                             .version = job->letter->envelope.version,
                             .target_id = answer->target_id,
                             .sent = answer->sent,
                             .file = job->link.file});
    job_restart(job, 0);
}

/* `other` is TYPE/ID of a record with the same key, whose insert is not settled. */
static void take_reserved(struct job *job, struct text other)
{
    struct text id = other;
    bool is_twin =
        text_is(text_cut(&id, '/'), job->lane->ledger->route->source_type) && table_get(&job->lane->jobs, id);
    if (is_twin && !job->in_doubt)
        job_restart(job, TWIN_WAIT_MS);
    else
        job_retry(job,
                  arena_format(&job->arena, "it matches %.*s, whose insert is not settled", TEXT_ARGUMENTS(other)));
}

static void take_verdict(struct matcher *matcher, struct job *job, const struct match_answer *answer)
{
    struct arena *arena = &job->arena;
    job->has_reserved = job->has_reserved || answer->verdict == MATCH_NONE;
    /* A record that has been renamed answers to its new name, though the old one is still linked to it. */
    bool renamed = answer->verdict == MATCH_TAKEN && job->lane->ledger->route->is_of_names;
    switch (renamed ? MATCH_ONE : answer->verdict) {
    case MATCH_NONE:
        take_no_match(matcher, job);
        break;
    case MATCH_ONE:
        take_match(job, answer);
        break;
    case MATCH_SEVERAL:
        job_fail(job, OUTCOME_REFUSED,
                 arena_format(arena, "it matches several records of the target: %.*s", TEXT_ARGUMENTS(answer->others)));
        break;
    case MATCH_TAKEN:
        job_fail(job, OUTCOME_REFUSED,
                 arena_format(arena, "it matches the target's record %.*s, which is already linked to %.*s",
                              TEXT_ARGUMENTS(datatype_id_text(arena, answer->target_id)),
                              TEXT_ARGUMENTS(answer->others)));
        break;
    case MATCH_RESERVED:
        take_reserved(job, answer->others);
        break;
    case MATCH_DOUBTFUL: /* a list of changes does not show that the record has been deleted since */
        job->needs_full_list = true;
        job_move(job, &matcher->waiting);
        runtime_wake_within(job->lane->outlet->runtime, 0);
        break;
    }
}

static bool judge(struct matcher *matcher)
{
    struct arena *scratch = &matcher->lane->outlet->scratch;
    size_t count = MIN(matcher->read.count, JUDGED_AT_ONCE);
    arena_reset(scratch);
    struct job **jobs = ARENA_ARRAY(scratch, struct job *, count);
    struct match_question *questions = ARENA_ARRAY(scratch, struct match_question, count);
    struct job *job = jobs_first(&matcher->read);
    for (size_t i = 0; i < count; i++, job = TAILQ_NEXT(job, neighbours)) {
        jobs[i] = job;
        int64_t gone_before_us = job->found_us ? job->found_us : matcher->survey.listed.last_full_us;
        questions[i] = (struct match_question){job_id(job), job->match_key, gone_before_us,
                                               job->found_us ? 0 : job->needed_us, job->in_doubt};
    }
    const struct match_answer *answers = candidates_judge(matcher->survey.candidates, scratch, questions, count);
    for (size_t i = 0; answers && i < count; i++)
        take_verdict(matcher, jobs[i], &answers[i]);
    return answers;
}

void matcher_step(struct matcher *matcher)
{
    if (!matcher)
        return;
    read_target(matcher);
    while (matcher->read.count && judge(matcher))
        continue;
}
