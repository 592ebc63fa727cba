/* What a change needs, given what is known of its copy in the target. */
#pragma once

#include "common/bus/envelope.h"
#include "common/flow/fields.h"
#include "common/state/links.h"

enum action {
    ACTION_NONE,
    ACTION_INSERT,  /* unless the target turns out to have the record */
    ACTION_SETTLE,  /* an earlier insert may or may not have been done */
    ACTION_COMPARE, /* see decide_changes() */
    ACTION_DELETE,
};

enum action decide_action(const struct link *link, const struct envelope *envelope);

/* The written fields that do not follow from an `insert_only` one; NULL if there are none. */
struct doc *decide_updatable(struct arena *arena, const struct side *to, struct shapes shapes);

/* The fields to write to the copy; NULL if there are none. */
struct doc *decide_changes(struct arena *arena, const struct side *to, const struct link *link, struct shapes shapes);

/* Whether the changes touch a field that is only written where the target has nothing. */
bool changes_need_read(struct arena *arena, const struct side *to, struct shapes shapes, struct doc *changes);

/* The changes without such fields where `current`, the target's record, has a value; NULL if none are left. */
struct doc *changes_after_read(struct arena *arena, const struct side *to, struct shapes shapes, struct doc *changes,
                               struct doc *current);

/* Those of the changes that the target's reply shows with the value that they had before; NULL if none. */
struct doc *changes_ignored(struct arena *arena, struct doc *changes, struct doc *reply, struct text sent_before);

/* Whether a change that arrives takes the place of one for the same record that is not yet written. */
bool change_supersedes(const struct envelope *arriving, bool was_held, const struct envelope *waiting);
