#include "common/state/links.h"

#include "common/connector/connector.h"
#include "common/doc/json.h"
#include "common/state/store.h"

enum { HAS_SEAT = 8 }; /* added to the stored state */

enum id_kind { ID_STRING, ID_NUMBER, ID_COMPOSITE };

/* No id is empty, so this field of the owners can say that they are complete. */
#define OWNERS_COMPLETE ""

/* KEYS: links, store. ARGV: for each an id, what it must hold, and the intent. Returns the positions of the others. */
static const char claim_script[] =
    "if redis.call('HEXISTS', KEYS[2], 'format') == 0 then return false end\n"
    "local lost = {}\n"
    "for i = 1, #ARGV, 3 do\n"
    "  if ARGV[i + 1] ~= '' or redis.call('HSETNX', KEYS[1], ARGV[i], ARGV[i + 2]) == 0 then\n"
    "    local now = redis.call('HGET', KEYS[1], ARGV[i])\n"
    "    if now == ARGV[i + 1] or now == ARGV[i + 2] then redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 2])\n"
    "    else table.insert(lost, (i - 1) / 3) end\n"
    "  end\n"
    "end\n"
    "return lost";

struct links *links_new(struct arena *arena, struct redis *redis, const char *source_type, const char *target_type)
{
    struct links *links = ARENA_NEW(arena, struct links);
    *links = (struct links){.redis = redis,
                            .source_type = source_type,
                            .target_type = target_type,
                            .key = arena_format(arena, "links:%s:%s", source_type, target_type),
                            .owners_key = arena_format(arena, "owners:%s:%s", source_type, target_type)};
    return links;
}

void links_register(const struct links *links)
{
    redis_tell(links->redis, "ZADD @routes 0 %s:%s", links->source_type, links->target_type);
}

bool links_list(struct arena *arena, struct redis *redis, struct all_links *all)
{
    const struct doc *names = redis_ask(redis, arena, "ZRANGE @routes 0 -1");
    for (size_t i = 0; doc_at(names, i); i++) {
        struct text rest = doc_text(names->items[i]);
        const char *source_type = arena_string(arena, text_cut(&rest, ':'));
        *LIST_ADD(arena, all) = links_new(arena, redis, source_type, rest.bytes);
    }
    return names;
}

void pack_id(struct buffer *out, const struct doc *id)
{
    struct arena scratch = {0};
    bool composite = doc_is(id, DOC_OBJECT);
    pack_integer(out, composite ? ID_COMPOSITE : doc_is(id, DOC_NUMBER) ? ID_NUMBER : ID_STRING);
    pack_text(out, composite ? json_text(&scratch, id) : doc_text(id));
    arena_free(&scratch);
}

struct doc *unpack_id(struct arena *arena, struct unpacker *unpacker)
{
    int kind = unpack_choice(unpacker, ID_COMPOSITE);
    struct text text = unpack_text(unpacker);
    struct doc *id = kind == ID_COMPOSITE ? json_parse_copy(arena, text, &(struct error){0}) : NULL;
    return id ? id : doc_new(arena, kind == ID_NUMBER ? DOC_NUMBER : DOC_STRING, text);
}

/* Valid until the next call. */
static struct text pack_link(const struct link *link)
{
    static struct buffer value;
    buffer_clear(&value);
    pack_integer(&value, STORE_FORMAT);
    pack_integer(&value, link->state + (link->seat.parent_id ? HAS_SEAT : 0));
    if (link->seat.parent_id) {
        pack_id(&value, link->seat.parent_id);
        pack_hash(&value, link->seat.key);
        pack_hash(&value, link->seat.next_key);
    }
    pack_integer(&value, link->version);
    pack_integer(&value, link->file.edition);
    if (link->file.edition)
        pack_hash(&value, link->file.content_hash);
    if (link->state == LINK_INTENT) {
        pack_hash(&value, link->intent.key[0]);
        pack_hash(&value, link->intent.key[1]);
        pack_hash(&value, link->intent.record_hash);
        pack_hash(&value, link->intent.match_key);
    } else if (link->state != LINK_DELETED) {
        pack_id(&value, link->target_id);
        buffer_append(&value, link->sent);
    }
    return buffer_text(&value);
}

