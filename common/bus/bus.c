/* The connection to Kafka, and sending. */
#include "common/bus/kafka.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/loop/loop.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { PROBE_EVERY_MS = 500, PROBE_WAIT_MS = 50 };

static const struct property shared_defaults[] = {
    {"client.id", "syncline"},
    {"socket.nagle.disable", "true"},
    {"socket.keepalive.enable", "true"},
    {"reconnect.backoff.max.ms", "1000"},
    {"allow.auto.create.topics", "false"},
    {"message.max.bytes", KAFKA_LARGEST_MESSAGE_BYTES},
    {0},
};

static const struct property producer_defaults[] = {
    {"enable.idempotence", "true"},
    {"compression.type", "lz4"},

    {"message.timeout.ms", "0"},
    {"queue.buffering.max.messages", "10000000"},
    {0},
};

static const struct property consumer_defaults[] = {
    {"auto.commit.enable", "false"},
    {"enable.auto.offset.store", "false"},
    {"auto.offset.reset", "earliest"},
    {"enable.partition.eof", "true"},

    {"fetch.error.backoff.ms", "100"},
    {"max.partition.fetch.bytes", "131072"},
    {"queued.max.messages.kbytes", KAFKA_READ_AHEAD_KB},
    {0},
};

/* Fewer and larger requests cost less CPU here and in the broker, and some milliseconds a hop. */
static const struct property paces[][2][3] = {
    [BUS_PROMPT] = {[RD_KAFKA_PRODUCER] = {{"linger.ms", "0"}}, [RD_KAFKA_CONSUMER] = {{"fetch.wait.max.ms", "100"}}},
    [BUS_THRIFTY] = {[RD_KAFKA_PRODUCER] = {{"linger.ms", "2"}},
                     [RD_KAFKA_CONSUMER] = {{"fetch.wait.max.ms", "20"}, {"fetch.min.bytes", "400000"}}},
};

static bool set_property(rd_kafka_conf_t *config, const struct property *property, struct error *error)
{
    char cause[512];
    return rd_kafka_conf_set(config, property->name, property->value, cause, sizeof cause) == RD_KAFKA_CONF_OK ||
           error_set(error, "the Kafka property \"%s\" is wrong: %s", property->name, cause);
}

bool bus_check_properties(const struct properties *properties, struct error *error)
{
    rd_kafka_conf_t *config = rd_kafka_conf_new();
    bool fine = true;
    LIST_EACH (property, properties)
        fine = fine && set_property(config, property, error);
    rd_kafka_conf_destroy(config);
    return fine;
}

static rd_kafka_t *open_client(rd_kafka_type_t type, enum bus_pace pace, const struct properties *properties,
                               struct error *error)
{
    rd_kafka_conf_t *config = rd_kafka_conf_new();
    bool fine = true;
    for (const struct property *property = shared_defaults; property->name; property++)
        fine = fine && set_property(config, property, error);
    for (const struct property *property = type == RD_KAFKA_PRODUCER ? producer_defaults : consumer_defaults;
         property->name; property++)
        fine = fine && set_property(config, property, error);
    for (const struct property *property = paces[pace][type]; property->name; property++)
        fine = fine && set_property(config, property, error);
    LIST_EACH (property, properties)
        fine = fine && set_property(config, property, error);
    rd_kafka_conf_set_log_cb(config, NULL);
    rd_kafka_conf_set_events(config, RD_KAFKA_EVENT_DR | RD_KAFKA_EVENT_ERROR);
    char cause[512];
    rd_kafka_t *client = fine ? rd_kafka_new(type, config, cause, sizeof cause) : NULL;
    if (fine && !client)
        error_format(error, "the Kafka properties are wrong: %s", cause);
    if (!client)
        rd_kafka_conf_destroy(config);
    return client;
}

static void on_wake(void *context, int descriptor, unsigned readiness)
{
    (void)context, (void)readiness;
    eventfd_read(descriptor, &(eventfd_t){0});
}

void kafka_wake_on(struct bus *bus, rd_kafka_queue_t *queue)
{
    rd_kafka_queue_io_event_enable(queue, bus->wake_descriptor, &(eventfd_t){1}, sizeof(eventfd_t));
}

struct bus *bus_open(const struct properties *properties, enum bus_pace pace, struct error *error)
{
    rd_kafka_t *producer = open_client(RD_KAFKA_PRODUCER, pace, properties, error);
    rd_kafka_t *consumer = producer ? open_client(RD_KAFKA_CONSUMER, pace, properties, error) : NULL;
    if (!consumer) {
        if (producer)
            rd_kafka_destroy(producer);
        return NULL;
    }
    struct bus *bus = memory_zeroed(1, sizeof *bus);
    LIST_EACH (property, properties)
        if (strcmp(property->name, "bootstrap.servers") == 0 || strcmp(property->name, "metadata.broker.list") == 0)
            bus->brokers = property->value;
    bus->producer = producer;
    bus->consumer = consumer;
    bus->producer_events = rd_kafka_queue_get_main(producer);
    bus->consumer_events = rd_kafka_queue_get_main(consumer);
    bus->wake_descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    bus->wake_watch = watch_new(bus->wake_descriptor, READY_TO_READ, on_wake, bus);
    kafka_wake_on(bus, bus->producer_events);
    error_format(&bus->cause, "it does not answer");
    return bus;
}

