#include "services/preshare/lookup.h"

struct directory *lookup_directory(const struct lookup *lookup, const struct route *dependency)
{
    LIST_EACH (directory, &lookup->directories)
        if (directory->ledger->route == dependency)
            return directory;
    return NULL;
}

struct doc *lookup_find(void *context, const struct need *need)
{
    struct lookup *lookup = context;
    struct directory *directory = lookup_directory(lookup, need->reference->dependency);
    struct answer *answer = table_get(&directory->answers, need->id);
    if (!answer) {
        answer = *LIST_ADD(lookup->arena, &directory->unread) = ARENA_NEW(lookup->arena, struct answer);
        answer->id = arena_copy(lookup->arena, need->id);
        table_put(&directory->answers, answer->id, answer);
        lookup->has_unread = true;
    }
    return answer->target_id;
}

static bool read_directory(struct lookup *lookup, struct directory *directory)
{
    size_t count = directory->unread.count;
    struct text *ids = ARENA_ARRAY(lookup->arena, struct text, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = directory->unread.items[i]->id;
    const struct link *links = links_get(directory->ledger->links, lookup->arena, ids, count);
    for (size_t i = 0; links && i < count; i++)
        if (ledger_can_refer_to(directory->ledger, &links[i], lookup->now_us))
            directory->unread.items[i]->target_id = links[i].target_id;
    directory->unread.count = 0;
    return links;
}

bool lookup_read(struct lookup *lookup)
{
    lookup->has_unread = false;
    LIST_EACH (directory, &lookup->directories)
        if (directory->unread.count && !read_directory(lookup, directory))
            return false;
    return true;
}

void lookup_clear(struct lookup *lookup)
{
    LIST_EACH (directory, &lookup->directories) {
        table_free(&directory->answers);
        directory->unread.count = 0;
    }
    lookup->has_unread = false;
}
