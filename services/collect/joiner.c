#include "services/collect/joiner.h"

#include "common/connector/reshape.h"
#include "common/doc/json.h"
#include "common/state/bases.h"
#include "services/collect/lister.h"

enum { JOINED_AT_ONCE = 250 };

/* The records being joined. The arrays run side by side. */
struct joinery {
    struct outbox *outbox;
    struct arena *arena;
    const struct source *source;
    const struct text *ids;
    size_t count;
    int64_t version, run;
    const struct seen *seen;
    const bool *held;
    struct envelope *envelopes;
    struct doc **bases;
    struct index_user *users;
    bool *failed; /* its lack will not pass by waiting */
};

static bool load(struct joinery *joinery)
{
    struct arena *arena = joinery->arena;
    struct redis *redis = joinery->outbox->runtime->redis;
    const struct datatype *datatype = joinery->source->datatype;
    if (!(joinery->version = redis_time_us(redis)) ||
        !(joinery->seen = seen_get(redis, arena, datatype->type, joinery->ids, joinery->count)) ||
        !(joinery->held = shelf_contains(joinery->source->unread, arena, joinery->ids, joinery->count)) ||
        !(joinery->envelopes = bases_get(redis, arena, datatype->type, joinery->ids, joinery->count)))
        return false;
    joinery->bases = ARENA_ARRAY(arena, struct doc *, joinery->count);
    joinery->users = ARENA_ARRAY(arena, struct index_user, joinery->count);
    joinery->failed = ARENA_ARRAY(arena, bool, joinery->count);
    for (size_t i = 0; i < joinery->count; i++) {
        struct text json = joinery->envelopes[i].record;
        struct doc *base = json.length ? json_parse_copy(arena, json, &(struct error){0}) : NULL;
        joinery->bases[i] = base;
        joinery->users[i] = (struct index_user){
            .name = joinery->ids[i], .id = datatype_id_from_text(datatype, arena, joinery->ids[i]), .record = base};
    }
    return true;
}

/* A record that hops to its own children would otherwise go out as if it had none. */
static bool wait_for_children(const struct joinery *joinery, const struct source *children)
{
    struct text *names = ARENA_ARRAY(joinery->arena, struct text, joinery->count);
    for (size_t i = 0; i < joinery->count; i++)
        names[i] = lister_held_id(children, joinery->arena, joinery->ids[i]);
    const bool *unlisted = shelf_contains(children->unread, joinery->arena, names, joinery->count);
    for (size_t i = 0; unlisted && i < joinery->count; i++)
        if (unlisted[i] && joinery->users[i].record)
            joinery->users[i].lack = arena_format(joinery->arena, "it waits for its list of %s, which cannot be read",
                                                  children->datatype->type);
    return unlisted;
}

static bool join_all(const struct joinery *joinery, enum join_kind kind)
{
    const struct source *source = joinery->source;
    LIST_EACH (join, &source->datatype->joins) {
        const struct source *far = runtime_source(joinery->outbox->runtime, (*join)->far->type);
        if ((*join)->kind != kind)
            continue;
        if (kind == JOIN_HOP && far->parent == source && !wait_for_children(joinery, far))
            return false;
        if (!index_join(&(struct index){*join, source->unjoined}, joinery->arena, joinery->users, joinery->count))
            return false;
    }
    return true;
}

static void reshape_all(const struct joinery *joinery)
{
    for (size_t i = 0; i < joinery->count; i++) {
        struct index_user *user = &joinery->users[i];
        struct error error;
        if (!user->record || user->lack)
            continue;
        struct doc *record = datatype_read(joinery->source->datatype, joinery->arena, user->record, &error);
        user->record = doc_is(record, DOC_NULL) ? NULL : record;
        user->lack = record ? NULL : arena_string(joinery->arena, text_of(error.message));
        joinery->failed[i] = !record;
    }
}

/* It comes up again when either side changes. A hold for a read that failed says more, and stays. */
static void hold(const struct joinery *joinery, size_t i, enum held_state state, const char *reason)
{
    const struct source *source = joinery->source;
    struct seen seen = joinery->seen[i];
    if (joinery->held[i] && !seen.unjoined)
        return;
    const struct envelope envelope = envelope_of_reread(text_of(source->datatype->type), joinery->ids[i]);
    (joinery->held[i] ? shelf_hold_quietly : shelf_hold)(source->unread, &envelope, state, QUEUE_BY_HAND, reason);
    seen.unjoined = true;
    outbox_add(joinery->outbox, envelope.id, &seen, false, NULL);
}

static void publish(const struct joinery *joinery, size_t i)
{
    const struct index_user *user = &joinery->users[i];
    struct seen seen = joinery->seen[i];
    if (!joinery->bases[i] && !seen.deleted)
        return;
    if (user->lack) {
        hold(joinery, i, joinery->failed[i] ? HELD_FAILED : HELD_WAITING, user->lack);
        return;
    }
    struct revision revision = {joinery->envelopes[i], joinery->bases[i], user->record};
    revision.envelope.source_type = text_of(joinery->source->datatype->type);
    revision.envelope.id = joinery->ids[i];
    revision.envelope.version = joinery->version;
    revision.envelope.run = joinery->run;
    revision.envelope.change = revision.base ? CHANGE_RECORD : CHANGE_DELETED;
    seen.unjoined = false;
    const char *refusal = outbox_add_completed(joinery->outbox, &revision, seen, joinery->seen[i].unjoined);
    if (refusal)
        hold(joinery, i, HELD_FAILED, refusal);
}

static bool join_and_publish(struct joinery *joinery)
{
    if (!load(joinery) || !join_all(joinery, JOIN_HOP))
        return false;
    reshape_all(joinery);
    if (!join_all(joinery, JOIN_NAMES))
        return false;
    outbox_expect(joinery->outbox, joinery->count);
    for (size_t i = 0; i < joinery->count; i++)
        publish(joinery, i);
    return true;
}

enum joiner_turn joiner_step(struct joiner *joiner, int64_t run)
{
    struct publisher *publisher = joiner->publisher;
    struct outbox *outbox = &publisher->outbox;
    struct queued queued;
    if (publisher->busy)
        return JOINER_BUSY;
    outbox_reset(outbox);
    if (!queue_peek(&publisher->source->unjoined, &outbox->arena, JOINED_AT_ONCE, &queued))
        return JOINER_BUSY;
    if (!queued.count)
        return JOINER_DRAINED;
    struct joinery joinery = {outbox, &outbox->arena, publisher->source, queued.ids, queued.count, .run = run};
    if (join_and_publish(&joinery)) {
        joiner->taken = queued;
        publisher->busy = true;
    }
    return JOINER_BUSY;
}

bool joiner_take_published(struct joiner *joiner)
{
    bool ours = joiner->taken.count;
    queue_finish(&joiner->publisher->source->unjoined, &joiner->taken);
    joiner->taken.count = 0;
    if (ours)
        runtime_ring(joiner->publisher->runtime);
    return ours;
}
