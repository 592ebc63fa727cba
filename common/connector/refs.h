/*
 * A datatype's `refs`: fields that hold the id of another record of the same system. A flow sees that record's name in
 * place of the id; or, in a hierarchy, the list of names from its root.
 */
#pragma once

#include "common/connector/connector.h"

struct ref {
    struct origin origin;
    const char *to_name;
    const struct path *by;
    const struct path *parent; /* NULL unless the records form a hierarchy */
    bool create;
    bool many;
    const struct node *body_node;

    const struct path *field;
    const struct datatype *to;
    struct doc *body; /* what a record that is made has besides its name and parent; or NULL */
};

extern const struct section ref_section;

/* For system_load(), once every datatype is prepared. */
void refs_prepare(struct loader *loader, const struct system *system, struct datatype *datatype);

/* Whether an id stands for no record: absent, null, "" or 0. Such a parent makes a root. */
bool ref_is_none(const struct doc *id);
