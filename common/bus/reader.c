/* Reading partitions that the caller chooses, through librdkafka's simple consumer. */
#include "common/bus/kafka.h"

#include "common/base/memory.h"

#include <stdlib.h>

enum { BACKED_UP_MESSAGES = 1500, BACKED_UP_BYTES = KAFKA_READ_AHEAD_BYTES / 2, STOPPED = -1 };

struct reader {
    struct topic *topic;
    rd_kafka_topic_t *handle;
    rd_kafka_queue_t *queue;
    int64_t *positions; /* or STOPPED */
    size_t bytes_since_empty;
    size_t last_message_bytes;
};

struct reader *reader_open(struct topic *topic)
{
    struct reader *reader = memory_zeroed(1, sizeof *reader);
    reader->topic = topic;
    reader->handle = rd_kafka_topic_new(topic->bus->consumer, topic->name, NULL);
    reader->queue = rd_kafka_queue_new(topic->bus->consumer);
    reader->positions = memory_zeroed((size_t)topic->partition_count, sizeof *reader->positions);
    for (int partition = 0; partition < topic->partition_count; partition++)
        reader->positions[partition] = STOPPED;
    kafka_wake_on(topic->bus, reader->queue);
    return reader;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    for (int partition = 0; partition < reader->topic->partition_count; partition++)
        reader_stop(reader, partition);
    rd_kafka_queue_destroy(reader->queue);
    rd_kafka_topic_destroy(reader->handle);
    free(reader->positions);
    free(reader);
}

void reader_start(struct reader *reader, int partition, int64_t offset)
{
    reader->positions[partition] = offset;
    if (rd_kafka_consume_start_queue(reader->handle, partition, offset, reader->queue) != 0)
        kafka_break(reader->topic->bus, "read", reader->topic->name, rd_kafka_err2str(rd_kafka_last_error()));
}

void reader_stop(struct reader *reader, int partition)
{
    if (reader->positions[partition] != STOPPED)
        rd_kafka_consume_stop(reader->handle, partition);
    reader->positions[partition] = STOPPED;
}

/* Once its queue has been full, librdkafka 2.0 waits up to a second before it fetches again. A seek ends the wait. */
static void resume_fetching(struct reader *reader)
{
    if (reader->bytes_since_empty >= KAFKA_READ_AHEAD_BYTES)
        for (int partition = 0; partition < reader->topic->partition_count; partition++)
            if (reader->positions[partition] != STOPPED)
                rd_kafka_seek(reader->handle, partition, reader->positions[partition], 0);
    reader->bytes_since_empty = 0;
}

/* Says whether it is a message for the caller, and not an error, the end of a partition or a repeat. */
static bool accept_event(struct reader *reader, const rd_kafka_message_t *event)
{
    if (event->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        kafka_break(reader->topic->bus, "read", reader->topic->name, rd_kafka_message_errstr(event));
    if (event->err && event->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
        return false;
    int64_t *position = &reader->positions[event->partition];
    if (*position == STOPPED || event->offset < *position)
        return false;
    *position = event->offset + !event->err;
    return !event->err;
}

static rd_kafka_message_t *next_event(struct reader *reader, int wait_ms)
{
    rd_kafka_message_t *event = rd_kafka_consume_queue(reader->queue, 0);
    if (event)
        return event;
    resume_fetching(reader);
    return wait_ms ? rd_kafka_consume_queue(reader->queue, wait_ms) : NULL;
}

bool reader_next(struct reader *reader, int wait_ms, struct message *message)
{
    for (rd_kafka_message_t *event; (event = next_event(reader, wait_ms));) {
        if (accept_event(reader, event)) {
            *message = (struct message){{event->payload, event->len}, event->partition, event->offset, event};
            reader->bytes_since_empty += event->len;
            reader->last_message_bytes = event->len;
            return true;
        }
        rd_kafka_message_destroy(event);
    }
    return false;
}

void message_release(struct message *message)
{
    if (message->handle)
        rd_kafka_message_destroy(message->handle);
    message->handle = NULL;
}

int64_t reader_position(const struct reader *reader, int partition)
{
    return reader->positions[partition];
}

bool reader_is_backed_up(const struct reader *reader)
{
    size_t count = rd_kafka_queue_length(reader->queue);
    return count >= BACKED_UP_MESSAGES || count * reader->last_message_bytes >= BACKED_UP_BYTES;
}
