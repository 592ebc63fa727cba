#include "common/config/schema.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/connector/connector.h"
#include "common/doc/json.h"
#include "common/mapping/rule_file.h"
#include "common/mapping/test_file.h"
#include "common/workspace/workspace.h"

#define KINDS "workspace, connector, mapping or test"

static const struct {
    const char *kind;
    const struct section *section;
} files[] = {
    {"workspace", &workspace_section},
    {"connector", &connector_section},
    {"mapping", &rule_file_section},
    {"test", &test_file_section},
};

static enum status run(const struct invocation *invocation)
{
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(files[i].kind, invocation->arguments[0]) != 0)
            continue;
        struct arena arena = {0};
        struct buffer out = {0};
        json_write_indented(&out, schema_of(&arena, files[i].section), 0);
        buffer_append_byte(&out, '\n');
        output_print(&out);
        arena_free(&arena);
        return STATUS_DONE;
    }
    log_message("there is no schema \"%s\"; choose " KINDS, invocation->arguments[0]);
    return STATUS_USAGE;
}

const struct command schema_command = {
    .name = "schema",
    .usage = "KIND",
    .summary = "Print the JSON Schema of a " KINDS " file",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
