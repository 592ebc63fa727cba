/*
 * The second half of parsing: a walk over the tokens that checks the grammar and makes docs, without copying text.
 *
 * The last token of a container is known to be a closing bracket before the walk starts. So a token that is anything
 * else has another behind it, and the walk needs to look for the end only when it leaves a container.
 */
#include "common/base/memory.h"
#include "common/doc/json.h"
#include "common/doc/json_index.h"

#include <ctype.h>
#include <stdlib.h>

#define OFF_PATH SIZE_MAX
#define HOT static inline __attribute__((always_inline))

enum { MOST_KEPT_CHILDREN = 1 << 18 };

static const char misplaced[] = "a comma, colon, bracket or value is missing or misplaced";
static const char cut_off[] = "it is cut off, or text follows it";

/* Of all open containers. Kept between parses, so that a parse allocates only in its arena. */
static struct doc_member *children;
static size_t children_capacity;

struct walk {
    struct arena *arena;
    struct text json;
    const uint32_t *token; /* the next one, between containers */
    const uint32_t *end;
    const char *backslash; /* the next one; a string that ends before it needs no unescaping */
    size_t levels;
    const struct path *records;
    const char *problem;
};

static struct doc *refuse(struct walk *walk, const char *problem)
{
    walk->problem = problem;
    return NULL;
}

static const char *next_backslash(const struct walk *walk, const char *from)
{
    const char *end = walk->json.bytes + walk->json.length;
    const char *found = memchr(from, '\\', (size_t)(end - from));
    return found ? found : end;
}

/* Takes "\uXXXX", or gives -1. */
static long take_code_unit(struct text *rest)
{
    char digits[5] = "";
    if (rest->length < 6 || !text_starts_with(*rest, "\\u"))
        return -1;
    for (size_t i = 0; i < 4; i++)
        if (!isxdigit((unsigned char)(digits[i] = rest->bytes[2 + i])))
            return -1;
    *rest = text_after(*rest, 6);
    return strtol(digits, NULL, 16);
}

/* Takes an escape, and gives its character or -1. */
static long take_escape(struct text *rest)
{
    static const char meanings[256] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    char meaning = meanings[(unsigned char)rest->bytes[1]];
    if (meaning) {
        *rest = text_after(*rest, 2);
        return meaning;
    }
    long high = take_code_unit(rest);
    if (high < 0xD800 || high > 0xDFFF)
        return high;
    long low = high < 0xDC00 ? take_code_unit(rest) : -1;
    return low < 0xDC00 || low > 0xDFFF ? -1 : 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
}

static char *put_utf8(char *out, long character)
{
    static const unsigned char marks[] = {0, 0xC0, 0xE0, 0xF0};
    int extra = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(marks[extra] | character >> 6 * extra);
    while (extra--)
        *out++ = (char)(0x80 | (character >> 6 * extra & 0x3F));
    return out;
}

/* A text without bytes after a problem. */
static struct text unescape(struct walk *walk, struct text rest)
{
    walk->backslash = next_backslash(walk, rest.bytes + rest.length);
    char *start = arena_allocate(walk->arena, rest.length);
    char *out = start;
    for (const char *backslash; (backslash = memchr(rest.bytes, '\\', rest.length));) {
        out = mempcpy(out, rest.bytes, (size_t)(backslash - rest.bytes));
        rest = text_after(rest, (size_t)(backslash - rest.bytes));
        long character = take_escape(&rest);
        if (character < 0) {
            refuse(walk, "a string holds a bad escape");
            return (struct text){0};
        }
        out = put_utf8(out, character);
    }
    return (struct text){start, (size_t)((char *)mempcpy(out, rest.bytes, rest.length) - start)};
}

/* A token reaches to the next one, but for white space. */
HOT struct text text_of_token(const char *json, const uint32_t *token)
{
    const char *start = json + token[0];
    const char *end = json + token[1];
    while (__builtin_expect((unsigned char)end[-1] <= ' ', 0) &&
           (end[-1] == ' ' || end[-1] == '\n' || end[-1] == '\r' || end[-1] == '\t'))
        end--;
    return (struct text){start, (size_t)(end - start)};
}

HOT struct text inside_of_string(struct walk *walk, struct text token)
{
    struct text inside = {token.bytes + 1, token.length - 2};
    return __builtin_expect(walk->backslash < token.bytes + token.length, 0) ? unescape(walk, inside) : inside;
}

static struct doc *read_word(struct walk *walk, struct text token)
{
    if (text_equal(token, TEXT("null")))
        return doc_null();
    if (text_equal(token, TEXT("true")) || text_equal(token, TEXT("false")))
        return doc_boolean(token.length == strlen("true"));
    if (doc_is_number_text(token))
        return doc_new(walk->arena, DOC_NUMBER, token);
    return refuse(walk, strchr(",:]}", token.bytes[0]) ? misplaced
                                                       : "a value is neither a string, a number, true, false nor null");
}

HOT struct doc *read_scalar(struct walk *walk, struct text token)
{
    if (token.bytes[0] != '"')
        return read_word(walk, token);
    struct text inside = inside_of_string(walk, token);
    return inside.bytes ? doc_new(walk->arena, DOC_STRING, inside) : NULL;
}

/* `matched` counts the steps of `records` that lead to a container; this gives the count for one of its children. */
static size_t follow(const struct walk *walk, size_t matched, struct text key, size_t position)
{
    if (matched == OFF_PATH)
        return OFF_PATH;
    if (matched == walk->records->steps.count)
        return position ? matched + 1 : OFF_PATH;
    const struct path_step *step = &walk->records->steps.items[matched];
    return step->position == position && text_equal(step->key, key) ? matched + 1 : OFF_PATH;
}

