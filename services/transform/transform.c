/*
 * Takes a batch from each collect topic, converts it for every route that has not had it, and sends the results on.
 * Only when Kafka has them all does it hold and release records and finish the batch, so a crash only repeats it.
 */
#include "services/services.h"

#include "common/base/memory.h"
#include "common/doc/json.h"
#include "common/flow/convert.h"
#include "common/runtime/inbox.h"
#include "common/state/seen.h"
#include "common/state/store.h"

#include <stdlib.h>

enum { BATCH_MESSAGES = 1000, BATCH_BYTES = 2 << 20 };

/* A route, with what is known of it for the batch. */
struct branch {
    struct ledger *ledger;
    struct topic *share_topic; /* or NULL, as is the next */
    struct topic *model_topic;
    const bool *unmapped; /* for each letter, whether that shelf holds its record */
    const bool *unwritten;
    bool has_held; /* any record of this batch */
};

/* A change of a shelf that waits for Kafka. */
struct shelf_change {
    const struct shelf *shelf;
    const struct letter *letter;
    const char *reason; /* NULL releases the record */
};

struct transformer {
    struct runtime *runtime;
    const struct source *source;
    struct inbox *inbox;
    LIST_OF(struct branch) branches;

    struct arena batch_arena;
    LIST_OF(struct letter *) batch;
    LIST_OF(struct shelf_change) changes;
    bool sent;
    struct receipt receipt;

    struct arena arena; /* of one record */
    struct buffer json;
    struct buffer message;
};

struct transform {
    size_t count;
    struct transformer transformers[];
};

static void open_transformer(struct transformer *transformer, struct runtime *runtime, const struct source *source)
{
    *transformer = (struct transformer){.runtime = runtime, .source = source};
    transformer->inbox = inbox_open(runtime, "transform", source->datatype->type, source->topic);
    LIST_EACH (ledger, &source->ledgers) {
        const struct route *route = (*ledger)->route;
        const struct model *model = route->flow->model;
        *LIST_ADD(&runtime->arena, &transformer->branches) = (struct branch){
            .ledger = *ledger,
            .share_topic = route->to ? runtime_target(runtime, route->target_type)->topic : NULL,
            .model_topic = model ? runtime_model_topic(runtime, route->flow) : NULL,
        };
        inbox_add_bookmark(transformer->inbox, (*ledger)->name);
        inbox_add_shelf(transformer->inbox, (*ledger)->unmapped);
        if (model)
            store_schema(runtime->redis, model_schema_id(model), model_schema_text(model));
    }
}

static void *start(struct runtime *runtime)
{
    struct transform *transform =
        memory_zeroed(1, sizeof *transform + runtime->sources.count * sizeof(struct transformer));
    LIST_EACH (source, &runtime->sources)
        if (source->ledgers.count && runtime_serves(runtime, source->datatype))
            open_transformer(&transform->transformers[transform->count++], runtime, source);
    return transform;
}

static struct conversion failure(const char *problem)
{
    return (struct conversion){.kind = CONVERSION_FAILED, .problem = problem};
}

static void change_shelf(struct transformer *transformer, const struct shelf *shelf, const struct letter *letter,
                         const char *reason)
{
    const char *kept = reason ? arena_string(&transformer->batch_arena, text_of(reason)) : NULL;
    *LIST_ADD(&transformer->batch_arena, &transformer->changes) = (struct shelf_change){shelf, letter, kept};
}

static struct conversion publish_model(struct transformer *transformer, const struct branch *branch,
                                       const struct envelope *envelope, struct conversion conversion)
{
    const struct flow *flow = branch->ledger->route->flow;
    struct error error;
    if (!branch->model_topic || (conversion.kind != CONVERTED && conversion.kind != CONVERSION_DELETES))
        return conversion;
    buffer_clear(&transformer->message);
    if (conversion.record && !model_encode(flow->model, conversion.record, &transformer->message, &error))
        return failure(arena_string(&transformer->arena, text_of(error.message)));
    if (transformer->message.length > ENVELOPE_LARGEST_RECORD)
        return failure("the record is too large for the model's topic");
    topic_send(branch->model_topic,
               flow->from.count > 1 ? share_key(envelope->source_type, envelope->id) : envelope->id,
               conversion.record ? buffer_text(&transformer->message) : (struct text){0}, &transformer->receipt);
    return conversion;
}

