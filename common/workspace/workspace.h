/*
 * A workspace: syncline.yaml with all that it names, loaded and checked without any server. Members that follow a blank
 * line are worked out, not read. Nothing changes after loading.
 */
#pragma once

#include "common/calendar/cron.h"
#include "common/connector/connector.h"
#include "common/mapping/mapping.h"
#include "common/model/model.h"

enum field_policy { FIELD_ALWAYS, FIELD_NEVER, FIELD_INSERT_ONLY, FIELD_IF_EMPTY };
enum exit_policy { EXIT_FREEZE, EXIT_KEEP, EXIT_DELETE };
enum error_policy { ERRORS_HOLD, ERRORS_WARN };
enum delete_mode { DELETES_IGNORE, DELETES_PROPAGATE };

/* Covers a field and all below it. */
struct field_rule {
    struct origin origin;
    enum field_policy policy;

    const struct path *path; /* in the record that its side's mapping gives */
};

/* An entry under `from` or `to`. */
struct side {
    struct origin origin;
    const char *mapping_name;
    enum error_policy on_error;
    LIST_OF(struct field_rule) fields;
    /* Only under `from`. */
    int64_t every_ms;
    const char *cron_text;
    const char *timezone;
    const struct node *filter_node;
    enum exit_policy on_exit;

    const struct datatype *datatype;
    const struct mapping *mapping; /* NULL passes the record on */
    struct doc *settings;
    const struct expression *filter;
    struct cron cron;
    const struct zone *zone;
    struct paths match;              /* under `to`: the flow's `match`, in the target's shape */
    const struct path *match_parent; /* of names in a hierarchy: it must agree too, where all roots do */
};

struct deletes {
    struct origin origin;
    enum delete_mode mode;
    int64_t approve_over;
};

struct flow {
    struct origin origin;
    const struct node *model_node;
    struct paths match;
    struct strings conflict;
    const struct deletes *deletes;
    enum exit_policy on_exit;
    const struct node *given_settings;
    LIST_OF(struct side) from, to;

    const struct model *model;
};

/* A field of a mapped record that must become an id of the target. */
struct reference {
    const struct path *path;
    const struct route *dependency; /* whose links hold those ids */
    const struct ref *ref;          /* if the field holds a name, and not an id of the source */
    bool optional;
};

/* The way from one source to one target. Stored state belongs to these two types, never to a flow's name. */
struct route {
    const struct flow *flow;
    const struct side *from;
    const struct side *to; /* NULL in a flow that only feeds its model topic */
    const char *source_type;
    const char *target_type; /* "model.FLOW" without a `to` */
    size_t depth;            /* how many flows, one after another, lead to its source */
    LIST_OF(struct reference) references;
    bool is_of_names; /* not a flow's, but the way by which preshare has share find or make a record by its name */
};

struct property {
    const char *name;
    const char *value;
};

struct properties {
    struct property *items;
    size_t count;
};

struct workspace {
    struct origin origin;
    const char *name;
    const struct node *kafka_node;
    const char *redis_url; /* NULL if the workspace runs its own servers */
    int64_t partitions;
    LIST_OF(struct system) systems;
    LIST_OF(struct flow) flows;

    struct properties kafka;
    LIST_OF(struct route) routes; /* those of one `from` side are next to each other */
    LIST_OF(const struct route *) name_routes;
};

extern const struct section workspace_section;

/* Loads the workspace in the current folder. NULL after problems, which are in the loader. */
const struct workspace *workspace_load(struct loader *loader);

/* These give NULL for an unknown name, and an error that suggests the nearest. */
const struct system *workspace_system(const struct workspace *workspace, const char *name, struct error *error);
const struct datatype *workspace_datatype(const struct workspace *workspace, const char *type, struct error *error);
const struct flow *workspace_flow(const struct workspace *workspace, const char *name, struct error *error);

/* NULL if no flow leads from the one to the other. */
const struct route *workspace_route(const struct workspace *workspace, struct text source_type,
                                    struct text target_type);

/* Whether records are ever deleted at the route's end. */
bool route_deletes(const struct route *route);

bool route_needs_preshare(const struct route *route);
bool route_is_referred_to(const struct workspace *workspace, const struct route *route);

/* For workspace_load(): completes a flow, and then lists the routes of all, and their references. */
void flow_load(struct loader *loader, const struct workspace *workspace, struct flow *flow);
void routes_list(struct loader *loader, struct workspace *workspace);
void references_list(struct loader *loader, struct workspace *workspace);
