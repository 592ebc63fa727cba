/*
 * Publishes what is news among some readings of one source. It takes one batch at a time, and remembers a record only
 * after Kafka has acknowledged it, so every reading is judged against all that came before, and a crash only repeats.
 */
#pragma once

#include "common/api/completer.h"
#include "services/collect/novelty.h"
#include "services/collect/outbox.h"

struct publisher {
    struct runtime *runtime;
    const struct source *source;
    struct source_traits traits;
    void (*on_doubt)(void *context, const struct reading *reading);
    void *context;

    struct outbox outbox;
    struct arena scratch;
    LIST_OF(struct arrival) arrivals; /* the news of a source with a recipe, until their details are in */
    struct completer completer;       /* has an item for each of them */
    struct text *ids;
    size_t id_count;
    int64_t newest_updated_ms;
    bool busy;
};

/*
 * Starts on a batch, whose texts must last until it is done. Of a listed reading only `by`, `json`, `version` and `run`
 * are set. False, with nothing done, if Redis does not answer.
 */
bool publisher_start(struct publisher *publisher, struct reading *readings, size_t count);

/* True once, when the batch is done. `ids` and `newest_updated_ms` then describe it. */
bool publisher_finish(struct publisher *publisher);

/* Drops a batch that is still waiting for details, and says whether there was one. */
bool publisher_abandon(struct publisher *publisher);

/* Takes from a parsed record what a reading needs; false if it has no usable id. */
bool reading_identify(struct reading *reading, const struct datatype *datatype, struct arena *arena, struct doc *record,
                      struct error *error);

void publisher_free(struct publisher *publisher);
