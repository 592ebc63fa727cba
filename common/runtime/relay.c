#include "common/runtime/relay.h"

#include "common/base/clock.h"

enum { BATCH_LETTERS = 500, BATCH_BYTES = 2 << 20, LONGEST_STEP_MS = 100 };

struct shelf_change {
    const struct shelf *shelf;
    const struct letter *letter;
    enum held_state state;
    enum held_queue queue;
    const char *reason; /* NULL releases the record */
};

struct outgoing {
    struct topic *topic;
    size_t start, key_length, value_length;
};

/* All at once: librdkafka sends what it has without delay, and would cut a batch into many small requests. */
static void send_outgoing(struct relay *relay)
{
    LIST_EACH (message, &relay->outgoing) {
        const char *key = relay->outgoing_bytes.bytes + message->start;
        topic_send(message->topic, (struct text){key, message->key_length},
                   (struct text){message->value_length ? key + message->key_length : NULL, message->value_length},
                   &relay->receipt);
    }
    relay->outgoing.count = 0;
    buffer_clear(&relay->outgoing_bytes);
}

void relay_hold(struct relay *relay, const struct shelf *shelf, const struct letter *letter, enum held_state state,
                enum held_queue queue, const char *reason)
{
    *LIST_ADD(&relay->arena, &relay->changes) =
        (struct shelf_change){shelf, letter, state, queue, arena_string(&relay->arena, text_of(reason))};
}

void relay_release(struct relay *relay, const struct shelf *shelf, const struct letter *letter)
{
    *LIST_ADD(&relay->arena, &relay->changes) = (struct shelf_change){.shelf = shelf, .letter = letter};
}

void relay_send_bytes(struct relay *relay, struct topic *topic, struct text key, struct text value)
{
    size_t start = relay->outgoing_bytes.length;
    buffer_append(&relay->outgoing_bytes, key);
    buffer_append(&relay->outgoing_bytes, value);
    *LIST_ADD(&relay->arena, &relay->outgoing) = (struct outgoing){topic, start, key.length, value.length};
    if (relay->outgoing_bytes.length >= BATCH_BYTES)
        send_outgoing(relay);
}

void relay_send(struct relay *relay, struct topic *topic, const struct envelope *envelope)
{
    buffer_clear(&relay->message);
    envelope_encode(&relay->message, envelope);
    relay_send_bytes(relay, topic, share_key(envelope->source_type, envelope->id), buffer_text(&relay->message));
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
    relay->prepared = false;
    relay->handled_count = 0;
}

static void take_batch(struct relay *relay)
{
    size_t bytes = 0;
    for (struct letter *letter;
         ((relay->batch.count < BATCH_LETTERS && bytes < BATCH_BYTES) || inbox_insists(relay->inbox)) &&
         (letter = inbox_take(relay->inbox));) {
        *LIST_ADD(&relay->arena, &relay->batch) = letter;
        bytes += letter->envelope.record.length;
    }
    relay->ids = relay->batch.count ? ARENA_ARRAY(&relay->arena, struct text, relay->batch.count) : NULL;
    for (size_t i = 0; i < relay->batch.count; i++)
        relay->ids[i] = relay->batch.items[i]->envelope.id;
}

static bool is_handled(const struct relay *relay)
{
    return relay->prepared && relay->handled_count == relay->batch.count;
}

/* A script that runs into its time limit on every record must not keep calls, leases and signals waiting for all. */
static void handle_some(struct relay *relay)
{
    int64_t deadline_ms = clock_steady_ms() + LONGEST_STEP_MS;
    for (; !is_handled(relay) && clock_steady_ms() < deadline_ms; relay->handled_count++)
        if (!inbox_has_lost(relay->batch.items[relay->handled_count]))
            relay->handle(relay->context, relay->handled_count);
    send_outgoing(relay);
    if (!is_handled(relay) || !relay->receipt.awaited)
        runtime_wake_within(relay->runtime, 0);
}

void relay_step(struct relay *relay)
{
    if (is_handled(relay) && !relay->receipt.awaited)
        finish_batch(relay);
    if (!relay->batch.count)
        take_batch(relay);
    if (relay->batch.count && !relay->prepared && !redis_outage_ms(relay->runtime->redis))
        relay->prepared = relay->prepare(relay->context);
    if (relay->prepared && !is_handled(relay) && !relay->runtime->stopping)
        handle_some(relay);
    inbox_step(relay->inbox);
}

bool relay_is_busy(const struct relay *relay)
{
    return is_handled(relay) && runtime_can_send(relay->runtime);
}

void relay_close(struct relay *relay)
{
    inbox_close(relay->inbox);
    arena_free(&relay->arena);
    buffer_free(&relay->message);
    buffer_free(&relay->outgoing_bytes);
}
