#include "common/state/index.h"

#include "common/doc/json.h"

#include <stdlib.h>

/*
 * Each side has a hash from an id to its keys, and a sorted set of KEY \254 ID, in which one key's ids are a range.
 * Keys are packed with \255 behind each. Neither byte occurs in UTF-8.
 */
#define LUA_SIDES                                                                                                      \
    "local function each(packed) return string.gmatch(packed or '', '([^\\255]+)\\255') end\n"                         \
    "local function rekey(hash, set, id, old, new)\n"                                                                  \
    "  if old == new then return end\n"                                                                                \
    "  for key in each(old) do redis.call('ZREM', set, key .. '\\254' .. id) end\n"                                    \
    "  for key in each(new) do redis.call('ZADD', set, 0, key .. '\\254' .. id) end\n"                                 \
    "  if new == '' then redis.call('HDEL', hash, id) else redis.call('HSET', hash, id, new) end\n"                    \
    "end\n"                                                                                                            \
    "local function visit(set, key, take)\n"                                                                           \
    "  local from = '[' .. key .. '\\254'\n"                                                                           \
    "  repeat\n"                                                                                                       \
    "    local some = redis.call('ZRANGEBYLEX', set, from, '(' .. key .. '\\255', 'LIMIT', 0, 1000)\n"                 \
    "    for _, member in ipairs(some) do take(string.sub(member, #key + 2)) end\n"                                    \
    "    from = '(' .. (some[#some] or '')\n"                                                                          \
    "  until #some < 1000\n"                                                                                           \
    "end\n"

/* KEYS: values, keys, holders, users, queue. ARGV: id, keys and value of each record. */
static const char put_script[] = QUEUE_LUA_NOW LUA_SIDES
    "local touched = {}\n"
    "for i = 1, #ARGV, 3 do\n"
    "  local id, new, value = ARGV[i], ARGV[i + 1], ARGV[i + 2]\n"
    "  local old = redis.call('HGET', KEYS[2], id) or ''\n"
    "  if old ~= new or (new ~= '' and redis.call('HGET', KEYS[1], id) ~= value) then\n"
    "    rekey(KEYS[2], KEYS[3], id, old, new)\n"
    "    if new == '' then redis.call('HDEL', KEYS[1], id) else redis.call('HSET', KEYS[1], id, value) end\n"
    "    for key in each(old .. new) do touched[key] = true end\n"
    "  end\n"
    "end\n"
    "for key in pairs(touched) do visit(KEYS[4], key, function(user) redis.call('ZADD', KEYS[5], now, user) end) end";

/* KEYS: used, users. ARGV: name and keys of each user. */
static const char use_script[] =
    LUA_SIDES "for i = 1, #ARGV, 2 do\n"
              "  rekey(KEYS[1], KEYS[2], ARGV[i], redis.call('HGET', KEYS[1], ARGV[i]) or '', ARGV[i + 1])\n"
              "end";

/* KEYS: values, holders. ARGV: keys. Gives each key's pairs of id and value. */
static const char find_script[] =
    LUA_SIDES "local found = {}\n"
              "for i, key in ipairs(ARGV) do\n"
              "  found[i] = {}\n"
              "  visit(KEYS[2], key, function(id) table.insert(found[i], {id, redis.call('HGET', KEYS[1], id)}) end)\n"
              "end\n"
              "return found";

static struct text pack_keys(struct arena *arena, struct keys keys)
{
    size_t length = 0;
    LIST_EACH (key, &keys)
        length += key->length + 1;
    char *packed = arena_allocate(arena, length);
    char *next = packed;
    LIST_EACH (key, &keys) {
        next = mempcpy(next, key->bytes, key->length);
        *next++ = '\xFF';
    }
    return (struct text){packed, length};
}

void index_put(const struct index *index, struct arena *arena, const struct text *ids, const struct join_entry *entries,
               size_t count)
{
    const char *name = index->join->name;
    struct text *words = ARENA_ARRAY(arena, struct text, 3 * count);
    for (size_t i = 0; i < count; i++) {
        words[3 * i] = ids[i];
        words[3 * i + 1] = pack_keys(arena, entries[i].keys);
        words[3 * i + 2] = entries[i].value ? json_text(arena, entries[i].value) : TEXT("");
    }
    if (count)
        redis_tell(index->stale.redis,
                   "EVAL %s 5 @index:%s:values @index:%s:keys @index:%s:holders @index:%s:users @%s %*", put_script,
                   name, name, name, name, index->stale.key, words, 3 * count);
}

