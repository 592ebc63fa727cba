/* What collect last published of each record. It is stored only after Kafka has acknowledged that message. */
#pragma once

#include "common/state/redis.h"

struct seen {
    bool known;
    bool deleted;
    bool numeric_id;
    bool fetched;  /* read by its id, which is more current than a list can be trusted to be */
    bool unjoined; /* it is held for what its joins gave, not for how it was read */
    bool revived;  /* it was deleted once */
    uint64_t hash; /* 0 if it was deleted without a last word */
    int64_t version;
    int64_t updated_ms;
    int64_t offset;          /* of the message, in the record's partition of the collect topic */
    uint64_t completed_hash; /* of what was published, where that is more than what was read */
};

/* One for each id, of which there is at least one. NULL if Redis does not answer. */
struct seen *seen_get(struct redis *redis, struct arena *arena, const char *type, const struct text *ids, size_t count);
void seen_put(struct redis *redis, const char *type, struct text id, const struct seen *seen);

/* A full scan marks what it lists, so that what it did not list can be found afterwards, even across a restart. */
void seen_mark_listed(struct redis *redis, const char *type, const struct text *ids, size_t count);
void seen_clear_marks(struct redis *redis, const char *type);

/*
 * An array with the next few ids that are known, not deleted and not marked; or NULL. Start `cursor` at 0; it is 0
 * again after the last.
 */
struct doc *seen_unlisted(struct redis *redis, struct arena *arena, const char *type, int64_t *cursor);

/* Of a type without `get`: the records that its last full scan did not list. That alone proves nothing. */
void seen_mark_vanished(struct redis *redis, const char *type, const struct text *ids, size_t count);
void seen_clear_vanished(struct redis *redis, const char *type);
bool seen_has_vanished(struct redis *redis, const char *type, struct text id);
