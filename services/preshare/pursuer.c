#include "services/preshare/pursuer.h"

#include "common/state/needs.h"
#include "common/state/scans.h"
#include "common/state/seen.h"

enum { CHECK_EVERY_MS = 50 };

static const struct text *as_texts(struct arena *arena, const struct doc *ids)
{
    struct text *texts = ARENA_ARRAY(arena, struct text, ids->length);
    for (uint32_t i = 0; i < ids->length; i++)
        texts[i] = doc_text(ids->items[i]);
    return texts;
}

static void check_new(struct pursuer *pursuer)
{
    struct ledger *dependency = pursuer->dependency;
    struct arena *arena = &pursuer->arena;
    const struct doc *needed = needs_list(dependency, arena, NEED_NEW);
    pursuer->has_new = !needed || needed->length;
    if (!needed || !needed->length)
        return;
    const struct text *ids = as_texts(arena, needed);
    int64_t now_us = redis_time_us(dependency->redis);
    const struct link *links = now_us ? links_get(dependency->links, arena, ids, needed->length) : NULL;
    if (!links)
        return;
    LIST_OF(struct text) linked = {0};
    for (uint32_t i = 0; i < needed->length; i++) {
        if (ledger_can_refer_to(dependency, &links[i], now_us))
            *LIST_ADD(arena, &linked) = ids[i];
        else
            needs_advance(dependency, ids[i], dependency->route->is_of_names ? NEED_PURSUED : NEED_UNREAD);
    }
    needs_wake(dependency, linked.items, linked.count);
    pursuer->has_unread = true;
    runtime_listen(pursuer->runtime);
}

static void ask_for_reread(struct pursuer *pursuer, const struct source *source, struct text id)
{
    struct buffer message = {0};
    struct envelope reread = envelope_of_reread(text_of(source->datatype->type), id);
    envelope_encode(&message, &reread);
    topic_send(source->rereads, id, buffer_text(&message), &pursuer->receipt);
    buffer_free(&message);
}

static void fetch_unread(struct pursuer *pursuer)
{
    struct runtime *runtime = pursuer->runtime;
    const struct source *source = runtime_source(runtime, pursuer->dependency->route->source_type);
    struct scans scans;
    pursuer->next_check_ms = runtime->now_ms + CHECK_EVERY_MS;
    if (source && (!scans_load(runtime->redis, &pursuer->arena, source->datatype->type, &scans) || scans.running ||
                   scans.asked > scans.served))
        return;
    const struct doc *needed = needs_list(pursuer->dependency, &pursuer->arena, NEED_UNREAD);
    pursuer->has_unread = source && (!needed || needed->length);
    if (!source || !needed || !needed->length)
        return;
    const struct text *ids = as_texts(&pursuer->arena, needed);
    const struct seen *seen = seen_get(runtime->redis, &pursuer->arena, source->datatype->type, ids, needed->length);
    if (!seen)
        return;
    /* Without `get` a reread is a scan, and one in a run is enough. */
    bool worth_asking = source->datatype->get || scans.times.started_us < pursuer->run_started_us;
    for (uint32_t i = 0; worth_asking && i < needed->length; i++) {
        if (seen[i].known)
            continue;
        ask_for_reread(pursuer, source, ids[i]);
        worth_asking = source->datatype->get;
    }
    pursuer->fetching = needed;
    pursuer->next_check_ms = 0;
    runtime_wake_within(runtime, 0);
}

void pursuer_step(struct pursuer *pursuer)
{
    struct runtime *runtime = pursuer->runtime;
    if (pursuer->receipt.awaited || redis_outage_ms(runtime->redis))
        return;
    for (size_t i = 0; doc_at(pursuer->fetching, i); i++)
        needs_advance(pursuer->dependency, doc_text(pursuer->fetching->items[i]), NEED_PURSUED);
    pursuer->fetching = NULL;
    arena_reset(&pursuer->arena);
    if (!runtime->plan.once && runtime->now_ms >= pursuer->next_run_ms) {
        needs_renew(pursuer->dependency);
        pursuer->next_run_ms = runtime->now_ms + pursuer->run_ms;
        pursuer->run_started_us = redis_time_us(runtime->redis);
        pursuer->has_new = true;
    }
    pursuer->has_new = pursuer->has_new || pursuer->bell != runtime->bell;
    pursuer->has_unread = pursuer->has_unread || pursuer->bell != runtime->bell;
    pursuer->bell = runtime->bell;
    if (pursuer->has_new)
        check_new(pursuer);
    if (!pursuer->has_new && pursuer->has_unread && runtime->now_ms >= pursuer->next_check_ms)
        fetch_unread(pursuer);
    if (pursuer->has_unread)
        runtime_wake_within(runtime, pursuer->next_check_ms - runtime->now_ms);
}
