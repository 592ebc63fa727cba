#include "common/api/gather.h"

#include "common/api/call.h"
#include "common/base/memory.h"
#include "common/connector/paging.h"
#include "common/connector/request.h"
#include "common/doc/json.h"

#include <stdlib.h>

enum { MOST_SHIFTED_PASSES = 3 };

struct gathering {
    struct call call;
    struct gather_plan plan;
    struct pager pager;
    struct gathered result;
    int passes;
    size_t size;
};

void gather_cancel(struct gathering *gathering)
{
    call_close(&gathering->call);
    pager_free(&gathering->pager);
    free(gathering);
}

static void discard(struct call *call)
{
    gather_cancel((struct gathering *)call);
}

static void finish(struct gathering *gathering, enum outcome outcome, const char *reason)
{
    gathering->result.outcome = outcome;
    gathering->result.reason = reason;
    gathering->plan.done(gathering->plan.context, &gathering->result);
    gather_cancel(gathering);
}

static void ask(struct gathering *gathering)
{
    struct call *call = &gathering->call;
    struct error error;
    arena_reset(&call->arena);
    call->request = &gathering->plan.listing->request;
    if (pager_request(&gathering->pager, &call->arena, &call->exchange.request, &error))
        call_start(call, call->request);
    else
        call_end_later(call, VERDICT_REFUSED, error.message);
}

static void start_pass(struct gathering *gathering)
{
    pager_free(&gathering->pager);
    pager_start(&gathering->pager, gathering->plan.listing, 0, TEXT(""));
    gathering->pager.filling = &gathering->plan.filling;
    gathering->result = (struct gathered){.value = doc_array(gathering->plan.arena, 0)};
    gathering->size = 0;
    gathering->passes++;
    ask(gathering);
}

static bool keep_rows(struct gathering *gathering, const struct page_rows *rows, struct error *error)
{
    const struct request *request = gathering->call.request;
    int64_t largest_mb = request->datatype->system->largest_reply_mb;
    LIST_EACH (row, rows) {
        struct doc *record = json_parse_copy(gathering->plan.arena, *row, error);
        if (!record)
            return error_set(error, "%s gave a row that is %s", request->label, error->message);
        if ((gathering->size += row->length) > (size_t)largest_mb << 20)
            return error_set(error, "the pages of %s come to more than the limit of %d MB for a reply", request->label,
                             (int)largest_mb);
        doc_push(gathering->plan.arena, gathering->result.value, record);
    }
    return true;
}

static void take_page(struct gathering *gathering, const struct judgement *judgement)
{
    struct call *call = &gathering->call;
    struct page_rows rows;
    struct error error;
    enum page_end end = pager_take(&gathering->pager, &call->arena, buffer_text(&call->exchange.request.url),
                                   &call->exchange.reply, judgement->body, &rows, &error);
    if (end == PAGE_BAD || !keep_rows(gathering, &rows, &error))
        finish(gathering, OUTCOME_FAILED, error.message);
    else if (end == PAGE_NOT_LAST)
        ask(gathering);
    else if (!gathering->pager.at.shifted)
        finish(gathering, OUTCOME_DONE, NULL);
    else if (gathering->passes < MOST_SHIFTED_PASSES)
        start_pass(gathering);
    else
        finish(gathering, OUTCOME_FAILED,
               reply_reason(call->request, &call->arena, "rows that kept moving between its pages", NULL));
}

static void take_value(struct gathering *gathering, const struct judgement *judgement)
{
    struct call *call = &gathering->call;
    const struct doc *value =
        call->exchange.reply.status == 204 ? doc_null() : path_get(call->request->records, judgement->body);
    gathering->result.value = value ? doc_copy(gathering->plan.arena, value) : NULL;
    if (value)
        finish(gathering, OUTCOME_DONE, NULL);
    else
        finish(gathering, OUTCOME_FAILED,
               reply_reason(call->request, &call->arena, judgement->body ? "nothing at \"records\"" : "no JSON",
                            judgement->body));
}

static void on_reply(struct call *call, const struct judgement *judgement)
{
    struct gathering *gathering = (struct gathering *)call;
    if (!gathering->result.asked_us)
        gathering->result.asked_us = call->asked_us;
    if (judgement->verdict != VERDICT_GOOD)
        finish(gathering, read_outcome(judgement->verdict), judgement->reason);
    else if (gathering->plan.as_list)
        take_page(gathering, judgement);
    else
        take_value(gathering, judgement);
}

struct gathering *gather_start(struct api *api, const struct gather_plan *plan)
{
    struct gathering *gathering = memory_zeroed(1, sizeof *gathering);
    call_open(&gathering->call, api, on_reply, discard);
    gathering->call.parsing = plan->as_list ? PARSE_PAGE : PARSE_ALL;
    gathering->plan = *plan;
    start_pass(gathering);
    return gathering;
}
