/*
 * A record as a set of fields, where a field is a leaf path or a whole array. What a target holds is remembered as one
 * 64-bit hash of path and value for each, so a changed field is one whose hash is not among them.
 *
 * These functions change no record that they are given; their results share its parts.
 */
#pragma once

#include "common/workspace/workspace.h"

/* The hashes of all fields, eight bytes each. */
struct text fields_hashes(struct arena *arena, const struct doc *record);

/* The hashes that are in both. */
struct text fields_common(struct arena *arena, struct text hashes, struct text others);

enum blanks { BLANKS_COUNT, BLANKS_IGNORED };

/* The fields whose hashes are not in `known`, in their places; NULL if there are none. */
struct doc *fields_changed(struct arena *arena, struct doc *record, struct text known, enum blanks blanks);

/* The record without what is at a path of keys, and without each object that this leaves empty, itself included. */
struct doc *fields_remove(struct arena *arena, struct doc *record, const struct path *path);

/* The record without the side's fields of that policy; NULL if that leaves nothing. */
struct doc *fields_without(struct arena *arena, struct doc *record, const struct side *side, enum field_policy policy);

/* A record as flows see it, and as its datatype's `write` maps it. */
struct shapes {
    struct doc *record, *written;
};

/* `part`, which has fields of `written`, without those that would differ if `record` had nothing at the path. */
struct doc *fields_independent_of(struct arena *arena, const struct datatype *datatype, struct shapes shapes,
                                  struct doc *part, const struct path *path);

/* The hashes of a target's record, which has been through `read`, in the shape that is written. */
struct text fields_written_hashes(struct arena *arena, const struct datatype *datatype, struct doc *record);

/* The spelling of each field's path, with commas between. */
const char *fields_names(struct arena *arena, const struct doc *record);

/* A hash of the values at `paths`, trimmed and without case; 0 if any of them is blank. */
uint64_t fields_match_key(struct doc *record, const struct paths *paths);

bool path_has_only_keys(const struct path *path);
bool path_starts_with(const struct path *path, const struct path *start);
