#include "services/collect/publisher.h"

#include "common/connector/completion.h"
#include "common/connector/file.h"
#include "common/connector/reshape.h"
#include "common/doc/json.h"

#include <inttypes.h>
#include <sys/param.h>

enum { QUOTED_BYTES = 160 };

/* A reading that is news, on its way to being complete. */
struct arrival {
    struct reading reading;
    struct seen seen; /* as it was */
    bool was_held;
};

bool reading_identify(struct reading *reading, const struct datatype *datatype, struct arena *arena, struct doc *record,
                      struct error *error)
{
    const struct doc *id = datatype_id(datatype, arena, record, error);
    if (!id)
        return false;
    reading->id = datatype_id_text(arena, id);
    reading->file = file_of_record(datatype, arena, record);
    reading->numeric_id = id->kind == DOC_NUMBER;
    reading->updated_ms = datatype_updated_us(datatype, record) / 1000;
    return reading->id.length <= ENVELOPE_LONGEST_ID ||
           error_set(error, "its id is longer than the limit of %d bytes", ENVELOPE_LONGEST_ID);
}

/* Returns why the record cannot be published, or NULL. One without an id is given a stand-in, to be held under. */
static const char *identify_listed(struct publisher *publisher, struct reading *reading)
{
    const struct datatype *datatype = publisher->source->datatype;
    struct error error;
    arena_reset(&publisher->scratch);
    reading->hash = text_hash(reading->json, 0);
    reading->deleted = reading->by == READ_BY_DELETED_LIST;
    struct doc *top = datatype->file
                          ? json_parse(&publisher->scratch, reading->json, &error)
                          : json_parse_levels(&publisher->scratch, reading->json, datatype->identity_levels, &error);
    if (top && reading_identify(reading, datatype, datatype->file ? &publisher->outbox.arena : &publisher->scratch, top,
                                &error)) {
        reading->hash ^= (uint64_t)reading->file.edition; /* so that declaring `file` later is news */
        return NULL;
    }
    reading->id = text_of(arena_format(&publisher->scratch, "unknown-%016" PRIx64, reading->hash));
    return arena_format(&publisher->outbox.arena, "a listed record cannot be used: %s; it starts %.*s", error.message,
                        TEXT_ARGUMENTS(text_shorten(reading->json, QUOTED_BYTES)));
}

/* What takes all of a listed record: `deleted.when`, and comparing it with what `get` gave in another spelling. */
static bool is_same_as_fetched(struct publisher *publisher, struct reading *reading, const struct seen *seen)
{
    const struct datatype *datatype = publisher->source->datatype;
    if (reading->by != READ_BY_LIST || (!seen->fetched && !(datatype->deleted && datatype->deleted->when)))
        return false;
    arena_reset(&publisher->scratch);
    struct doc *record = json_parse(&publisher->scratch, reading->json, &(struct error){0});
    reading->deleted = record && datatype_is_deleted(datatype, &publisher->scratch, record);
    return record && seen->fetched && seen->version >= publisher->traits.distrust_before_us &&
           doc_hash(record, (uint64_t)reading->file.edition) == seen->hash;
}

static struct envelope envelope_of(const struct publisher *publisher, const struct reading *reading)
{
    return (struct envelope){
        .source_type = text_of(publisher->source->datatype->type),
        .id = reading->id,
        .version = reading->version,
        .run = reading->run,
        .change = reading->deleted ? CHANGE_DELETED : CHANGE_RECORD,
        .record = reading->deleted ? TEXT("") : reading->json,
        .file = reading->file,
    };
}

static void hold(struct publisher *publisher, const struct reading *reading, bool was_held, const char *reason)
{
    struct envelope envelope = envelope_of(publisher, reading);
    envelope.record = TEXT("");
    (was_held ? shelf_hold_quietly : shelf_hold)(publisher->source->unread, &envelope, HELD_FAILED, QUEUE_BY_HAND,
                                                 reason);
}

static void publish(struct publisher *publisher, const struct reading *reading, const struct seen *seen, bool was_held)
{
    struct envelope envelope = envelope_of(publisher, reading);
    struct seen remembered = novelty_remembered(reading, seen);
    const char *refusal = outbox_refusal(&publisher->outbox, envelope.record);
    if (refusal)
        hold(publisher, reading, was_held, refusal);
    else
        outbox_add(&publisher->outbox, reading->id, &remembered, was_held, &envelope);
}

