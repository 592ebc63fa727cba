#include "common/doc/doc.h"

#include "common/base/buffer.h"

#include <sys/param.h>

/*
 * An object with room for more members than this has a hash index right behind them: twice as many slots as members,
 * each holding a member's position plus one. Its capacity is then a power of two.
 */
enum { LARGEST_UNINDEXED = 64, FIRST_CAPACITY = 4 };

struct doc *doc_null(void)
{
    static struct doc null = {.kind = DOC_NULL};
    return &null;
}

struct doc *doc_boolean(bool value)
{
    static struct doc booleans[] = {{.kind = DOC_FALSE, .length = 5, .bytes = "false"},
                                    {.kind = DOC_TRUE, .length = 4, .bytes = "true"}};
    return &booleans[value];
}

struct doc *doc_string(struct arena *arena, struct text utf8)
{
    return doc_new(arena, DOC_STRING, utf8);
}

struct doc *doc_number(struct arena *arena, struct text digits)
{
    return doc_new(arena, DOC_NUMBER, digits);
}

struct doc *doc_integer(struct arena *arena, int64_t value)
{
    enum { ROOM = 24 };
    struct buffer digits = {.bytes = arena_allocate(arena, ROOM), .capacity = ROOM};
    buffer_append_integer(&digits, value);
    return doc_number(arena, buffer_text(&digits));
}

struct text doc_text(const struct doc *doc)
{
    bool has_text = doc && doc->kind != DOC_ARRAY && doc->kind != DOC_OBJECT;
    return has_text ? (struct text){doc->bytes, doc->length} : (struct text){0};
}

bool doc_is_blank(const struct doc *doc)
{
    return !doc || doc->length == 0;
}

const char *doc_kind_name(const struct doc *doc)
{
    static const char *const names[] = {
        [DOC_NULL] = "null",       [DOC_FALSE] = "a boolean", [DOC_TRUE] = "a boolean",   [DOC_NUMBER] = "a number",
        [DOC_STRING] = "a string", [DOC_ARRAY] = "an array",  [DOC_OBJECT] = "an object", [DOC_RAW] = "JSON",
    };
    return doc ? names[doc->kind] : "absent";
}

static bool skip_digits(const char **at, const char *end)
{
    const char *start = *at;
    while (*at < end && **at >= '0' && **at <= '9')
        ++*at;
    return *at > start;
}

static bool skip_either(const char **at, const char *end, char one, char other)
{
    bool found = *at < end && (**at == one || **at == other);
    *at += found;
    return found;
}

bool doc_is_number_text(struct text text)
{
    if (!text.length)
        return false;
    const char *at = text.bytes;
    const char *end = at + text.length;
    skip_either(&at, end, '-', '-');
    if (!skip_either(&at, end, '0', '0') && !skip_digits(&at, end))
        return false;
    if (skip_either(&at, end, '.', '.') && !skip_digits(&at, end))
        return false;
    if (!skip_either(&at, end, 'e', 'E'))
        return at == end;
    skip_either(&at, end, '+', '-');
    return skip_digits(&at, end) && at == end;
}

static void reserve_items(struct arena *arena, struct doc *array, size_t capacity)
{
    struct doc **items = arena_allocate(arena, capacity * sizeof(struct doc *));
    array->items = array->length ? memcpy(items, array->items, array->length * sizeof(struct doc *)) : items;
    array->capacity = (uint32_t)capacity;
}

struct doc *doc_array(struct arena *arena, size_t expected)
{
    struct doc *array = doc_new(arena, DOC_ARRAY, (struct text){0});
    reserve_items(arena, array, expected);
    return array;
}

void doc_push(struct arena *arena, struct doc *array, struct doc *item)
{
    if (array->length == array->capacity)
        reserve_items(arena, array, MAX((size_t)array->capacity * 2, FIRST_CAPACITY));
    array->items[array->length++] = item;
}

static bool is_indexed(const struct doc *object)
{
    return object->capacity > LARGEST_UNINDEXED;
}

static uint32_t *index_slot(const struct doc *object, struct text key)
{
    uint32_t *slots = (uint32_t *)(object->members + object->capacity);
    size_t mask = (size_t)object->capacity * 2 - 1;
    size_t i = text_hash(key, 0) & mask;
    while (slots[i] && !text_equal(object->members[slots[i] - 1].key, key))
        i = (i + 1) & mask;
    return &slots[i];
}

