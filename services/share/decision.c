#include "services/share/decision.h"

enum action decide_action(const struct link *link, const struct envelope *envelope)
{
    if (envelope->version < link->version || link->state == LINK_GONE)
        return ACTION_NONE;
    if (link->state == LINK_INTENT)
        return ACTION_SETTLE;
    if (link_has_copy(link))
        return envelope->change == CHANGE_DELETED ? ACTION_DELETE : ACTION_COMPARE;
    bool is_moving = link->seat.parent_id && envelope->change != CHANGE_DELETED;
    return envelope->change == CHANGE_RECORD || is_moving ? ACTION_INSERT : ACTION_NONE;
}

struct doc *decide_updatable(struct arena *arena, const struct side *to, struct shapes shapes)
{
    struct doc *updatable = shapes.written;
    LIST_EACH (rule, &to->fields)
        if (rule->policy == FIELD_INSERT_ONLY)
            updatable = fields_independent_of(arena, to->datatype, shapes, updatable, rule->path);
    return updatable;
}

struct doc *decide_changes(struct arena *arena, const struct side *to, const struct link *link, struct shapes shapes)
{
    struct doc *updatable = decide_updatable(arena, to, shapes);
    enum blanks blanks = link->state == LINK_ADOPTED ? BLANKS_IGNORED : BLANKS_COUNT;
    return updatable ? fields_changed(arena, updatable, link->sent, blanks) : NULL;
}

bool changes_need_read(struct arena *arena, const struct side *to, struct shapes shapes, struct doc *changes)
{
    LIST_EACH (rule, &to->fields) {
        if (!changes || rule->policy != FIELD_IF_EMPTY)
            continue;
        const struct doc *others = fields_independent_of(arena, to->datatype, shapes, changes, rule->path);
        if (!others || !doc_equal(others, changes))
            return true;
    }
    return false;
}

struct doc *changes_after_read(struct arena *arena, const struct side *to, struct shapes shapes, struct doc *changes,
                               struct doc *current)
{
    LIST_EACH (rule, &to->fields) {
        bool pointless = doc_is_blank(path_get(rule->path, shapes.record));
        if (rule->policy == FIELD_IF_EMPTY && (pointless || !doc_is_blank(path_get(rule->path, current))))
            changes = fields_independent_of(arena, to->datatype, shapes, changes, rule->path);
    }
    return changes;
}

/* The fields of `values` at the places that `shape` has. */
static struct doc *at_places_of(struct arena *arena, const struct doc *shape, struct doc *values)
{
    if (!doc_is(shape, DOC_OBJECT) || !shape->length)
        return values;
    struct doc *picked = doc_object(arena, 0);
    for (uint32_t i = 0; i < shape->length; i++) {
        struct doc *value = at_places_of(arena, shape->members[i].value, doc_get(values, shape->members[i].key));
        if (value)
            doc_add(arena, picked, shape->members[i].key, value);
    }
    return picked->length ? picked : NULL;
}

struct doc *changes_ignored(struct arena *arena, struct doc *changes, struct doc *reply, struct text sent_before)
{
    struct doc *read_back = at_places_of(arena, changes, reply);
    if (!read_back)
        return NULL;
    struct doc *moved = fields_changed(arena, read_back, sent_before, BLANKS_COUNT);
    return fields_changed(arena, read_back, fields_hashes(arena, moved), BLANKS_COUNT);
}

bool change_supersedes(const struct envelope *arriving, bool was_held, const struct envelope *waiting)
{
    if (arriving->version != waiting->version)
        return arriving->version > waiting->version;
    /* Of two records the one by topic has the newer mapping; of two deletes the one that was held is approved. */
    return was_held == (arriving->change == CHANGE_DELETED);
}
