/*
 * Files on their way to a target that takes {file}. A job downloads its file whole before it is ready, so nothing has
 * been sent, and no intent stored, when a download fails. The content stays with the job over its attempts.
 */
#pragma once

#include "services/share/job.h"

/* After a write of unknown outcome. It differs from every real mark, whose numbers are odd. */
#define FILE_MARK_UNKNOWN ((struct file_mark){2, 2})

/* Whether the record names a file that the link does not know, and the target takes files. */
bool files_are_behind(const struct job *job);

/* Whether the job's `operation` cannot go without the file. */
bool files_are_needed(const struct job *job);

/* Whether the job has the record's file, which its `file` then describes. If not, `then` follows once it has. */
bool files_fetch(struct job *job, void (*then)(struct job *job));

/* Starts the downloads for which there is room. */
void files_step(struct lane *lane);

/* Whether the job has downloaded content that the copy does not have. */
bool files_have_changed(const struct job *job);

/* Readies the write that replaces the copy's file, or holds the job if there is none. False leaves the file as it is.
 */
bool files_write_changed(struct job *job);

/* Of the job's changes, those that some write would send; a file's URL, for one, is seldom among them. */
struct doc *files_sent_changes(struct job *job);

/* What the target will have if an insert with the job's key is done, in this attempt or an earlier one. */
struct file_mark files_intended(const struct job *job);

/* What a job that is ready gives its write; NULL if there is no file. */
const struct upload *files_upload(struct job *job);

void files_release(struct job *job);