static struct doc *read_raw(struct walk *walk)
{
    static const signed char nesting[256] = {['['] = 1, ['{'] = 1, [']'] = -1, ['}'] = -1};
    const char *json = walk->json.bytes;
    const char *start = json + *walk->token;
    const uint32_t *token = walk->token + 1;
    for (long depth = 1; depth; depth += nesting[(unsigned char)json[*token++]])
        if (token == walk->end)
            return refuse(walk, cut_off);
    walk->token = token;
    const char *end = json + token[-1] + 1;
    if (walk->backslash < end)
        walk->backslash = next_backslash(walk, end);
    return doc_new(walk->arena, DOC_RAW, (struct text){start, (size_t)(end - start)});
}

static struct doc *read_container(struct walk *walk, struct doc_member *first, size_t depth, size_t matched);

/* Reads children into `first` and onwards, up to the closing bracket. Returns how many, or -1. */
HOT ssize_t read_children(struct walk *walk, struct doc_member *first, size_t depth, size_t matched, bool object)
{
    const char *json = walk->json.bytes;
    const uint32_t *token = walk->token + 1;
    char closer = object ? '}' : ']';
    struct doc_member *child = first;
    for (bool more = json[*token] != closer; more; child++, token += more) {
        if (object && (json[token[0]] != '"' || json[token[1]] != ':'))
            return -1;
        struct text key = object ? inside_of_string(walk, text_of_token(json, token)) : TEXT("");
        token += object ? 2 : 0;
        struct doc *value;
        if (json[*token] == '{' || json[*token] == '[') {
            size_t position = object ? 0 : (size_t)(child - first) + 1;
            walk->token = token;
            value = read_container(walk, child, depth + 1, follow(walk, matched, key, position));
            token = walk->token;
            value = value && token == walk->end ? refuse(walk, cut_off) : value;
        } else {
            value = read_scalar(walk, text_of_token(json, token++));
        }
        if (!value || !key.bytes)
            return -1;
        *child = (struct doc_member){key, value};
        more = json[*token] == ',';
    }
    walk->token = token + 1;
    return json[*token] == closer ? child - first : -1;
}

static struct doc *read_container(struct walk *walk, struct doc_member *first, size_t depth, size_t matched)
{
    if (depth == DOC_DEEPEST)
        return refuse(walk, "it is nested more than 200 levels deep");
    if (depth == walk->levels || (matched != OFF_PATH && matched > walk->records->steps.count))
        return read_raw(walk);
    if (walk->json.bytes[*walk->token] == '{') {
        ssize_t count = read_children(walk, first, depth, matched, true);
        return count < 0 ? NULL : doc_object_of(walk->arena, first, (size_t)count);
    }
    ssize_t count = read_children(walk, first, depth, matched, false);
    if (count < 0)
        return NULL;
    struct doc *array = doc_array(walk->arena, (size_t)count);
    for (ssize_t i = 0; i < count; i++)
        array->items[i] = first[i].value;
    array->length = (uint32_t)count;
    return array;
}

static struct doc *read_document(struct walk *walk, struct json_index index)
{
    walk->token = index.offsets;
    walk->end = index.offsets + index.count;
    walk->backslash = next_backslash(walk, walk->json.bytes);
    char first = walk->json.bytes[walk->token[0]];
    if (first != '{' && first != '[')
        return index.count == 1 ? read_scalar(walk, text_of_token(walk->json.bytes, walk->token))
                                : refuse(walk, "it does not hold one value");
    if (walk->json.bytes[walk->end[-1]] != (first == '{' ? '}' : ']'))
        return refuse(walk, cut_off);
    if (children_capacity < index.count / 2) { /* each child takes a token, and a comma or bracket */
        free(children);
        children_capacity = index.count;
        children = memory_allocate(children_capacity * sizeof *children);
    }
    struct doc *doc = read_container(walk, children, 0, walk->records ? 0 : OFF_PATH);
    return !doc || walk->token == walk->end ? doc : refuse(walk, "text follows the value");
}

static struct doc *parse(struct arena *arena, struct text json, size_t levels, const struct path *records,
                         struct error *error)
{
    struct walk walk = {.arena = arena, .json = json, .levels = levels, .records = records, .problem = misplaced};
    struct json_index index = json_index_make(json);
    struct doc *doc = index.problem ? refuse(&walk, index.problem) : read_document(&walk, index);
    if (!doc)
        error_format(error, "not valid JSON: %s", walk.problem);
    json_index_release();
    if (children_capacity > MOST_KEPT_CHILDREN) {
        free(children);
        children = NULL;
        children_capacity = 0;
    }
    return doc;
}

struct doc *json_parse(struct arena *arena, struct text json, struct error *error)
{
    return parse(arena, json, SIZE_MAX, NULL, error);
}

struct doc *json_parse_copy(struct arena *arena, struct text json, struct error *error)
{
    char *padded = arena_allocate(arena, json.length + BUFFER_PADDING);
    if (json.length)
        memcpy(padded, json.bytes, json.length);
    return json_parse(arena, (struct text){padded, json.length}, error);
}

struct doc *json_parse_levels(struct arena *arena, struct text json, size_t levels, struct error *error)
{
    return parse(arena, json, levels, NULL, error);
}

struct doc *json_parse_page(struct arena *arena, struct text json, const struct path *records, struct error *error)
{
    static const struct path top;
    return parse(arena, json, SIZE_MAX, records ? records : &top, error);
}
