/*
 * Makes mapped records writable: references become the target's ids. A record whose references are not linked yet waits
 * on a shelf until share wakes it. A name that is not known is sent to share, which finds or makes its record.
 */
#include "services/services.h"

#include "common/base/memory.h"
#include "common/connector/refs.h"
#include "common/doc/json.h"
#include "common/runtime/progress.h"
#include "common/runtime/relay.h"
#include "common/state/needs.h"
#include "common/state/scans.h"
#include "services/preshare/hops.h"
#include "services/preshare/lookup.h"
#include "services/preshare/pursuer.h"

#include <stdlib.h>
#include <sys/param.h>

/* A route into the target, with what is known of it for the batch. */
struct feed {
    struct ledger *ledger;
    const bool *waiting; /* for each letter, whether the shelf holds a record with its id */
    bool has_held;       /* any record of this batch */
    int64_t run_us;      /* when its source was last scanned; 0 until that is needed */
};

struct item {
    struct feed *feed; /* NULL if its flow is gone */
    struct doc *record;
    struct resolution resolution;
    bool is_resolved; /* as far as it can be */
    const char *lack; /* what a hop did not find */
};

struct preparer {
    struct relay relay;
    const struct target *target;
    LIST_OF(struct feed) feeds;
    LIST_OF(struct pursuer) pursuers; /* one for each directory of the lookup */
    struct lookup lookup;
    struct hops hops;
    struct item *items; /* one for each letter */
    struct buffer json;
};

struct preshare {
    size_t count;
    struct preparer preparers[];
};

static struct feed *feed_of(struct preparer *preparer, const struct letter *letter)
{
    LIST_EACH (feed, &preparer->feeds)
        if (text_is(letter->envelope.source_type, feed->ledger->route->source_type))
            return feed;
    return NULL;
}

static void parse_items(struct preparer *preparer)
{
    struct relay *relay = &preparer->relay;
    preparer->items = ARENA_ARRAY(&relay->arena, struct item, relay->batch.count);
    for (size_t i = 0; i < relay->batch.count; i++) {
        const struct envelope *envelope = &relay->batch.items[i]->envelope;
        struct item *item = &preparer->items[i];
        struct error error;
        item->feed = feed_of(preparer, relay->batch.items[i]);
        if (item->feed && envelope->change != CHANGE_DELETED &&
            !(item->record = json_parse_copy(&relay->arena, envelope->record, &error)))
            item->resolution.problem = arena_format(&relay->arena, "the mapped record is %s", error.message);
        item->is_resolved = !item->record;
    }
}

/* Each round reads the links that the one before asked for; a path of names takes a round for each level. */
static bool resolve_items(struct preparer *preparer)
{
    struct relay *relay = &preparer->relay;
    const struct resolver resolver = {&relay->arena, lookup_find, &preparer->lookup};
    do {
        if (!lookup_read(&preparer->lookup))
            return false;
        for (struct item *item = preparer->items; item < preparer->items + relay->batch.count; item++) {
            if (item->is_resolved)
                continue;
            item->resolution = resolve_references(&resolver, item->feed->ledger->route, item->record);
            item->is_resolved = !item->resolution.unmet.count;
        }
    } while (preparer->lookup.has_unread);
    return true;
}

/* After the references, so that a hop may start from one of the target's ids. */
static bool hop_items(struct preparer *preparer)
{
    struct relay *relay = &preparer->relay;
    struct index_user *users = ARENA_ARRAY(&relay->arena, struct index_user, relay->batch.count);
    for (size_t i = 0; i < relay->batch.count; i++) {
        const struct resolution *resolution = &preparer->items[i].resolution;
        const struct envelope *envelope = &relay->batch.items[i]->envelope;
        users[i].name = arena_copy(&relay->arena, share_key(envelope->source_type, envelope->id));
        users[i].record = resolution->is_blocked || resolution->problem ? NULL : resolution->record;
    }
    if (!hops_join(&preparer->hops, &relay->arena, users, relay->batch.count))
        return false;
    for (size_t i = 0; i < relay->batch.count; i++) {
        preparer->items[i].lack = users[i].lack;
        if (users[i].record)
            preparer->items[i].resolution.record = users[i].record;
    }
    return true;
}

