/*
 * Links: for each source record, its $generated_id in one target, and what was last written there.
 *
 * An intent takes a link's place before an insert is sent. Whoever finds one cannot know whether that insert was done,
 * and so never sends it again blindly.
 */
#pragma once

#include "common/base/pack.h"
#include "common/state/redis.h"

/* The numbers are stored. */
enum link_state {
    LINK_NONE,
    LINK_INTENT,
    LINK_MADE,
    LINK_ADOPTED,  /* to a record that the target had already, and that has not been written yet */
    LINK_DELETING, /* a delete was sent, with an unknown outcome */
    LINK_DELETED,  /* by syncline; only the version is left, to keep older ones out */
    LINK_GONE,     /* deleted by someone else */
};

struct intent {
    uint64_t key[2];      /* random: the insert's idempotency key */
    uint64_t record_hash; /* of what was sent; 0 if that has varied */
    uint64_t match_key;   /* by which it can be looked up */
};

/* The file that the copy has, or that an intent's insert sent; zeros if none is known. */
struct file_mark {
    int64_t edition;
    uint64_t content_hash;
};

/* Where a child is in its parent; see seats.h. A deleted link has one while the child moves to that parent. */
struct seat {
    struct doc *parent_id; /* NULL if the record is no child, or if its link was imported */
    uint64_t key;          /* of its `match` values */
    uint64_t next_key;     /* which it may have instead, after a write of unknown outcome */
};

struct link {
    enum link_state state;
    int64_t version;
    struct doc *target_id;
    struct text sent; /* a hash of each field that the target is known to hold; see fields.h */
    struct intent intent;
    struct seat seat;
    struct file_mark file;
    struct text stored; /* as it was read, for links_claim() */
};

static inline bool link_has_copy(const struct link *link)
{
    return link->state == LINK_MADE || link->state == LINK_ADOPTED || link->state == LINK_DELETING;
}

struct links {
    struct redis *redis;
    const char *source_type;
    const char *target_type;
    const char *key;
    const char *owners_key; /* from target id to source id; kept only once something has needed it */
    bool has_owners;
    bool notes_made;    /* for needs_wake_made() */
    struct buffer made; /* the ids that links_put() has linked since, packed */
};

struct links *links_new(struct arena *arena, struct redis *redis, const char *source_type, const char *target_type);

/* Makes them known to links_list(). */
void links_register(const struct links *links);

struct all_links {
    struct links **items;
    size_t count;
};

/* All that were ever registered. Functions here that return false or NULL do so if Redis does not answer. */
bool links_list(struct arena *arena, struct redis *redis, struct all_links *all);

/* One for each id. Call it before changing them. */
struct link *links_get(struct links *links, struct arena *arena, const struct text *ids, size_t count);

void links_put(struct links *links, struct text id, const struct link *link);

/* Removes `link`, which is what the id had. */
void links_remove(const struct links *links, struct text id, const struct link *link);

/*
 * Stores each intent, unless its place holds something other than `stored` or that very intent. Returns a flag for
 * each that was stored.
 */
const bool *links_claim(const struct links *links, struct arena *arena, const struct text *ids,
                        const struct link *intents, size_t count);

/* Builds the index at `owners_key` if it is not there. */
bool links_index_owners(struct links *links);

/* The id of the record that is linked to a target's record; with none, `id` becomes that record. */
struct doc *links_take_owner(struct links *links, struct arena *arena, const struct doc *target_id, struct text id);

int64_t links_count(const struct links *links);
bool links_walk(const struct links *links,
                void (*visit)(void *context, struct arena *arena, struct text id, const struct link *link),
                void *context);

/* An id with its JSON type, as part of a stored value. */
void pack_id(struct buffer *out, const struct doc *id);
struct doc *unpack_id(struct arena *arena, struct unpacker *unpacker);
