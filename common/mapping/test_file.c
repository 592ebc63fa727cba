#include "common/mapping/test_file.h"

#include "common/doc/json.h"
#include "common/functions/decimal.h"

static const struct option case_options[] = {
    {OPTION("name", TEXT, struct test_case, name), .help = "What the case shows"},
    {OPTION("source", NODE, struct test_case, source), .required = true, .help = "The record to map"},
    {OPTION("settings", NODE, struct test_case, settings), .help = "Laid over the file's settings"},
    {OPTION("expect", NODE, struct test_case, expect), .help = "The whole mapped record, or null if it is skipped"},
    {OPTION("errors", TEXTS, struct test_case, errors), .help = "Texts that the record's errors must contain"},
    {0},
};

static const struct section case_section = {
    .title = "a case", .size = sizeof(struct test_case), .options = case_options};

static const struct option file_options[] = {
    {OPTION("mapping", TEXT, struct test_file, mapping_name), .required = true, .help = "A mapping file or a baseline"},
    {OPTION("settings", NODE, struct test_file, settings), .help = "What the mapping sees as settings"},
    {OPTION("cases", SECTION_LIST, struct test_file, cases), .section = &case_section, .required = true,
     .help = "Each has a source, and expect or errors"},
    {0},
};

const struct section test_file_section = {
    .title = "a mapping test", .size = sizeof(struct test_file), .options = file_options};

static void complete_case(struct loader *loader, const struct test_file *file, struct test_case *test)
{
    if (!test->name)
        test->name = arena_format(&loader->arena, "case %td", test - file->cases.items + 1);
    if (test->source && node_is_scalar(test->source))
        loader_problem(loader, test->source, "\"source\" must be a record, as in { email: pia@example.com }");
    if (test->expect && test->errors.count)
        loader_problem(loader, test->expect, "a record with errors gives no result, so give \"expect\" or \"errors\"");
    test->resolved_settings = mapping_settings(loader, file->mapping,
                                               node_overlay(loader, file->settings, test->settings), test->origin.node);
}

const struct test_file *test_file_load(struct loader *loader, const char *path)
{
    size_t problems_before = loader->problems.count;
    const struct node *root = node_load(loader, path, NULL, NODE_KEEP_VARIABLES);
    if (!root)
        return NULL;
    struct test_file *file = options_read(loader, &test_file_section, root);
    if (file->mapping_name)
        file->mapping = mapping_load_named(loader, file->mapping_name, origin_of(&file->origin, "mapping"));
    LIST_EACH (test, &file->cases)
        complete_case(loader, file, test);
    return file->mapping && loader->problems.count == problems_before ? file : NULL;
}

struct comparison {
    struct arena *arena;
    struct test_verdict *verdict;
    struct buffer path;
};

/* 27.5 and 27.50 are the same amount. */
static bool same_scalar(const struct doc *expected, const struct doc *got)
{
    struct decimal one;
    struct decimal other;
    return doc_equal(expected, got) ||
           (doc_is(expected, DOC_NUMBER) && doc_is(got, DOC_NUMBER) && decimal_parse(doc_text(expected), &one) &&
            decimal_parse(doc_text(got), &other) && decimal_compare(&one, &other) == 0);
}

static const char *describe(const struct comparison *comparison, const struct doc *value)
{
    return value ? json_text(comparison->arena, value).bytes : comparison->path.length ? "nothing" : "a skipped record";
}

static void compare(struct comparison *comparison, const struct doc *expected, const struct doc *got);

static void compare_child(struct comparison *comparison, struct path_step step, const struct doc *expected,
                          const struct doc *got)
{
    size_t length = comparison->path.length;
    path_write_step(&comparison->path, &step);
    if (step.position)
        compare(comparison, doc_at(expected, step.position - 1), doc_at(got, step.position - 1));
    else
        compare(comparison, doc_get(expected, step.key), doc_get(got, step.key));
    comparison->path.length = length;
}

static void compare(struct comparison *comparison, const struct doc *expected, const struct doc *got)
{
    if (doc_is(expected, DOC_ARRAY) && doc_is(got, DOC_ARRAY)) {
        for (size_t i = 0; i < expected->length || i < got->length; i++)
            compare_child(comparison, (struct path_step){.position = i + 1}, expected, got);
    } else if (doc_is(expected, DOC_OBJECT) && doc_is(got, DOC_OBJECT)) {
        for (uint32_t i = 0; i < expected->length; i++)
            compare_child(comparison, (struct path_step){.key = expected->members[i].key}, expected, got);
        for (uint32_t i = 0; i < got->length; i++)
            if (!doc_get(expected, got->members[i].key))
                compare_child(comparison, (struct path_step){.key = got->members[i].key}, expected, got);
    } else if (!same_scalar(expected, got)) {
        *LIST_ADD(comparison->arena, &comparison->verdict->faults) = arena_format(
            comparison->arena, "%s%sexpected %s, got %s", buffer_string(&comparison->path),
            comparison->path.length ? ": " : "", describe(comparison, expected), describe(comparison, got));
    }
}

static void check_errors(struct test_verdict *verdict, struct arena *arena)
{
    const struct mapping_result *result = &verdict->result;
    LIST_EACH (wanted, &verdict->test->errors) {
        bool found = false;
        LIST_EACH (error, &result->errors)
            found = found || strcasestr(*error, *wanted);
        if (!found)
            *LIST_ADD(arena, &verdict->faults) = arena_format(arena, "expected an error with \"%s\"%s", *wanted,
                                                              result->errors.count ? "" : ", got none");
    }
    if (verdict->faults.count || !verdict->test->errors.count)
        LIST_EACH (error, &result->errors)
            *LIST_ADD(arena, &verdict->faults) = arena_format(arena, "got the error %s", *error);
}

struct test_verdict test_case_run(const struct test_file *file, const struct test_case *test, struct arena *arena)
{
    struct test_verdict verdict = {.test = test};
    bool mapped =
        mapping_apply(file->mapping, arena, node_to_doc(arena, test->source), test->resolved_settings, &verdict.result);
    if (!mapped || test->errors.count) {
        check_errors(&verdict, arena);
        return verdict;
    }
    struct comparison comparison = {.arena = arena, .verdict = &verdict};
    if (test->expect)
        compare(&comparison, test->expect->kind == NODE_NULL ? NULL : node_to_doc(arena, test->expect),
                verdict.result.target);
    else
        *LIST_ADD(arena, &verdict.faults) =
            arena_format(arena, "the case has no \"expect\" yet; got %s", describe(&comparison, verdict.result.target));
    buffer_free(&comparison.path);
    return verdict;
}
