/*
 * Share's work on one target.
 *
 * Each record with something to be written is one job, so it has one write at a time. A job that waits in a queue takes
 * a newer change in place of its own; one with a call under way keeps the newest for afterwards. A job goes
 *
 *     fresh -> examine.c -> [matcher.c | guard.c] -> [files.c] -> ready -> dispatch.c -> done, held, or resting
 *
 * and each time that it is fresh its link is read again, so no step trusts what an earlier attempt knew. A child
 * that is written inside its parent goes from examine.c to family.c instead.
 */
#pragma once

#include "common/base/table.h"
#include "common/flow/fields.h"
#include "common/runtime/inbox.h"

struct jobs {
    TAILQ_HEAD(, job) list;
    size_t count;
};

struct job {
    struct write write;
    struct lane *lane;
    struct letter *letter;
    struct letter *newer;
    struct jobs *queue; /* NULL while a call is under way */
    TAILQ_ENTRY(job) neighbours;

    struct intent intent; /* its key stays the same over the attempts */
    bool in_doubt;        /* an insert with that key may have been done */
    char *doubt;          /* why, if this process saw it happen */
    bool was_held;
    bool is_approved; /* if it is a delete */
    bool was_deferred;
    bool has_reserved;    /* a match key, perhaps */
    bool wants_taken_key; /* a sibling in its parent has it */
    size_t most_in_write; /* of its parent, once a larger one was refused; or 0 */
    int attempts;
    struct fetched_file *fetched; /* or NULL */
    int64_t since_ms;             /* when it became ready; while it rests, until when */

    /* These last for one attempt. */
    struct arena arena;
    struct link link;
    struct doc *record, *written; /* see job_record() */
    struct doc *changes;          /* of `written` */
    struct file_mark file;        /* the link's, until the record's own is fetched */
    void (*after_download)(struct job *job);
    enum operation operation;
    uint64_t match_key;
    int64_t needed_us; /* the target must have been read since then */
    int64_t found_us;  /* when `find` was asked */
    bool needs_full_list;
    bool can_be_found;
    struct seat seat;  /* where a child's record says that it belongs */
    struct item *item; /* what its parent has of it */
    struct text lock;  /* held in the outlet's `locks`, or empty */

    size_t id_length;
    char id[];
};

/* One route into the target. */
struct lane {
    struct outlet *outlet;
    struct ledger *ledger;
    const struct side *to;
    struct table jobs; /* by id */
    struct jobs fresh, resting, guarded, unfetched;
    size_t file_count; /* jobs that have `fetched` */
    struct jobs ready[OPERATION_DELETE + 1];
    int64_t next_rested_ms;
    int64_t next_quiet_check_ms;
    struct families *families; /* NULL unless the target's records are children */
    struct matcher *matcher;   /* NULL if the target's records cannot be searched */

    int64_t proposing_since_ms; /* 0 if no deletes are known to be proposed */
    int64_t next_proposal_check_ms;
    struct tally unstored, unreported;
    int64_t unreported_since_ms, last_write_ms;
};

struct outlet {
    struct runtime *runtime;
    const struct target *target;
    const struct datatype *datatype;
    struct api *api;
    struct inbox *inbox;
    struct guard *guard;
    struct locks *locks; /* NULL unless its own requests can meet the write of a parent for its children */
    LIST_OF(struct lane) lanes;
    size_t job_count, job_limit, job_bytes;
    size_t call_count; /* jobs with a call under way */
    bool is_full;      /* it has stopped taking letters */
    int64_t bell;
    struct arena scratch;
};

void jobs_init(struct jobs *jobs);

static inline struct job *jobs_first(const struct jobs *jobs)
{
    return TAILQ_FIRST(&jobs->list);
}

static inline struct text job_id(const struct job *job)
{
    return (struct text){job->id, job->id_length};
}

static inline struct shapes job_shapes(const struct job *job)
{
    return (struct shapes){job->record, job->written};
}

/* Starts a job for the letter, or folds it into the one that the record has. */
void job_accept(struct lane *lane, struct letter *letter);

/* To the end of a queue; or, with NULL, out of all of them, for a call. */
void job_move(struct job *job, struct jobs *queue);

/*
 * The mapped record, parsed when first needed, when `written` also becomes what the datatype's `write` makes of it.
 * NULL if either fails or the record is skipped, in which case the attempt has ended.
 */
struct doc *job_record(struct job *job);

/* Readies the job for a write. That of a child may end the attempt. */
void job_make_ready(struct job *job, enum operation operation);

/* Each of the following ends the attempt, and may free the job. */

void job_finish(struct job *job);
void job_hold(struct job *job, enum held_state state, enum held_queue queue, const char *reason);

/* Holds it as failed, or as pending while an insert is in doubt. */
void job_hold_unwritten(struct job *job, enum held_queue queue, const char *reason);

/* Makes it fresh, after a wait. */
void job_restart(struct job *job, int64_t wait_ms);

/* Counts a failed attempt: tries again after the connector's wait, or after the last holds it for the next run. */
void job_retry(struct job *job, const char *reason);

/* Ends an attempt whose call had this outcome, which is not OUTCOME_DONE. */
void job_fail(struct job *job, enum outcome outcome, const char *reason);

/* Drops a job whose partition another process has taken; says whether it did. */
bool job_drop_if_lost(struct job *job);

/* Makes fresh those whose rest is over. */
void lane_wake_rested(struct lane *lane);

/* Holds the jobs that were put off by a system that has since been given up. */
void lane_hold_deferred(struct lane *lane, const char *reason);

/* Frees the jobs without finishing their letters. */
void lane_free_jobs(struct lane *lane);

void job_note(const struct job *job, enum level level, const char *message);
