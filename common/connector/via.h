/*
 * `via`: records that are written through another datatype, the carrier. Without `parent`, each insert makes a carrier
 * that holds the record, and the datatype's `insert` is the carrier's. With `parent`, the records are children: items
 * of a list in a carrier that exists, which are written by updating it.
 */
#pragma once

#include "common/connector/write.h"

enum via_list { VIA_NO_LIST, VIA_REPLACE, VIA_APPEND };

struct via {
    struct origin origin;
    const char *datatype_name;
    struct strings only;
    const struct path *into;
    const struct node *body_node;
    struct paths generated_id;
    const struct path *parent;
    enum via_list list;
    struct paths match;

    const struct datatype *datatype, *carrier;
    const struct template *body;
    bool carries[OPERATION_DELETE + 1];
    bool id_follows_from_seat; /* a child's id is made of its parent's and of `match` values */
};

extern const struct section via_section;

/* Comes after datatype_prepare() for all of the system's datatypes. */
void via_prepare(struct loader *loader, const struct system *system, struct datatype *datatype);

static inline bool datatype_is_child(const struct datatype *datatype)
{
    return datatype->via && datatype->via->parent;
}

static inline bool datatype_writes_in_parent(const struct datatype *datatype, enum operation operation)
{
    return datatype_is_child(datatype) && datatype->via->carries[operation];
}

/* By a request of its own, or through another datatype. */
static inline bool datatype_can(const struct datatype *datatype, enum operation operation)
{
    return datatype_writing(datatype, operation) || datatype_writes_in_parent(datatype, operation);
}

/* Makes the insert of a record, whose `record` and `sent` are parsed, into that of its carrier. */
bool via_wrap_insert(const struct via *via, struct arena *arena, struct write *write, struct error *error);

/* The id of the inserted record, from the raw carrier in the reply; otherwise as datatype_id(). */
struct doc *via_generated_id(const struct via *via, struct arena *arena, struct doc *carrier, struct error *error);

/* The id of the parent that a child names, or NULL. */
struct doc *via_parent_id(const struct via *via, struct arena *arena, struct doc *child, struct error *error);
