#include "cli/commands.h"
#include "cli/output.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/doc/json.h"
#include "common/mapping/test_file.h"

#include <fts.h>
#include <stdio.h>

struct tester {
    bool update;
    bool json;
    size_t passed;
    size_t failed;
    size_t updated;
    size_t unusable_files;
};

static void write_row(struct buffer *out, struct arena *arena, const struct test_verdict *verdict, const char *outcome)
{
    const struct node *node = verdict->test->origin.node;
    struct doc *faults = doc_array(arena, verdict->faults.count);
    LIST_EACH (fault, &verdict->faults)
        doc_push(arena, faults, doc_string(arena, text_of(*fault)));
    struct doc_member members[] = {{TEXT("file"), doc_string(arena, text_of(node->file))},
                                   {TEXT("line"), doc_integer(arena, node->line)},
                                   {TEXT("name"), doc_string(arena, text_of(verdict->test->name))},
                                   {TEXT("result"), doc_string(arena, text_of(outcome))},
                                   {TEXT("differences"), faults}};
    json_write(out, doc_object_of(arena, members, COUNT_OF(members)));
    buffer_append_byte(out, '\n');
}

static void show(struct tester *tester, struct arena *arena, const struct test_verdict *verdict, bool updated)
{
    const struct node *node = verdict->test->origin.node;
    const char *outcome = updated ? "updated" : verdict->faults.count ? "failed" : "passed";
    ++*(updated ? &tester->updated : verdict->faults.count ? &tester->failed : &tester->passed);
    struct buffer out = {0};
    if (tester->json) {
        write_row(&out, arena, verdict, outcome);
    } else if (verdict->faults.count) {
        buffer_format(&out, "%s:%d: %s: %s\n", node->file, node->line, outcome, verdict->test->name);
        LIST_EACH (fault, &verdict->faults)
            buffer_format(&out, "  %s\n", *fault);
    }
    output_print(&out);
}

static bool rewrite(const char *path, const struct test_verdict *verdicts, size_t count)
{
    struct buffer old = {0};
    struct buffer new = {0};
    struct error error;
    bool written = file_read(path, &old, &error);
    if (written) {
        test_file_update(&new, buffer_text(&old), verdicts, count);
        written = file_replace(path, buffer_text(&new), &error);
    }
    if (!written)
        log_message("%s", error.message);
    buffer_free(&old);
    buffer_free(&new);
    return written;
}

static void run_cases(struct tester *tester, struct arena *arena, const struct test_file *file)
{
    struct test_verdict *verdicts = ARENA_ARRAY(arena, struct test_verdict, file->cases.count);
    bool outdated = false;
    for (size_t i = 0; i < file->cases.count; i++) {
        verdicts[i] = test_case_run(file, &file->cases.items[i], arena);
        outdated = outdated || test_can_be_updated(&verdicts[i]);
    }
    bool rewritten = tester->update && outdated && rewrite(file->origin.node->file, verdicts, file->cases.count);
    for (size_t i = 0; i < file->cases.count; i++)
        show(tester, arena, &verdicts[i], rewritten && test_can_be_updated(&verdicts[i]));
}

static void run_file(struct tester *tester, const char *path)
{
    struct loader loader = {0};
    const struct test_file *file = test_file_load(&loader, file_beside(&loader.arena, "", path));
    if (loader_report(&loader))
        run_cases(tester, &loader.arena, file);
    else
        tester->unusable_files++;
    arena_free(&loader.arena);
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* A file that is named is run whatever it is called. Hidden folders are left out. */
static void run_tree(struct tester *tester, const char *root)
{
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        struct text name = text_of(entry->fts_name);
        bool named = entry->fts_level == FTS_ROOTLEVEL;
        if (entry->fts_info == FTS_D && !named && (name.bytes[0] == '.' || text_is(name, "node_modules")))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
                 (named || text_ends_with(name, ".test.yaml") || text_ends_with(name, ".test.yml")))
            run_file(tester, entry->fts_path);
    }
    if (tree)
        fts_close(tree);
    else
        run_file(tester, root);
}

static void summarise(const struct tester *tester)
{
    if (!tester->passed && !tester->failed && !tester->updated && !tester->unusable_files)
        puts("No tests were found. A mapping test is a file called NAME.test.yaml.");
    else if (tester->update)
        printf("%zu passed, %zu failed, %zu updated\n", tester->passed, tester->failed, tester->updated);
    else
        printf("%zu passed, %zu failed\n", tester->passed, tester->failed);
}

static enum status run(const struct invocation *invocation)
{
    struct tester tester = {.update = invocation_flag(invocation, "update"),
                            .json = invocation_flag(invocation, "json")};
    if (!invocation->argument_count)
        run_tree(&tester, ".");
    for (const char **path = invocation->arguments; *path; path++)
        run_tree(&tester, *path);
    if (!tester.json)
        summarise(&tester);
    return tester.unusable_files ? STATUS_USAGE : tester.failed ? STATUS_FAILED : STATUS_DONE;
}

const struct command test_command = {
    .name = "test",
    .usage = "[FILE or FOLDER...]",
    .summary = "Run the mapping tests, which are the *.test.yaml files",
    .most_arguments = SIZE_MAX,
    .flags = {{"update", NULL, "write each result into its case's \"expect\""}, JSON_FLAG},
    .run = run,
};
