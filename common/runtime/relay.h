/*
 * The loop of a service that turns letters into other messages. It takes a batch, lets the service send what it makes
 * of it, and only when Kafka has all that does it change the shelves and finish the letters. So a crash only repeats a
 * batch.
 */
#pragma once

#include "common/runtime/inbox.h"

struct relay {
    struct runtime *runtime;
    struct inbox *inbox;
    bool (*prepare)(void *context); /* reads what the batch needs; false if Redis does not answer */
    void (*handle)(void *context, size_t index);
    void (*conclude)(void *context); /* optional; what it queues is stored with the changes of the shelves */
    void *context;

    struct arena arena; /* of the batch */
    LIST_OF(struct letter *) batch;
    struct text *ids; /* of its letters */
    LIST_OF(struct shelf_change) changes;
    LIST_OF(struct outgoing) outgoing;
    struct buffer outgoing_bytes;
    bool prepared;
    size_t handled_count;
    struct receipt receipt;
    struct buffer message;
};

void relay_step(struct relay *relay);
bool relay_is_busy(const struct relay *relay);

/* Closes the inbox too. */
void relay_close(struct relay *relay);

/* Sends to a share or preshare topic. */
void relay_send(struct relay *relay, struct topic *topic, const struct envelope *envelope);

/* Sends any message. An empty value deletes the key. */
void relay_send_bytes(struct relay *relay, struct topic *topic, struct text key, struct text value);

/* These take effect, in order, once the batch is delivered. */
void relay_hold(struct relay *relay, const struct shelf *shelf, const struct letter *letter, enum held_state state,
                enum held_queue queue, const char *reason);
void relay_release(struct relay *relay, const struct shelf *shelf, const struct letter *letter);
