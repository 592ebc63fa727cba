/* What inbox.c, which reads the topic, shares with inbox_shelves.c. */
#pragma once

#include "common/base/table.h"
#include "common/runtime/inbox.h"
#include "common/state/lease.h"

TAILQ_HEAD(letters, letter);

struct partition {
    bool open;
    size_t term;
    int64_t leaving_at; /* the offset from which its messages are left to the next holder; INT64_MAX until then */
    struct letters unfinished; /* in the order of their offsets */
    size_t shelved_count;      /* unfinished letters that came from shelves */
    int64_t *bookmarks;        /* as they were when it was opened */
    int64_t stored;
    int64_t first_end;
};

/* A shelf, and a pass over its due records. */
struct shelving {
    const struct shelf *shelf;
    struct table taken; /* from id to letter */
    bool passing;
    bool pass_again;
    size_t skipped;
};

struct inbox {
    struct arena arena;
    struct runtime *runtime;
    const char *service;
    const char *type;
    const char *name;
    struct topic *topic;
    struct reader *reader;
    struct lease *lease;
    int partition_count;
    struct partition *partitions;
    LIST_OF(const char *) bookmarks;
    LIST_OF(struct shelving *) shelvings;
    struct letters fetched; /* from shelves, and not yet taken */
    struct letters others;  /* unfinished, and from a shelf or a lost partition */
    size_t unfinished_count;
    int64_t bell;
    int64_t next_store_ms, next_show_ms, next_post_ms;
    bool unshown, posted, given_up;
};

static inline bool inbox_takes_from(const struct inbox *inbox, int partition)
{
    return inbox->partitions[partition].open && inbox->partitions[partition].leaving_at == INT64_MAX;
}

/* Starts a pass over each shelf. */
void inbox_look_for_due(struct inbox *inbox);

/* The next due record of our partitions, or NULL. */
struct letter *inbox_take_due(struct inbox *inbox);