static void admit(struct publisher *publisher, const struct reading *reading, const struct seen *seen, bool was_held)
{
    struct arena *arena = &publisher->outbox.arena;
    const struct datatype *datatype = publisher->source->datatype;
    struct error error;
    struct doc *record = reading->deleted ? NULL : json_parse_copy(arena, reading->json, &error);
    if (!record && !reading->deleted) {
        hold(publisher, reading, was_held, arena_format(arena, "the record is %s", error.message));
        return;
    }
    *LIST_ADD(arena, &publisher->arrivals) = (struct arrival){*reading, *seen, was_held};
    LIST_ADD(arena, &publisher->completer)->record =
        record && !datatype->parent ? completion_add(datatype, arena, record, NULL) : record;
}

static void consider(struct publisher *publisher, struct reading *reading, struct seen seen, bool was_held)
{
    const struct source *source = publisher->source;
    const char *type = source->datatype->type;
    bool has_details = source->datatype->details.count;
    bool completes_again = (has_details || source->children.count) &&
                           novelty_may_be_in_details(reading, &seen, &publisher->traits, was_held);
    enum novelty novelty = NOVELTY_NONE;
    if (novelty_is_ruled_out(reading, &seen, &publisher->traits)) {
        /* So that an earlier read, still on its way with a value since undone, is known to be older. */
        seen.version = MAX(seen.version, reading->version);
        if (reading->prompted)
            seen_put(publisher->runtime->redis, type, reading->id, &seen);
    } else if (is_same_as_fetched(publisher, reading, &seen)) {
        seen.hash = reading->hash;
        seen.fetched = false;
        seen_put(publisher->runtime->redis, type, reading->id, &seen);
    } else {
        novelty = novelty_of(reading, &seen, &publisher->traits);
    }
    if (novelty == NOVELTY_NONE && completes_again && !reading->deleted)
        novelty = NOVELTY_CHANGED;
    if (novelty == NOVELTY_CHANGED && source->recipe)
        admit(publisher, reading, &seen, was_held);
    else if (novelty == NOVELTY_CHANGED)
        publish(publisher, reading, &seen, was_held);
    else if (novelty == NOVELTY_DOUBTFUL)
        publisher->on_doubt(publisher->context, reading);
    else if (was_held && (!has_details || reading->deleted || seen.deleted))
        shelf_release(publisher->source->unread, reading->id);
}

/* Without `get` the record itself is held, since no later list need have it. */
static void hold_for_details(struct publisher *publisher, const struct arrival *arrival, const char *reason)
{
    struct envelope envelope = envelope_of(publisher, &arrival->reading);
    struct seen seen = arrival->seen;
    if (publisher->traits.has_get)
        envelope = envelope_of_reread(envelope.source_type, envelope.id);
    (arrival->was_held ? shelf_hold_quietly : shelf_hold)(publisher->source->unread, &envelope, HELD_FAILED,
                                                          QUEUE_NEXT_RUN, reason);
    seen.unjoined = false;
    if (arrival->seen.unjoined)
        outbox_add(&publisher->outbox, envelope.id, &seen, false, NULL);
}

/* Returns why the record is not published, or NULL. One that has joins is only stored, for the joiner. */
static const char *pass_on(struct publisher *publisher, const struct arrival *arrival, struct revision *revision)
{
    struct outbox *outbox = &publisher->outbox;
    const struct datatype *datatype = publisher->source->datatype;
    struct seen seen = novelty_remembered(&arrival->reading, &arrival->seen);
    struct error error;
    if (arrival->seen.version >= publisher->traits.distrust_before_us)
        seen.completed_hash = arrival->seen.completed_hash;
    if (datatype->joins.count) {
        seen.unjoined = arrival->seen.unjoined;
        outbox_add(outbox, revision->envelope.id, &seen, arrival->was_held, NULL);
        return NULL;
    }
    struct doc *record = revision->base ? datatype_read(datatype, &outbox->arena, revision->base, &error) : doc_null();
    if (!record)
        return arena_string(&outbox->arena, text_of(error.message));
    revision->record = doc_is(record, DOC_NULL) ? NULL : record;
    return outbox_add_completed(outbox, revision, seen, arrival->was_held);
}

