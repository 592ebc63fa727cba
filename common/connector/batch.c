#include "common/connector/batch.h"

#include "common/doc/json.h"

enum { SHORTEST_NAMING_WORD = 4 };

/* Systems trim and change the case of what they repeat. */
static struct text match_key(struct arena *arena, struct text value)
{
    return arena_lower_case(arena, text_trim(value));
}

static struct doc *with_id(const struct datatype *datatype, struct arena *arena, struct doc *record,
                           const struct doc *id)
{
    for (size_t i = 0; i < datatype->id.count; i++)
        record = path_with(arena, datatype->id.items[i], record,
                           datatype->id.count > 1 ? id->members[i].value : (struct doc *)id);
    return record;
}

static struct doc *make_input(const struct shipment *shipment, const struct parcel *parcel, struct arena *arena)
{
    const struct template *each = shipment->writing->batch->each;
    if (each) {
        const struct filling filling = parcel_filling(shipment, parcel, arena);
        struct doc *input = template_fill(each, arena, &filling);
        return input ? input : doc_object(arena, 0);
    }
    if (shipment->operation == OPERATION_INSERT)
        return parcel->sent;
    struct doc *fields = shipment->operation == OPERATION_UPDATE ? parcel->sent : NULL;
    return with_id(shipment->request->datatype, arena, fields, parcel->write->id);
}

/* The match value may be in the wrapper, in the record within it, or in the record under a path of its own. */
static struct text match_value(const struct batch *batch, const struct parcel *parcel, struct doc *input,
                               struct arena *arena)
{
    const struct doc *value = path_get(batch->match, input);
    if (!value)
        value = path_get(batch->match, parcel->write->record);
    struct error error;
    if (!value && batch->each)
        value = path_get(batch->match, json_parse_copy(arena, json_text(arena, input), &error));
    return match_key(arena, doc_text(value));
}

/* False if the batch already has a parcel that this one could be taken for. */
static bool index_parcel(struct shipment *shipment, const struct parcel *parcel, struct parcel *place,
                         struct doc *input, struct arena *arena)
{
    const struct batch *batch = shipment->writing->batch;
    bool has_id = shipment->operation != OPERATION_INSERT;
    struct text id = has_id ? datatype_id_text(arena, parcel->write->id) : TEXT("");
    struct text value = batch->match ? match_value(batch, parcel, input, arena) : TEXT("");
    bool matches = batch->match && (value.length || !has_id);
    if ((has_id && table_get(&shipment->by_id, id)) || (matches && table_get(&shipment->by_match, value)))
        return false;
    if (has_id)
        table_put(&shipment->by_id, id, place);
    if (matches)
        table_put(&shipment->by_match, value, place);
    return true;
}

void batch_fill(struct shipment *shipment, struct arena *arena, struct filling *filling)
{
    struct doc *inputs = doc_array(arena, shipment->count);
    struct doc *ids = doc_array(arena, shipment->count);
    shipment_free(shipment);
    for (struct parcel *next = shipment->parcels; next < shipment->parcels + shipment->count; next++) {
        struct parcel parcel = *next;
        struct parcel *place = &shipment->parcels[inputs->length];
        struct doc *input = make_input(shipment, &parcel, arena);
        if (!index_parcel(shipment, &parcel, place, input, arena))
            continue;
        *next = *place;
        *place = parcel;
        doc_push(arena, inputs, input);
        if (parcel.write->id)
            doc_push(arena, ids, (struct doc *)parcel.write->id);
    }
    shipment->count = inputs->length;
    *filling = (struct filling){{[PLACEHOLDER_RECORDS] = inputs, [PLACEHOLDER_IDS] = ids}};
}

static bool is_one_of(struct text word, const char *words)
{
    for (struct text rest = text_of(words); rest.length;)
        if (text_equal_any_case(text_cut(&rest, ' '), word))
            return true;
    return false;
}

/* A result's `status` is true or false, a word, or a number as in HTTP. */
static enum outcome outcome_of_status(const struct doc *status)
{
    struct text word = doc_text(status);
    int64_t code = 0;
    if (!text_to_integer(word, &code))
        return is_one_of(
                   word,
                   "true ok success successful succeeded created inserted updated deleted done complete completed")
                   ? OUTCOME_DONE
               : is_one_of(word, "false error failed failure invalid rejected refused duplicate conflict")
                   ? OUTCOME_REFUSED
                   : OUTCOME_UNKNOWN;
    if (code == 429)
        return OUTCOME_FAILED;
    return code / 100 == 2 ? OUTCOME_DONE : code / 100 == 4 && code != 408 ? OUTCOME_REFUSED : OUTCOME_UNKNOWN;
}

