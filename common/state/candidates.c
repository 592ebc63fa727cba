#include "common/state/candidates.h"

#include <inttypes.h>

/*
 * "keys" is a sorted set of KEY + TARGET ID. "candidates" has for each target id its KEY, its TIME, and its packed id
 * and hashes; KEY and TIME are 16 digits each. A member of "keys" that disagrees with it is stale. "reserved" goes from
 * key to holder, and back.
 */
enum { HEADER_LENGTH = 32, WORDS_A_QUESTION = 5 };

#define UNRESERVE_FUNCTION                                                                                             \
    "local function unreserve(holder)\n"                                                                               \
    "  local key = redis.call('HGET', KEYS[1], holder)\n"                                                              \
    "  if key then redis.call('HDEL', KEYS[1], holder, key) end\n"                                                     \
    "end\n"

static const char unreserve_script[] = UNRESERVE_FUNCTION "unreserve(ARGV[1])";

/* KEYS: reserved, keys, candidates, owners. ARGV: the source type, then the questions. Verdicts are as in the header.
 */
static const char judge_script[] = UNRESERVE_FUNCTION
    "local function judge(id, key, gone, doubtful, settling)\n"
    "  local holder, ids, entry, doubt = ARGV[1] .. '/' .. id, {}, nil, false\n"
    "  for _, member in ipairs(redis.call('ZRANGEBYLEX', KEYS[2], '[' .. key, '(' .. key .. '\\255')) do\n"
    "    local target = string.sub(member, 17)\n"
    "    local value = redis.call('HGET', KEYS[3], target) or ''\n"
    "    local owner = redis.call('HGET', KEYS[4], target) or id\n"
    "    if string.sub(value, 1, 16) ~= key then\n"
    "      redis.call('ZREM', KEYS[2], member)\n"
    "    elseif tonumber(string.sub(value, 17, 32)) >= gone and (owner == id or not settling) then\n"
    "      table.insert(ids, target)\n"
    "      entry, doubt = {owner == id and 1 or 3, owner, value}, doubt or tonumber(string.sub(value, 17, 32)) < "
    "doubtful\n"
    "    end\n"
    "  end\n"
    "  if doubt then return {5} end\n"
    "  if #ids > 1 then return {2, table.concat(ids, ', ', 1, math.min(#ids, 10))} end\n"
    "  if entry and entry[1] == 1 then redis.call('HSET', KEYS[4], ids[1], id) end\n"
    "  if entry then return entry end\n"
    "  local other = redis.call('HGET', KEYS[1], key) or holder\n"
    "  if other ~= holder then return {4, other} end\n"
    "  unreserve(holder)\n"
    "  redis.call('HSET', KEYS[1], key, holder, holder, key)\n"
    "  return {0}\n"
    "end\n"
    "local answers = {}\n"
    "for i = 2, #ARGV, 5 do\n"
    "  table.insert(answers, judge(ARGV[i], ARGV[i + 1], tonumber(ARGV[i + 2]), tonumber(ARGV[i + 3]), ARGV[i + 4] == "
    "'1'))\n"
    "end\n"
    "return answers";

struct candidates *candidates_new(struct arena *arena, const struct ledger *ledger, const struct paths *fields)
{
    uint64_t hash = 0;
    LIST_EACH (field, fields)
        hash = text_hash(text_of((*field)->spelling), hash);
    if (ledger->route->to->match_parent)
        hash = text_hash(text_of(ledger->route->to->match_parent->spelling), ~hash);
    struct candidates *candidates = ARENA_NEW(arena, struct candidates);
    *candidates = (struct candidates){ledger->redis, ledger->links,
                                      arena_format(arena, "%s:%016" PRIx64, ledger->route->target_type, hash)};
    return candidates;
}

