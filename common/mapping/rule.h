/* One rule, compiled (rule_compile.c) and run (rule_run.c). */
#pragma once

#include "common/mapping/explain.h"
#include "common/mapping/rule_file.h"
#include "common/script/formula.h"

/* One of a rule's iterators. The first loop is the outermost. */
struct rule_loop {
    int iterator;
    size_t array_steps; /* how many of the target's steps lead to its array */
    bool placed;        /* those steps use only the iterators of outer loops */
};

struct rule {
    const struct written_rule *written;
    const struct formula *source; /* NULL with `decide`, and without a source */
    const struct decision *decision;
    const struct formula **inputs; /* of the decision */
    const struct doc *inline_lookup;
    const struct lookup *table_lookup;
    struct doc *if_null;
    struct doc *if_absent;
    struct ranges ranges;
    LIST_OF(struct rule_loop) loops;
    uint64_t tables_fingerprint;
    uint64_t fingerprint;
};

/* Problems name the rule. */
struct rule rule_compile(struct loader *loader, const struct written_rule *written);

/* One record on its way through a mapping. */
struct mapping_run {
    struct scope scope;
    struct mapping_result *result;
    struct explanation *explanation; /* or NULL */
    struct cursor cursor;
};

void rule_run(const struct rule *rule, struct mapping_run *run);