/* Without `status`, a result fails by declared errors, or by the usual keys unless they may be the record's own. */
static bool reports_error(const struct shipment *shipment, struct arena *arena, struct doc *result, struct doc *record)
{
    const struct doc *error = doc_get(result, TEXT("error"));
    if (reply_errors(shipment->request, result) || (doc_is(error, DOC_OBJECT) && error->length))
        return true;
    if (!value_says_yes(error) && !value_says_yes(doc_get(result, TEXT("errors"))))
        return false;
    return shipment->operation != OPERATION_INSERT ||
           !value_says_yes(datatype_id(shipment->request->datatype, arena, record, NULL));
}

static struct doc *unwrap(const struct shipment *shipment, struct arena *arena, struct doc *result)
{
    struct doc *record = path_get(shipment->writing->batch->result, result);
    bool only_outer_has_id = record != result && !datatype_id(shipment->request->datatype, arena, record, NULL) &&
                             datatype_id(shipment->request->datatype, arena, result, NULL);
    return only_outer_has_id ? result : record;
}

static struct write_result read_result(const struct shipment *shipment, struct arena *arena, struct doc *result)
{
    const struct request *request = shipment->request;
    const struct batch *batch = shipment->writing->batch;
    struct doc *record = unwrap(shipment, arena, result);
    struct doc *status = NULL;
    struct error error;
    enum outcome outcome = OUTCOME_UNKNOWN;
    if (!batch->status)
        outcome = reports_error(shipment, arena, result, record) ? OUTCOME_REFUSED : OUTCOME_DONE;
    else if (expression_evaluate(batch->status, arena, result, request->datatype->system->settings, &status, &error))
        outcome = outcome_of_status(status);
    if (outcome == OUTCOME_DONE)
        return write_accepted(shipment, arena, record);
    const char *what = outcome == OUTCOME_UNKNOWN ? "a result whose status is neither success nor refusal"
                                                  : "a refusal of this record";
    const char *reason = reply_reason(request, arena, what, result);
    if (outcome != OUTCOME_REFUSED)
        return (struct write_result){outcome, .reason = reason};
    struct write_result refusal = write_refused(shipment, arena, result, reason);
    return refusal.existed || record == result ? refusal : write_refused(shipment, arena, record, reason);
}

static struct parcel *parcel_of(const struct shipment *shipment, struct arena *arena, struct doc *result)
{
    const struct batch *batch = shipment->writing->batch;
    if (shipment->operation != OPERATION_INSERT) {
        const struct doc *id = id_is_usable(result) ? result
                                                    : datatype_id(shipment->request->datatype, arena,
                                                                  unwrap(shipment, arena, result), NULL);
        struct parcel *parcel = id ? table_get(&shipment->by_id, datatype_id_text(arena, id)) : NULL;
        if (parcel || !batch->match)
            return parcel;
    }
    const struct doc *value = path_get(batch->match, path_get(batch->result, result));
    if (!value)
        value = path_get(batch->match, result);
    return table_get(&shipment->by_match, match_key(arena, doc_text(value)));
}

static bool is_open(const struct parcel *parcel)
{
    return parcel->result.outcome == OUTCOME_UNKNOWN && !parcel->result.reason;
}

static void pair_results(const struct shipment *shipment, struct arena *arena, const struct doc *results)
{
    bool in_order =
        results->length == shipment->count && (shipment->writing->batch->by_position || shipment->count == 1);
    if (shipment->writing->batch->by_position && !in_order)
        return;
    for (size_t i = 0; i < results->length; i++) {
        struct parcel *parcel = in_order ? &shipment->parcels[i] : parcel_of(shipment, arena, results->items[i]);
        if (parcel && is_open(parcel))
            parcel->result = read_result(shipment, arena, results->items[i]);
        else if (parcel && shipment->operation == OPERATION_INSERT)
            parcel->result = (struct write_result){
                OUTCOME_UNKNOWN,
                .reason = reply_reason(shipment->request, arena, "several results that could be this record's", NULL)};
    }
}

/* One of a reply's errors, on its way to the parcels that it names. */
struct blame {
    const struct shipment *shipment;
    struct arena *arena;
    struct doc *error;
};

