#include "cli/commands.h"
#include "cli/output.h"
#include "common/base/memory.h"
#include "common/config/yaml_write.h"
#include "common/doc/json.h"
#include "common/mapping/listing.h"

static void write_row(struct buffer *out, struct arena *arena, const struct listing_change *change)
{
    struct doc_member members[] = {{TEXT("change"), doc_string(arena, text_of(change->change))},
                                   {TEXT("target"), doc_string(arena, text_of(change->target))},
                                   {TEXT("before"), change->before ? change->before : doc_null()},
                                   {TEXT("after"), change->after ? change->after : doc_null()},
                                   {TEXT("table_changed"), doc_boolean(change->table_changed)}};
    json_write(out, doc_object_of(arena, members, COUNT_OF(members)));
    buffer_append_byte(out, '\n');
}

/* The keys of one side that the other lacks, or has with another value. */
static void write_side(struct buffer *out, char sign, const struct doc *side, const struct doc *other)
{
    for (uint32_t i = 0; doc_is(side, DOC_OBJECT) && i < side->length; i++) {
        struct doc_member member = side->members[i];
        if (doc_equal(member.value, doc_get(other, member.key)))
            continue;
        buffer_format(out, "  %c %.*s: ", sign, TEXT_ARGUMENTS(member.key));
        yaml_write(out, member.value);
        buffer_append_byte(out, '\n');
    }
}

static void write_lines(struct buffer *out, const struct listing_change *change)
{
    buffer_format(out, "%s %s\n", change->change, change->target);
    write_side(out, '-', change->before, change->after);
    write_side(out, '+', change->after, change->before);
    if (change->table_changed)
        buffer_append_string(out, "  its table has other cells\n");
}

static void print_changes(struct arena *arena, struct listing_changes changes, bool json)
{
    struct buffer out = {0};
    LIST_EACH (change, &changes) {
        if (json)
            write_row(&out, arena, change);
        else
            write_lines(&out, change);
    }
    if (!changes.count && !json)
        buffer_append_string(&out, "The rules are the same.\n");
    output_print(&out);
}

static enum status run(const struct invocation *invocation)
{
    struct loader loader = {0};
    struct listing before = listing_load(&loader, invocation->arguments[0]);
    struct listing after = listing_load(&loader, invocation->arguments[1]);
    bool loaded = loader_report(&loader);
    if (loaded)
        print_changes(&loader.arena, listing_compare(&loader.arena, &before, &after),
                      invocation_flag(invocation, "json"));
    arena_free(&loader.arena);
    return loaded ? STATUS_DONE : STATUS_USAGE;
}

const struct command mapping_diff_command = {
    .name = "mapping diff",
    .usage = "BEFORE AFTER",
    .summary = "Compare two mappings, or two versions of a baseline, rule by rule",
    .fewest_arguments = 2,
    .most_arguments = 2,
    .flags = {JSON_FLAG},
    .run = run,
};
