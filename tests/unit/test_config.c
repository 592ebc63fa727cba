#include "common/base/secret.h"
#include "common/config/settings.h"
#include "tests/unit/scratch.h"

#include <stdlib.h>

static struct loader loader;

static const struct node *yaml(const char *text)
{
    loader.problems.count = 0;
    return node_parse(&loader, "dir/a.yaml", text_of(text), NODE_FILL_VARIABLES);
}

static const char *problems(void)
{
    const char *all = "";
    LIST_EACH (problem, &loader.problems)
        all = arena_format(&test_arena, "%s%s\n", all, *problem);
    return all;
}

static void assert_reads_as(const char *text, const char *json)
{
    const struct node *node = yaml(text);
    assert_string_equal(problems(), "");
    assert_json(node_to_doc(&test_arena, node), json);
}

static void assert_refused(const char *text, const char *place, const char *cause)
{
    yaml(text);
    assert_contains(problems(), place);
    assert_contains(problems(), cause);
}

TEST(scalars_follow_yaml_1_2_and_keep_their_digits)
{
    assert_reads_as("[NO, on, true, '1', ~, 19.90, 12345678901234567890, 1e3, 12:30, 2027-01-04]",
                    "[\"NO\",\"on\",true,\"1\",null,19.90,12345678901234567890,1e3,\"12:30\",\"2027-01-04\"]");
}

TEST(files_are_read_however_they_were_saved)
{
    assert_reads_as("\xef\xbb\xbf"
                    "a: 1\r\nb:\r\n",
                    "{\"a\":1,\"b\":null}");
    assert_reads_as("{\n\t\"a\": \"\\u00e9\"\n}", "{\"a\":\"é\"}");
    assert_reads_as("a: &x { b: 1 }\nc: *x", "{\"a\":{\"b\":1},\"c\":{\"b\":1}}");
}

TEST(bad_yaml_is_refused_with_its_line)
{
    assert_refused("a: 1\nb: 2\na: 3", "a.yaml:3: ", "\"a\"");
    assert_refused("a:\n\tb: 1", "a.yaml:2: ", "tab");
    assert_refused("a: 1\nb: caf\xe9\n", "a.yaml:2: ", "UTF-8");
    assert_refused("a: 1\nb: *nowhere", "a.yaml:2: ", "no anchor");
    assert_refused("a: 1\nb: !active", "a.yaml:2: ", "quotes");
}

TEST(nesting_and_aliases_cannot_explode)
{
    char deep[10000] = {0};
    assert_refused(memset(deep, '[', sizeof deep - 1), "a.yaml:1: ", "deep");
    const char *doubling = "- &n0 [a, a]";
    for (int level = 1; level < 60; level++)
        doubling = arena_format(&test_arena, "%s\n- &n%d [*n%d, *n%d]", doubling, level, level - 1, level - 1);
    assert_null(yaml(doubling));
}

TEST(variables_are_filled_once_and_stay_values)
{
    setenv("ODD", "x: ${OTHER} # y", 1);
    assert_reads_as("a: <${ODD}> $${ODD} $5", "{\"a\":\"<x: ${OTHER} # y> ${ODD} $5\"}");
    assert_reads_as(arena_format(&test_arena, "${file:%s}", scratch_file("mounted\r\n")), "\"mounted\"");
    assert_refused("a: 1\nb: ${NOT_SET_ANYWHERE}", "a.yaml:2: ", "NOT_SET_ANYWHERE is not set");
    assert_refused("a: ${file:lost}", "a.yaml:1: ", "dir/lost");
    assert_refused("a: ${ODD", "a.yaml:1: ", "not closed");
}

TEST(an_overlay_merges_maps_and_replaces_the_rest)
{
    const struct node *under = yaml("{ a: { b: 1, c: [1, 2] }, d: 1 }");
    const struct node *both = node_overlay(&loader, under, yaml("{ a: { c: [3], e: 4 } }"));
    assert_json(node_to_doc(&test_arena, both), "{\"a\":{\"b\":1,\"c\":[3],\"e\":4},\"d\":1}");
    assert_json(node_to_doc(&test_arena, under), "{\"a\":{\"b\":1,\"c\":[1,2]},\"d\":1}");
}