/* The target is to be read anew in each run, also for a record that has waited since an earlier one. */
static int64_t run_of(struct preparer *preparer, struct feed *feed, const struct letter *letter)
{
    struct scans scans;
    if (!feed->run_us &&
        scans_load(feed->ledger->redis, &preparer->relay.arena, feed->ledger->route->source_type, &scans))
        feed->run_us = scans.times.started_us;
    return MAX(feed->run_us, letter->envelope.run);
}

static void request_name(struct preparer *preparer, struct feed *feed, const struct letter *letter,
                         const struct need *need)
{
    struct relay *relay = &preparer->relay;
    const struct route *names = need->reference->dependency;
    struct answer *answer = table_get(&lookup_directory(&preparer->lookup, names)->answers, need->id);
    if (answer->is_requested)
        return;
    answer->is_requested = true;
    relay_send(relay, runtime_target(relay->runtime, names->target_type)->topic,
               &(struct envelope){
                   .source_type = text_of(names->source_type),
                   .id = need->id,
                   .version = preparer->lookup.now_us,
                   .run = run_of(preparer, feed, letter),
                   .change = need->reference->ref->create ? CHANGE_RECORD : CHANGE_RECORD_IF_LINKED,
                   .record = json_text(&relay->arena, need_record(&relay->arena, need)),
               });
}

/* Only a link wakes what waits for an id. A name is asked for again in each run, since nobody else would. */
static void make_wait(struct preparer *preparer, struct item *item, const struct letter *letter)
{
    struct relay *relay = &preparer->relay;
    enum held_queue queue = QUEUE_BY_HAND;
    LIST_EACH (need, &item->resolution.unmet) {
        if (need->name)
            request_name(preparer, item->feed, letter, need);
        queue = need->name ? QUEUE_NEXT_RUN : queue;
    }
    const char *reason =
        arena_format(&relay->arena, "it waits for %s", need_describe(&relay->arena, item->resolution.unmet.items));
    relay_hold(relay, item->feed->ledger->unprepared, letter, HELD_WAITING, queue, reason);
}

/* A record outside its filter matters only if it has a copy, or is about to. */
static bool is_pointless(struct preparer *preparer, const struct item *item, const struct letter *letter)
{
    if (letter->envelope.change != CHANGE_RECORD_IF_LINKED ||
        (!item->resolution.unmet.count && !item->resolution.problem && !item->lack))
        return false;
    const struct link *link = links_get(item->feed->ledger->links, &preparer->relay.arena, &letter->envelope.id, 1);
    return link && link->state == LINK_NONE;
}

static void send_item(struct preparer *preparer, struct item *item, const struct letter *letter)
{
    struct envelope envelope = letter->envelope;
    if (item->record) {
        buffer_clear(&preparer->json);
        json_write(&preparer->json, item->resolution.record);
        envelope.record = buffer_text(&preparer->json);
    }
    if (envelope.record.length <= ENVELOPE_LARGEST_RECORD)
        relay_send(&preparer->relay, preparer->target->topic, &envelope);
    else
        item->resolution.problem = "with the target's ids in it, the record is too large";
}

static void pass_on(void *context, size_t index)
{
    struct preparer *preparer = context;
    struct relay *relay = &preparer->relay;
    const struct letter *letter = relay->batch.items[index];
    struct item *item = &preparer->items[index];
    struct feed *feed = item->feed;
    if (!feed) {
        inbox_shelve_stray(relay->inbox, letter);
        return;
    }
    if (is_pointless(preparer, item, letter))
        *item = (struct item){.feed = feed};
    else if (!item->resolution.problem && !item->resolution.is_blocked && !item->lack)
        send_item(preparer, item, letter);
    if (item->resolution.problem)
        relay_hold(relay, feed->ledger->unprepared, letter, HELD_FAILED, QUEUE_BY_HAND, item->resolution.problem);
    else if (item->lack)
        relay_hold(relay, feed->ledger->unprepared, letter, HELD_WAITING, QUEUE_NEXT_RUN, item->lack);
    else if (item->resolution.unmet.count)
        make_wait(preparer, item, letter);
    else if (feed->waiting[index] || feed->has_held)
        relay_release(relay, feed->ledger->unprepared, letter);
    feed->has_held = feed->has_held || item->resolution.problem || item->resolution.unmet.count || item->lack;
}

