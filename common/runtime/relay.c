#include "common/runtime/relay.h"

enum { BATCH_LETTERS = 1000, BATCH_BYTES = 2 << 20 };

struct shelf_change {
    const struct shelf *shelf;
    const struct letter *letter;
    enum held_state state;
    enum held_queue queue;
    const char *reason; /* NULL releases the record */
};

void relay_hold(struct relay *relay, const struct shelf *shelf, const struct letter *letter, enum held_state state, enum held_queue queue, const char *reason)
{
    *LIST_ADD(&relay->arena, &relay->changes) = (struct shelf_change){shelf, letter, state, queue, arena_string(&relay->arena, text_of(reason))};
}

void relay_release(struct relay *relay, const struct shelf *shelf, const struct letter *letter)
{
    *LIST_ADD(&relay->arena, &relay->changes) = (struct shelf_change){.shelf = shelf, .letter = letter};
}

void relay_send(struct relay *relay, struct topic *topic, const struct envelope *envelope)
{
    buffer_clear(&relay->message);
    envelope_encode(&relay->message, envelope);
    topic_send(topic, share_key(envelope->source_type, envelope->id), buffer_text(&relay->message), &relay->receipt);
}

static void finish_batch(struct relay *relay)
{
    LIST_EACH (change, &relay->changes) {
        if (inbox_has_lost(change->letter))
            continue;
        if (change->reason)
            shelf_hold(change->shelf, &change->letter->envelope, change->state, change->queue, change->reason);
        else
            shelf_release(change->shelf, change->letter->envelope.id);
    }
    if (relay->conclude)
        relay->conclude(relay->context);
    LIST_EACH (letter, &relay->batch)
        inbox_finish(relay->inbox, *letter);
    arena_reset(&relay->arena);
    relay->batch.count = relay->changes.count = 0;
    relay->sent = false;
}

static void take_batch(struct relay *relay)
{
    size_t bytes = 0;
    for (struct letter *letter; ((relay->batch.count < BATCH_LETTERS && bytes < BATCH_BYTES) || inbox_insists(relay->inbox)) && (letter = inbox_take(relay->inbox));) {
        *LIST_ADD(&relay->arena, &relay->batch) = letter;
        bytes += letter->envelope.record.length;
    }
    relay->ids = relay->batch.count ? ARENA_ARRAY(&relay->arena, struct text, relay->batch.count) : NULL;
    for (size_t i = 0; i < relay->batch.count; i++)
        relay->ids[i] = relay->batch.items[i]->envelope.id;
}

void relay_step(struct relay *relay)
{
    if (relay->sent && !relay->receipt.awaited)
        finish_batch(relay);
    if (!relay->batch.count)
        take_batch(relay);
    if (relay->batch.count && !relay->sent && !redis_outage_ms(relay->runtime->redis))
        relay->sent = relay->process(relay->context);
    if (relay->sent && !relay->receipt.awaited)
        runtime_wake_within(relay->runtime, 0);
    inbox_step(relay->inbox);
}

bool relay_is_busy(const struct relay *relay)
{
    return relay->sent && runtime_can_send(relay->runtime);
}

void relay_close(struct relay *relay)
{
    inbox_close(relay->inbox);
    arena_free(&relay->arena);
    buffer_free(&relay->message);
}