static struct conversion send_to_target(struct transformer *transformer, const struct branch *branch,
                                        struct envelope envelope, struct conversion conversion)
{
    if (!branch->share_topic || conversion.kind == CONVERSION_SKIPPED || conversion.kind == CONVERSION_FAILED)
        return conversion;
    buffer_clear(&transformer->json);
    if (conversion.record)
        json_write(&transformer->json, conversion.record);
    if (transformer->json.length > ENVELOPE_LARGEST_RECORD)
        return failure(arena_format(&transformer->arena,
                                    "the mapped record is too large: %zu bytes, and the limit is %d",
                                    transformer->json.length, ENVELOPE_LARGEST_RECORD));
    envelope.record = buffer_text(&transformer->json);
    envelope.change = !conversion.record        ? CHANGE_DELETED
                      : conversion.filtered_out ? CHANGE_RECORD_IF_LINKED
                                                : CHANGE_RECORD;
    buffer_clear(&transformer->message);
    envelope_encode(&transformer->message, &envelope);
    topic_send(branch->share_topic, share_key(envelope.source_type, envelope.id), buffer_text(&transformer->message),
               &transformer->receipt);
    return conversion;
}

/* Without an answer from Redis the record is taken to be linked, and so stays held. */
static bool link_is(struct transformer *transformer, const struct branch *branch, struct text id,
                    bool (*test)(const struct link *link))
{
    const struct link *link = links_get(branch->ledger->links, &transformer->arena, &id, 1);
    return !link || test(link);
}

static bool is_unsettled(const struct link *link)
{
    return link->state == LINK_INTENT;
}

static void settle_shelves(struct transformer *transformer, struct branch *branch, size_t index,
                           struct conversion conversion)
{
    const struct letter *letter = transformer->batch.items[index];
    struct ledger *ledger = branch->ledger;
    struct text id = letter->envelope.id;
    if (conversion.kind == CONVERSION_FAILED &&
        (!conversion.filtered_out || link_is(transformer, branch, id, link_has_copy))) {
        change_shelf(transformer, ledger->unmapped, letter, conversion.problem);
        branch->has_held = true;
        return;
    }
    if (branch->unmapped[index] || branch->has_held)
        change_shelf(transformer, ledger->unmapped, letter, NULL);
    bool withdrawn = conversion.kind == CONVERSION_SKIPPED && letter->envelope.change != CHANGE_DELETED;
    if (withdrawn && branch->unwritten[index] && !link_is(transformer, branch, id, is_unsettled))
        change_shelf(transformer, ledger->unwritten, letter, NULL);
    if (conversion.problem && conversion.kind != CONVERSION_FAILED) {
        struct subject subject = ledger->subject;
        subject.source_id = id;
        activity_note(ledger->redis, LEVEL_WARNING, &subject, "%s", conversion.problem);
    }
}

static struct conversion convert_for_flow(struct transformer *transformer, const struct route *route,
                                          const struct envelope *envelope, struct doc **record)
{
    struct error error;
    if (envelope->change == CHANGE_DELETED)
        return (struct conversion){.kind = route->flow->deletes->mode == DELETES_PROPAGATE ? CONVERSION_DELETES
                                                                                           : CONVERSION_SKIPPED};
    if (!*record && !(*record = json_parse_copy(&transformer->arena, envelope->record, &error)))
        return failure(arena_format(&transformer->arena, "the record is %s", error.message));
    return convert_source(&transformer->arena, route, *record);
}

static void convert_letter(struct transformer *transformer, size_t index)
{
    const struct letter *letter = transformer->batch.items[index];
    const struct side *converted_for = NULL;
    struct conversion for_flow = {0};
    struct doc *record = NULL;
    arena_reset(&transformer->arena);
    LIST_EACH (branch, &transformer->branches) {
        const struct route *route = branch->ledger->route;
        if (letter->shelf
                ? letter->shelf != branch->ledger->unmapped
                : !inbox_is_unread(transformer->inbox, letter, (size_t)(branch - transformer->branches.items)))
            continue;
        if (converted_for != route->from)
            for_flow = publish_model(transformer, branch, &letter->envelope,
                                     convert_for_flow(transformer, route, &letter->envelope, &record));
        converted_for = route->from;
        struct conversion conversion = convert_for_target(&transformer->arena, route, for_flow);
        settle_shelves(transformer, branch, index, send_to_target(transformer, branch, letter->envelope, conversion));
    }
}

