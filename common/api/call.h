/*
 * Inside the module: the state of an API, and a call, which is one request from its wait for a turn to its judgement.
 * A call logs in, follows redirects within the system, and is repeated after a token refresh. A read also waits out
 * pauses and is tried again; a write ends instead.
 */
#pragma once

#include "common/api/budget.h"
#include "common/api/health.h"
#include "common/http/client.h"
#include "common/loop/loop.h"

#include <sys/queue.h>

enum { MOST_REDIRECTS = 5 };

enum call_state { CALL_IDLE, CALL_QUEUED, CALL_SENT, CALL_RESTING, CALL_ENDING };

/* The first member of whatever makes calls. Its owner fills in the request, and may use the arena. */
struct call {
    struct http_exchange exchange;
    struct api *api;
    const struct request *request;
    struct arena arena; /* a read resets it at each attempt */
    enum parsing parsing;
    int64_t asked_us;                                                   /* of a read */
    void (*done)(struct call *call, const struct judgement *judgement); /* may start the call again, or free it */
    void (*discard)(struct call *call);                                 /* frees the owner, for api_close() */
    void (*abandon)(struct call *call);                                 /* optional; for api_stop() */

    enum call_state state;
    bool is_write;
    bool has_turn;
    bool was_refreshed;
    int attempts;
    int redirects;
    unsigned era;
    int64_t ticket;
    int64_t sent_ms;
    uint64_t token_hash;
    size_t url_length; /* without the login, as is the next */
    size_t headers_length;
    struct judgement ending;
    struct timer *timer;
    TAILQ_ENTRY(call) in_queue;
    TAILQ_ENTRY(call) in_all;
};

TAILQ_HEAD(calls, call);

struct waiter {
    void (*wake)(void *context);
    void *context;
    TAILQ_ENTRY(waiter) in_line;
};

TAILQ_HEAD(waiters, waiter);

struct api {
    const struct system *system;
    struct redis *redis;
    struct http_client *client;
    struct http_client *anonymous_client; /* for files at other origins, once there are any */
    struct oauth *oauth;                  /* or NULL */
    struct budget budget;
    struct timer *timer;
    size_t turns_out; /* taken by a writer, or on the wire */
    bool stopped;
    struct calls queue; /* these go before any writer's turn */
    struct calls all;
    struct waiters waiters;
    struct waiters spare_waiters;
    struct job *spare_jobs;
    struct health health;
};

struct http_client *api_new_client(const struct system *system);

/* Why no call is made any more, or NULL. */
const char *api_why_ended(const struct api *api);

bool api_is_paused(const struct api *api);
void api_observe(struct api *api, const struct observation *observation);

/* Sends the queued calls that may go. api_pump() then wakes writers, so it is only called from the loop. */
void api_send_queued(struct api *api);
void api_pump(struct api *api);

void call_open(struct call *call, struct api *api, void (*done)(struct call *call, const struct judgement *judgement),
               void (*discard)(struct call *call));

/* Drops it, whatever its state. */
void call_close(struct call *call);

/* Makes the call that has been written into its exchange: a read, if that is `repeatable`. */
void call_start(struct call *call, const struct request *request);

/* Ends the call from the loop, without sending it. */
void call_end_later(struct call *call, enum verdict verdict, const char *reason);

/* For api_send_queued(): the call has a turn. */
void call_send(struct call *call);

/* For an owner that takes the replies itself: gives back the turn of a call that was sent, and takes off its login. */
void call_land(struct call *call);

/* Rejects the token that the system refused, and says whether the call is worth repeating with a new one. */
bool call_take_new_token(struct call *call, const struct judgement *judgement);

/* What a read's verdict means for its caller. */
enum outcome read_outcome(enum verdict verdict);

/* Starts a `get`, and reads its reply; `record` is set if the outcome is OUTCOME_DONE. */
void get_start(struct call *call, const struct datatype *datatype, const struct doc *id);
struct write_result get_result(struct call *call, const struct judgement *judgement);
