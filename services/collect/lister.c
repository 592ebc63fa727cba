#include "services/collect/lister.h"

#include "common/doc/json.h"
#include "common/state/bases.h"
#include "common/state/scans.h"

enum { PARENTS_AT_ONCE = 100, ORPHANS_AT_ONCE = 1000 };

/* One parent and its children. */
struct family {
    bool was_held;
    bool is_complete;
    LIST_OF(struct text) ids;
};

static const struct source *source_of(const struct lister *lister)
{
    return lister->publisher->source;
}

static struct runtime *runtime_of(const struct lister *lister)
{
    return lister->publisher->runtime;
}

static struct api *api_of(const struct lister *lister)
{
    return runtime_api(runtime_of(lister), source_of(lister)->datatype->system);
}

struct text lister_held_id(const struct source *children, struct arena *arena, struct text parent_id)
{
    return text_of(arena_format(arena, "%s/%.*s", children->datatype->parent->origin.name, TEXT_ARGUMENTS(parent_id)));
}

/* A row without an id may be any of the children, so it makes the list incomplete. */
static void take_children(struct lister *lister, struct family *family, const struct completing *parent)
{
    struct arena *arena = &lister->arena;
    const struct datatype *datatype = source_of(lister)->datatype;
    family->is_complete = parent->children || !parent->record;
    for (size_t i = 0; doc_at(parent->children, i); i++) {
        struct doc *record = parent->children->items[i];
        const struct doc *id = datatype_id(datatype, arena, record, NULL);
        if (id)
            *LIST_ADD(arena, &family->ids) = datatype_id_text(arena, id);
        family->is_complete = family->is_complete && id;
        *LIST_ADD(arena, &lister->readings) =
            (struct reading){.by = READ_BY_LIST,
                             .json = json_text_padded(arena, record),
                             .version = parent->asked_us ? parent->asked_us : lister->taken_us,
                             .run = lister->started_us};
    }
}

static void take_parents(struct lister *lister, const struct queued *parents)
{
    struct arena *arena = &lister->arena;
    const struct source *source = source_of(lister);
    const struct datatype *datatype = source->datatype;
    struct text *held_ids = ARENA_ARRAY(arena, struct text, parents->count);
    for (size_t i = 0; i < parents->count; i++)
        held_ids[i] = lister_held_id(source, arena, parents->ids[i]);
    const bool *held = shelf_contains(source->unread, arena, held_ids, parents->count);
    const struct envelope *bases =
        held ? bases_get(runtime_of(lister)->redis, arena, datatype->parent->type, parents->ids, parents->count) : NULL;
    if (!bases)
        return;
    lister->taken = *parents;
    lister->families = ARENA_ARRAY(arena, struct family, parents->count);
    lister->completer = (struct completer){.api = api_of(lister),
                                           .arena = arena,
                                           .children = datatype,
                                           .items = ARENA_ARRAY(arena, struct completing, parents->count),
                                           .count = parents->count};
    for (size_t i = 0; i < parents->count; i++) {
        struct completing *parent = &lister->completer.items[i];
        lister->families[i].was_held = held[i];
        if (bases[i].record.length && !(parent->record = json_parse_copy(arena, bases[i].record, &(struct error){0})))
            parent->failure = "it is nested too deeply, with its details";
    }
    completer_start(&lister->completer);
}

static void take_orphans(struct lister *lister, const struct queued *orphans)
{
    for (size_t i = 0; i < orphans->count; i++)
        *LIST_ADD(&lister->arena, &lister->readings) = (struct reading){.by = READ_BY_GET,
                                                                        .id = orphans->ids[i],
                                                                        .deleted = true,
                                                                        .version = lister->taken_us,
                                                                        .run = lister->started_us};
    lister->taken = *orphans;
}

/* A parent that is in no list, and whose children's URL is gone, has none. Where `get` can tell, it is asked. */
static void judge_missing(struct lister *lister, size_t index)
{
    const struct source *parents = source_of(lister)->parent;
    struct completing *parent = &lister->completer.items[index];
    const struct envelope reread = envelope_of_reread(text_of(parents->datatype->type), lister->taken.ids[index]);
    if (!parents->datatype->get && seen_has_vanished(runtime_of(lister)->redis, parents->datatype->type, reread.id)) {
        parent->children = doc_array(&lister->arena, 0);
        parent->failure = NULL;
    } else if (parents->datatype->get && !lister->families[index].was_held) {
        shelf_hold_quietly(parents->unread, &reread, HELD_WAITING, QUEUE_DUE, "it may have been deleted");
    }
}

static void publish(struct lister *lister)
{
    for (size_t i = 0; !lister->has_readings && i < lister->completer.count; i++) {
        if (lister->completer.items[i].is_missing)
            judge_missing(lister, i);
        take_children(lister, &lister->families[i], &lister->completer.items[i]);
    }
    lister->has_readings = true;
    lister->is_publishing = publisher_start(lister->publisher, lister->readings.items, lister->readings.count);
}

static void forget_batch(struct lister *lister)
{
    completer_clear(&lister->completer);
    arena_reset(&lister->arena);
    lister->families = NULL;
    lister->taken.count = lister->readings.count = 0;
    lister->has_readings = lister->is_publishing = false;
}

static void rest(struct lister *lister)
{
    if (lister->stage != LISTER_FREE)
        runtime_wake_within(runtime_of(lister), 0);
    lister->stage = LISTER_FREE;
    lister->bell = runtime_of(lister)->bell;
}