static void conclude(struct publisher *publisher, const struct arrival *arrival, const struct completing *completed)
{
    struct outbox *outbox = &publisher->outbox;
    const struct datatype *datatype = publisher->source->datatype;
    struct revision revision = {envelope_of(publisher, &arrival->reading), completed->record, NULL};
    if (completed->failure) {
        hold_for_details(publisher, arrival, completed->failure);
        return;
    }
    if (revision.base && datatype->details.count) /* they may be what names the file */
        revision.envelope.file = file_of_record(datatype, &outbox->arena, revision.base);
    const char *refusal = pass_on(publisher, arrival, &revision);
    if (refusal) {
        hold(publisher, &arrival->reading, arrival->was_held, refusal);
        return;
    }
    if (revision.base && source_keeps_bases(publisher->source))
        revision.envelope.record = json_text(&outbox->arena, revision.base);
    *LIST_ADD(&outbox->arena, &outbox->read) = revision;
}

static void start_details(struct publisher *publisher)
{
    const struct datatype *datatype = publisher->source->datatype;
    publisher->completer.api = runtime_api(publisher->runtime, datatype->system);
    publisher->completer.arena = &publisher->outbox.arena;
    publisher->completer.detailed = datatype;
    completer_start(&publisher->completer);
}

/* A list may have had the record again since its copy was taken from the shelf. */
static bool is_outdated_copy(struct publisher *publisher, const struct reading *reading)
{
    const struct held *held =
        reading->is_copy ? shelf_get(publisher->source->unread, &publisher->outbox.arena, &reading->id, 1) : NULL;
    return reading->is_copy && (!held || held->envelope.version != reading->version);
}

bool publisher_start(struct publisher *publisher, struct reading *readings, size_t count)
{
    struct arena *arena = &publisher->outbox.arena;
    outbox_reset(&publisher->outbox);
    const char **problems = ARENA_ARRAY(arena, const char *, count);
    publisher->ids = ARENA_ARRAY(arena, struct text, count);
    publisher->id_count = count;
    publisher->newest_updated_ms = 0;
    for (size_t i = 0; i < count; i++) {
        problems[i] = readings[i].by == READ_BY_GET ? NULL : identify_listed(publisher, &readings[i]);
        publisher->ids[i] = readings[i].id = arena_copy(arena, readings[i].id);
        publisher->newest_updated_ms = MAX(publisher->newest_updated_ms, readings[i].updated_ms);
    }
    const bool *held = shelf_contains(publisher->source->unread, arena, publisher->ids, count);
    const struct seen *seen = count && held ? seen_get(publisher->runtime->redis, arena,
                                                       publisher->source->datatype->type, publisher->ids, count)
                                            : NULL;
    if (count && !seen)
        return false;
    outbox_expect(&publisher->outbox, count);
    bool has_joins = publisher->source->datatype->joins.count;
    for (size_t i = 0; i < count; i++) {
        if (problems[i])
            hold(publisher, &readings[i], held[i], problems[i]);
        else if (!is_outdated_copy(publisher, &readings[i]))
            consider(publisher, &readings[i], seen[i], held[i] && !(has_joins && seen[i].unjoined));
    }
    if (publisher->arrivals.count)
        start_details(publisher);
    publisher->busy = true;
    return true;
}

bool publisher_finish(struct publisher *publisher)
{
    if (!publisher->busy || !completer_is_done(&publisher->completer))
        return false;
    for (size_t i = 0; i < publisher->arrivals.count; i++)
        conclude(publisher, &publisher->arrivals.items[i], &publisher->completer.items[i]);
    publisher->arrivals.count = 0;
    completer_clear(&publisher->completer);
    publisher->busy = !outbox_finish(&publisher->outbox);
    return !publisher->busy;
}

bool publisher_abandon(struct publisher *publisher)
{
    if (!publisher->arrivals.count)
        return false;
    completer_clear(&publisher->completer);
    publisher->arrivals.count = 0;
    publisher->busy = false;
    return true;
}

void publisher_free(struct publisher *publisher)
{
    publisher_abandon(publisher);
    outbox_free(&publisher->outbox);
    arena_free(&publisher->scratch);
}
