/* The letters of an inbox that come from shelves. */
#include "common/runtime/inbox_parts.h"

#include "common/base/memory.h"

enum { DUE_AT_ONCE = 256 };

void inbox_add_shelf(struct inbox *inbox, const struct shelf *shelf)
{
    struct shelving *shelving = ARENA_NEW(&inbox->arena, struct shelving);
    shelving->shelf = shelf;
    *LIST_ADD(&inbox->arena, &inbox->shelvings) = shelving;
}

void inbox_look_for_due(struct inbox *inbox)
{
    LIST_EACH (shelving, &inbox->shelvings) {
        (*shelving)->pass_again = (*shelving)->passing;
        (*shelving)->passing = true;
    }
}

static int partition_of(const struct inbox *inbox, const struct shelf *shelf, struct text id)
{
    if (inbox->partition_count == 1)
        return 0;
    bool shared = text_ends_with(text_of(shelf->service), "share");
    return topic_partition(inbox->topic, shared ? share_key(text_of(shelf->subject.source_type), id) : id);
}

static void add_fetched(struct inbox *inbox, struct shelving *shelving, const struct envelope *envelope)
{
    struct buffer bytes = {0};
    envelope_encode(&bytes, envelope);
    struct letter *letter = memory_zeroed(1, sizeof *letter + bytes.length);
    letter->message.value = (struct text){memcpy(letter->bytes, bytes.bytes, bytes.length), bytes.length};
    letter->message.partition = partition_of(inbox, shelving->shelf, envelope->id);
    letter->shelf = shelving->shelf;
    letter->shelving = shelving;
    envelope_decode(letter->message.value, &letter->envelope);
    table_put(&shelving->taken, letter->envelope.id, letter);
    TAILQ_INSERT_TAIL(&inbox->fetched, letter, neighbours);
    inbox->partitions[letter->message.partition].shelved_count++;
    buffer_free(&bytes);
}

/* Records leave the queue while it is passed, which makes a pass skip some; so passes go on until one finds nothing. */
static bool fetch_due(struct inbox *inbox, struct shelving *shelving, struct arena *arena)
{
    const struct doc *due = shelf_list(shelving->shelf, arena, QUEUE_DUE, shelving->skipped, DUE_AT_ONCE);
    LIST_OF(struct text) ids = {0};
    for (size_t i = 0; doc_at(due, i); i++) {
        struct text id = doc_text(due->items[i]);
        if (inbox_takes_from(inbox, partition_of(inbox, shelving->shelf, id)) && !table_get(&shelving->taken, id))
            *LIST_ADD(arena, &ids) = id;
    }
    const struct held *held = due ? shelf_get(shelving->shelf, arena, ids.items, ids.count) : NULL;
    if (!held)
        return false;
    for (size_t i = 0; i < ids.count; i++) {
        if (held[i].envelope.id.length)
            add_fetched(inbox, shelving, &held[i].envelope);
        else
            shelf_postpone(shelving->shelf, ids.items[i]);
    }
    shelving->pass_again = shelving->pass_again || ids.count;
    shelving->skipped += due->length;
    if (due->length < DUE_AT_ONCE) {
        shelving->passing = shelving->pass_again;
        shelving->pass_again = false;
        shelving->skipped = 0;
    }
    return true;
}

struct letter *inbox_take_due(struct inbox *inbox)
{
    if (inbox->bell != inbox->runtime->bell)
        inbox_look_for_due(inbox);
    inbox->bell = inbox->runtime->bell;
    struct arena scratch = {0};
    LIST_EACH (shelving, &inbox->shelvings)
        while ((*shelving)->passing && TAILQ_EMPTY(&inbox->fetched) && fetch_due(inbox, *shelving, &scratch))
            arena_reset(&scratch);
    arena_free(&scratch);
    struct letter *letter = TAILQ_FIRST(&inbox->fetched);
    if (letter) {
        TAILQ_REMOVE(&inbox->fetched, letter, neighbours);
        TAILQ_INSERT_TAIL(&inbox->others, letter, neighbours);
    }
    return letter;
}

void inbox_shelve_stray(const struct inbox *inbox, const struct letter *letter)
{
    struct runtime *runtime = inbox->runtime;
    struct arena scratch = {0};
    struct subject subject = {.source_type = arena_string(&scratch, letter->envelope.source_type),
                              .target_type = inbox->type};
    if (workspace_datatype(runtime->workspace, subject.source_type, &(struct error){0}) &&
        letter->envelope.change != CHANGE_REREAD)
        shelf_hold(shelf_new(&scratch, runtime->redis, inbox->service, subject), &letter->envelope, HELD_WAITING,
                   QUEUE_NEXT_RUN, "no flow leads this way any more");
    else
        activity_note(runtime->redis, LEVEL_WARNING, &(struct subject){0},
                      "skipped a message in %s from an unknown source", inbox->topic->name);
    arena_free(&scratch);
}