TEST(durations_need_units)
{
    const struct {
        const char *text;
        int64_t milliseconds;
    } good[] = {{"500ms", 500}, {"1.5s", 1500}, {"1h30m", 5400000}, {"7d", 604800000}};
    int64_t milliseconds;
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        assert_true(options_parse_duration(text_of(good[i].text), &milliseconds));
        assert_int_equal(milliseconds, good[i].milliseconds);
    }
    for (const char **bad = (const char *[]){"", "30", "s", "-1s", "1x", "1h30", "99999999999999999999d", NULL}; *bad;
         bad++)
        assert_false(options_parse_duration(text_of(*bad), &milliseconds));
}

struct job {
    struct origin origin;
    const char *script;
    int64_t every_ms;
    int64_t workers;
    enum { MODE_SAFE, MODE_FAST } mode;
    struct strings tags;
    struct settings settings;
};

static const char *const modes[] = {"safe", "fast", NULL};
static const struct option job_options[] = {
    {OPTION("script", FILE, struct job, script), .required = true},
    {OPTION("every", DURATION, struct job, every_ms), .fallback = "60s"},
    {OPTION("workers", INTEGER, struct job, workers), .minimum = 1, .maximum = 8},
    {OPTION("mode", CHOICE, struct job, mode), .choices = modes},
    {OPTION("tags", TEXTS, struct job, tags)},
    {OPTION("settings", SECTION_MAP, struct job, settings), .section = &setting_section},
    {0},
};
static const struct section job_section = {
    .title = "a job", .size = sizeof(struct job), .options = job_options, .shorthand = "script"};

static const struct job *job_of(const char *text)
{
    return options_read(&loader, &job_section, yaml(text));
}

TEST(an_option_table_fills_its_struct)
{
    const struct job *job = job_of("{ script: run.lua, workers: 8, mode: fast, tags: one }");
    assert_string_equal(problems(), "");
    assert_string_equal(job->script, "dir/run.lua");
    assert_true(job->every_ms == 60000 && job->workers == 8 && job->mode == MODE_FAST && job->tags.count == 1);
    assert_string_equal(job_of("/run.lua")->script, "/run.lua");
}

TEST(every_problem_is_told_at_once)
{
    job_of("evry: 1s\nworkers: 9\nmode: slow\nevery: 30\n");
    assert_contains(problems(), "a.yaml:1: unknown key \"evry\" in a job; did you mean \"every\"?");
    assert_contains(problems(), "a.yaml:2: \"workers\" must be");
    assert_contains(problems(), "a.yaml:3: \"mode\" must be");
    assert_contains(problems(), "a.yaml:4: \"every\" must be");
    assert_contains(problems(), "a job needs \"script\"");
    assert_int_equal(loader.problems.count, 5);
}

TEST(settings_take_defaults_and_types_and_keep_secrets)
{
    const struct job *job =
        job_of("script: a\nsettings: { token: { secret: true }, size: { type: integer, default: 5 } }");
    const struct settings *declared = &job->settings;
    assert_json(settings_resolve(&loader, declared, yaml("token: hunter22"), NULL),
                "{\"token\":\"hunter22\",\"size\":5}");
    assert_json(doc_get(settings_resolve(&loader, declared, yaml("{ token: t, size: '7' }"), NULL), TEXT("size")), "7");

    settings_resolve(&loader, declared, yaml("{ tokn: a, size: many }"), NULL);
    assert_contains(problems(), "\"token\" is missing");
    assert_contains(problems(), "\"size\" must be");
    assert_contains(problems(), "unknown setting \"tokn\"; did you mean \"token\"?");

    struct buffer echo = {0};
    buffer_append_string(&echo, "bad token hunter22");
    secret_scrub(&echo);
    assert_text(buffer_text(&echo), "bad token [secret]");
    buffer_free(&echo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_follow_yaml_1_2_and_keep_their_digits),
        cmocka_unit_test(files_are_read_however_they_were_saved),
        cmocka_unit_test(bad_yaml_is_refused_with_its_line),
        cmocka_unit_test(nesting_and_aliases_cannot_explode),
        cmocka_unit_test(variables_are_filled_once_and_stay_values),
        cmocka_unit_test(an_overlay_merges_maps_and_replaces_the_rest),
        cmocka_unit_test(durations_need_units),
        cmocka_unit_test(an_option_table_fills_its_struct),
        cmocka_unit_test(every_problem_is_told_at_once),
        cmocka_unit_test(settings_take_defaults_and_types_and_keep_secrets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
