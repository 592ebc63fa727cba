/*
 * One system's API, as the services see it: scans, reads and writes of records. Everything about HTTP stays behind
 * this header: requests, login, paging, limits and outages.
 *
 * Nothing blocks. Callbacks run from the event loop, never from within the call that asked for them, and may make new
 * calls. What a callback is given lasts until it returns. Reasons are plain words for the user, with secrets scrubbed.
 */
#pragma once

#include "common/connector/write.h"
#include "common/state/redis.h"

/* How an outage is met. */
enum patience {
    API_WAITS,    /* the system is paused, and probed until it returns */
    API_GIVES_UP, /* the same, but after `retry.attempts` probes every call ends at once */
};

struct api;

/* Processes that share a Redis share the rate limit, pauses and tokens. With NULL these are the process's own. */
struct api *api_open(const struct system *system, struct redis *redis, enum patience patience);

/* Ends each call that is not on the wire, now and from now on, as OUTCOME_DEFERRED. */
void api_stop(struct api *api);

/* Drops what is under way without calling back. */
void api_close(struct api *api);

/* Why the system is paused or given up, or NULL while it works. */
const char *api_trouble(const struct api *api);
bool api_has_given_up(const struct api *api);

/* Reading. A read is tried again by itself, as `retry` says. */

struct page {
    const struct text *records; /* each one's JSON as it came, not yet validated; json_parse() can take it as it is */
    size_t record_count;
    int64_t asked_us;       /* redis_time_us() just before the request left; this machine's clock without a Redis */
    int64_t server_time_us; /* the reply's Date header, or 0 */
    struct text resume;     /* gives scan_start() the pages after this one */
};

enum scan_end {
    SCAN_COMPLETE,
    SCAN_SHIFTED, /* it reached the end, but rows moved under it, so some may have been missed */
    SCAN_FAILED,
};

struct scan_plan {
    const struct datatype *datatype;
    const struct listing *listing; /* the datatype's `list`, or that of its `deleted` */
    int64_t since_us;              /* with the overlap already taken off; 0 leaves {since} empty */
    struct text resume;            /* empty for the first page; one that no longer works starts the scan anew */
    void (*on_page)(void *context, const struct page *page);
    void (*on_end)(void *context, enum scan_end end, const char *reason); /* the scan is freed after this */
    void *context;
};

/* The next page is fetched while one is processed. After each page, the scan waits for scan_continue(). */
struct scan *scan_start(struct api *api, const struct scan_plan *plan);
void scan_continue(struct scan *scan);

/* Frees the scan without calling back. */
void scan_cancel(struct scan *scan);

struct found {
    enum outcome outcome;
    const char *reason;
    struct doc **records; /* parsed; `get` gives exactly one */
    size_t record_count;
    int64_t asked_us;
};

/* Neither keeps `id` or `record`. A `find` with a blank placeholder finds nothing, without a call. */
void api_get(struct api *api, const struct datatype *datatype, const struct doc *id,
             void (*done)(void *context, const struct found *found), void *context);
void api_find(struct api *api, const struct datatype *datatype, struct doc *record,
              void (*done)(void *context, const struct found *found), void *context);

struct downloaded {
    enum outcome outcome;
    const char *reason;
    struct spool *content; /* whole, if it is done; it is the caller's to free */
    struct text type;
};

/* One attempt at a file of the datatype, from its declared origins only. `url` may be relative to the base URL. */
void api_download(struct api *api, const struct datatype *datatype, struct text url,
                  void (*done)(void *context, const struct downloaded *downloaded), void *context);

/*
 * Writing. A write is one attempt: its caller must store an intent before each, so the caller tries again. For the same
 * reason a write does not wait in a queue: the caller takes a turn, stores the intent and sends at once.
 */

/*
 * How many calls, up to `wanted`, may start now. If that is fewer, `wake` is called once when it is worth asking again.
 * An API that is stopped or given up gives no turns.
 */
size_t api_take_turns(struct api *api, size_t wanted, void (*wake)(void *context), void *context);

/* Gives back turns that were taken and not used. */
void api_return_turns(struct api *api, size_t count);

/* Uses one turn for up to the operation's batch size of writes. The array itself is not kept. */
void api_write(struct api *api, const struct datatype *datatype, enum operation operation, struct write *const *writes,
               size_t count);
