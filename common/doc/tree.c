/* The functions of doc.h that walk a whole value. */
#include "common/doc/doc.h"

struct doc *doc_copy(struct arena *arena, const struct doc *doc)
{
    if (!doc)
        return NULL;
    if (doc->kind == DOC_ARRAY) {
        struct doc *array = doc_array(arena, doc->length);
        for (uint32_t i = 0; i < doc->length; i++)
            doc_push(arena, array, doc_copy(arena, doc->items[i]));
        return array;
    }
    if (doc->kind == DOC_OBJECT) {
        struct doc *object = doc_object(arena, doc->length);
        for (uint32_t i = 0; i < doc->length; i++)
            doc_add(arena, object, arena_copy(arena, doc->members[i].key), doc_copy(arena, doc->members[i].value));
        return object;
    }
    return doc_new(arena, doc->kind, arena_copy(arena, doc_text(doc)));
}

struct doc *doc_overlay(struct arena *arena, struct doc *under, struct doc *over)
{
    if (!doc_is(under, DOC_OBJECT) || !doc_is(over, DOC_OBJECT))
        return over ? over : under;
    struct doc *merged = doc_copy_shallow(arena, under);
    for (uint32_t i = 0; i < over->length; i++) {
        struct doc_member member = over->members[i];
        doc_set(arena, merged, member.key, doc_overlay(arena, doc_get(merged, member.key), member.value));
    }
    return merged;
}

bool doc_equal(const struct doc *left, const struct doc *right)
{
    if (!left || !right || left->kind != right->kind || left->length != right->length)
        return left == right;
    if (left->kind != DOC_ARRAY && left->kind != DOC_OBJECT)
        return text_equal(doc_text(left), doc_text(right));
    for (uint32_t i = 0; i < left->length; i++) {
        bool same = left->kind == DOC_ARRAY ? doc_equal(left->items[i], right->items[i])
                                            : doc_equal(left->members[i].value, doc_get(right, left->members[i].key));
        if (!same)
            return false;
    }
    return true;
}

uint64_t doc_hash(const struct doc *doc, uint64_t seed)
{
    if (!doc)
        return seed;
    seed += (doc->kind + 1) * UINT64_C(0x9E3779B97F4A7C15);
    if (doc->kind != DOC_ARRAY && doc->kind != DOC_OBJECT)
        return text_hash(doc_text(doc), seed);
    uint64_t children = doc->length;
    for (uint32_t i = 0; i < doc->length; i++) {
        if (doc->kind == DOC_ARRAY)
            children = doc_hash(doc->items[i], children);
        else /* a sum, which is the same in any order */
            children += doc_hash(doc->members[i].value, text_hash(doc->members[i].key, 0));
    }
    return text_hash((struct text){(const char *)&children, sizeof children}, seed);
}
