#include "services/collect/fetcher.h"

#include "common/base/memory.h"
#include "common/doc/json.h"

#include <stdlib.h>

enum { MOST_FETCHES = 1000 };

struct fetch {
    struct fetcher *fetcher;
    struct arena arena;
    struct reading reading;
    struct letter *letter;
    TAILQ_ENTRY(fetch) neighbours;
};

void fetcher_init(struct fetcher *fetcher, struct publisher *publisher, struct inbox *inbox)
{
    *fetcher = (struct fetcher){.publisher = publisher, .inbox = inbox};
    TAILQ_INIT(&fetcher->waiting);
    TAILQ_INIT(&fetcher->calling);
    TAILQ_INIT(&fetcher->answered);
    TAILQ_INIT(&fetcher->publishing);
}

static void free_fetch(struct fetches *list, struct fetch *fetch)
{
    TAILQ_REMOVE(list, fetch, neighbours);
    fetch->fetcher->count--;
    fetch->fetcher->scan_count -= !fetch->letter;
    arena_free(&fetch->arena);
    free(fetch);
}

static void finish_fetch(struct fetches *list, struct fetch *fetch)
{
    if (fetch->letter)
        inbox_finish(fetch->fetcher->inbox, fetch->letter);
    free_fetch(list, fetch);
}

static void empty_list(struct fetches *list, void (*end)(struct fetches *list, struct fetch *fetch))
{
    for (struct fetch *fetch = TAILQ_FIRST(list), *next; fetch; fetch = next) {
        next = TAILQ_NEXT(fetch, neighbours);
        end(list, fetch);
    }
}

void fetcher_free(struct fetcher *fetcher)
{
    empty_list(&fetcher->waiting, free_fetch);
    empty_list(&fetcher->calling, free_fetch);
    empty_list(&fetcher->answered, free_fetch);
    empty_list(&fetcher->publishing, free_fetch);
    table_free(&fetcher->unstarted);
}

void fetcher_add(struct fetcher *fetcher, struct text id, bool numeric_id, struct letter *letter)
{
    const struct fetch *earlier = table_get(&fetcher->unstarted, id);
    if (letter && earlier && earlier->letter) { /* that read is yet to start, so it answers this event too */
        inbox_finish(fetcher->inbox, letter);
        return;
    }
    struct fetch *fetch = memory_zeroed(1, sizeof *fetch);
    fetch->fetcher = fetcher;
    fetch->letter = letter;
    fetch->reading = (struct reading){
        .by = READ_BY_GET, .id = arena_copy(&fetch->arena, id), .numeric_id = numeric_id, .prompted = letter};
    table_put(&fetcher->unstarted, fetch->reading.id, fetch);
    TAILQ_INSERT_TAIL(&fetcher->waiting, fetch, neighbours);
    fetcher->count++;
    fetcher->scan_count += !letter;
}

void fetcher_add_copy(struct fetcher *fetcher, struct letter *letter)
{
    const struct envelope *held = &letter->envelope;
    struct fetch *fetch = memory_zeroed(1, sizeof *fetch);
    char *json = memcpy(arena_allocate(&fetch->arena, held->record.length + BUFFER_PADDING), held->record.bytes,
                        held->record.length);
    fetch->fetcher = fetcher;
    fetch->letter = letter;
    fetch->reading = (struct reading){.by = READ_BY_LIST,
                                      .json = {json, held->record.length},
                                      .is_copy = true,
                                      .version = held->version,
                                      .run = held->run};
    TAILQ_INSERT_TAIL(&fetcher->answered, fetch, neighbours);
    fetcher->count++;
}

void fetcher_take_back(struct fetcher *fetcher)
{
    TAILQ_CONCAT(&fetcher->answered, &fetcher->publishing, neighbours);
}

bool fetcher_has_room(const struct fetcher *fetcher)
{
    return fetcher->count < MOST_FETCHES;
}

