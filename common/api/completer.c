#include "common/api/completer.h"

#include "common/connector/completion.h"

static void on_detail(void *context, const struct gathered *gathered);
static void on_children(void *context, const struct gathered *gathered);

static const struct completion *next_detail(const struct completing *item)
{
    const struct datatype *datatype = item->completer->detailed;
    return datatype && item->detail_count < datatype->details.count ? datatype->details.items[item->detail_count]
                                                                    : NULL;
}

static void ask(struct completing *item, const struct listing *listing, bool as_list,
                void (*done)(void *context, const struct gathered *gathered))
{
    struct completer *completer = item->completer;
    const struct filling filling = {
        {[PLACEHOLDER_ID] = item->id, [PLACEHOLDER_FIELD] = item->record, [PLACEHOLDER_PARENT] = item->record}};
    completer->call_count++;
    item->gathering =
        gather_start(completer->api, &(struct gather_plan){listing, as_list, filling, completer->arena, done, item});
}

static void take_children(struct completing *item, const struct doc *rows)
{
    const struct completer *completer = item->completer;
    item->children = rows ? doc_array(completer->arena, rows->length) : NULL;
    for (size_t i = 0; rows && i < rows->length; i++)
        doc_push(completer->arena, item->children,
                 completion_child(completer->children, completer->arena, rows->items[i], item->record));
}

static void ask_next(struct completing *item)
{
    struct completer *completer = item->completer;
    const struct datatype *children = completer->children;
    const struct completion *detail = NULL;
    for (; (detail = next_detail(item)) && completion_is_moot(detail, completer->arena, item->record);
         item->detail_count++)
        if (detail->field->steps.count)
            item->record = path_with(completer->arena, detail->field, item->record, doc_null());
    if (detail)
        ask(item, &detail->listing, detail->listing.paging, on_detail);
    else if (children && children->list->request.path_node)
        ask(item, children->list, true, on_children);
    else if (children)
        take_children(item, completion_embedded(children, completer->arena, item->record));
}

void completer_start(struct completer *completer)
{
    const struct system *system = (completer->detailed ? completer->detailed : completer->children)->system;
    while (completer->started_count < completer->count && completer->call_count < (size_t)system->concurrency) {
        struct completing *item = &completer->items[completer->started_count++];
        item->completer = completer;
        if (item->record && next_detail(item))
            item->id = datatype_id(completer->detailed, completer->arena, item->record, NULL);
        if (item->record)
            ask_next(item);
    }
}

static void end_call(struct completer *completer)
{
    completer->call_count--;
    completer_start(completer);
    if (completer->done && completer_is_done(completer))
        completer->done(completer->context);
}

static void on_detail(void *context, const struct gathered *gathered)
{
    struct completing *item = context;
    struct arena *arena = item->completer->arena;
    const struct completion *detail = next_detail(item);
    bool is_read = gathered->outcome == OUTCOME_DONE;
    struct error error;
    struct doc *record = is_read ? completion_fill(detail, arena, item->record, gathered->value, &error) : NULL;
    item->gathering = NULL;
    item->is_missing = gathered->outcome == OUTCOME_GONE;
    item->detail_count++;
    if (record) {
        item->record = record;
        ask_next(item);
    } else {
        item->failure = arena_format(arena, "its detail \"%s\" cannot be read: %s", detail->listing.request.origin.name,
                                     is_read ? error.message : gathered->reason);
    }
    end_call(item->completer);
}

static void on_children(void *context, const struct gathered *gathered)
{
    struct completing *item = context;
    struct completer *completer = item->completer;
    item->gathering = NULL;
    item->is_missing = gathered->outcome == OUTCOME_GONE;
    item->asked_us = gathered->asked_us;
    if (gathered->outcome == OUTCOME_DONE)
        take_children(item, gathered->value);
    else
        item->failure = arena_format(completer->arena, "its list of %s cannot be read: %s", completer->children->type,
                                     gathered->reason);
    end_call(completer);
}

bool completer_is_done(const struct completer *completer)
{
    return completer->started_count == completer->count && !completer->call_count;
}

void completer_clear(struct completer *completer)
{
    for (size_t i = 0; i < completer->started_count; i++)
        if (completer->items[i].gathering)
            gather_cancel(completer->items[i].gathering);
    *completer = (struct completer){0};
}
