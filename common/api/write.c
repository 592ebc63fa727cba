/*
 * A job is one call of a write. Some writes take more: a read before a PUT or for If-Match, the halves of a refused
 * batch, and a request for each field of `apart`. Only the first has the caller's turn, and the rest queue for theirs.
 */
#include "common/api/call.h"
#include "common/base/memory.h"
#include "common/connector/file.h"
#include "common/connector/reshape.h"

#include <stdlib.h>

enum { LARGEST_KEPT_BYTES = 1 << 20, PRECONDITION_FAILED = 412 };

/* Jobs are kept for the next write, with their buffers. */
struct job {
    struct call call;
    struct shipment shipment;
    const struct datatype *datatype; /* not the request's, if the insert goes through another */
    size_t capacity;                 /* of parcels */
    struct text precondition;        /* the value of If-Match, or empty */
    struct job *next_spare;
};

static void on_written(struct call *call, const struct judgement *judgement);

static void discard(struct call *call)
{
    struct job *job = (struct job *)call;
    call_close(call);
    shipment_free(&job->shipment);
    free(job->shipment.parcels);
    free(job);
}

static struct job *take_job(struct api *api, const struct datatype *datatype, enum operation operation, size_t count)
{
    struct job *job = api->spare_jobs;
    if (job) {
        api->spare_jobs = job->next_spare;
    } else {
        job = memory_zeroed(1, sizeof *job);
        call_open(&job->call, api, on_written, discard);
    }
    struct shipment *shipment = &job->shipment;
    if (count > job->capacity) {
        shipment->parcels = memory_resize(shipment->parcels, count * sizeof *shipment->parcels);
        job->capacity = count;
    }
    job->datatype = datatype;
    job->precondition = (struct text){0};
    shipment->writing = datatype_writing(datatype, operation);
    shipment->request = &shipment->writing->request;
    shipment->operation = operation;
    shipment->count = count;
    return job;
}

static void retire(struct job *job)
{
    struct call *call = &job->call;
    if (call->exchange.request.body.capacity + call->exchange.reply.body.capacity > LARGEST_KEPT_BYTES) {
        discard(call);
        return;
    }
    arena_reset(&call->arena);
    job->next_spare = call->api->spare_jobs;
    call->api->spare_jobs = job;
}

static struct doc *field_of(const struct write *write, const struct request *apart)
{
    return request_takes_file(apart) ? NULL : doc_get(write->sent, text_of(apart->origin.name));
}

static bool sends_file(const struct write *write, const struct request *request)
{
    return request_takes_file(request) && write->file && write->file->content;
}

/* The request of `apart` that follows the shipment's for this write, or NULL. */
static const struct request *next_apart(const struct shipment *shipment, const struct write *write)
{
    if (shipment->operation != OPERATION_UPDATE)
        return NULL;
    const struct writing *update = shipment->request->datatype->update;
    LIST_EACH (request, &update->apart)
        if ((shipment->writing || request > shipment->request) &&
            (field_of(write, request) || sends_file(write, request)))
            return request;
    return NULL;
}

static void set_parcel(struct job *job, size_t index, struct write *write)
{
    struct parcel *parcel = &job->shipment.parcels[index];
    parcel->write = write;
    parcel->sent = write->sent;
    LIST_EACH (request, &job->shipment.writing->apart) {
        if (field_of(write, request)) {
            parcel->sent = doc_copy_shallow(&job->call.arena, parcel->sent);
            doc_remove(parcel->sent, text_of(request->origin.name));
        }
    }
}

static struct job *job_for_part(const struct job *whole, size_t first, size_t count)
{
    const struct shipment *shipment = &whole->shipment;
    struct job *job = take_job(whole->call.api, whole->datatype, shipment->operation, count);
    for (size_t i = 0; i < count; i++)
        set_parcel(job, i, shipment->parcels[first + i].write);
    return job;
}

static void ship(struct job *job)
{
    while (job) {
        struct shipment *shipment = &job->shipment;
        struct call *call = &job->call;
        struct error error;
        size_t offered = shipment->count;
        bool packed = shipment_pack(shipment, &call->arena, &call->exchange.request, &error) &&
                      (!job->precondition.length ||
                       http_add_header(&call->exchange.request.headers, TEXT("If-Match"), job->precondition, &error));
        job = shipment->count < offered ? job_for_part(job, shipment->count, offered - shipment->count) : NULL;
        call->done = on_written;
        if (packed)
            call_start(call, shipment->request);
        else
            call_end_later(call, VERDICT_REFUSED, error.message);
    }
}

