#include "common/runtime/inbox_parts.h"

#include "common/base/memory.h"
#include "common/state/positions.h"
#include "common/state/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { STORE_EVERY_MS = 100, SHOW_EVERY_MS = 2000, POST_EVERY_MS = 1000, LOST = -1 };

struct text share_key(struct text source_type, struct text id)
{
    static struct buffer key;
    buffer_clear(&key);
    buffer_append(&key, source_type);
    buffer_append_byte(&key, '/');
    buffer_append(&key, id);
    return buffer_text(&key);
}

struct inbox *inbox_open(struct runtime *runtime, const char *service, const char *type, struct topic *topic)
{
    struct inbox *inbox = memory_zeroed(1, sizeof *inbox);
    inbox->runtime = runtime;
    inbox->service = service;
    inbox->type = type;
    inbox->name = arena_format(&inbox->arena, "%s:%s", service, type);
    inbox->topic = topic;
    inbox->reader = topic ? reader_open(topic) : NULL;
    inbox->partition_count = topic ? topic->partition_count : 1;
    inbox->lease =
        lease_new(runtime->redis, inbox->name, inbox->partition_count, runtime->plan.once ? AS_GUEST : AS_MEMBER);
    inbox->partitions = ARENA_ARRAY(&inbox->arena, struct partition, (size_t)inbox->partition_count);
    for (int i = 0; i < inbox->partition_count; i++) {
        TAILQ_INIT(&inbox->partitions[i].unfinished);
        inbox->partitions[i].first_end = topic ? topic->ends[i] : 0;
    }
    TAILQ_INIT(&inbox->fetched);
    TAILQ_INIT(&inbox->others);
    return inbox;
}

void inbox_add_bookmark(struct inbox *inbox, const char *bookmark)
{
    *LIST_ADD(&inbox->arena, &inbox->bookmarks) = bookmark;
}

static void open_partition(struct inbox *inbox, int number)
{
    struct partition *partition = &inbox->partitions[number];
    if (!partition->bookmarks)
        partition->bookmarks = ARENA_ARRAY(&inbox->arena, int64_t, inbox->bookmarks.count);
    partition->stored = INT64_MAX;
    for (size_t i = 0; inbox->topic && i < inbox->bookmarks.count; i++) {
        partition->bookmarks[i] =
            positions_load(inbox->runtime->redis, inbox->topic->name, inbox->bookmarks.items[i], number);
        partition->stored = MIN(partition->stored, partition->bookmarks[i]);
    }
    if (partition->stored < 0)
        return;
    if (inbox->reader)
        reader_start(inbox->reader, number, partition->stored);
    partition->open = true;
    partition->term++;
    partition->leaving_at = INT64_MAX;
    inbox_look_for_due(inbox);
    runtime_wake_within(inbox->runtime, 0);
}

static void close_partition(struct inbox *inbox, int number)
{
    struct partition *partition = &inbox->partitions[number];
    TAILQ_CONCAT(&inbox->others, &partition->unfinished, neighbours);
    struct letter *letter = NULL;
    TAILQ_FOREACH (letter, &inbox->others, neighbours)
        if (letter->message.partition == number)
            letter->message.partition = LOST;
    TAILQ_FOREACH (letter, &inbox->fetched, neighbours)
        if (letter->message.partition == number)
            letter->message.partition = LOST;
    if (inbox->reader)
        reader_stop(inbox->reader, number);
    partition->shelved_count = 0;
    partition->open = false;
}

static void store_position(struct inbox *inbox, int number)
{
    struct partition *partition = &inbox->partitions[number];
    if (!partition->open || !inbox->reader)
        return;
    const struct letter *oldest = TAILQ_FIRST(&partition->unfinished);
    int64_t position =
        oldest ? oldest->message.offset : MIN(reader_position(inbox->reader, number), partition->leaving_at);
    if (position <= partition->stored)
        return;
    LIST_EACH (bookmark, &inbox->bookmarks)
        positions_store(inbox->runtime->redis, inbox->topic->name, *bookmark, number, position);
    partition->stored = position;
    inbox->unshown = true;
}

static void follow_lease(struct inbox *inbox, int number)
{
    struct partition *partition = &inbox->partitions[number];
    enum slot slot = lease_slot(inbox->lease, number);
    if (slot == SLOT_SURPLUS && partition->open && partition->leaving_at == INT64_MAX)
        partition->leaving_at = inbox->reader ? reader_position(inbox->reader, number) : 0;
    bool leaving = partition->open ? partition->leaving_at != INT64_MAX : slot == SLOT_SURPLUS;
    if (slot == SLOT_FOREIGN) {
        if (partition->open)
            close_partition(inbox, number);
    } else if (leaving && TAILQ_EMPTY(&partition->unfinished) && !partition->shelved_count) {
        store_position(inbox, number);
        close_partition(inbox, number);
        lease_give_back(inbox->lease, number);
    } else if (!partition->open && !inbox->runtime->stopping) {
        open_partition(inbox, number);
    }
}

static void post_backlog(struct inbox *inbox)
{
    struct runtime *runtime = inbox->runtime;
    bool backed_up = inbox->reader && !inbox->given_up && reader_is_backed_up(inbox->reader);
    if (backed_up == inbox->posted &&
        (!backed_up || runtime->now_ms < inbox->next_post_ms || redis_outage_ms(runtime->redis)))
        return;
    store_post(runtime->redis, "backlog", inbox->name, backed_up ? "1" : NULL);
    inbox->posted = backed_up;
    inbox->next_post_ms = runtime->now_ms + POST_EVERY_MS;
}

