#include "common/flow/fields.h"

#include "common/base/pack.h"
#include "common/connector/reshape.h"
#include "common/functions/unicode.h"

#include <stdlib.h>

enum { HASH_SIZE = sizeof(uint64_t) };

static bool has_fields(const struct doc *doc)
{
    return doc_is(doc, DOC_OBJECT) && doc->length;
}

static void pack_hashes(struct buffer *out, const struct doc *doc, uint64_t place)
{
    if (!has_fields(doc)) {
        pack_hash(out, doc_hash(doc, place));
        return;
    }
    for (uint32_t i = 0; i < doc->length; i++)
        pack_hashes(out, doc->members[i].value, text_hash(doc->members[i].key, place));
}

struct text fields_hashes(struct arena *arena, const struct doc *record)
{
    static struct buffer hashes;
    buffer_clear(&hashes);
    pack_hashes(&hashes, record, 0);
    return arena_copy(arena, buffer_text(&hashes));
}

struct hash_set {
    uint64_t *sorted;
    size_t count;
};

static int compare_hashes(const void *left, const void *right)
{
    return (*(const uint64_t *)left > *(const uint64_t *)right) - (*(const uint64_t *)left < *(const uint64_t *)right);
}

static struct hash_set hash_set_of(struct arena *arena, struct text hashes)
{
    struct hash_set set = {arena_allocate(arena, hashes.length), hashes.length / HASH_SIZE};
    struct unpacker unpacker = {.rest = hashes};
    for (size_t i = 0; i < set.count; i++)
        set.sorted[i] = unpack_hash(&unpacker);
    qsort(set.sorted, set.count, HASH_SIZE, compare_hashes);
    return set;
}

static bool hash_set_has(const struct hash_set *set, uint64_t hash)
{
    return bsearch(&hash, set->sorted, set->count, HASH_SIZE, compare_hashes);
}

struct text fields_common(struct arena *arena, struct text hashes, struct text others)
{
    struct hash_set set = hash_set_of(arena, others);
    struct buffer common = {.bytes = arena_allocate(arena, hashes.length + 1), .capacity = hashes.length + 1};
    for (struct unpacker unpacker = {.rest = hashes}; unpacker.rest.length >= HASH_SIZE;) {
        uint64_t hash = unpack_hash(&unpacker);
        if (hash_set_has(&set, hash))
            pack_hash(&common, hash);
    }
    return buffer_text(&common);
}

static struct doc *changed_below(struct arena *arena, struct doc *doc, uint64_t place, const struct hash_set *known,
                                 enum blanks blanks)
{
    if (!has_fields(doc))
        return (blanks == BLANKS_IGNORED && doc_is_blank(doc)) || hash_set_has(known, doc_hash(doc, place)) ? NULL
                                                                                                            : doc;
    struct doc *changes = NULL;
    for (uint32_t i = 0; i < doc->length; i++) {
        struct doc_member member = doc->members[i];
        struct doc *changed = changed_below(arena, member.value, text_hash(member.key, place), known, blanks);
        if (!changed)
            continue;
        changes = changes ? changes : doc_object(arena, 1);
        doc_add(arena, changes, member.key, changed);
    }
    return changes;
}

struct doc *fields_changed(struct arena *arena, struct doc *record, struct text known, enum blanks blanks)
{
    if (doc_is(record, DOC_OBJECT) && !record->length)
        return NULL;
    struct hash_set set = hash_set_of(arena, known);
    return changed_below(arena, record, 0, &set, blanks);
}

static struct doc *removed_below(struct arena *arena, struct doc *doc, const struct path *path, size_t step)
{
    if (step == path->steps.count)
        return NULL;
    struct text key = path->steps.items[step].key;
    struct doc *child = removed_below(arena, doc_get(doc, key), path, step + 1);
    if (child == doc_get(doc, key))
        return doc;
    struct doc *copy = doc_copy_shallow(arena, doc);
    if (child)
        doc_set(arena, copy, key, child);
    else
        doc_remove(copy, key);
    return copy->length ? copy : NULL;
}

struct doc *fields_remove(struct arena *arena, struct doc *record, const struct path *path)
{
    return removed_below(arena, record, path, 0);
}

struct doc *fields_without(struct arena *arena, struct doc *record, const struct side *side, enum field_policy policy)
{
    LIST_EACH (rule, &side->fields)
        if (rule->policy == policy)
            record = fields_remove(arena, record, rule->path);
    return record;
}

struct doc *fields_independent_of(struct arena *arena, const struct datatype *datatype, struct shapes shapes,
                                  struct doc *part, const struct path *path)
{
    if (!part || !path_get(path, shapes.record))
        return part;
    if (!datatype->write.mapping)
        return fields_remove(arena, part, path);
    struct doc *rest = fields_remove(arena, shapes.record, path);
    struct text independent = fields_written_hashes(arena, datatype, rest ? rest : doc_object(arena, 0));
    struct doc *dependent = fields_changed(arena, shapes.written, independent, BLANKS_COUNT);
    return dependent ? fields_changed(arena, part, fields_hashes(arena, dependent), BLANKS_COUNT) : part;
}

struct text fields_written_hashes(struct arena *arena, const struct datatype *datatype, struct doc *record)
{
    const struct doc *written = reshaping_try(&datatype->write, arena, record);
    return written ? fields_hashes(arena, written) : TEXT("");
}

static void append_names(struct buffer *names, struct buffer *place, const struct doc *doc)
{
    size_t length = place->length;
    if (!has_fields(doc))
        buffer_format(names, "%s%s", names->length ? ", " : "", buffer_string(place));
    for (uint32_t i = 0; has_fields(doc) && i < doc->length; i++) {
        buffer_format(place, "%s%.*s", length ? "." : "", TEXT_ARGUMENTS(doc->members[i].key));
        append_names(names, place, doc->members[i].value);
        place->length = length;
    }
}

const char *fields_names(struct arena *arena, const struct doc *record)
{
    struct buffer names = {0};
    struct buffer place = {0};
    append_names(&names, &place, record);
    const char *string = arena_string(arena, buffer_text(&names));
    buffer_free(&names);
    buffer_free(&place);
    return string;
}

uint64_t fields_match_key(struct doc *record, const struct paths *paths)
{
    static struct buffer folded;
    uint64_t key = 0;
    LIST_EACH (path, paths) {
        const struct doc *value = path_get(*path, record);
        bool container = doc_is(value, DOC_ARRAY) || doc_is(value, DOC_OBJECT);
        buffer_clear(&folded);
        unicode_fold(&folded, unicode_trim(doc_text(value)));
        if (container ? doc_is_blank(value) : !folded.length)
            return 0;
        key = (container ? doc_hash(value, key) : text_hash(buffer_text(&folded), key)) | 1;
    }
    return key;
}

bool path_has_only_keys(const struct path *path)
{
    LIST_EACH (step, &path->steps)
        if (step->position || step->iterates)
            return false;
    return true;
}

bool path_starts_with(const struct path *path, const struct path *start)
{
    for (size_t i = 0; i < start->steps.count; i++)
        if (i == path->steps.count || !text_equal(path->steps.items[i].key, start->steps.items[i].key))
            return false;
    return true;
}