static void ship_apart(struct job *job, const struct request *request)
{
    struct parcel *parcel = job->shipment.parcels;
    struct doc_member field = {text_of(request->origin.name), field_of(parcel->write, request)};
    parcel->sent = doc_object_of(&job->call.arena, &field, field.value != NULL);
    job->shipment.request = request;
    job->shipment.writing = NULL;
    ship(job);
}

static void on_written(struct call *call, const struct judgement *judgement)
{
    struct job *job = (struct job *)call;
    struct shipment *shipment = &job->shipment;
    if (job->precondition.length && judgement->verdict == VERDICT_REFUSED &&
        call->exchange.reply.status == PRECONDITION_FAILED) {
        /* Someone edited the record after it was read. The next attempt reads it again. */
        struct write *write = shipment->parcels->write;
        write->done(write, &(struct write_result){.outcome = OUTCOME_FAILED, .reason = judgement->reason});
        retire(job);
        return;
    }
    if (!shipment_settle(shipment, &call->arena, judgement)) {
        size_t half = shipment->count / 2;
        ship(job_for_part(job, 0, half));
        ship(job_for_part(job, half, shipment->count - half));
        retire(job);
        return;
    }
    for (size_t i = 0; i < shipment->count; i++) {
        struct parcel *parcel = &shipment->parcels[i];
        const struct request *apart =
            parcel->result.outcome == OUTCOME_DONE ? next_apart(shipment, parcel->write) : NULL;
        if (apart)
            ship_apart(job_for_part(job, i, 1), apart);
        else
            parcel->write->done(parcel->write, &parcel->result);
    }
    retire(job);
}

static void ship_over(struct job *job, struct doc *raw)
{
    struct arena *arena = &job->call.arena;
    struct parcel *parcel = job->shipment.parcels;
    struct error error;
    struct doc *current = datatype_write_back(job->shipment.request->datatype, arena, raw, &error);
    if (current) {
        parcel->sent = doc_overlay(arena, current, parcel->sent);
        ship(job);
        return;
    }
    job->call.done = on_written;
    call_end_later(&job->call, VERDICT_REFUSED,
                   arena_format(arena, "the record that the update replaces cannot be kept: %s", error.message));
}

static struct text read_precondition(struct call *call, const struct place *place, const struct judgement *judgement,
                                     struct doc *record)
{
    const struct doc *value = place->header ? reply_value(place, &call->exchange.reply, judgement->body, &call->arena)
                                            : path_get(place->path, record);
    return arena_copy(&call->arena, doc_text(value));
}

static void on_fresh_read(struct call *call, const struct judgement *judgement)
{
    struct job *job = (struct job *)call;
    struct write *write = job->shipment.parcels->write;
    const struct writing *update = job->shipment.writing;
    struct write_result read = get_result(call, judgement);
    if (read.outcome == OUTCOME_DONE && update->if_match &&
        !(job->precondition = read_precondition(call, update->if_match, judgement, read.record)).length)
        read = (struct write_result){.outcome = OUTCOME_REFUSED,
                                     .reason = "the record was read, but has no value for \"if_match\""};
    if (read.outcome != OUTCOME_DONE) {
        write->done(write, &read);
        retire(job);
        return;
    }
    set_parcel(job, 0, write);
    if (update->partial)
        ship(job);
    else
        ship_over(job, read.record);
}

void api_write(struct api *api, const struct datatype *datatype, enum operation operation, struct write *const *writes,
               size_t count)
{
    struct job *job = take_job(api, datatype, operation, count);
    for (size_t i = 0; i < count; i++)
        set_parcel(job, i, writes[i]);
    job->call.has_turn = true;
    const struct request *apart = count == 1 ? next_apart(&job->shipment, writes[0]) : NULL;
    if (apart && !job->shipment.parcels->sent->length && !sends_file(writes[0], job->shipment.request)) {
        ship_apart(job, apart);
    } else if (operation == OPERATION_UPDATE && !datatype->update->partial && !datatype->update->if_match &&
               writes[0]->current) {
        ship_over(job, writes[0]->current);
    } else if (operation == OPERATION_UPDATE && (!datatype->update->partial || datatype->update->if_match)) {
        job->call.done = on_fresh_read;
        get_start(&job->call, datatype, writes[0]->id);
    } else {
        ship(job);
    }
}
