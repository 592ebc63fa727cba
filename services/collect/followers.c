#include "services/collect/followers.h"

#include "common/connector/reshape.h"
#include "common/state/bases.h"

bool source_keeps_bases(const struct source *source)
{
    return source->datatype->joins.count || source->children.count;
}

static struct text *ids_of(struct arena *arena, const struct revisions *revisions)
{
    struct text *ids = ARENA_ARRAY(arena, struct text, revisions->count);
    for (size_t i = 0; i < revisions->count; i++)
        ids[i] = revisions->items[i].envelope.id;
    return ids;
}

/* Names are taken before a record's own joins, which may lead back to its own type. */
static struct doc *before_joins(const struct source *source, struct arena *arena, struct doc *base)
{
    struct doc *record = base ? datatype_read(source->datatype, arena, base, &(struct error){0}) : NULL;
    return record ? record : base;
}

static void update_index(const struct source *source, const struct index *index, struct arena *arena,
                         const struct revisions *revisions)
{
    struct join_entry *entries = ARENA_ARRAY(arena, struct join_entry, revisions->count);
    for (size_t i = 0; i < revisions->count; i++) {
        const struct revision *revision = &revisions->items[i];
        struct doc *record =
            index->join->kind == JOIN_NAMES ? before_joins(source, arena, revision->base) : revision->record;
        if (record)
            entries[i] = join_entry_of(index->join, arena, record, revision->base);
    }
    index_put(index, arena, ids_of(arena, revisions), entries, revisions->count);
}

void followers_tell_read(const struct source *source, struct arena *arena, const struct revisions *revisions)
{
    const struct text *ids = ids_of(arena, revisions);
    for (size_t i = 0; source_keeps_bases(source) && i < revisions->count; i++)
        bases_put(source->unjoined.redis, source->datatype->type, &revisions->items[i].envelope);
    if (source->datatype->joins.count)
        queue_add(&source->unjoined, ids, revisions->count);
    LIST_EACH (child, &source->children)
        queue_add(&(*child)->unlisted, ids, revisions->count);
    LIST_EACH (index, &source->indexes)
        if (index->join->kind == JOIN_NAMES)
            update_index(source, index, arena, revisions);
}

void followers_tell_published(const struct source *source, struct arena *arena, const struct revisions *revisions)
{
    LIST_EACH (index, &source->indexes)
        if (index->join->kind != JOIN_NAMES)
            update_index(source, index, arena, revisions);
}
