/* A rule file as it was written, and its rules merged with those of its baselines. Nothing here is compiled. */
#pragma once

#include "common/config/settings.h"
#include "common/doc/path.h"
#include "common/mapping/conversion.h"

struct written_ref {
    struct origin origin;
    const char *from;
    const char *to;
    bool optional;
};

/* `pre` and `post` are rules too, with only a source. */
enum rule_stage { STAGE_PRE, STAGE_RULES, STAGE_POST };

enum rule_descent { RULE_INHERITED, RULE_REPLACES, RULE_ADDED };

struct written_rule {
    struct origin origin;
    const char *name;
    const struct node *source;
    const char *decide;
    const char *target;
    const struct node *lookup;
    const struct node *if_null;
    const struct node *if_absent;
    enum conversion type;
    bool require;
    bool force;
    bool enabled;
    const struct written_ref *ref;
    bool optional;

    enum rule_stage stage;
    const struct path *path;   /* of the target; NULL for `pre` and `post`, unless they are written as rules */
    const char *label;         /* "rule "Order ID" for orderId" */
    enum rule_descent descent; /* in the file that was asked for */
};

struct written_rules {
    struct written_rule *items;
    size_t count;
};

struct rule_file {
    struct origin origin;
    const struct node *extends;
    struct settings settings;
    const struct node *pre;
    const struct node *post;
    struct written_rules rules;
};

extern const struct section rule_file_section;

/* With its baselines' settings and rules, in the order in which they run. NULL if it cannot be read at all. */
const struct rule_file *rule_file_load(struct loader *loader, const char *path, const struct node *named_by);

/* Puts the rule's label into each problem from the `first` on, behind its file and line. */
void rule_claim_problems(struct loader *loader, const char *label, size_t first);
