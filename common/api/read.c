/* `get` and `find`. */
#include "common/api/call.h"
#include "common/base/memory.h"
#include "common/connector/request.h"

#include <stdlib.h>

struct reading {
    struct call call;
    void (*done)(void *context, const struct found *found);
    void *context;
};

enum outcome read_outcome(enum verdict verdict)
{
    static const enum outcome outcomes[] = {
        [VERDICT_GOOD] = OUTCOME_DONE,       [VERDICT_ERRORS] = OUTCOME_REFUSED, [VERDICT_MISSING] = OUTCOME_GONE,
        [VERDICT_REFUSED] = OUTCOME_REFUSED, [VERDICT_UNCLEAR] = OUTCOME_FAILED,
    };
    return verdict < COUNT_OF(outcomes) ? outcomes[verdict] : OUTCOME_DEFERRED;
}

static void start_read(struct call *call, const struct request *request, const struct filling *filling)
{
    struct error error;
    call->request = request;
    if (request_build(request, &call->arena, filling, &call->exchange.request, &error))
        call_start(call, request);
    else
        call_end_later(call, VERDICT_REFUSED, error.message);
}

void get_start(struct call *call, const struct datatype *datatype, const struct doc *id)
{
    start_read(call, datatype->get, &(struct filling){.values[PLACEHOLDER_ID] = (struct doc *)id});
}

static bool says_none(const struct doc *found)
{
    return doc_is(found, DOC_NULL) || (doc_is(found, DOC_ARRAY) && !found->length);
}

struct write_result get_result(struct call *call, const struct judgement *judgement)
{
    const struct request *request = call->request;
    if (judgement->verdict != VERDICT_GOOD)
        return (struct write_result){read_outcome(judgement->verdict), .reason = judgement->reason};
    struct doc *record = reply_record(request, judgement->body);
    if (datatype_id(request->datatype, &call->arena, record, NULL))
        return (struct write_result){OUTCOME_DONE, .record = record};
    /* Only where errors would have shown can a null be trusted to mean that there is no such record. */
    const struct doc *found = path_get(request->records, judgement->body);
    bool gone = says_none(found) && (found->kind == DOC_ARRAY || request->errors.count);
    return (struct write_result){gone ? OUTCOME_GONE : OUTCOME_FAILED,
                                 .reason =
                                     reply_reason(request, &call->arena, "no record with an id", judgement->body)};
}

static void discard(struct call *call)
{
    call_close(call);
    free(call);
}

static void deliver(struct call *call, struct found *found)
{
    const struct reading *reading = (struct reading *)call;
    found->asked_us = call->asked_us;
    reading->done(reading->context, found);
    discard(call);
}

static void on_got(struct call *call, const struct judgement *judgement)
{
    struct write_result result = get_result(call, judgement);
    deliver(call, &(struct found){result.outcome, result.reason, &result.record, result.record != NULL, 0});
}

static void on_found(struct call *call, const struct judgement *judgement)
{
    const struct request *request = call->request;
    struct doc *records = path_get(request->records, judgement->body);
    struct found found = {.outcome = read_outcome(judgement->verdict), .reason = judgement->reason};
    if (found.outcome == OUTCOME_GONE) { /* of the record only if the path names it, and else of the path */
        found.outcome = template_placeholders(request->path) & USES(FIELD) ? OUTCOME_DONE : OUTCOME_REFUSED;
    } else if (found.outcome != OUTCOME_DONE || says_none(records) || call->exchange.reply.status == 204) {
        found.record_count = 0;
    } else if (doc_is(records, DOC_ARRAY)) {
        found.records = records->items;
        found.record_count = records->length;
    } else if (datatype_id(request->datatype, &call->arena, records, NULL)) {
        found.records = &records;
        found.record_count = 1;
    } else {
        found.outcome = OUTCOME_FAILED;
        found.reason =
            reply_reason(request, &call->arena, "neither a record nor a list at \"records\"", judgement->body);
    }
    deliver(call, &found);
}

static void on_nothing_to_find(struct call *call, const struct judgement *judgement)
{
    deliver(call, &(struct found){.outcome = read_outcome(judgement->verdict)});
}

static struct call *open_reading(struct api *api,
                                 void (*on_reply)(struct call *call, const struct judgement *judgement),
                                 void (*done)(void *context, const struct found *found), void *context)
{
    struct reading *reading = memory_allocate(sizeof *reading);
    call_open(&reading->call, api, on_reply, discard);
    reading->done = done;
    reading->context = context;
    return &reading->call;
}

void api_get(struct api *api, const struct datatype *datatype, const struct doc *id,
             void (*done)(void *context, const struct found *found), void *context)
{
    get_start(open_reading(api, on_got, done, context), datatype, id);
}

void api_find(struct api *api, const struct datatype *datatype, struct doc *record,
              void (*done)(void *context, const struct found *found), void *context)
{
    bool blank = false;
    LIST_EACH (path, &datatype->find->record_paths)
        blank = blank || doc_is_blank(path_get(*path, record));
    if (blank)
        call_end_later(open_reading(api, on_nothing_to_find, done, context), VERDICT_GOOD, NULL);
    else
        start_read(open_reading(api, on_found, done, context), &datatype->find->request,
                   &(struct filling){.values[PLACEHOLDER_FIELD] = record});
}