void bus_close(struct bus *bus)
{
    if (!bus)
        return;
    rd_kafka_purge(bus->producer, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
    LIST_EACH (topic, &bus->topics)
        if ((*topic)->handle)
            rd_kafka_topic_destroy((*topic)->handle);
    rd_kafka_queue_destroy(bus->producer_events);
    rd_kafka_queue_destroy(bus->consumer_events);
    rd_kafka_destroy(bus->consumer);
    rd_kafka_destroy(bus->producer);
    watch_free(bus->wake_watch);
    close(bus->wake_descriptor);
    arena_free(&bus->arena);
    free(bus);
}

void bus_report_silence(struct bus *bus)
{
    if (bus->failing_since_ms)
        return;
    log_message("cannot reach Kafka at %s: %s", bus->brokers, bus->cause.message);
    bus->failing_since_ms = clock_steady_ms() - 1;
}

void kafka_note_contact(struct bus *bus)
{
    if (bus->failing_since_ms)
        log_message("Kafka at %s works again", bus->brokers);
    bus->failing_since_ms = 0;
}

void kafka_break(struct bus *bus, const char *action, const char *topic, const char *cause)
{
    if (!bus->broken)
        log_message("cannot %s %s in Kafka at %s: %s", action, topic, bus->brokers, cause);
    bus->broken = true;
}

static void take_deliveries(struct bus *bus, rd_kafka_event_t *event)
{
    for (const rd_kafka_message_t *message; (message = rd_kafka_event_message_next(event));) {
        struct topic *topic = rd_kafka_topic_opaque(message->rkt);
        struct receipt *receipt = message->_private;
        if (message->err) {
            kafka_break(bus, "write to", topic->name, rd_kafka_err2str(message->err));
            continue;
        }
        receipt->awaited--;
        receipt->offset = message->offset;
        if (message->offset >= 0 && message->offset < topic->ends[message->partition])
            kafka_break(bus, "go on with", topic->name, "it has lost messages; the next start recovers them");
        else if (message->offset >= 0)
            topic->ends[message->partition] = message->offset + 1;
        topic->ends_moved = true;
    }
}

/* librdkafka says "BROKER: WHAT FAILED: WHY (after 2ms in state CONNECT)"; users need the middle. */
static void remember_cause(struct bus *bus, const char *text)
{
    const char *start = strstr(text, ": ");
    start = start ? start + 2 : text;
    const char *end = strstr(start, " (after ");
    error_format(&bus->cause, "%.*s", (int)(end ? (size_t)(end - start) : strlen(start)), start);
}

static void take_events(struct bus *bus, rd_kafka_queue_t *queue)
{
    for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(queue, 0)); rd_kafka_event_destroy(event)) {
        if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_DR)
            take_deliveries(bus, event);
        else if (rd_kafka_event_type(event) != RD_KAFKA_EVENT_ERROR)
            continue;
        else if (rd_kafka_event_error_is_fatal(event))
            kafka_break(bus, "write to", "any topic", rd_kafka_event_error_string(event));
        else if (rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
            bus_report_silence(bus);
        else
            remember_cause(bus, rd_kafka_event_error_string(event));
    }
}

static void probe(struct bus *bus)
{
    const struct rd_kafka_metadata *metadata = NULL;
    if (rd_kafka_metadata(bus->producer, 0, NULL, &metadata, PROBE_WAIT_MS) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        rd_kafka_metadata_destroy(metadata);
        kafka_note_contact(bus);
    }
    bus->next_probe_ms = clock_steady_ms() + PROBE_EVERY_MS;
}

void bus_step(struct bus *bus)
{
    take_events(bus, bus->producer_events);
    take_events(bus, bus->consumer_events);
    if (bus->failing_since_ms && clock_steady_ms() >= bus->next_probe_ms)
        probe(bus);
}

int64_t bus_outage_ms(const struct bus *bus)
{
    return bus->failing_since_ms ? clock_steady_ms() - bus->failing_since_ms : 0;
}

bool bus_is_broken(const struct bus *bus)
{
    return bus->broken;
}

int topic_partition(const struct topic *topic, struct text key)
{
    return rd_kafka_msg_partitioner_murmur2(topic->handle, key.bytes, key.length, topic->partition_count, NULL, NULL);
}

void topic_send(struct topic *topic, struct text key, struct text value, struct receipt *receipt)
{
    receipt->awaited++;
    if (rd_kafka_produce(topic->handle, topic_partition(topic, key), RD_KAFKA_MSG_F_COPY, (void *)value.bytes,
                         value.length, key.bytes, key.length, receipt) != 0)
        kafka_break(topic->bus, "write to", topic->name, rd_kafka_err2str(rd_kafka_last_error()));
}

void topic_show_positions(struct topic *topic, const char *group, const int64_t *positions)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(topic->partition_count);
    for (int partition = 0; partition < topic->partition_count; partition++)
        if (positions[partition] >= 0)
            rd_kafka_topic_partition_list_add(list, topic->name, partition)->offset = positions[partition];
    rd_kafka_AlterConsumerGroupOffsets_t *request = rd_kafka_AlterConsumerGroupOffsets_new(group, list);
    if (list->cnt)
        rd_kafka_AlterConsumerGroupOffsets(topic->bus->producer, &request, 1, NULL, topic->bus->producer_events);
    rd_kafka_AlterConsumerGroupOffsets_destroy(request);
    rd_kafka_topic_partition_list_destroy(list);
}