void candidates_put(const struct candidates *candidates, const struct doc *target_id, uint64_t key, struct text sent,
                    int64_t time_us)
{
    if (!key) {
        candidates_remove(candidates, target_id);
        return;
    }
    struct arena scratch = {0};
    struct buffer value = {0};
    struct text id = datatype_id_text(&scratch, target_id);
    buffer_format(&value, "%016" PRIx64 "%016" PRId64, key, time_us);
    pack_id(&value, target_id);
    buffer_append(&value, sent);
    redis_tell(candidates->redis, "HSET @candidates:%s | %t %t", candidates->name, id, buffer_text(&value));
    redis_tell(candidates->redis, "ZADD @keys:%s | 0 %t%t", candidates->name,
               (struct text){value.bytes, HEADER_LENGTH / 2}, id);
    buffer_free(&value);
    arena_free(&scratch);
}

void candidates_remove(const struct candidates *candidates, const struct doc *target_id)
{
    struct arena scratch = {0};
    redis_tell(candidates->redis, "HDEL @candidates:%s %t", candidates->name, datatype_id_text(&scratch, target_id));
    arena_free(&scratch);
}

bool candidates_load_listed(const struct candidates *candidates, struct listed *listed)
{
    struct arena scratch = {0};
    const struct doc *values =
        redis_ask(candidates->redis, &scratch, "HMGET @scans:%s last_us last_full_us cursor_us", candidates->name);
    *listed = (struct listed){redis_integer(doc_at(values, 0)), redis_integer(doc_at(values, 1)),
                              redis_integer(doc_at(values, 2))};
    arena_free(&scratch);
    return values;
}

void candidates_store_listed(const struct candidates *candidates, const struct listed *listed)
{
    redis_tell(candidates->redis, "HSET @scans:%s last_us %d last_full_us %d cursor_us %d", candidates->name,
               listed->last_us, listed->last_full_us, listed->cursor_us);
}

static struct match_answer unpack_answer(struct arena *arena, const struct doc *reply)
{
    struct match_answer answer = {.verdict = (enum match_verdict)redis_integer(doc_at(reply, 0)),
                                  .others = doc_text(doc_at(reply, 1))};
    if (answer.verdict == MATCH_ONE || answer.verdict == MATCH_TAKEN) {
        struct unpacker unpacker = {.rest = doc_text(doc_at(reply, 2))};
        unpack_bytes(&unpacker, HEADER_LENGTH);
        answer.target_id = unpack_id(arena, &unpacker);
        answer.sent = unpacker.rest;
    }
    return answer;
}

struct match_answer *candidates_judge(const struct candidates *candidates, struct arena *arena,
                                      const struct match_question *questions, size_t count)
{
    struct text *words = ARENA_ARRAY(arena, struct text, WORDS_A_QUESTION * count);
    for (size_t i = 0; i < count; i++) {
        struct text *word = words + WORDS_A_QUESTION * i;
        word[0] = questions[i].id;
        word[1] = text_of(arena_format(arena, "%016" PRIx64, questions[i].key));
        word[2] = doc_text(doc_integer(arena, questions[i].gone_before_us));
        word[3] = doc_text(doc_integer(arena, questions[i].doubtful_before_us));
        word[4] = questions[i].settling ? TEXT("1") : TEXT("0");
    }
    const char *name = candidates->name;
    if (!links_index_owners(candidates->links))
        return NULL;
    const struct doc *replies = redis_ask(
        candidates->redis, arena, "EVAL %s 4 @reserved:%s @keys:%s @candidates:%s @%s %s %*", judge_script, name, name,
        name, candidates->links->owners_key, candidates->links->source_type, words, WORDS_A_QUESTION * count);
    struct match_answer *answers = replies ? ARENA_ARRAY(arena, struct match_answer, count) : NULL;
    for (size_t i = 0; answers && i < count; i++)
        answers[i] = unpack_answer(arena, doc_at(replies, i));
    return answers;
}

void candidates_unreserve(const struct candidates *candidates, struct text id)
{
    redis_tell(candidates->redis, "EVAL %s 1 @reserved:%s %s/%t", unreserve_script, candidates->name,
               candidates->links->source_type, id);
}
