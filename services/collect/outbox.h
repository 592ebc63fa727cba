/*
 * The messages that a source has on their way to its collect topic. What is to be remembered of each record is stored
 * only when Kafka has them all, so a crash only repeats. A source has one batch at a time.
 */
#pragma once

#include "common/state/seen.h"
#include "services/collect/followers.h"

struct publication {
    struct text id;
    struct seen seen;
    struct receipt receipt;
    bool releases; /* the record, from collect's shelf */
};

struct outbox {
    struct runtime *runtime;
    const struct source *source;
    struct arena arena;
    struct buffer message;
    LIST_OF(struct publication) publications;
    size_t acknowledged;
    struct revisions read, published; /* for the followers */
};

/* Empties it, and its arena. */
void outbox_reset(struct outbox *outbox);
void outbox_expect(struct outbox *outbox, size_t most_publications);

/* Remembers a record, after sending `envelope` if there is one. `id` must last as long as the batch. */
void outbox_add(struct outbox *outbox, struct text id, const struct seen *seen, bool releases,
                const struct envelope *envelope);

/*
 * The same for a record that was completed, which is sent only if it differs from what was sent last. Its envelope
 * lacks the record's text. Returns why it cannot be sent, with nothing done; or NULL.
 */
const char *outbox_add_completed(struct outbox *outbox, const struct revision *revision, struct seen seen,
                                 bool releases);

/* Why a record's text cannot be sent, or NULL. */
const char *outbox_refusal(struct outbox *outbox, struct text json);

/* Stores it all if Kafka has it all, and says whether it has. */
bool outbox_finish(struct outbox *outbox);

void outbox_free(struct outbox *outbox);
