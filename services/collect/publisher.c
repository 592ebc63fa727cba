#include "services/collect/publisher.h"

#include "common/connector/file.h"
#include "common/doc/json.h"

#include <inttypes.h>
#include <sys/param.h>

enum { QUOTED_BYTES = 160 };

struct publication {
    struct text id;
    struct seen seen;
    struct receipt receipt;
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
    if (top &&
        reading_identify(reading, datatype, datatype->file ? &publisher->arena : &publisher->scratch, top, &error)) {
        reading->hash ^= (uint64_t)reading->file.edition; /* so that declaring `file` later is news */
        return NULL;
    }
    reading->id = text_of(arena_format(&publisher->scratch, "unknown-%016" PRIx64, reading->hash));
    return arena_format(&publisher->arena, "a listed record cannot be used: %s; it starts %.*s", error.message,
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
    if (envelope.record.length > ENVELOPE_LARGEST_RECORD) {
        hold(publisher, reading, was_held,
             arena_format(&publisher->arena, "the record is too large: %zu bytes, and the limit is %d",
                          envelope.record.length, ENVELOPE_LARGEST_RECORD));
        return;
    }
    struct publication *publication = &publisher->sent.items[publisher->sent.count++];
    *publication =
        (struct publication){.id = reading->id, .seen = novelty_remembered(reading, seen), .was_held = was_held};
    buffer_clear(&publisher->message);
    envelope_encode(&publisher->message, &envelope);
    topic_send(publisher->source->topic, reading->id, buffer_text(&publisher->message), &publication->receipt);
}

static void consider(struct publisher *publisher, struct reading *reading, struct seen seen, bool was_held)
{
    const char *type = publisher->source->datatype->type;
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
    if (novelty == NOVELTY_CHANGED)
        publish(publisher, reading, &seen, was_held);
    else if (novelty == NOVELTY_DOUBTFUL)
        publisher->on_doubt(publisher->context, reading);
    else if (was_held)
        shelf_release(publisher->source->unread, reading->id);
}

bool publisher_start(struct publisher *publisher, struct reading *readings, size_t count)
{
    struct arena *arena = &publisher->arena;
    arena_reset(arena);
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
    publisher->sent.items = arena_allocate(arena, count * sizeof *publisher->sent.items);
    publisher->sent.count = publisher->acknowledged = 0;
    for (size_t i = 0; i < count; i++) {
        if (problems[i])
            hold(publisher, &readings[i], held[i], problems[i]);
        else
            consider(publisher, &readings[i], seen[i], held[i]);
    }
    publisher->busy = true;
    return true;
}

bool publisher_finish(struct publisher *publisher)
{
    while (publisher->acknowledged < publisher->sent.count &&
           !publisher->sent.items[publisher->acknowledged].receipt.awaited)
        publisher->acknowledged++;
    if (!publisher->busy || publisher->acknowledged < publisher->sent.count)
        return false;
    LIST_EACH (publication, &publisher->sent) {
        publication->seen.offset = publication->receipt.offset;
        seen_put(publisher->runtime->redis, publisher->source->datatype->type, publication->id, &publication->seen);
        if (publication->was_held)
            shelf_release(publisher->source->unread, publication->id);
    }
    publisher->busy = false;
    return true;
}

void publisher_free(struct publisher *publisher)
{
    arena_free(&publisher->arena);
    arena_free(&publisher->scratch);
    buffer_free(&publisher->message);
}
