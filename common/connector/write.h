/* Writes of records: the request for some of them, and what the reply says about each. */
#pragma once

#include "common/base/table.h"
#include "common/connector/reply.h"
#include "common/http/multipart.h"

enum outcome {
    OUTCOME_DONE,
    OUTCOME_GONE,     /* the record is not there: 404 or 410 for its id */
    OUTCOME_REFUSED,  /* definitely not done, and asking again would not help */
    OUTCOME_FAILED,   /* definitely not done, but worth another attempt */
    OUTCOME_DEFERRED, /* not done, through no fault of the record: throttled, down, or stopping */
    OUTCOME_UNKNOWN,  /* a write that may or may not have been done */
};

struct write_result {
    enum outcome outcome;
    const char *reason;
    const struct doc *id; /* of a done insert */
    bool existed;         /* the insert was refused as a duplicate of the record `id`, so nothing was written */
    struct doc *record;   /* as the reply to a done write has it, if that is an object with an id; or NULL */
};

/* The caller keeps it, and all that it points to, until `done`. */
struct write {
    const struct doc *id; /* for an update or delete */
    struct doc *record;   /* all of it, parsed */
    struct doc *sent;     /* what is to be sent: an update's changed fields; an insert's may be DOC_RAW */
    const char *key;      /* {key}; set for an insert whose datatype asks for one */
    void (*done)(struct write *write, const struct write_result *result);
    const struct upload *file; /* {file}, or NULL */
    struct doc *current;       /* the raw record, if the caller has just read it, which saves a PUT that call */
};

/* One write within a call. */
struct parcel {
    struct write *write;
    struct doc *sent; /* the write's own, or what is left or made of it for this call */
    struct write_result result;
};

/* The writes of one call. */
struct shipment {
    const struct request *request;
    const struct writing *writing; /* NULL for a request of `apart` */
    enum operation operation;
    struct parcel *parcels;
    size_t count;
    struct table by_match; /* of a batch's parcels; the keys are in the call's arena */
    struct table by_id;
};

/*
 * Builds the request. A batch cannot hold two parcels that its results would not tell apart, so `count` may go down:
 * those that were left out then follow the others in `parcels`.
 */
bool shipment_pack(struct shipment *shipment, struct arena *arena, struct http_request *out, struct error *error);

/* Sets each parcel's result. False if a batch was refused as a whole, so that its halves should be tried. */
bool shipment_settle(struct shipment *shipment, struct arena *arena, const struct judgement *judgement);

void shipment_free(struct shipment *shipment);
