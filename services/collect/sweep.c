#include "services/collect/sweep.h"

bool sweep_some(struct fetcher *fetcher, int64_t started_us, int64_t *cursor)
{
    struct redis *redis = fetcher->publisher->runtime->redis;
    const char *type = fetcher->publisher->source->datatype->type;
    struct arena scratch = {0};
    int64_t next = *cursor;
    const struct doc *unlisted = seen_unlisted(redis, &scratch, type, &next);
    LIST_OF(struct text) ids = {0};
    for (size_t i = 0; doc_at(unlisted, i); i++)
        *LIST_ADD(&scratch, &ids) = doc_text(unlisted->items[i]);
    const struct seen *seen = ids.count ? seen_get(redis, &scratch, type, ids.items, ids.count) : NULL;
    bool has_get = fetcher->publisher->source->datatype->get;
    if (!has_get && !*cursor)
        seen_clear_vanished(redis, type);
    if (!has_get)
        seen_mark_vanished(redis, type, ids.items, ids.count);
    for (size_t i = 0; has_get && seen && i < ids.count; i++)
        if (seen[i].version < started_us)
            fetcher_add(fetcher, ids.items[i], seen[i].numeric_id, NULL);
    bool answered = unlisted && (seen || !ids.count);
    *cursor = answered ? next : *cursor;
    arena_free(&scratch);
    return answered;
}