static bool load_parent_scans(struct lister *lister, struct scans *scans)
{
    return scans_load(runtime_of(lister)->redis, &lister->arena, source_of(lister)->datatype->parent->type, scans);
}

static void take_batch(struct lister *lister)
{
    const struct source *source = source_of(lister);
    struct scans parent_scans;
    struct queued queued;
    forget_batch(lister);
    lister->taken_us = redis_time_us(runtime_of(lister)->redis);
    if (!lister->taken_us || !load_parent_scans(lister, &parent_scans) ||
        !queue_peek(&source->unlisted, &lister->arena, PARENTS_AT_ONCE, &queued))
        return;
    if (queued.count) {
        take_parents(lister, &queued);
        return;
    }
    bool may_be_adopted = lister->stage == LISTER_FREE && parent_scans.running;
    if (!may_be_adopted && !queue_peek(&source->orphans, &lister->arena, ORPHANS_AT_ONCE, &queued))
        return;
    if (queued.count)
        take_orphans(lister, &queued);
    else
        rest(lister);
}

static void store_family(struct lister *lister, size_t index)
{
    const struct family *family = &lister->families[index];
    const char *failure = lister->completer.items[index].failure;
    struct text parent_id = lister->taken.ids[index];
    const struct source *source = source_of(lister);
    const struct envelope held = {.source_type = text_of(source->datatype->type),
                                  .id = lister_held_id(source, &lister->arena, parent_id),
                                  .change = CHANGE_REREAD,
                                  .record = parent_id};
    if (failure) {
        (family->was_held ? shelf_hold_quietly : shelf_hold)(source->unread, &held, HELD_FAILED, QUEUE_NEXT_RUN,
                                                             failure);
        return;
    }
    children_put(&source->orphans, source->datatype->type, parent_id, family->ids.items, family->ids.count,
                 family->is_complete);
    if (family->was_held)
        shelf_release(source->unread, held.id);
    if (family->was_held && source->parent->datatype->joins.count)
        queue_add(&source->parent->unjoined, &parent_id, 1);
}

bool lister_take_published(struct lister *lister)
{
    const struct source *source = source_of(lister);
    if (!lister->is_publishing)
        return false;
    for (size_t i = 0; lister->families && i < lister->taken.count; i++)
        store_family(lister, i);
    lister->record_count += lister->families ? (int64_t)lister->readings.count : 0;
    queue_finish(lister->families ? &source->unlisted : &source->orphans, &lister->taken);
    forget_batch(lister);
    runtime_ring(runtime_of(lister));
    return true;
}

void lister_begin_scan(struct lister *lister, int64_t cause_us, bool is_full, int64_t last_full_us)
{
    lister->stage = LISTER_AWAITING_PARENTS;
    lister->cause_us = cause_us;
    lister->is_full = is_full;
    lister->last_full_us = last_full_us;
    lister->record_count = lister->cursor = 0;
    lister->bell = -1;
    buffer_clear(&lister->failure);
}

static void await_parents(struct lister *lister)
{
    struct scans parent_scans;
    forget_batch(lister);
    if (!load_parent_scans(lister, &parent_scans) || !(lister->started_us = redis_time_us(runtime_of(lister)->redis)))
        return;
    if (parent_scans.listed_us < lister->cause_us) {
        lister->bell = runtime_of(lister)->bell;
        return;
    }
    if (parent_scans.list_failed)
        buffer_format(&lister->failure, "it is listed under %s, whose scan is incomplete: %.*s",
                      source_of(lister)->datatype->parent->type, TEXT_ARGUMENTS(parent_scans.failure));
    lister->is_full = lister->is_full || parent_scans.last_full_us > lister->last_full_us;
    lister->stage = lister->is_full ? LISTER_QUEUEING_ALL : LISTER_DRAINING;
    lister->bell = -1;
    runtime_wake_within(runtime_of(lister), 0);
}

static void queue_all(struct lister *lister)
{
    const struct source *source = source_of(lister);
    if (!bases_enqueue(&source->unlisted, source->datatype->parent->type, &lister->cursor))
        return;
    lister->stage = lister->cursor ? LISTER_QUEUEING_ALL : LISTER_DRAINING;
    runtime_wake_within(runtime_of(lister), 0);
}

/* The parents stay in the queue for the next run, and are not each held. Only a scan can say that it failed. */
static void give_up(struct lister *lister)
{
    forget_batch(lister);
    if (lister->stage == LISTER_FREE && !lister->failure.length)
        scans_ask(runtime_of(lister)->redis, source_of(lister)->datatype->type, SCAN_USUAL);
    if (!lister->failure.length)
        buffer_append_string(&lister->failure, api_trouble(api_of(lister)));
    rest(lister);
}

void lister_step(struct lister *lister)
{
    if (lister->is_publishing || !completer_is_done(&lister->completer))
        return;
    if (api_has_given_up(api_of(lister))) {
        give_up(lister);
        return;
    }
    if (!lister->taken.count && lister->bell != runtime_of(lister)->bell) {
        if (lister->stage == LISTER_AWAITING_PARENTS)
            await_parents(lister);
        else if (lister->stage == LISTER_QUEUEING_ALL)
            queue_all(lister);
        else
            take_batch(lister);
    }
    if (lister->taken.count && completer_is_done(&lister->completer) && !lister->publisher->busy)
        publish(lister);
}

void lister_abandon(struct lister *lister)
{
    forget_batch(lister);
    lister->stage = LISTER_FREE;
    lister->bell = -1;
}

void lister_free(struct lister *lister)
{
    forget_batch(lister);
    arena_free(&lister->arena);
    buffer_free(&lister->failure);
}
