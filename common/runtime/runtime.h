/*
 * A process that runs some services on one event loop.
 *
 * Callbacks only record what happened. After every turn of the loop each service takes a step, in which it does all
 * that it can do without waiting; then the writes that it queued go to Redis in one transaction. A turn comes at least
 * every tick, so a step that found Redis unreachable just leaves its work for a later one.
 */
#pragma once

#include "common/api/api.h"
#include "common/loop/listener.h"
#include "common/runtime/servers.h"
#include "common/state/index.h"
#include "common/state/ledger.h"

struct runtime;

struct service {
    const char *name;
    void *(*start)(struct runtime *runtime);
    void (*step)(void *state);
    bool (*is_busy)(const void *state); /* whether a clean stop must wait for it */
    void (*close)(void *state);
    bool (*visit)(void *state, struct visit *visit); /* optional; says whether it took the request */
};

struct run_plan {
    const struct service *const *services; /* ends with NULL */
    const struct flow *flow;               /* only this one, and for services the flows that it refers to; or NULL */
    const struct datatype *only;           /* only as this source, or for share this target; or NULL */
    const char *listen;                    /* or NULL */
    bool once;                             /* for `sync`: scan only when asked, and give up on what stays down */
};

enum supplier_kind { SUPPLIES_PARENTS, SUPPLIES_HOPS, SUPPLIES_NAMES, SUPPLIES_WRITES };

/* A source that another needs, and that is scanned whenever that one is. */
struct supplier {
    enum supplier_kind kind;
    const struct source *source;
};

/* A type that some flow reads, or that such a type needs. */
struct source {
    const struct datatype *datatype;
    struct topic *topic;
    struct topic *rereads;            /* NULL unless a webhook or a reference may ask for one */
    struct shelf *unread;             /* collect's */
    LIST_OF(struct ledger *) ledgers; /* of the routes in the plan */
    bool is_scanned_here;             /* so this process logs what goes wrong with that */
    bool planned;

    LIST_OF(struct supplier) suppliers;
    struct source *parent;
    LIST_OF(const struct source *) children;
    LIST_OF(struct index) indexes; /* that follow it */
    struct queue unjoined;         /* its records that are to be joined */
    struct queue unlisted;         /* parents whose children are to be listed */
    struct queue orphans;
    uint64_t recipe; /* its datatype's, and a hash of what follows it; 0 if it has none of this */
};

/* A type that some flow writes. */
struct target {
    const struct datatype *datatype;
    struct topic *topic;
    struct topic *preshare_topic;     /* NULL if no route needs it */
    LIST_OF(struct ledger *) ledgers; /* of all its routes, since its topic mixes them */
    bool planned;
    struct queue stale; /* records for which `before_write` would now find something else, by share_key() */
};

struct runtime {
    struct arena arena;
    const struct workspace *workspace;
    struct run_plan plan;
    struct servers servers;
    struct redis *redis;
    struct bus *bus;
    LIST_OF(struct source) sources;
    LIST_OF(struct target) targets;
    LIST_OF(struct topic *) topics;
    LIST_OF(struct ledger *) ledgers; /* of all routes */
    int64_t now_ms;                   /* steady, as of this turn */
    int64_t bell;                     /* see store_ring() */
    bool stopping;
    bool failed; /* for good; it has been logged */

    struct api **apis; /* one for each system, opened when first needed */
    struct listener *listener;
    struct timer *timer;
    int64_t stopped_ms;
    int64_t next_tick_ms;
    int64_t next_post_ms;
    void **states; /* one for each service */
};

/*
 * Waits for the servers, makes the topics and starts the services. After a failure, which is logged, or a signal, the
 * runtime must still be closed.
 */
bool runtime_open(struct runtime *runtime, const struct workspace *workspace, const struct run_plan *plan);

/* Runs one turn. False once a signal or a failure ends the run. */
bool runtime_turn(struct runtime *runtime);

/* Lets calls under way finish, unless a second signal comes, stores what they did, and closes the services. */
void runtime_stop(struct runtime *runtime);

/* Comes after runtime_stop() if it opened. False if the run failed. */
bool runtime_close(struct runtime *runtime);

/* Makes the next turn come no later than this. */
void runtime_wake_within(struct runtime *runtime, int64_t delay_ms);

/* Rings the bell, and hears it on the next turn. */
void runtime_ring(struct runtime *runtime);

/* Listens for the bell soon, because something queued may have rung it. */
void runtime_listen(struct runtime *runtime);

/* Whether `--only` lets a service work on the type. */
bool runtime_serves(const struct runtime *runtime, const struct datatype *datatype);

/* Whether Kafka's receipts are worth waiting for. */
bool runtime_can_send(const struct runtime *runtime);

struct api *runtime_api(struct runtime *runtime, const struct system *system);
struct source *runtime_source(const struct runtime *runtime, const char *type);
struct target *runtime_target(const struct runtime *runtime, const char *type);
struct ledger *runtime_ledger(const struct runtime *runtime, const struct route *route);
struct topic *runtime_model_topic(struct runtime *runtime, const struct flow *flow);

/* Lists the sources, targets and topics. For runtime_open(), and for commands that only look at the state. */
void runtime_lay_out(struct runtime *runtime);

/* The last part of that: ties each source to those that it needs. */
void runtime_relate(struct runtime *runtime);

/* Sets the flags of a source and of all that it needs. There is one for each of the runtime's sources. */
void source_spread(const struct source *source, const struct runtime *runtime, bool *flags);

/* Whether the indexes that follow the source have had a full scan. */
struct scans;
bool source_is_indexed(const struct source *source, const struct scans *scans);

/* Notices a Kafka or a Redis that has lost what the other remembers. False if either does not answer. */
bool runtime_reconcile(struct runtime *runtime);
