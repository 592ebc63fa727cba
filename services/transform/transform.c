/* Converts each collected change for every route that has not had it yet. */
#include "services/services.h"

#include "common/base/memory.h"
#include "common/doc/json.h"
#include "common/flow/convert.h"
#include "common/runtime/relay.h"
#include "common/state/seen.h"
#include "common/state/store.h"

#include <stdlib.h>

/* A route, with what is known of it for the batch. */
struct branch {
    struct ledger *ledger;
    struct topic *share_topic; /* or NULL, as is the next */
    struct topic *model_topic;
    const bool *unmapped; /* for each letter, whether that shelf holds its record */
    const bool *unwritten;
    bool has_held; /* any record of this batch */
};

struct transformer {
    struct relay relay;
    const struct source *source;
    LIST_OF(struct branch) branches;
    const struct seen *seen; /* for each letter, if the batch has any backlog */
    struct arena arena;      /* of one record */
    struct buffer output;
};

struct transform {
    size_t count;
    struct transformer transformers[];
};

static struct conversion failure(const char *problem)
{
    return (struct conversion){.kind = CONVERSION_FAILED, .problem = problem};
}

static struct conversion publish_model(struct transformer *transformer, const struct branch *branch,
                                       const struct envelope *envelope, struct conversion conversion)
{
    const struct flow *flow = branch->ledger->route->flow;
    struct error error;
    if (!branch->model_topic || (conversion.kind != CONVERTED && conversion.kind != CONVERSION_DELETES))
        return conversion;
    buffer_clear(&transformer->output);
    if (conversion.record && !model_encode(flow->model, conversion.record, &transformer->output, &error))
        return failure(arena_string(&transformer->arena, text_of(error.message)));
    if (transformer->output.length > ENVELOPE_LARGEST_RECORD)
        return failure("the record is too large for the model's topic");
    relay_send_bytes(&transformer->relay, branch->model_topic,
                     flow->from.count > 1 ? share_key(envelope->source_type, envelope->id) : envelope->id,
                     buffer_text(&transformer->output));
    return conversion;
}

