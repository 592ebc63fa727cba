#include "cli/commands.h"
#include "cli/output.h"
#include "common/base/memory.h"
#include "common/config/yaml_write.h"
#include "common/doc/json.h"
#include "common/mapping/listing.h"

static const char *const descent_names[] = {
    [RULE_INHERITED] = "baseline", [RULE_REPLACES] = "override", [RULE_ADDED] = "custom"};

static void write_row(struct buffer *out, struct arena *arena, const struct listed_rule *rule)
{
    const struct written_rule *written = rule->written;
    struct doc_member more[] = {{TEXT("target"), doc_string(arena, text_of(rule->target))},
                                {TEXT("enabled"), doc_boolean(written->enabled)},
                                {TEXT("origin"), doc_string(arena, text_of(descent_names[written->descent]))},
                                {TEXT("file"), doc_string(arena, text_of(written->origin.node->file))},
                                {TEXT("line"), doc_integer(arena, written->origin.node->line)}};
    json_write(out, doc_overlay(arena, rule->keys, doc_object_of(arena, more, COUNT_OF(more))));
    buffer_append_byte(out, '\n');
}

static void write_line(struct buffer *out, const struct listed_rule *rule)
{
    const struct written_rule *written = rule->written;
    buffer_format(out, "%-8s  ", descent_names[written->descent]);
    if (!written->target)
        buffer_format(out, "%s: ", rule->target);
    yaml_write(out, written->target ? rule->keys : doc_get(rule->keys, TEXT("source")));
    buffer_format(out, "  # %s:%d\n", written->origin.node->file, written->origin.node->line);
}

static enum status run(const struct invocation *invocation)
{
    struct loader loader = {0};
    struct listing listing = listing_load(&loader, invocation->arguments[0]);
    bool loaded = loader_report(&loader);
    struct buffer out = {0};
    LIST_EACH (rule, &listing.rules) {
        if (!loaded || (invocation_flag(invocation, "custom") && rule->written->descent == RULE_INHERITED))
            continue;
        if (invocation_flag(invocation, "json"))
            write_row(&out, &loader.arena, rule);
        else
            write_line(&out, rule);
    }
    output_print(&out);
    arena_free(&loader.arena);
    return loaded ? STATUS_DONE : STATUS_USAGE;
}

const struct command mapping_show_command = {
    .name = "mapping show",
    .usage = "MAPPING",
    .summary = "List a mapping's rules, merged with its baseline's, and where each came from",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .flags = {{"custom", NULL, "only the custom rules, without the baseline's"}, JSON_FLAG},
    .run = run,
};