static void rebuild_index(struct doc *object)
{
    memset(object->members + object->capacity, 0, 2 * sizeof(uint32_t) * object->capacity);
    for (uint32_t i = 0; i < object->length; i++)
        *index_slot(object, object->members[i].key) = i + 1;
}

static inline void reserve_members(struct arena *arena, struct doc *object, size_t capacity)
{
    size_t member_size = sizeof(struct doc_member);
    if (capacity > LARGEST_UNINDEXED) {
        capacity = (size_t)1 << (64 - __builtin_clzll(capacity - 1));
        member_size += 2 * sizeof(uint32_t);
    }
    struct doc_member *members = arena_allocate(arena, capacity * member_size);
    object->members = object->length ? memcpy(members, object->members, object->length * sizeof *members) : members;
    object->capacity = (uint32_t)capacity;
    if (is_indexed(object))
        rebuild_index(object);
}

struct doc *doc_object_of(struct arena *arena, struct doc_member *members, size_t count)
{
    struct doc *object = doc_new(arena, DOC_OBJECT, (struct text){0});
    object->members = members;
    object->length = (uint32_t)count;
    reserve_members(arena, object, count);
    return object;
}

struct doc *doc_object(struct arena *arena, size_t expected)
{
    struct doc *object = doc_new(arena, DOC_OBJECT, (struct text){0});
    reserve_members(arena, object, expected);
    return object;
}

/* Keys are short, so a few overlapping loads beat a call to memcmp(). */
static inline bool same_bytes(const char *left, const char *right, size_t length)
{
    if (length > 16)
        return memcmp(left, right, length) == 0;
    if (length >= 8)
        return memcmp(left, right, 8) == 0 && memcmp(left + length - 8, right + length - 8, 8) == 0;
    if (length >= 4)
        return memcmp(left, right, 4) == 0 && memcmp(left + length - 4, right + length - 4, 4) == 0;
    return !length ||
           (left[0] == right[0] && left[length / 2] == right[length / 2] && left[length - 1] == right[length - 1]);
}

static inline struct doc_member *find_member(const struct doc *object, struct text key)
{
    if (is_indexed(object)) {
        uint32_t position = *index_slot(object, key);
        return position ? &object->members[position - 1] : NULL;
    }
    for (struct doc_member *member = object->members + object->length; member != object->members;)
        if ((--member)->key.length == key.length && same_bytes(member->key.bytes, key.bytes, key.length))
            return member;
    return NULL;
}

struct doc *doc_get(const struct doc *object, struct text key)
{
    const struct doc_member *member = doc_is(object, DOC_OBJECT) ? find_member(object, key) : NULL;
    return member ? member->value : NULL;
}

struct doc **doc_slot(const struct doc *object, struct text key)
{
    struct doc_member *member = doc_is(object, DOC_OBJECT) ? find_member(object, key) : NULL;
    return member ? &member->value : NULL;
}

void doc_add(struct arena *arena, struct doc *object, struct text key, struct doc *value)
{
    if (object->length == object->capacity)
        reserve_members(arena, object, MAX((size_t)object->capacity * 2, FIRST_CAPACITY));
    object->members[object->length++] = (struct doc_member){key, value};
    if (is_indexed(object))
        *index_slot(object, key) = object->length;
}

void doc_set(struct arena *arena, struct doc *object, struct text key, struct doc *value)
{
    struct doc_member *member = find_member(object, key);
    if (member)
        member->value = value;
    else
        doc_add(arena, object, key, value);
}

void doc_remove(struct doc *object, struct text key)
{
    if (!find_member(object, key))
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < object->length; i++)
        if (!text_equal(object->members[i].key, key))
            object->members[kept++] = object->members[i];
    object->length = kept;
    if (is_indexed(object))
        rebuild_index(object);
}

struct doc *doc_copy_shallow(struct arena *arena, struct doc *doc)
{
    if (!doc_is(doc, DOC_ARRAY) && !doc_is(doc, DOC_OBJECT))
        return doc;
    struct doc *copy = memcpy(arena_allocate(arena, sizeof *copy), doc, sizeof *copy);
    copy->owner = 0;
    (doc->kind == DOC_ARRAY ? reserve_items : reserve_members)(arena, copy, doc->length);
    return copy;
}