static struct conversion send_to_target(struct transformer *transformer, const struct branch *branch,
                                        struct envelope envelope, struct conversion conversion)
{
    if (!branch->share_topic || conversion.kind == CONVERSION_SKIPPED || conversion.kind == CONVERSION_FAILED)
        return conversion;
    buffer_clear(&transformer->output);
    if (conversion.record)
        json_write(&transformer->output, conversion.record);
    if (transformer->output.length > ENVELOPE_LARGEST_RECORD)
        return failure(arena_format(&transformer->arena,
                                    "the mapped record is too large: %zu bytes, and the limit is %d",
                                    transformer->output.length, ENVELOPE_LARGEST_RECORD));
    envelope.record = buffer_text(&transformer->output);
    envelope.change = !conversion.record        ? CHANGE_DELETED
                      : conversion.filtered_out ? CHANGE_RECORD_IF_LINKED
                                                : CHANGE_RECORD;
    relay_send(&transformer->relay, branch->share_topic, &envelope);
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
    const struct letter *letter = transformer->relay.batch.items[index];
    struct ledger *ledger = branch->ledger;
    struct text id = letter->envelope.id;
    if (conversion.kind == CONVERSION_FAILED &&
        (!conversion.filtered_out || link_is(transformer, branch, id, link_has_copy))) {
        relay_hold(&transformer->relay, ledger->unmapped, letter, HELD_FAILED, QUEUE_BY_HAND, conversion.problem);
        branch->has_held = true;
        return;
    }
    if (branch->unmapped[index] || branch->has_held)
        relay_release(&transformer->relay, ledger->unmapped, letter);
    bool withdrawn = conversion.kind == CONVERSION_SKIPPED && letter->envelope.change != CHANGE_DELETED;
    if (withdrawn && branch->unwritten[index] && !link_is(transformer, branch, id, is_unsettled))
        relay_release(&transformer->relay, ledger->unwritten, letter);
    if (withdrawn && route_needs_preshare(ledger->route))
        relay_release(&transformer->relay, ledger->unprepared, letter);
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
    const struct letter *letter = transformer->relay.batch.items[index];
    const struct side *converted_for = NULL;
    struct conversion for_flow = {0};
    struct doc *record = NULL;
    arena_reset(&transformer->arena);
    LIST_EACH (branch, &transformer->branches) {
        const struct route *route = branch->ledger->route;
        if (letter->shelf
                ? letter->shelf != branch->ledger->unmapped
                : !inbox_is_unread(transformer->relay.inbox, letter, (size_t)(branch - transformer->branches.items)))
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
    return !text_is(envelope->source_type, transformer->source->datatype->type) || envelope->change == CHANGE_REREAD;
}

static bool prepare_batch(void *context)
{
    struct transformer *transformer = context;
    struct arena *arena = &transformer->relay.arena;
    size_t count = transformer->relay.batch.count;
    const struct text *ids = transformer->relay.ids;
    bool has_backlog = false;
    LIST_EACH (letter, &transformer->relay.batch)
        has_backlog = has_backlog || (*letter)->is_backlog;
    transformer->seen = has_backlog ? seen_get(transformer->relay.runtime->redis, arena,
                                               transformer->source->datatype->type, ids, count)
                                    : NULL;
    if (has_backlog && !transformer->seen)
        return false;
    LIST_EACH (branch, &transformer->branches) {
        branch->has_held = false;
        if (!(branch->unmapped = shelf_contains(branch->ledger->unmapped, arena, ids, count)) ||
            !(branch->unwritten = shelf_contains(branch->ledger->unwritten, arena, ids, count)))
            return false;
    }
    return true;
}

static void handle_letter(void *context, size_t index)
{
    struct transformer *transformer = context;
    const struct letter *letter = transformer->relay.batch.items[index];
    if (!is_foreign(transformer, letter) && !(transformer->seen && is_superseded(letter, &transformer->seen[index])))
        convert_letter(transformer, index);
}

static void open_transformer(struct transformer *transformer, struct runtime *runtime, const struct source *source)
{
    struct inbox *inbox = inbox_open(runtime, "transform", source->datatype->type, source->topic);
    *transformer = (struct transformer){.relay = {.runtime = runtime,
                                                  .inbox = inbox,
                                                  .prepare = prepare_batch,
                                                  .handle = handle_letter,
                                                  .context = transformer},
                                        .source = source};
    LIST_EACH (ledger, &source->ledgers) {
        const struct route *route = (*ledger)->route;
        const struct model *model = route->flow->model;
        const struct target *target = route->to ? runtime_target(runtime, route->target_type) : NULL;
        *LIST_ADD(&runtime->arena, &transformer->branches) = (struct branch){
            .ledger = *ledger,
            .share_topic = !target                       ? NULL
                           : route_needs_preshare(route) ? target->preshare_topic
                                                         : target->topic,
            .model_topic = model ? runtime_model_topic(runtime, route->flow) : NULL,
        };
        inbox_add_bookmark(inbox, (*ledger)->name);
        inbox_add_shelf(inbox, (*ledger)->unmapped);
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

static void step(void *state)
{
    struct transform *transform = state;
    for (size_t i = 0; i < transform->count; i++)
        relay_step(&transform->transformers[i].relay);
}

static bool is_busy(const void *state)
{
    const struct transform *transform = state;
    for (size_t i = 0; i < transform->count; i++)
        if (relay_is_busy(&transform->transformers[i].relay))
            return true;
    return false;
}

static void close_transform(void *state)
{
    struct transform *transform = state;
    for (struct transformer *transformer = transform->transformers;
         transformer < transform->transformers + transform->count; transformer++) {
        relay_close(&transformer->relay);
        arena_free(&transformer->arena);
        buffer_free(&transformer->output);
    }
    free(transform);
}

const struct service transform_service = {"transform", start, step, is_busy, close_transform, NULL};
