#include "common/api/descent.h"

#include "common/api/completer.h"
#include "common/base/memory.h"
#include "common/doc/json.h"

#include <stdlib.h>

struct descent {
    struct api *api;
    struct scan_plan plan;
    struct scan *parents; /* NULL once it has ended */
    struct page page;
    struct arena arena;
    struct completer completer;
};

static void hand_on(void *context)
{
    struct descent *descent = context;
    LIST_OF(struct text) records = {0};
    LIST_EACH (parent, &descent->completer) {
        if (parent->failure) {
            const char *type = descent->plan.datatype->parent->type;
            descent->plan.on_end(descent->plan.context, SCAN_FAILED,
                                 arena_format(&descent->arena, "for a record of %s, %s", type, parent->failure));
            return;
        }
        for (size_t i = 0; doc_at(parent->children, i); i++)
            *LIST_ADD(&descent->arena, &records) = json_text_padded(&descent->arena, parent->children->items[i]);
    }
    descent->page.records = records.items;
    descent->page.record_count = records.count;
    descent->plan.on_page(descent->plan.context, &descent->page);
}

static void on_parents(void *context, const struct page *page)
{
    struct descent *descent = context;
    const struct datatype *parent = descent->plan.datatype->parent;
    arena_reset(&descent->arena);
    descent->page = (struct page){.asked_us = page->asked_us, .server_time_us = page->server_time_us};
    descent->completer =
        (struct completer){.api = descent->api,
                           .arena = &descent->arena,
                           .detailed = parent,
                           .children = descent->plan.datatype,
                           .items = ARENA_ARRAY(&descent->arena, struct completing, page->record_count),
                           .count = page->record_count,
                           .done = hand_on,
                           .context = descent};
    for (size_t i = 0; i < page->record_count; i++) {
        struct doc *record = json_parse_copy(&descent->arena, page->records[i], &(struct error){0});
        if (!record)
            descent->completer.items[i].failure = "its JSON is not valid";
        else if (!datatype_is_deleted(parent, &descent->arena, record))
            descent->completer.items[i].record = record;
    }
    completer_start(&descent->completer);
    if (completer_is_done(&descent->completer))
        hand_on(descent);
}

static void on_parents_end(void *context, enum scan_end end, const char *reason)
{
    struct descent *descent = context;
    descent->parents = NULL;
    descent->plan.on_end(descent->plan.context, end, reason);
}

struct descent *descent_start(struct api *api, const struct scan_plan *plan)
{
    const struct datatype *parent = plan->datatype->parent;
    struct descent *descent = memory_allocate(sizeof *descent);
    *descent = (struct descent){.api = api, .plan = *plan};
    descent->parents = scan_start(api, &(struct scan_plan){.datatype = parent,
                                                           .listing = parent->list,
                                                           .on_page = on_parents,
                                                           .on_end = on_parents_end,
                                                           .context = descent});
    return descent;
}

void descent_continue(struct descent *descent)
{
    scan_continue(descent->parents);
}

void descent_free(struct descent *descent)
{
    completer_clear(&descent->completer);
    if (descent->parents)
        scan_cancel(descent->parents);
    arena_free(&descent->arena);
    free(descent);
}