/* By id, with runs of digits as numbers, so that line 10 follows line 9. */
static int compare_pairs(const void *left, const void *right)
{
    return strverscmp(doc_at(*(struct doc *const *)left, 0)->bytes, doc_at(*(struct doc *const *)right, 0)->bytes);
}

static struct doc *sorted_values(struct arena *arena, struct doc *pairs)
{
    struct doc *values = doc_array(arena, pairs->length);
    if (pairs->length > 1)
        qsort((void *)pairs->items, pairs->length, sizeof *pairs->items, compare_pairs);
    for (size_t i = 0; i < pairs->length; i++) {
        struct doc *value = json_parse_copy(arena, doc_text(doc_at(pairs->items[i], 1)), &(struct error){0});
        if (value)
            doc_push(arena, values, value);
    }
    return values;
}

/* One call of index_join(). */
struct lookup {
    const struct index *index;
    struct arena *arena;
    const struct index_user *users;
    size_t count;
    struct joined *results;
    struct text *words; /* each user's name, and the keys that it has been noted for */
    struct table found;
};

/* Joins with what has been found. Says whether that took the keys that were noted, and so is final. */
static bool try_joining(struct lookup *lookup)
{
    bool is_final = true;
    for (size_t i = 0; i < lookup->count; i++) {
        const struct index_user *user = &lookup->users[i];
        lookup->results[i] = user->record && !user->lack ? join_record(lookup->index->join, lookup->arena, user->record,
                                                                       user->id, &lookup->found)
                                                         : (struct joined){user->record, .lack = user->lack};
        struct text keys = pack_keys(lookup->arena, lookup->results[i].keys);
        is_final = is_final && text_equal(keys, lookup->words[2 * i + 1]);
        lookup->words[2 * i] = user->name;
        lookup->words[2 * i + 1] = keys;
    }
    return is_final;
}

static bool note_and_find(struct lookup *lookup)
{
    struct redis *redis = lookup->index->stale.redis;
    const char *name = lookup->index->join->name;
    struct keys keys = {0};
    table_free(&lookup->found);
    lookup->found = (struct table){0};
    for (size_t i = 0; i < lookup->count; i++) {
        LIST_EACH (key, &lookup->results[i].keys) {
            if (!table_get(&lookup->found, *key))
                *LIST_ADD(lookup->arena, &keys) = *key;
            table_put(&lookup->found, *key, doc_null());
        }
    }
    redis_tell(redis, "EVAL %s 2 @index:%s:used @index:%s:users %*", use_script, name, name, lookup->words,
               2 * lookup->count);
    const struct doc *reply = redis_ask(redis, lookup->arena, "EVAL %s 2 @index:%s:values @index:%s:holders %*",
                                        find_script, name, name, keys.items, keys.count);
    for (size_t i = 0; i < keys.count && doc_at(reply, i); i++)
        table_put(&lookup->found, keys.items[i], sorted_values(lookup->arena, reply->items[i]));
    return reply;
}

bool index_join(const struct index *index, struct arena *arena, struct index_user *users, size_t count)
{
    struct lookup lookup = {index,
                            arena,
                            users,
                            count,
                            ARENA_ARRAY(arena, struct joined, count),
                            .words = ARENA_ARRAY(arena, struct text, 2 * count)};
    try_joining(&lookup);
    bool answered = note_and_find(&lookup);
    while (answered && !try_joining(&lookup)) /* each round climbs one level of a hierarchy */
        answered = note_and_find(&lookup);
    for (size_t i = 0; answered && i < count; i++) {
        users[i].record = lookup.results[i].record;
        users[i].lack = lookup.results[i].lack;
    }
    table_free(&lookup.found);
    return answered;
}

static bool is_among(struct text name, const struct index *indexes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_is(name, indexes[i].join->name))
            return true;
    return false;
}

bool indexes_declare(struct redis *redis, const char *far_type, const struct index *indexes, size_t count)
{
    struct arena scratch = {0};
    const struct doc *names = redis_ask(redis, &scratch, "ZRANGE @indexes:%s 0 -1", far_type);
    for (size_t i = 0; doc_at(names, i); i++) {
        struct text name = doc_text(names->items[i]);
        if (is_among(name, indexes, count))
            continue;
        redis_tell(redis, "UNLINK @index:%t:values @index:%t:keys @index:%t:holders @index:%t:used @index:%t:users",
                   name, name, name, name, name);
        redis_tell(redis, "ZREM @indexes:%s %t", far_type, name);
    }
    for (size_t i = 0; names && i < count; i++)
        redis_tell(redis, "ZADD @indexes:%s 0 %s", far_type, indexes[i].join->name);
    arena_free(&scratch);
    return names;
}