static void hold(struct fetches *list, struct fetch *fetch, const char *reason)
{
    const struct source *source = fetch->fetcher->publisher->source;
    struct envelope envelope = envelope_of_reread(text_of(source->datatype->type), fetch->reading.id);
    shelf_hold(source->unread, &envelope, HELD_FAILED, QUEUE_NEXT_RUN, reason);
    finish_fetch(list, fetch);
}

static bool take_record(struct fetch *fetch, struct doc *record, struct error *error)
{
    const struct datatype *datatype = fetch->fetcher->publisher->source->datatype;
    struct reading *reading = &fetch->reading;
    struct reading identified = *reading;
    if (!reading_identify(&identified, datatype, &fetch->arena, record, error))
        return error_set(error, "what \"get\" gave cannot be used: %s", error->message);
    *reading = identified;
    reading->id = arena_copy(&fetch->arena, reading->id);
    reading->json = json_text(&fetch->arena, record);
    reading->hash = doc_hash(record, (uint64_t)reading->file.edition);
    reading->deleted = datatype_is_deleted(datatype, &fetch->arena, record);
    return true;
}

static void on_answer(void *context, const struct found *found)
{
    struct fetch *fetch = context;
    struct fetcher *fetcher = fetch->fetcher;
    struct error error;
    fetcher->call_count--;
    fetch->reading.version = fetch->reading.run = found->asked_us;
    fetch->reading.deleted = found->outcome == OUTCOME_GONE;
    if (found->outcome == OUTCOME_DEFERRED && fetcher->publisher->runtime->stopping)
        return;
    if (found->outcome != OUTCOME_DONE && found->outcome != OUTCOME_GONE) {
        hold(&fetcher->calling, fetch, found->reason);
    } else if (found->outcome == OUTCOME_DONE && !take_record(fetch, found->records[0], &error)) {
        hold(&fetcher->calling, fetch, error.message);
    } else {
        TAILQ_REMOVE(&fetcher->calling, fetch, neighbours);
        TAILQ_INSERT_TAIL(&fetcher->answered, fetch, neighbours);
    }
}

static void start_call(struct fetcher *fetcher, struct fetch *fetch)
{
    const struct datatype *datatype = fetcher->publisher->source->datatype;
    struct text id_text = fetch->reading.id;
    table_remove(&fetcher->unstarted, id_text);
    struct doc *id = fetch->reading.numeric_id ? doc_number(&fetch->arena, id_text)
                                               : datatype_id_from_text(datatype, &fetch->arena, id_text);
    if (!id) {
        finish_fetch(&fetcher->waiting, fetch);
        return;
    }
    TAILQ_REMOVE(&fetcher->waiting, fetch, neighbours);
    TAILQ_INSERT_TAIL(&fetcher->calling, fetch, neighbours);
    fetcher->call_count++;
    api_get(runtime_api(fetcher->publisher->runtime, datatype->system), datatype, id, on_answer, fetch);
}

static void publish_answered(struct fetcher *fetcher)
{
    struct arena scratch = {0};
    LIST_OF(struct reading) readings = {0};
    const struct fetch *fetch = NULL;
    TAILQ_FOREACH (fetch, &fetcher->answered, neighbours)
        *LIST_ADD(&scratch, &readings) = fetch->reading;
    if (publisher_start(fetcher->publisher, readings.items, readings.count))
        TAILQ_CONCAT(&fetcher->publishing, &fetcher->answered, neighbours);
    arena_free(&scratch);
}

void fetcher_step(struct fetcher *fetcher)
{
    size_t concurrency = (size_t)fetcher->publisher->source->datatype->system->concurrency;
    for (struct fetch *fetch = TAILQ_FIRST(&fetcher->waiting), *next; fetch && fetcher->call_count < concurrency;
         fetch = next) {
        next = TAILQ_NEXT(fetch, neighbours);
        start_call(fetcher, fetch);
    }
    if (!fetcher->publisher->busy && !TAILQ_EMPTY(&fetcher->answered))
        publish_answered(fetcher);
}

bool fetcher_take_published(struct fetcher *fetcher)
{
    bool ours = !TAILQ_EMPTY(&fetcher->publishing);
    empty_list(&fetcher->publishing, finish_fetch);
    return ours;
}
