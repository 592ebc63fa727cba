/* The keys of syncline.yaml. */
#include "common/workspace/workspace.h"

static const char *const field_policies[] = {"always", "never", "insert_only", "if_empty", NULL};
static const char *const exit_policies[] = {"freeze", "keep", "delete", NULL};
static const char *const error_policies[] = {"hold", "warn", NULL};
static const char *const delete_modes[] = {"ignore", "propagate", NULL};

static const struct section field_section = {
    "a field",
    sizeof(struct field_rule),
    (const struct option[]){
        {OPTION("write", CHOICE, struct field_rule, policy), .choices = field_policies, .required = true,
         .help = "When the field is written."},
        {0},
    },
    .shorthand = "write",
};

#define SIDE_OPTIONS                                                                                                   \
    {OPTION("mapping", TEXT, struct side, mapping_name),                                                               \
     .help = "A rule file, a .lua file or a baseline. The default is the connector's baseline for the model."},        \
        {OPTION("on_error", CHOICE, struct side, on_error), .choices = error_policies, .fallback = "hold",             \
         .help = "Whether a record with mapping errors is held, or goes on without the fields that failed."},          \
    {                                                                                                                  \
        OPTION("fields", SECTION_MAP, struct side, fields),                                                            \
            .section = &field_section,                                                                                 \
            .help = "Fields of the mapped record that are not always written. \".\" is the whole record."              \
    }

static const struct section source_section = {
    "a source",
    sizeof(struct side),
    (const struct option[]){
        SIDE_OPTIONS,
        {OPTION("every", DURATION, struct side, every_ms), .fallback = "60s", .minimum = 10,
         .help = "The time from the start of one scan to the next."},
        {OPTION("cron", TEXT, struct side, cron_text),
         .help = "When to scan, as five cron fields, in place of `every`."},
        {OPTION("timezone", TEXT, struct side, timezone),
         .help = "The zone of `cron`, such as Europe/Oslo; UTC by default."},
        {OPTION("filter", NODE, struct side, filter_node), .help = "A Lua expression that a record must satisfy."},
        {OPTION("on_exit", CHOICE, struct side, on_exit), .choices = exit_policies,
         .help = "What becomes of a linked record that no longer satisfies the filter. The default is the flow's."},
        {0},
    },
    NULL,
};

static const struct section target_section = {"a target", sizeof(struct side),
                                              (const struct option[]){SIDE_OPTIONS, {0}}, NULL};

static const struct section deletes_section = {
    "deletes",
    sizeof(struct deletes),
    (const struct option[]){
        {OPTION("mode", CHOICE, struct deletes, mode), .choices = delete_modes, .fallback = "ignore",
         .help = "Whether a record that is deleted in the source is deleted in the targets."},
        {OPTION("approve_over", INTEGER, struct deletes, approve_over), .fallback = "25",
         .help = "More deletes than this in a run or an hour all wait for `syncline approve`."},
        {0},
    },
    .shorthand = "mode",
};

static const struct section flow_section = {
    "a flow",
    sizeof(struct flow),
    (const struct option[]){
        {OPTION("from", SECTION_MAP, struct flow, from), .section = &source_section, .required = true,
         .help = "The sources, each named SYSTEM.DATATYPE."},
        {OPTION("to", SECTION_MAP, struct flow, to), .section = &target_section,
         .help = "The targets, each named SYSTEM.DATATYPE. Without any, the flow only feeds its model topic."},
        {OPTION("model", NODE, struct flow, model_node), .help = "A shipped model, or the path of an Avro schema."},
        {OPTION("match", PATHS, struct flow, match),
         .help = "Fields of the mapped record. Equal, non-empty values mean that the target already has the record."},
        {OPTION("conflict", TEXTS, struct flow, conflict), .fallback = "latest",
         .help = "Which of two edits of one field wins. Only `latest` is supported."},
        {OPTION("deletes", SECTION, struct flow, deletes), .section = &deletes_section, .fallback = "{}",
         .help = "What becomes of records that are deleted in the source."},
        {OPTION("on_exit", CHOICE, struct flow, on_exit), .choices = exit_policies, .fallback = "freeze",
         .help = "What becomes of a linked record that no longer satisfies its filter."},
        {OPTION("settings", NODE, struct flow, given_settings), .help = "What filters and mappings see as `settings`."},
        {0},
    },
    NULL,
};

const struct section workspace_section = {
    "the workspace",
    sizeof(struct workspace),
    (const struct option[]){
        {OPTION("name", TEXT, struct workspace, name), .required = true,
         .help = "The prefix of topics, consumer groups and Redis keys."},
        {OPTION("systems", SECTION_MAP, struct workspace, systems), .section = &system_section,
         .help = "The systems, each with its connector and settings."},
        {OPTION("flows", SECTION_MAP, struct workspace, flows), .section = &flow_section,
         .help = "What is kept in step."},
        {OPTION("kafka", NODE, struct workspace, kafka_node),
         .help = "Properties of librdkafka. SYNCLINE_KAFKA replaces bootstrap.servers."},
        {OPTION("redis", TEXT, struct workspace, redis_url), .help = "The URL of Redis. SYNCLINE_REDIS replaces it."},
        {OPTION("partitions", INTEGER, struct workspace, partitions), .fallback = "4", .minimum = 1, .maximum = 256,
         .help = "Partitions of a new topic, and so the most processes that can share one datatype's work."},
        {0},
    },
    NULL,
};
