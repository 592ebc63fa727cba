/* What the files of this module share. */
#pragma once

#include "common/bus/bus.h"

#include <librdkafka/rdkafka.h>

#define KAFKA_LARGEST_MESSAGE_BYTES "5242880"
#define KAFKA_READ_AHEAD_KB "4096"
enum { KAFKA_READ_AHEAD_BYTES = 4096 * 1000 };

struct bus {
    struct arena arena;
    const char *brokers;
    rd_kafka_t *producer;
    rd_kafka_t *consumer;
    rd_kafka_queue_t *producer_events;
    rd_kafka_queue_t *consumer_events;
    int wake_descriptor;
    struct watch *wake_watch;
    LIST_OF(struct topic *const) topics;
    struct error cause; /* of the last failure to reach a broker */
    int64_t failing_since_ms;
    int64_t next_probe_ms;
    bool broken;
};

/* Makes the queue wake the event loop when it stops being empty. */
void kafka_wake_on(struct bus *bus, rd_kafka_queue_t *queue);

void kafka_note_contact(struct bus *bus);
void kafka_break(struct bus *bus, const char *action, const char *topic, const char *cause);