/* An old topic holds versions that compaction has not yet removed. Writing them would only cost calls. */
static bool is_superseded(const struct letter *letter, const struct seen *seen)
{
    return letter->is_backlog && seen->offset > letter->message.offset && seen->version > letter->envelope.version;
}

static bool is_foreign(const struct transformer *transformer, const struct letter *letter)
{
    const struct envelope *envelope = &letter->envelope;
    return inbox_has_lost(letter) || !text_is(envelope->source_type, transformer->source->datatype->type) ||
           envelope->change == CHANGE_REREAD;
}

static bool convert_batch(struct transformer *transformer)
{
    struct arena *arena = &transformer->batch_arena;
    size_t count = transformer->batch.count;
    struct text *ids = ARENA_ARRAY(arena, struct text, count);
    bool has_backlog = false;
    for (size_t i = 0; i < count; i++) {
        ids[i] = transformer->batch.items[i]->envelope.id;
        has_backlog = has_backlog || transformer->batch.items[i]->is_backlog;
    }
    const struct seen *seen =
        has_backlog ? seen_get(transformer->runtime->redis, arena, transformer->source->datatype->type, ids, count)
                    : NULL;
    if (has_backlog && !seen)
        return false;
    LIST_EACH (branch, &transformer->branches) {
        branch->has_held = false;
        if (!(branch->unmapped = shelf_contains(branch->ledger->unmapped, arena, ids, count)) ||
            !(branch->unwritten = shelf_contains(branch->ledger->unwritten, arena, ids, count)))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        const struct letter *letter = transformer->batch.items[i];
        if (!is_foreign(transformer, letter) && !(seen && is_superseded(letter, &seen[i])))
            convert_letter(transformer, i);
    }
    return true;
}

static void finish_batch(struct transformer *transformer)
{
    LIST_EACH (change, &transformer->changes) {
        if (inbox_has_lost(change->letter))
            continue;
        if (change->reason)
            shelf_hold(change->shelf, &change->letter->envelope, HELD_FAILED, QUEUE_BY_HAND, change->reason);
        else
            shelf_release(change->shelf, change->letter->envelope.id);
    }
    LIST_EACH (letter, &transformer->batch)
        inbox_finish(transformer->inbox, *letter);
    arena_reset(&transformer->batch_arena);
    transformer->batch.count = transformer->changes.count = 0;
    transformer->sent = false;
}

static void take_batch(struct transformer *transformer)
{
    size_t bytes = 0;
    for (struct letter *letter;
         ((transformer->batch.count < BATCH_MESSAGES && bytes < BATCH_BYTES) || inbox_insists(transformer->inbox)) &&
         (letter = inbox_take(transformer->inbox));) {
        *LIST_ADD(&transformer->batch_arena, &transformer->batch) = letter;
        bytes += letter->envelope.record.length;
    }
}

static void step_transformer(struct transformer *transformer)
{
    if (transformer->sent && !transformer->receipt.awaited)
        finish_batch(transformer);
    if (!transformer->batch.count)
        take_batch(transformer);
    if (transformer->batch.count && !transformer->sent && !redis_outage_ms(transformer->runtime->redis))
        transformer->sent = convert_batch(transformer);
    if (transformer->sent && !transformer->receipt.awaited)
        runtime_wake_within(transformer->runtime, 0);
    inbox_step(transformer->inbox);
}

static void step(void *state)
{
    struct transform *transform = state;
    for (size_t i = 0; i < transform->count; i++)
        step_transformer(&transform->transformers[i]);
}

static bool is_busy(const void *state)
{
    const struct transform *transform = state;
    for (size_t i = 0; i < transform->count; i++)
        if (transform->transformers[i].sent && runtime_can_send(transform->transformers[i].runtime))
            return true;
    return false;
}

static void close_transform(void *state)
{
    struct transform *transform = state;
    for (struct transformer *transformer = transform->transformers;
         transformer < transform->transformers + transform->count; transformer++) {
        inbox_close(transformer->inbox);
        arena_free(&transformer->batch_arena);
        arena_free(&transformer->arena);
        buffer_free(&transformer->json);
        buffer_free(&transformer->message);
    }
    free(transform);
}

const struct service transform_service = {"transform", start, step, is_busy, close_transform, NULL};