static void show_positions(struct inbox *inbox)
{
    struct arena scratch = {0};
    int64_t *positions = ARENA_ARRAY(&scratch, int64_t, (size_t)inbox->partition_count);
    for (int i = 0; i < inbox->partition_count; i++)
        positions[i] = inbox->partitions[i].open ? inbox->partitions[i].stored : -1;
    topic_show_positions(inbox->topic, arena_format(&scratch, "%s.%s", inbox->runtime->workspace->name, inbox->service),
                         positions);
    arena_free(&scratch);
    inbox->unshown = false;
    inbox->next_show_ms = inbox->runtime->now_ms + SHOW_EVERY_MS;
}

void inbox_step(struct inbox *inbox)
{
    struct runtime *runtime = inbox->runtime;
    lease_renew(inbox->lease);
    bool storing = !inbox->unfinished_count || runtime->now_ms >= inbox->next_store_ms;
    for (int i = 0; i < inbox->partition_count; i++) {
        follow_lease(inbox, i);
        if (storing)
            store_position(inbox, i);
    }
    if (storing)
        inbox->next_store_ms = runtime->now_ms + STORE_EVERY_MS;
    if (inbox->unshown && !runtime->plan.once && runtime->now_ms >= inbox->next_show_ms)
        show_positions(inbox);
    post_backlog(inbox);
}

bool inbox_holds(const struct inbox *inbox, int partition)
{
    return partition != LOST && inbox->partitions[partition].open && lease_is_current(inbox->lease);
}

size_t inbox_term(const struct inbox *inbox, int partition)
{
    return inbox->partitions[partition].open ? inbox->partitions[partition].term : 0;
}

bool inbox_insists(const struct inbox *inbox)
{
    return !TAILQ_EMPTY(&inbox->fetched) && !inbox->runtime->stopping && !inbox->given_up;
}

bool inbox_has_lost(const struct letter *letter)
{
    return letter->message.partition == LOST;
}

static struct letter *take_message(struct inbox *inbox)
{
    for (struct message message; inbox->reader && reader_next(inbox->reader, 0, &message); message_release(&message)) {
        struct partition *partition = &inbox->partitions[message.partition];
        struct envelope envelope;
        if (!inbox_takes_from(inbox, message.partition))
            continue;
        if (!envelope_decode(message.value, &envelope)) {
            activity_note(inbox->runtime->redis, LEVEL_WARNING, &(struct subject){0},
                          "skipped a corrupt message in %s, partition %d, offset %" PRId64, inbox->topic->name,
                          message.partition, message.offset);
            continue;
        }
        struct letter *letter = memory_allocate(sizeof *letter);
        *letter = (struct letter){
            .envelope = envelope, .is_backlog = message.offset < partition->first_end, .message = message};
        TAILQ_INSERT_TAIL(&partition->unfinished, letter, neighbours);
        return letter;
    }
    return NULL;
}

struct letter *inbox_take(struct inbox *inbox)
{
    if (inbox->runtime->stopping || inbox->given_up)
        return NULL;
    struct letter *letter = inbox_take_due(inbox);
    letter = letter ? letter : take_message(inbox);
    inbox->unfinished_count += letter != NULL;
    return letter;
}

void inbox_finish(struct inbox *inbox, struct letter *letter)
{
    struct partition *partition = inbox_has_lost(letter) ? NULL : &inbox->partitions[letter->message.partition];
    TAILQ_REMOVE(partition && !letter->shelf ? &partition->unfinished : &inbox->others, letter, neighbours);
    if (letter->shelf) {
        table_remove(&letter->shelving->taken, letter->envelope.id);
        if (partition) {
            partition->shelved_count--;
            shelf_postpone(letter->shelf, letter->envelope.id);
        }
    }
    inbox->unfinished_count--;
    message_release(&letter->message);
    free(letter);
}

bool inbox_is_unread(const struct inbox *inbox, const struct letter *letter, size_t bookmark)
{
    return !inbox_has_lost(letter) &&
           letter->message.offset >= inbox->partitions[letter->message.partition].bookmarks[bookmark];
}

bool inbox_is_caught_up(const struct inbox *inbox)
{
    struct arena scratch = {0};
    const struct doc *ends = positions_ends(inbox->runtime->redis, &scratch, inbox->topic->name);
    bool caught_up = ends && TAILQ_EMPTY(&inbox->fetched);
    for (size_t i = 0; caught_up && doc_at(ends, i + 1); i += 2) {
        int64_t partition = redis_integer(ends->items[i]);
        caught_up = partition >= inbox->partition_count || !inbox_takes_from(inbox, (int)partition) ||
                    reader_position(inbox->reader, (int)partition) >= redis_integer(ends->items[i + 1]);
    }
    arena_free(&scratch);
    return caught_up;
}

void inbox_give_up(struct inbox *inbox)
{
    inbox->given_up = true;
}

bool inbox_is_backed_up(struct runtime *runtime, const char *service, const char *type)
{
    struct arena scratch = {0};
    bool posted = store_read_post(runtime->redis, &scratch, "backlog", arena_format(&scratch, "%s:%s", service, type));
    arena_free(&scratch);
    return posted;
}

void inbox_close(struct inbox *inbox)
{
    for (int i = 0; i < inbox->partition_count; i++) {
        store_position(inbox, i);
        close_partition(inbox, i);
    }
    inbox->given_up = true;
    post_backlog(inbox);
    TAILQ_CONCAT(&inbox->others, &inbox->fetched, neighbours);
    for (struct letter *letter = TAILQ_FIRST(&inbox->others), *next; letter; letter = next) {
        next = TAILQ_NEXT(letter, neighbours);
        message_release(&letter->message);
        free(letter);
    }
    LIST_EACH (shelving, &inbox->shelvings)
        table_free(&(*shelving)->taken);
    lease_free(inbox->lease);
    reader_close(inbox->reader);
    arena_free(&inbox->arena);
    free(inbox);
}
