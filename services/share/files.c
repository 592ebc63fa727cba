#include "services/share/files.h"

#include "common/base/memory.h"
#include "common/connector/file.h"

#include <stdlib.h>

/* So many for each call that the target allows: one file is uploaded while the next is downloaded. */
enum { FILES_A_CALL = 2 };

struct fetched_file {
    int64_t edition;
    struct spool *content; /* NULL while it is downloaded */
    struct buffer type;
};

static const struct file_reference *reference_of(const struct job *job)
{
    return &job->letter->envelope.file;
}

bool files_are_behind(const struct job *job)
{
    const struct file_reference *file = reference_of(job);
    return file->url.length && file->edition != job->link.file.edition &&
           datatype_takes_file(job->lane->outlet->datatype);
}

bool files_have_changed(const struct job *job)
{
    return job->file.content_hash != job->link.file.content_hash;
}

bool files_are_needed(const struct job *job)
{
    const struct writing *writing = datatype_writing(job->lane->outlet->datatype, job->operation);
    if (!writing || !request_takes_file(&writing->request))
        return false;
    return job->operation == OPERATION_INSERT || !writing->request.as_multipart || !writing->partial;
}

void files_release(struct job *job)
{
    struct lane *lane = job->lane;
    if (!job->fetched)
        return;
    spool_free(job->fetched->content);
    buffer_free(&job->fetched->type);
    free(job->fetched);
    job->fetched = NULL;
    lane->file_count--;
}

bool files_fetch(struct job *job, void (*then)(struct job *job))
{
    const struct file_reference *file = reference_of(job);
    if (job->fetched && job->fetched->edition == file->edition) {
        job->file = (struct file_mark){file->edition, spool_hash(job->fetched->content)};
        return true;
    }
    files_release(job);
    job->after_download = then;
    job_move(job, &job->lane->unfetched);
    runtime_wake_within(job->lane->outlet->runtime, 0);
    return false;
}

/* Even a refusal is tried again in later runs: the record need not change for its file to come back. */
static void on_download(void *context, const struct downloaded *downloaded)
{
    struct job *job = context;
    if (downloaded->outcome == OUTCOME_DONE) {
        job->fetched->content = downloaded->content;
        buffer_append(&job->fetched->type, downloaded->type);
        job->after_download(job);
        return;
    }
    files_release(job);
    const char *reason = arena_format(&job->arena, "the download of its file failed: %s", downloaded->reason);
    if (job->lane->outlet->runtime->stopping)
        job_restart(job, 0);
    else if (downloaded->outcome == OUTCOME_FAILED)
        job_retry(job, reason);
    else
        job_hold_unwritten(job, QUEUE_NEXT_RUN, reason);
}

static void download(struct job *job)
{
    struct lane *lane = job->lane;
    const struct datatype *source = lane->ledger->route->from->datatype;
    if (!reference_of(job)->url.length) {
        job_hold_unwritten(job, QUEUE_BY_HAND,
                           arena_format(&job->arena,
                                        "%s needs a file, but \"file.url\" of %s gives none for this record",
                                        lane->outlet->datatype->type, source->type));
        return;
    }
    job->fetched = memory_zeroed(1, sizeof *job->fetched);
    job->fetched->edition = reference_of(job)->edition;
    lane->file_count++;
    job_move(job, NULL);
    api_download(runtime_api(lane->outlet->runtime, source->system), source, reference_of(job)->url, on_download, job);
}

void files_step(struct lane *lane)
{
    size_t most = FILES_A_CALL * (size_t)lane->outlet->datatype->system->concurrency;
    for (struct job *job; lane->file_count < most && (job = jobs_first(&lane->unfetched));)
        if (!job_drop_if_lost(job))
            download(job);
}

struct doc *files_sent_changes(struct job *job)
{
    const struct datatype *datatype = job->lane->outlet->datatype;
    if (!datatype_takes_file(datatype))
        return job->changes;
    return writing_sent_fields(datatype->update ? datatype->update : datatype->insert, &job->arena, job->changes);
}

bool files_write_changed(struct job *job)
{
    const struct datatype *datatype = job->lane->outlet->datatype;
    if (writing_takes_file(datatype->update)) {
        job->changes = job->changes ? job->changes : doc_object(&job->arena, 0);
        job_make_ready(job, OPERATION_UPDATE);
    } else if (datatype->insert->upsert) {
        job_make_ready(job, OPERATION_INSERT);
    } else if (job->link.file.content_hash) {
        job_hold(
            job, HELD_FAILED, QUEUE_BY_HAND,
            arena_format(&job->arena,
                         "its file changed, but the connector has no \"update\" that takes {file}; declare one, or "
                         "upload it as a new record with \"syncline resend %s %.*s\"",
                         job->lane->ledger->route->source_type, TEXT_ARGUMENTS(job_id(job))));
    } else { /* the target had the record already, and its file is taken to be this one */
        return false;
    }
    return true;
}

struct file_mark files_intended(const struct job *job)
{
    return job->in_doubt && files_have_changed(job) ? FILE_MARK_UNKNOWN : job->file;
}

const struct upload *files_upload(struct job *job)
{
    if (!reference_of(job)->url.length)
        return NULL;
    struct upload *upload = ARENA_NEW(&job->arena, struct upload);
    upload->name = reference_of(job)->name;
    if (job->fetched && (files_are_needed(job) || files_have_changed(job))) {
        upload->type = buffer_text(&job->fetched->type);
        upload->content = job->fetched->content;
    }
    return upload;
}
