#include "services/collect/details.h"

#include "common/connector/completion.h"

static void on_gathered(void *context, const struct gathered *gathered);

static const struct completion *next_detail(const struct arrival *arrival)
{
    const struct datatype *datatype = arrival->details->datatype;
    return arrival->record && !arrival->failure && arrival->done_count < datatype->details.count
               ? datatype->details.items[arrival->done_count]
               : NULL;
}

static void ask_next(struct arrival *arrival)
{
    struct details *details = arrival->details;
    const struct completion *detail = NULL;
    for (; (detail = next_detail(arrival)) && completion_is_moot(detail, details->arena, arrival->record);
         arrival->done_count++)
        if (detail->field->steps.count)
            arrival->record = path_with(details->arena, detail->field, arrival->record, doc_null());
    if (!detail)
        return;
    details->call_count++;
    arrival->gathering = gather_start(
        details->api, &(struct gather_plan){
                          .listing = &detail->listing,
                          .as_list = detail->listing.paging,
                          .filling = {{[PLACEHOLDER_ID] = arrival->id, [PLACEHOLDER_FIELD] = arrival->record}},
                          .arena = details->arena,
                          .done = on_gathered,
                          .context = arrival,
                      });
}

void details_start(struct details *details)
{
    size_t concurrency = (size_t)details->datatype->system->concurrency;
    while (details->started_count < details->count && details->call_count < concurrency) {
        struct arrival *arrival = &details->arrivals[details->started_count++];
        arrival->details = details;
        ask_next(arrival);
    }
}

static void on_gathered(void *context, const struct gathered *gathered)
{
    struct arrival *arrival = context;
    struct details *details = arrival->details;
    const struct completion *detail = next_detail(arrival);
    struct error error;
    struct doc *record = gathered->outcome == OUTCOME_DONE
                             ? completion_fill(detail, details->arena, arrival->record, gathered->value, &error)
                             : NULL;
    if (record)
        arrival->record = record;
    else
        arrival->failure =
            arena_format(details->arena, "its detail \"%s\" cannot be read: %s", detail->listing.request.origin.name,
                         gathered->outcome == OUTCOME_DONE ? error.message : gathered->reason);
    details->call_count--;
    arrival->gathering = NULL;
    arrival->done_count++;
    ask_next(arrival);
    details_start(details);
}

bool details_are_done(const struct details *details)
{
    return details->started_count == details->count && !details->call_count;
}

void details_cancel(struct details *details)
{
    for (size_t i = 0; i < details->started_count; i++)
        if (details->arrivals[i].gathering)
            gather_cancel(details->arrivals[i].gathering);
    *details = (struct details){0};
}