static bool prepare_batch(void *context)
{
    struct preparer *preparer = context;
    struct relay *relay = &preparer->relay;
    if (!hops_are_ready(&preparer->hops))
        return false;
    lookup_clear(&preparer->lookup);
    LIST_EACH (feed, &preparer->feeds) {
        *feed = (struct feed){
            .ledger = feed->ledger,
            .waiting = shelf_contains(feed->ledger->unprepared, &relay->arena, relay->ids, relay->batch.count)};
        if (!feed->waiting)
            return false;
    }
    parse_items(preparer);
    preparer->lookup.now_us = redis_time_us(relay->runtime->redis);
    return preparer->lookup.now_us && resolve_items(preparer) &&
           (!preparer->target->datatype->write_joins.count || hop_items(preparer));
}

static void note_needs(void *context)
{
    struct preparer *preparer = context;
    for (size_t i = 0; i < preparer->relay.batch.count; i++) {
        const struct item *item = &preparer->items[i];
        LIST_EACH (need, &item->resolution.unmet) {
            const struct directory *directory = lookup_directory(&preparer->lookup, need->reference->dependency);
            needs_add(directory->ledger, need->id, item->feed->ledger->unprepared, preparer->relay.ids[i]);
            preparer->pursuers.items[directory - preparer->lookup.directories.items].has_new = true;
        }
    }
}

static void add_dependency(struct preparer *preparer, const struct route *route, const struct route *dependency)
{
    struct runtime *runtime = preparer->relay.runtime;
    if (lookup_directory(&preparer->lookup, dependency))
        return;
    struct ledger *ledger = runtime_ledger(runtime, dependency);
    *LIST_ADD(&runtime->arena, &preparer->lookup.directories) = (struct directory){.ledger = ledger};
    *LIST_ADD(&runtime->arena, &preparer->pursuers) = (struct pursuer){.runtime = runtime,
                                                                       .dependency = ledger,
                                                                       .run_ms = route->from->every_ms,
                                                                       .run_started_us = redis_time_us(runtime->redis)};
}

static void open_preparer(struct preparer *preparer, struct runtime *runtime, const struct target *target)
{
    struct inbox *inbox = inbox_open(runtime, "preshare", target->datatype->type, target->preshare_topic);
    *preparer = (struct preparer){
        .relay = {.runtime = runtime,
                  .inbox = inbox,
                  .prepare = prepare_batch,
                  .handle = pass_on,
                  .conclude = note_needs,
                  .context = preparer},
        .target = target,
        .lookup = {.arena = &preparer->relay.arena},
        .hops = hops_open(runtime, target),
    };
    inbox_add_bookmark(inbox, PRESHARE_BOOKMARK);
    LIST_EACH (ledger, &target->ledgers) {
        if ((*ledger)->route->is_of_names)
            continue;
        *LIST_ADD(&runtime->arena, &preparer->feeds) = (struct feed){.ledger = *ledger};
        inbox_add_shelf(inbox, (*ledger)->unprepared);
        LIST_EACH (reference, &(*ledger)->route->references)
            add_dependency(preparer, (*ledger)->route, reference->dependency);
    }
}

static void *start(struct runtime *runtime)
{
    struct preshare *preshare = memory_zeroed(1, sizeof *preshare + runtime->targets.count * sizeof(struct preparer));
    LIST_EACH (target, &runtime->targets)
        if (target->preshare_topic && target->planned && runtime_serves(runtime, target->datatype))
            open_preparer(&preshare->preparers[preshare->count++], runtime, target);
    return preshare;
}

static void step(void *state)
{
    struct preshare *preshare = state;
    for (struct preparer *preparer = preshare->preparers; preparer < preshare->preparers + preshare->count;
         preparer++) {
        relay_step(&preparer->relay);
        if (!preparer->relay.batch.count)
            hops_wake(&preparer->hops);
        LIST_EACH (pursuer, &preparer->pursuers)
            if (!preparer->relay.runtime->stopping)
                pursuer_step(pursuer);
    }
}

static bool is_busy(const void *state)
{
    const struct preshare *preshare = state;
    for (size_t i = 0; i < preshare->count; i++)
        if (relay_is_busy(&preshare->preparers[i].relay))
            return true;
    return false;
}

static void close_preshare(void *state)
{
    struct preshare *preshare = state;
    for (struct preparer *preparer = preshare->preparers; preparer < preshare->preparers + preshare->count;
         preparer++) {
        lookup_clear(&preparer->lookup);
        relay_close(&preparer->relay);
        LIST_EACH (pursuer, &preparer->pursuers)
            arena_free(&pursuer->arena);
        buffer_free(&preparer->json);
    }
    free(preshare);
}

const struct service preshare_service = {"preshare", start, step, is_busy, close_preshare, NULL};
