#include "cli/commands.h"
#include "cli/sample.h"
#include "common/base/log.h"
#include "common/base/secret.h"
#include "common/doc/json_stream.h"
#include "common/mapping/explain.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { OUTPUT_BYTES = 256 << 10 };

struct mapper {
    const struct mapping *mapping;
    struct doc *settings;
    bool explain;
    bool json;
    struct arena arena; /* of one record */
    struct buffer output;
    bool failed;
};

static void flush(void *context)
{
    struct mapper *mapper = context;
    if (mapper->explain)
        secret_scrub(&mapper->output);
    if (mapper->output.length)
        (void)fwrite(mapper->output.bytes, 1, mapper->output.length, stdout); /* main() reports a failure */
    (void)fflush(stdout);
    buffer_clear(&mapper->output);
}

static void report(struct mapper *mapper, const char *place, const char *message)
{
    flush(mapper);
    log_message("%s: %s", place, message);
    mapper->failed = true;
}

static void write_explanation(struct mapper *mapper, const struct explanation *explanation,
                              const struct mapping_result *result)
{
    if (mapper->json) {
        explanation_write_json(&mapper->output, explanation, &mapper->arena);
        return;
    }
    explanation_write(&mapper->output, explanation);
    if (!result->errors.count)
        buffer_append_string(&mapper->output, result->target ? "\n" : "\nThe record is skipped.\n");
}

/* Writes the target, and leaves the errors in `result`. */
static void map_record(struct mapper *mapper, struct doc *record, struct mapping_result *result)
{
    struct explanation explanation = {0};
    bool mapped = mapping_explain(mapper->mapping, &mapper->arena, record, mapper->settings, result,
                                  mapper->explain ? &explanation : NULL);
    if (mapper->explain)
        write_explanation(mapper, &explanation, result);
    if (mapped && result->target) {
        json_write(&mapper->output, result->target);
        buffer_append_byte(&mapper->output, '\n');
    }
    if (mapper->output.length >= OUTPUT_BYTES)
        flush(mapper);
}

static void map_stream(struct mapper *mapper, int file, const char *name)
{
    struct json_stream stream = {.file = file, .before_waiting = flush, .context = mapper};
    struct arena *arena = &mapper->arena;
    struct doc *record = NULL;
    struct error error;
    for (size_t number = 1; !ferror(stdout) && json_stream_next(&stream, arena, &record, &error); number++) {
        struct mapping_result result = {0};
        if (doc_is_container(record))
            map_record(mapper, record, &result);
        else
            *LIST_ADD(arena, &result.errors) =
                record ? arena_format(arena, "a record must be an object, not %s", doc_kind_name(record))
                       : error.message;
        LIST_EACH (message, &result.errors)
            report(mapper, arena_format(arena, "record %zu (%s, line %zu)", number, name, stream.line), *message);
        arena_reset(arena);
    }
    json_stream_free(&stream);
}

static enum status map_file(struct mapper *mapper, const char *path)
{
    bool named = path && strcmp(path, "-") != 0;
    int file = named ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (file < 0) {
        log_message("cannot read %s: %s", path, strerror(errno));
        return STATUS_USAGE;
    }
    map_stream(mapper, file, named ? path : "standard input");
    if (named)
        close(file);
    flush(mapper);
    return mapper->failed ? STATUS_FAILED : STATUS_DONE;
}

static enum status map_sample(struct mapper *mapper, const char *type, const char *id)
{
    struct doc *record = NULL;
    enum status status = sample_find(&mapper->arena, type, id, &record);
    if (status != STATUS_DONE)
        return status;
    struct mapping_result result = {0};
    map_record(mapper, record, &result);
    LIST_EACH (message, &result.errors)
        report(mapper, arena_format(&mapper->arena, "%s %s", type, id), *message);
    flush(mapper);
    return mapper->failed ? STATUS_FAILED : STATUS_DONE;
}

static const struct node *given_settings(struct loader *loader, const char *value)
{
    if (!value)
        return NULL;
    if (text_starts_with(text_trim(text_of(value)), "{"))
        return node_parse(loader, "--settings", text_of(value), NODE_FILL_VARIABLES);
    return node_load(loader, value, NULL, NODE_FILL_VARIABLES);
}

static enum status run(const struct invocation *invocation)
{
    struct loader loader = {0};
    struct mapper mapper = {.mapping = mapping_load_named(&loader, invocation->arguments[0], NULL),
                            .explain = invocation_flag(invocation, "explain"),
                            .json = invocation_flag(invocation, "json")};
    const struct node *given = given_settings(&loader, invocation_flag(invocation, "settings"));
    mapper.settings = mapping_settings(&loader, mapper.mapping, given, &(struct node){.file = "--settings", .line = 1});
    const char *type = invocation_flag(invocation, "from");
    const char *input = invocation->arguments[1];
    if (type && !input)
        loader_problem(&loader, NULL, "usage: syncline map MAPPING --from SYSTEM.DATATYPE ID");
    enum status status = !loader_report(&loader) ? STATUS_USAGE
                         : type                  ? map_sample(&mapper, type, input)
                                                 : map_file(&mapper, input);
    buffer_free(&mapper.output);
    arena_free(&mapper.arena);
    arena_free(&loader.arena);
    return status;
}

const struct command map_command = {
    .name = "map",
    .usage = "MAPPING [FILE]",
    .summary = "Map JSON or JSON Lines to one JSON line a record",
    .fewest_arguments = 1,
    .most_arguments = 2,
    .flags = {{"explain", NULL, "show what each rule read and wrote"},
              {"from", "SYSTEM.DATATYPE", "map the workspace's record whose id is given in place of FILE"},
              {"settings", "YAML", "the mapping's settings, as in '{ tax_rate: 21 }', or a file that holds them"},
              JSON_FLAG},
    .run = run,
};
