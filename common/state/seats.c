#include "common/state/seats.h"

#include "common/connector/connector.h"

/* A hash for each parent, from the keys in decimal to source ids. */
static const char *hash_of(const struct links *links, struct arena *arena, const struct doc *parent_id)
{
    return arena_format(arena, "seats:%s:%s:%.*s", links->source_type, links->target_type,
                        TEXT_ARGUMENTS(datatype_id_text(arena, parent_id)));
}

void seats_put(const struct links *links, struct text id, const struct seat *seat)
{
    struct arena scratch = {0};
    uint64_t key = seat->next_key ? seat->next_key : seat->key;
    if (key)
        redis_tell(links->redis, "HSET @%s %d %t", hash_of(links, &scratch, seat->parent_id), (int64_t)key, id);
    arena_free(&scratch);
}

void seats_remove(const struct links *links, const struct seat *seat)
{
    struct arena scratch = {0};
    if (seat->key)
        redis_tell(links->redis, "HDEL @%s %d %d", hash_of(links, &scratch, seat->parent_id), (int64_t)seat->key,
                   (int64_t)seat->next_key);
    arena_free(&scratch);
}

bool seat_is_in(const struct seat *seat, struct arena *arena, const struct doc *parent_id)
{
    return seat->parent_id && text_equal(datatype_id_text(arena, seat->parent_id), datatype_id_text(arena, parent_id));
}

bool seats_load(struct links *links, struct arena *arena, const struct doc *parent_id, struct seats *seats)
{
    const struct doc *entries = redis_ask(links->redis, arena, "HGETALL @%s", hash_of(links, arena, parent_id));
    size_t count = doc_is(entries, DOC_ARRAY) ? entries->length / 2 : 0;
    if (!count)
        return entries;
    struct text *ids = ARENA_ARRAY(arena, struct text, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = doc_text(entries->items[2 * i + 1]);
    const struct link *found = links_get(links, arena, ids, count);
    for (size_t i = 0; found && i < count; i++) {
        const struct seat *seat = &found[i].seat;
        uint64_t key = (uint64_t)redis_integer(entries->items[2 * i]);
        if (!seat_is_in(seat, arena, parent_id) || (key != seat->key && key != seat->next_key))
            continue;
        table_put(&seats->owners, seat_key(key == seat->key ? &seat->key : &seat->next_key), entries->items[2 * i + 1]);
        seats->sure_count += found[i].state == LINK_MADE || found[i].state == LINK_ADOPTED;
    }
    return found;
}
