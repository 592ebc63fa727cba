#include "common/workspace/landing.h"

#include "common/flow/fields.h"

/* Digits come through a change of case or type as they are. */
#define MARKER "730100173"

struct marker_search {
    struct arena *arena;
    const struct path *original;
    const struct path *found;
};

static void search(struct marker_search *state, const struct doc *doc, const char *spelling)
{
    struct error error;
    if (text_is(doc_text(doc), MARKER)) {
        const struct path *path = path_parse(state->arena, text_of(spelling), &error);
        if (path && (!state->found || path_starts_with(path, state->original)))
            state->found = path;
    }
    for (uint32_t i = 0; doc_is(doc, DOC_ARRAY) && i < doc->length; i++)
        search(state, doc->items[i], arena_format(state->arena, "%s[%u]", spelling, i + 1));
    for (uint32_t i = 0; doc_is(doc, DOC_OBJECT) && i < doc->length; i++) {
        const char *key = arena_string(state->arena, doc->members[i].key);
        const char *step = strpbrk(key, ".[") ? arena_format(state->arena, "[\"%s\"]", key)
                                              : arena_format(state->arena, "%s%s", *spelling ? "." : "", key);
        search(state, doc->members[i].value, arena_format(state->arena, "%s%s", spelling, step));
    }
}

const struct path *landing_of(struct arena *arena, const struct side *to, const struct path *model_field)
{
    if (!to->mapping || !path_has_only_keys(model_field))
        return NULL;
    struct doc *probe = path_with(arena, model_field, NULL, doc_string(arena, TEXT(MARKER)));
    struct mapping_result result = {0};
    mapping_apply(to->mapping, arena, probe, to->settings, &result);
    struct marker_search state = {arena, model_field, NULL};
    search(&state, result.target, "");
    return state.found;
}

bool landing_is_written(const struct side *to, const struct path *path, bool doubt)
{
    const struct mapping_targets *targets = mapping_targets(to->mapping);
    LIST_EACH (target, targets)
        if (path_starts_with(target->path, path) || path_starts_with(path, target->path))
            return true;
    return !targets->complete && doubt;
}

bool finding_serves(const struct finding *find, const struct paths *fields)
{
    if (!find || !find->record_paths.count)
        return false;
    LIST_EACH (searched, &find->record_paths) {
        bool matched = false;
        LIST_EACH (field, fields)
            matched = matched || (path_starts_with(*field, *searched) && path_starts_with(*searched, *field));
        if (!matched)
            return false;
    }
    return true;
}
