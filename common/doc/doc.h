/*
 * A JSON value in an arena: the form in which records are read, mapped and written.
 *
 * Values are exact. A number is its text, a string has a length, and NULL is "absent", which every reader accepts.
 * A doc borrows the bytes and the children that it was given, and they may be shared: change only containers that you
 * made or copied yourself.
 */
#pragma once

#include "common/base/arena.h"

enum { DOC_DEEPEST = 200 };

enum doc_kind {
    DOC_NULL,
    DOC_FALSE,
    DOC_TRUE,
    DOC_NUMBER,
    DOC_STRING,
    DOC_ARRAY,
    DOC_OBJECT,
    DOC_RAW, /* JSON text that has not been parsed, and is written as it is */
};

struct doc_member {
    struct text key;
    struct doc *value;
};

struct doc {
    enum doc_kind kind;
    uint32_t length;   /* bytes, items or members */
    uint32_t capacity; /* items or members */
    uint32_t owner;    /* who may change this container in place, or 0; see scope_own() */
    union {
        const char *bytes;
        struct doc **items;
        struct doc_member *members; /* in order; of a repeated key, the last counts */
    };
};

static inline struct doc *doc_new(struct arena *arena, enum doc_kind kind, struct text text)
{
    struct doc *doc = (struct doc *)arena_allocate(arena, sizeof *doc);
    doc->kind = kind;
    doc->length = (uint32_t)text.length;
    doc->capacity = 0;
    doc->owner = 0;
    doc->bytes = text.bytes;
    return doc;
}

struct doc *doc_null(void);
struct doc *doc_boolean(bool value);
struct doc *doc_string(struct arena *arena, struct text utf8);
struct doc *doc_number(struct arena *arena, struct text digits); /* see doc_is_number_text() */
struct doc *doc_integer(struct arena *arena, int64_t value);

/* Empty containers with room for `expected` children; they grow past that. */
struct doc *doc_array(struct arena *arena, size_t expected);
struct doc *doc_object(struct arena *arena, size_t expected);

struct doc *doc_object_of(struct arena *arena, struct doc_member *members, size_t count);

static inline bool doc_is(const struct doc *doc, enum doc_kind kind)
{
    return doc && doc->kind == kind;
}

static inline bool doc_is_container(const struct doc *doc)
{
    return doc && (doc->kind == DOC_ARRAY || doc->kind == DOC_OBJECT);
}

/* The text of a string or number, "true" or "false", or unparsed JSON. Anything else gives the empty text. */
struct text doc_text(const struct doc *doc);

/* Absent, null, "", [] or {}. */
bool doc_is_blank(const struct doc *doc);

/* "a string", "an array", "absent" and so on, for messages. */
const char *doc_kind_name(const struct doc *doc);

/* Whether JSON allows `text` as a number. */
bool doc_is_number_text(struct text text);

/* NULL unless `object` is an object with that key. */
struct doc *doc_get(const struct doc *object, struct text key);

/* Where the object keeps that key's value, until it next grows or shrinks; otherwise as doc_get(). */
struct doc **doc_slot(const struct doc *object, struct text key);

/* NULL unless `array` is an array with that index, counted from 0. */
static inline struct doc *doc_at(const struct doc *array, size_t index)
{
    return doc_is(array, DOC_ARRAY) && index < array->length ? array->items[index] : NULL;
}

void doc_push(struct arena *arena, struct doc *array, struct doc *item);

/* Replaces the key's value, or adds it last. */
void doc_set(struct arena *arena, struct doc *object, struct text key, struct doc *value);

/* Adds a member without looking for its key first. */
void doc_add(struct arena *arena, struct doc *object, struct text key, struct doc *value);

void doc_remove(struct doc *object, struct text key);

/* A container of one's own with the same children. A scalar is returned as it is. */
struct doc *doc_copy_shallow(struct arena *arena, struct doc *doc);

/* A copy that borrows nothing from the original. */
struct doc *doc_copy(struct arena *arena, const struct doc *doc);

/* `over` laid on `under`: objects are merged key by key, and anything else replaces. Changes neither. */
struct doc *doc_overlay(struct arena *arena, struct doc *under, struct doc *over);

/* Numbers are compared by their text, and the order of members does not count. */
bool doc_equal(const struct doc *left, const struct doc *right);

/* Equal docs have equal hashes. Hashes are stored, so this function must never change. */
uint64_t doc_hash(const struct doc *doc, uint64_t seed);
