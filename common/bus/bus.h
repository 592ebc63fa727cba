/*
 * Kafka. One producer and one consumer serve the whole process, and both wake the event loop when they have news.
 *
 * The bus remembers no positions and joins no group: its callers say which partitions to read, and from where.
 * Nor does it bound what is sent: a sender waits for its receipts before it makes more.
 */
#pragma once

#include "common/workspace/workspace.h"

struct bus;

struct topic {
    const char *name;
    int partition_count;
    int64_t *ends;   /* of each partition, as far as this process knows */
    bool ends_moved; /* by a delivery, since someone last cleared this */
    struct bus *bus;
    struct rd_kafka_topic_s *handle;
};

bool bus_check_properties(const struct properties *properties, struct error *error);

enum bus_pace { BUS_PROMPT, BUS_THRIFTY };

/* Fails only on a bad property. It connects in the background. */
struct bus *bus_open(const struct properties *properties, enum bus_pace pace, struct error *error);
void bus_close(struct bus *bus);

/*
 * Takes topics that have only a name and a number of partitions, and that outlive the bus. Creates those that are
 * missing, and fills in the rest. It blocks for some seconds at most, and may be called again after a failure.
 */
bool bus_prepare(struct bus *bus, struct topic *const *topics, size_t count);

/* Takes in receipts and news of the connection. Call it on every turn of the loop. */
void bus_step(struct bus *bus);

/* For how long no broker has answered; 0 while one does. The start and the end of an outage are logged. */
int64_t bus_outage_ms(const struct bus *bus);

/* Logs an outage that has not been logged: a broker that neither answers nor refuses gives no sign by itself. */
void bus_report_silence(struct bus *bus);

/* Whether something has failed for good, which has been logged. The process must then end, and has lost nothing. */
bool bus_is_broken(const struct bus *bus);

/* Where Java's clients would put the key too. */
int topic_partition(const struct topic *topic, struct text key);

/* Counts messages that Kafka has not yet acknowledged. It must outlive them, or the bus. */
struct receipt {
    size_t awaited;
    int64_t offset; /* of the last one acknowledged */
};

/* Copies the message, and tries until it is delivered. A value whose `bytes` are NULL deletes the key. */
void topic_send(struct topic *topic, struct text key, struct text value, struct receipt *receipt);

/* Shows a position under a consumer group's name, for the tools that watch lag. Nothing reads it back. */
void topic_show_positions(struct topic *topic, const char *group, const int64_t *positions);

struct message {
    struct text value;
    int partition;
    int64_t offset;
    struct rd_kafka_message_s *handle;
};

/* Reads some partitions of a topic ahead, into a queue of bounded size. A topic has one reader at a time. */
struct reader *reader_open(struct topic *topic);
void reader_close(struct reader *reader);
void reader_start(struct reader *reader, int partition, int64_t offset);
void reader_stop(struct reader *reader, int partition);

/* The next message, if one comes within the wait. Each partition's come in order, and once. */
bool reader_next(struct reader *reader, int wait_ms, struct message *message);
void message_release(struct message *message);

/* The offset after all that reader_next() has passed in the partition. */
int64_t reader_position(const struct reader *reader, int partition);

/* Whether much is queued that nobody has asked for. */
bool reader_is_backed_up(const struct reader *reader);
