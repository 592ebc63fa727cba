/* A scan has two calls, so that one can fetch a page while the other's is processed. */
#include "common/api/call.h"
#include "common/api/descent.h"
#include "common/base/memory.h"
#include "common/connector/paging.h"

#include <stdlib.h>

struct fetch {
    struct call call;
    struct scan *scan;
};

enum news { NEWS_NONE, NEWS_PAGE, NEWS_LAST_PAGE, NEWS_END };

struct scan {
    struct scan_plan plan;
    struct descent *descent; /* which does the work, for a list with `for_each` */
    struct pager pager;
    struct fetch fetches[2];
    unsigned turn;
    struct timer *timer;
    enum news news; /* what the owner has yet to hear */
    struct page page;
    enum scan_end end;
    struct error reason;
    bool resuming;
    bool owner_ready;
    bool in_callback;
    bool cancelled;
};

static void free_scan(struct scan *scan)
{
    if (scan->descent) {
        descent_free(scan->descent);
        free(scan);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(scan->fetches); i++)
        call_close(&scan->fetches[i].call);
    pager_free(&scan->pager);
    timer_free(scan->timer);
    free(scan);
}

static void discard(struct call *call)
{
    free_scan(((struct fetch *)call)->scan);
}

static void fetch_page(struct scan *scan)
{
    struct call *call = &scan->fetches[scan->turn++ % COUNT_OF(scan->fetches)].call;
    struct error error;
    arena_reset(&call->arena);
    if (pager_request(&scan->pager, &call->arena, &call->exchange.request, &error))
        call_start(call, &scan->plan.listing->request);
    else
        call_end_later(call, VERDICT_REFUSED, error.message);
}

static void tell_owner(void *context)
{
    struct scan *scan = context;
    enum news news = scan->news;
    if (!scan->owner_ready || news == NEWS_NONE)
        return;
    scan->owner_ready = false;
    scan->news = news == NEWS_LAST_PAGE ? NEWS_END : NEWS_NONE;
    if (news == NEWS_PAGE)
        fetch_page(scan);
    scan->in_callback = true;
    if (news == NEWS_END)
        scan->plan.on_end(scan->plan.context, scan->end, scan->end == SCAN_COMPLETE ? NULL : scan->reason.message);
    else
        scan->plan.on_page(scan->plan.context, &scan->page);
    scan->in_callback = false;
    if (news == NEWS_END || scan->cancelled)
        free_scan(scan);
}

static enum news take_page(struct scan *scan, struct call *call, const struct judgement *judgement)
{
    const struct http_exchange *exchange = &call->exchange;
    struct page_rows rows;
    enum page_end end = PAGE_BAD;
    if (judgement->verdict == VERDICT_GOOD)
        end = pager_take(&scan->pager, &call->arena, buffer_text(&exchange->request.url), &exchange->reply,
                         judgement->body, &rows, &scan->reason);
    else
        error_format(&scan->reason, "%s", judgement->reason);
    scan->end = end == PAGE_BAD ? SCAN_FAILED : scan->pager.at.shifted ? SCAN_SHIFTED : SCAN_COMPLETE;
    if (end == PAGE_BAD)
        return NEWS_END;
    if (end == PAGE_LAST && scan->end == SCAN_SHIFTED)
        error_format(
            &scan->reason,
            "the rows of %s moved between its pages, or were fewer than its total, so some may have been missed",
            scan->plan.datatype->type);
    scan->page = (struct page){rows.items, rows.count, call->asked_us,
                               http_date_us(http_header(&exchange->reply.headers, "Date")),
                               end == PAGE_LAST ? TEXT("") : pager_resume(&scan->pager, &call->arena)};
    return end == PAGE_LAST ? NEWS_LAST_PAGE : NEWS_PAGE;
}

static void on_reply(struct call *call, const struct judgement *judgement)
{
    struct scan *scan = ((struct fetch *)call)->scan;
    enum news news = take_page(scan, call, judgement);
    bool bookmark_failed = scan->resuming && news == NEWS_END && judgement->verdict != VERDICT_UNSENT;
    scan->resuming = false;
    if (bookmark_failed) {
        pager_free(&scan->pager);
        pager_start(&scan->pager, scan->plan.listing, scan->plan.since_us, TEXT(""));
        fetch_page(scan);
    } else {
        scan->news = news;
        tell_owner(scan);
    }
}

static void on_children(void *context, const struct page *page)
{
    struct scan *scan = context;
    scan->in_callback = true;
    scan->plan.on_page(scan->plan.context, page);
    scan->in_callback = false;
    if (scan->cancelled)
        free_scan(scan);
}

static void on_children_end(void *context, enum scan_end end, const char *reason)
{
    struct scan *scan = context;
    scan->in_callback = true;
    scan->plan.on_end(scan->plan.context, end, reason);
    free_scan(scan);
}

static struct scan *start_descent(struct api *api, const struct scan_plan *plan)
{
    struct scan *scan = memory_allocate(sizeof *scan);
    *scan = (struct scan){.plan = *plan};
    scan->descent = descent_start(
        api, &(struct scan_plan){
                 .datatype = plan->datatype, .on_page = on_children, .on_end = on_children_end, .context = scan});
    return scan;
}

struct scan *scan_start(struct api *api, const struct scan_plan *plan)
{
    if (plan->listing->for_each)
        return start_descent(api, plan);
    struct scan *scan = memory_allocate(sizeof *scan);
    *scan = (struct scan){.plan = *plan, .timer = timer_new(tell_owner, scan), .owner_ready = true};
    for (struct fetch *fetch = scan->fetches; fetch < scan->fetches + COUNT_OF(scan->fetches); fetch++) {
        call_open(&fetch->call, api, on_reply, discard);
        fetch->call.parsing = PARSE_PAGE;
        fetch->scan = scan;
    }
    scan->resuming = pager_start(&scan->pager, plan->listing, plan->since_us, plan->resume);
    fetch_page(scan);
    return scan;
}

void scan_continue(struct scan *scan)
{
    scan->owner_ready = true;
    if (scan->descent)
        descent_continue(scan->descent);
    else if (scan->news != NEWS_NONE)
        timer_start(scan->timer, 0);
}

void scan_cancel(struct scan *scan)
{
    if (scan->in_callback)
        scan->cancelled = true;
    else
        free_scan(scan);
}
