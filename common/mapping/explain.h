/* What each rule read and wrote for one record. */
#pragma once

#include "common/mapping/mapping.h"

/* One rule, or one turn of a rule that iterates. */
struct explained_step {
    const struct node *rule;
    const char *name;   /* or NULL */
    const char *source; /* as it was written, or NULL */
    const char *target; /* with its positions, or for a script "pre" or "post" */
    bool is_script;
    bool evaluated;      /* the source was */
    struct doc *fields;  /* an object of those that Lua or a table read */
    struct doc *read;    /* the source's value */
    struct doc *written; /* NULL if nothing was */
    const char *remark;  /* what turned the one into the other, such as "lookup", or NULL */
    const char *error;   /* or NULL */
};

struct explanation {
    struct explained_step *items;
    size_t count;
};

/* Appends the steps for people to read, or as one JSON object a line. */
void explanation_write(struct buffer *out, const struct explanation *explanation);
void explanation_write_json(struct buffer *out, const struct explanation *explanation, struct arena *arena);

/* As mapping_apply(). A script has no steps. */
bool mapping_explain(const struct mapping *mapping, struct arena *arena, struct doc *source, struct doc *settings,
                     struct mapping_result *result, struct explanation *explanation);