static void blame_parcel(const struct blame *blame, struct parcel *parcel)
{
    if (is_open(parcel))
        parcel->result = write_refused(
            blame->shipment, blame->arena, blame->error,
            reply_reason(blame->shipment->request, blame->arena, "an error for this record", blame->error));
}

static bool blame_name(const struct blame *blame, struct text name)
{
    struct parcel *parcel = table_get(&blame->shipment->by_id, name);
    if (!parcel && name.length)
        parcel = table_get(&blame->shipment->by_match, match_key(blame->arena, name));
    if (parcel)
        blame_parcel(blame, parcel);
    return parcel;
}

/* A short word of a message could be a value by chance, and so could a number. */
static void blame_words(const struct blame *blame, struct text message)
{
    for (size_t start = 0, end = 0; start < message.length; start = ++end) {
        while (end < message.length && !strchr(" \t\n\"'`,;:=()[]{}<>", message.bytes[end]))
            end++;
        struct text word = {message.bytes + start, end - start};
        word.length -= text_ends_with(word, ".");
        if (word.length >= SHORTEST_NAMING_WORD && !doc_is_number_text(word))
            blame_name(blame, word);
    }
}

static void blame_within(const struct blame *blame, const struct doc *part)
{
    if (part->kind == DOC_ARRAY) {
        for (size_t i = 0; i < part->length; i++)
            blame_within(blame, part->items[i]);
    } else if (part->kind == DOC_OBJECT) {
        for (const struct doc_member *member = part->members; member < part->members + part->length; member++)
            if (member->value->kind != DOC_NUMBER || !is_one_of(member->key, "status code index"))
                blame_within(blame, member->value);
    } else if (id_is_usable(part) && !blame_name(blame, doc_text(part))) {
        blame_words(blame, doc_text(part));
    }
}

static void pair_errors(const struct shipment *shipment, struct arena *arena, struct doc *errors)
{
    for (size_t i = 0; i < (errors->kind == DOC_ARRAY ? errors->length : 1); i++) {
        const struct blame blame = {shipment, arena, errors->kind == DOC_ARRAY ? errors->items[i] : errors};
        int64_t index = shipment->count == 1 ? 0 : -1;
        if (shipment->writing->batch->by_position)
            text_to_integer(doc_text(doc_get(blame.error, TEXT("index"))), &index);
        if (index >= 0 && (size_t)index < shipment->count)
            blame_parcel(&blame, &shipment->parcels[index]);
        blame_within(&blame, blame.error);
    }
}

/* Whether the reply is about single inputs. A refusal can be: some systems answer 400 if any input failed. */
static bool is_itemised(const struct shipment *shipment, const struct judgement *judgement, const struct doc *results,
                        const struct doc *errors)
{
    bool has_results = doc_is(results, DOC_ARRAY) && results->length;
    if (judgement->verdict == VERDICT_REFUSED)
        return has_results && (shipment->request->records || shipment->writing->batch->status);
    if (judgement->verdict != VERDICT_GOOD && judgement->verdict != VERDICT_ERRORS)
        return false;
    return shipment->operation == OPERATION_INSERT || doc_is(results, DOC_ARRAY) || errors ||
           (judgement->body && shipment->request->records);
}

bool batch_settle(struct shipment *shipment, struct arena *arena, const struct judgement *judgement)
{
    const struct request *request = shipment->request;
    const struct doc *results = path_get(request->records, judgement->body);
    struct doc *errors =
        request->errors.count ? reply_errors(request, judgement->body) : doc_get(judgement->body, TEXT("errors"));
    errors = value_says_yes(errors) ? errors : NULL;
    if (!is_itemised(shipment, judgement, results, errors))
        return false;
    for (size_t i = 0; i < shipment->count; i++)
        shipment->parcels[i].result = (struct write_result){.outcome = OUTCOME_UNKNOWN};
    if (doc_is(results, DOC_ARRAY))
        pair_results(shipment, arena, results);
    if (errors)
        pair_errors(shipment, arena, errors);
    const char *reason = NULL;
    for (size_t i = 0; i < shipment->count; i++) {
        if (is_open(&shipment->parcels[i]) && !reason)
            reason = reply_reason(request, arena, "no result that can be paired with this record", errors);
        if (is_open(&shipment->parcels[i]))
            shipment->parcels[i].result.reason = reason;
    }
    return true;
}
