/* A *.test.yaml file: a mapping, and cases that say what it must make of a source. */
#pragma once

#include "common/config/options.h"
#include "common/mapping/mapping.h"

struct test_case {
    struct origin origin;
    const char *name;
    const struct node *source;
    const struct node *settings;
    const struct node *expect; /* null for a skipped record */
    struct strings errors;

    struct doc *resolved_settings;
};

struct test_file {
    struct origin origin;
    const char *mapping_name;
    const struct node *settings;
    LIST_OF(struct test_case) cases;

    const struct mapping *mapping;
};

extern const struct section test_file_section;

/* NULL after a problem with the file or its mapping. */
const struct test_file *test_file_load(struct loader *loader, const char *path);

struct test_verdict {
    const struct test_case *test;
    struct mapping_result result;
    LIST_OF(const char *) faults; /* none if it passed */
};

struct test_verdict test_case_run(const struct test_file *file, const struct test_case *test, struct arena *arena);

/* Whether the case failed, and would pass if it expected what it got. Errors are never accepted that way. */
static inline bool test_can_be_updated(const struct test_verdict *verdict)
{
    return verdict->faults.count && !verdict->result.errors.count;
}

/* Appends the file's `content` with the `expect` of those cases rewritten, and all else as it was. */
void test_file_update(struct buffer *out, struct text content, const struct test_verdict *verdicts, size_t count);
