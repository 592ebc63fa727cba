#include "common/connector/batch.h"
#include "common/connector/file.h"
#include "common/connector/request.h"
#include "common/connector/via.h"

struct filling parcel_filling(const struct shipment *shipment, const struct parcel *parcel, struct arena *arena)
{
    const struct write *write = parcel->write;
    return (struct filling){{
        [PLACEHOLDER_ID] = (struct doc *)write->id,
        [PLACEHOLDER_RECORD] = parcel->sent,
        [PLACEHOLDER_FIELD] = shipment->operation == OPERATION_UPDATE ? parcel->sent : write->record,
        [PLACEHOLDER_KEY] = write->key ? doc_string(arena, text_of(write->key)) : NULL,
    }};
}

/* In a URL a list of ids is one value. */
static struct doc *joined_by_commas(struct arena *arena, const struct doc *ids)
{
    struct buffer joined = {0};
    for (size_t i = 0; ids && i < ids->length; i++) {
        buffer_append_string(&joined, i ? "," : "");
        buffer_append(&joined, datatype_id_text(arena, ids->items[i]));
    }
    struct doc *string = doc_string(arena, arena_copy(arena, buffer_text(&joined)));
    buffer_free(&joined);
    return string;
}

/* A PUT of a file is not laid over a fresh read, so it takes all fields along. */
static void fill_for_file(const struct shipment *shipment, struct arena *arena, struct filling *filling)
{
    const struct write *write = shipment->parcels->write;
    if (write->file)
        file_fill(filling, arena, write->file);
    if (!shipment->writing || (shipment->writing->partial && strcmp(shipment->request->method, "PUT") == 0))
        filling->values[PLACEHOLDER_RECORD] = filling->values[PLACEHOLDER_FIELD] = write->record;
}

bool shipment_pack(struct shipment *shipment, struct arena *arena, struct http_request *out, struct error *error)
{
    const struct request *request = shipment->request;
    const struct writing *writing = shipment->writing;
    struct filling filling = parcel_filling(shipment, shipment->parcels, arena);
    if (writing && writing->batch)
        batch_fill(shipment, arena, &filling);
    if (request_takes_file(request) && shipment->operation == OPERATION_INSERT && !shipment->parcels->write->file)
        return error_set(error, "%s takes {file}, which only a record of a flow can bring", request->label);
    if (request_takes_file(request))
        fill_for_file(shipment, arena, &filling);
    struct doc *body = template_fill(request->body, arena, &filling);
    filling.values[PLACEHOLDER_FIELD] = shipment->parcels->write->record;
    if (request->placeholders & USES(IDS))
        filling.values[PLACEHOLDER_IDS] = joined_by_commas(arena, filling.values[PLACEHOLDER_IDS]);
    struct draft draft = request_draft(request, arena, &filling, body);
    draft.file = shipment->parcels->write->file;
    if (!request_write(&draft, arena, out, error))
        return false;
    return !writing || !writing->idempotency_header ||
           http_add_header(&out->headers, text_of(writing->idempotency_header), text_of(shipment->parcels->write->key),
                           error);
}

struct write_result write_refused(const struct shipment *shipment, struct arena *arena, struct doc *evidence,
                                  const char *reason)
{
    const struct datatype *datatype = shipment->request->datatype;
    const struct expression *existing_id = shipment->writing ? shipment->writing->existing_id : NULL;
    struct doc *id = NULL;
    struct error error;
    if (existing_id && evidence &&
        expression_evaluate(existing_id, arena, evidence, datatype->system->settings, &id, &error))
        id = datatype->id.count > 1 ? datatype_id(datatype, arena, id, NULL) : id_is_usable(id) ? id : NULL;
    return id ? (struct write_result){OUTCOME_DONE, .id = id, .existed = true}
              : (struct write_result){OUTCOME_REFUSED, .reason = reason};
}

struct write_result write_accepted(const struct shipment *shipment, struct arena *arena, struct doc *record)
{
    const struct request *request = shipment->request;
    struct error error;
    bool inserted = shipment->operation == OPERATION_INSERT;
    const struct via *via = inserted && shipment->writing ? shipment->writing->via : NULL;
    const struct doc *id = via ? via_generated_id(via, arena, record, &error)
                               : datatype_id(request->datatype, arena, record, inserted ? &error : NULL);
    if (id || !inserted)
        return (struct write_result){OUTCOME_DONE, .id = inserted ? id : NULL,
                                     .record = id && shipment->writing && !via ? record : NULL};
    const char *what =
        record ? arena_format(arena, "success, but %s", error.message) : "success, but no record and so no id";
    return (struct write_result){OUTCOME_UNKNOWN, .reason = reply_reason(request, arena, what, record)};
}

static struct write_result settle_success(const struct shipment *shipment, struct arena *arena, struct doc *body)
{
    const struct request *request = shipment->request;
    const struct doc *found = path_get(request->records, body);
    if (body && request->records && (!found || found->kind == DOC_NULL || found->kind == DOC_FALSE)) {
        const char *what = arena_format(arena, "success, but nothing at \"%s\"", request->records->spelling);
        return (struct write_result){OUTCOME_UNKNOWN, .reason = reply_reason(request, arena, what, body)};
    }
    return write_accepted(shipment, arena, reply_record(request, body));
}

/* Errors beside a new id leave it open what was stored. */
static bool made_a_record(const struct shipment *shipment, struct arena *arena, struct doc *body)
{
    const struct request *request = shipment->request;
    const struct doc *id = datatype_id(request->datatype, arena, reply_record(request, body), NULL);
    return shipment->operation == OPERATION_INSERT && id && !text_is(doc_text(id), "0");
}

static struct write_result settle_whole(const struct shipment *shipment, struct arena *arena,
                                        const struct judgement *judgement)
{
    const char *reason = judgement->reason;
    switch (judgement->verdict) {
    case VERDICT_GOOD:
        return settle_success(shipment, arena, judgement->body);
    case VERDICT_ERRORS:
    case VERDICT_REFUSED: {
        struct write_result result =
            write_refused(shipment, arena, shipment->count == 1 ? judgement->body : NULL, reason);
        if (!result.existed && judgement->verdict == VERDICT_ERRORS && made_a_record(shipment, arena, judgement->body))
            result.outcome = OUTCOME_UNKNOWN;
        return result;
    }
    case VERDICT_MISSING:
        return (struct write_result){shipment->request->placeholders & USES(ID) && shipment->writing ? OUTCOME_GONE
                                                                                                     : OUTCOME_REFUSED,
                                     .reason = reason};
    case VERDICT_UNCLEAR:
        return (struct write_result){OUTCOME_UNKNOWN, .reason = reason};
    default:
        return (struct write_result){OUTCOME_DEFERRED, .reason = reason};
    }
}

bool shipment_settle(struct shipment *shipment, struct arena *arena, const struct judgement *judgement)
{
    if (shipment->writing && shipment->writing->batch && batch_settle(shipment, arena, judgement))
        return true;
    struct write_result result = settle_whole(shipment, arena, judgement);
    if (shipment->count > 1)
        result.record = NULL;
    for (size_t i = 0; i < shipment->count; i++)
        shipment->parcels[i].result = result;
    return shipment->count == 1 || result.outcome != OUTCOME_REFUSED;
}

void shipment_free(struct shipment *shipment)
{
    table_free(&shipment->by_match);
    table_free(&shipment->by_id);
}