/* A value that cannot be read counts as an intent: nobody knows what the target holds. */
static struct link unpack_link(struct arena *arena, struct text value)
{
    struct link link = {.stored = value};
    if (!value.length)
        return link;
    struct unpacker unpacker = {.rest = value};
    bool known = unpack_integer(&unpacker) == STORE_FORMAT;
    int state = unpack_choice(&unpacker, LINK_GONE + HAS_SEAT);
    link.state = (enum link_state)(state % HAS_SEAT);
    known = known && link.state <= LINK_GONE;
    if (state >= HAS_SEAT) {
        link.seat.parent_id = unpack_id(arena, &unpacker);
        link.seat.key = unpack_hash(&unpacker);
        link.seat.next_key = unpack_hash(&unpacker);
    }
    link.version = unpack_integer(&unpacker);
    link.file.edition = unpack_integer(&unpacker);
    link.file.content_hash = link.file.edition ? unpack_hash(&unpacker) : 0;
    if (link.state == LINK_INTENT) {
        link.intent.key[0] = unpack_hash(&unpacker);
        link.intent.key[1] = unpack_hash(&unpacker);
        link.intent.record_hash = unpack_hash(&unpacker);
        link.intent.match_key = unpack_hash(&unpacker);
    } else if (link.state != LINK_DELETED) {
        link.target_id = unpack_id(arena, &unpacker);
        link.sent = unpacker.rest;
    }
    return known && !unpacker.failed ? link : (struct link){.state = LINK_INTENT, .stored = value};
}

static bool check_owners(struct links *links)
{
    int64_t complete =
        links->has_owners ? 1 : redis_ask_integer(links->redis, "HEXISTS @%s %s", links->owners_key, OWNERS_COMPLETE);
    links->has_owners = complete > 0;
    return complete >= 0;
}

struct link *links_get(struct links *links, struct arena *arena, const struct text *ids, size_t count)
{
    const struct doc *values =
        check_owners(links) ? redis_ask(links->redis, arena, "HMGET @%s %*", links->key, ids, count) : NULL;
    struct link *found = values ? arena_allocate(arena, count * sizeof *found) : NULL;
    for (size_t i = 0; found && i < count; i++)
        found[i] = unpack_link(arena, doc_text(doc_at(values, i)));
    return found;
}

static void put_owner(void *context, struct arena *arena, struct text id, const struct link *link)
{
    const struct links *links = context;
    if (link_has_copy(link))
        redis_tell(links->redis, "HSET @%s | %t %t", links->owners_key, datatype_id_text(arena, link->target_id), id);
}

void links_put(struct links *links, struct text id, const struct link *link)
{
    redis_tell(links->redis, "HSET @%s | %t %t", links->key, id, pack_link(link));
    if (links->notes_made && link_has_copy(link))
        pack_text(&links->made, id);
    if (!links->has_owners)
        return;
    struct arena scratch = {0};
    put_owner(links, &scratch, id, link);
    arena_free(&scratch);
}

void links_remove(const struct links *links, struct text id, const struct link *link)
{
    struct arena scratch = {0};
    redis_tell(links->redis, "HDEL @%s %t", links->key, id);
    if (links->has_owners && link_has_copy(link))
        redis_tell(links->redis, "HDEL @%s %t", links->owners_key, datatype_id_text(&scratch, link->target_id));
    arena_free(&scratch);
}

const bool *links_claim(const struct links *links, struct arena *arena, const struct text *ids,
                        const struct link *intents, size_t count)
{
    struct text *words = arena_allocate(arena, 3 * count * sizeof *words);
    for (size_t i = 0; i < count; i++) {
        words[3 * i] = ids[i];
        words[3 * i + 1] = intents[i].stored;
        words[3 * i + 2] = arena_copy(arena, pack_link(&intents[i]));
    }
    const struct doc *lost =
        redis_ask(links->redis, arena, "EVAL %s 2 @%s @store %*", claim_script, links->key, words, 3 * count);
    if (!doc_is(lost, DOC_ARRAY))
        return NULL;
    bool *won = memset(arena_allocate(arena, count), true, count);
    for (size_t i = 0; i < lost->length; i++)
        won[redis_integer(lost->items[i])] = false;
    return won;
}

bool links_index_owners(struct links *links)
{
    if (!check_owners(links) || (!links->has_owners && !links_walk(links, put_owner, links)))
        return false;
    if (!links->has_owners)
        redis_tell(links->redis, "HSET @%s | %t %t", links->owners_key, TEXT(OWNERS_COMPLETE), TEXT(""));
    links->has_owners = true;
    return true;
}

struct doc *links_take_owner(struct links *links, struct arena *arena, const struct doc *target_id, struct text id)
{
    if (!links_index_owners(links))
        return NULL;
    struct text field = datatype_id_text(arena, target_id);
    redis_tell(links->redis, "HSETNX @%s %t %t", links->owners_key, field, id);
    return redis_ask(links->redis, arena, "HGET @%s %t", links->owners_key, field);
}

int64_t links_count(const struct links *links)
{
    return redis_ask_integer(links->redis, "HLEN @%s", links->key);
}

struct links_walk {
    void (*visit)(void *context, struct arena *arena, struct text id, const struct link *link);
    void *context;
};

static void visit_value(void *context, struct arena *arena, struct text id, struct text value)
{
    const struct links_walk *walk = context;
    struct link link = unpack_link(arena, value);
    walk->visit(walk->context, arena, id, &link);
}

bool links_walk(const struct links *links,
                void (*visit)(void *context, struct arena *arena, struct text id, const struct link *link),
                void *context)
{
    return redis_walk(links->redis, links->key, visit_value, &(struct links_walk){visit, context});
}
