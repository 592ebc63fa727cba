/* Making sure that the topics exist. */
#include "common/bus/kafka.h"

#include "common/base/clock.h"

#include <unistd.h>

enum { CONTACT_WAIT_MS = 1000, ANSWER_WAIT_MS = 5000, RETRY_WAIT_US = 10000, BROKER_DEFAULT = -1 };

/* The number of partitions; 0 if the topic is missing or has no leader yet. */
static int count_partitions(const struct rd_kafka_metadata *metadata, const char *name)
{
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const struct rd_kafka_metadata_topic *topic = &metadata->topics[i];
        if (!topic->err && strcmp(topic->topic, name) == 0)
            return topic->partition_cnt;
    }
    return 0;
}

/* Compacted, so that the newest message of each record stays for ever. */
static rd_kafka_NewTopic_t *describe(const struct topic *topic)
{
    char cause[256];
    rd_kafka_NewTopic_t *description =
        rd_kafka_NewTopic_new(topic->name, topic->partition_count, BROKER_DEFAULT, cause, sizeof cause);
    rd_kafka_NewTopic_set_config(description, "cleanup.policy", "compact");
    rd_kafka_NewTopic_set_config(description, "max.message.bytes", KAFKA_LARGEST_MESSAGE_BYTES);
    return description;
}

static void create(struct bus *bus, rd_kafka_NewTopic_t **descriptions, size_t count)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_new(bus->producer);
    rd_kafka_CreateTopics(bus->producer, descriptions, count, NULL, queue);
    rd_kafka_event_t *event = rd_kafka_queue_poll(queue, ANSWER_WAIT_MS);
    size_t result_count = 0;
    const rd_kafka_topic_result_t **results = event ? rd_kafka_CreateTopics_result_topics(event, &result_count) : NULL;
    for (size_t i = 0; i < result_count; i++) {
        rd_kafka_resp_err_t failure = rd_kafka_topic_result_error(results[i]);
        if (failure && failure != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS &&
            failure != RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT && failure != RD_KAFKA_RESP_ERR_NOT_CONTROLLER)
            kafka_break(bus, "create", rd_kafka_topic_result_name(results[i]),
                        rd_kafka_topic_result_error_string(results[i]));
    }
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
    rd_kafka_NewTopic_destroy_array(descriptions, count);
}

/* Whether all topics were there already. */
static bool find_or_create(struct bus *bus, const struct rd_kafka_metadata *metadata)
{
    struct arena scratch = {0};
    LIST_OF(rd_kafka_NewTopic_t *) missing = {0};
    LIST_EACH (topic, &bus->topics) {
        int count = count_partitions(metadata, (*topic)->name);
        if (count)
            (*topic)->partition_count = count;
        else
            *LIST_ADD(&scratch, &missing) = describe(*topic);
    }
    if (missing.count)
        create(bus, missing.items, missing.count);
    arena_free(&scratch);
    return missing.count == 0;
}

static bool learn_ends(struct bus *bus, struct topic *topic)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(topic->partition_count);
    for (int partition = 0; partition < topic->partition_count; partition++)
        rd_kafka_topic_partition_list_add(list, topic->name, partition)->offset = RD_KAFKA_OFFSET_END;
    bool learnt = rd_kafka_offsets_for_times(bus->producer, list, ANSWER_WAIT_MS) == RD_KAFKA_RESP_ERR_NO_ERROR;
    topic->ends = ARENA_ARRAY(&bus->arena, int64_t, (size_t)topic->partition_count);
    for (int i = 0; i < list->cnt; i++) {
        learnt = learnt && !list->elems[i].err && list->elems[i].offset >= 0;
        topic->ends[list->elems[i].partition] = list->elems[i].offset;
    }
    rd_kafka_topic_partition_list_destroy(list);
    if (learnt) {
        rd_kafka_topic_conf_t *config = rd_kafka_default_topic_conf_dup(bus->producer);
        rd_kafka_topic_conf_set_opaque(config, topic);
        topic->bus = bus;
        topic->handle = rd_kafka_topic_new(bus->producer, topic->name, config);
    }
    return learnt;
}

bool bus_prepare(struct bus *bus, struct topic *const *topics, size_t count)
{
    bus->topics.items = topics;
    bus->topics.count = count;
    for (int64_t deadline_ms = clock_steady_ms() + ANSWER_WAIT_MS; !bus->broken && clock_steady_ms() < deadline_ms;
         usleep(RETRY_WAIT_US)) {
        const struct rd_kafka_metadata *metadata = NULL;
        if (rd_kafka_metadata(bus->producer, 1, NULL, &metadata, CONTACT_WAIT_MS) != RD_KAFKA_RESP_ERR_NO_ERROR) {
            bus_step(bus);
            return false;
        }
        bool ready = find_or_create(bus, metadata);
        rd_kafka_metadata_destroy(metadata);
        LIST_EACH (topic, &bus->topics)
            ready = ready && ((*topic)->handle || learn_ends(bus, *topic));
        if (ready)
            return true;
    }
    return false;
}
