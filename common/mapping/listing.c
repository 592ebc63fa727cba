#include "common/mapping/listing.h"

#include "common/mapping/baseline.h"
#include "common/mapping/rule.h"

static struct listed_rule list_rule(struct loader *loader, const struct written_rule *written)
{
    struct arena *arena = &loader->arena;
    struct listed_rule rule = {.written = written,
                               .target = written->target ? written->target : written->label,
                               .keys = node_to_doc(arena, written->origin.node),
                               .tables = written->enabled ? rule_compile(loader, written).tables_fingerprint : 0};
    if (!written->target)
        rule.keys = doc_object_of(arena, &(struct doc_member){TEXT("source"), rule.keys}, 1);
    return rule;
}

struct listing listing_load(struct loader *loader, const char *reference)
{
    struct listing listing = {.settings = doc_object(&loader->arena, 0)};
    struct error error;
    const char *path = baseline_resolve(&loader->arena, NULL, reference, &error);
    if (path && baseline_is_script(path))
        error_format(&error, "%s is a script, which has no rules", path);
    if (!path || baseline_is_script(path)) {
        loader_problem(loader, NULL, "%s", error.message);
        return listing;
    }
    const struct rule_file *file = rule_file_load(loader, path, NULL);
    if (!file)
        return listing;
    LIST_EACH (written, &file->rules)
        *LIST_ADD(&loader->arena, &listing.rules) = list_rule(loader, written);
    LIST_EACH (setting, &file->settings)
        doc_set(&loader->arena, listing.settings, text_of(setting->origin.name),
                node_to_doc(&loader->arena, setting->origin.node));
    return listing;
}

static bool same_place(const struct written_rule *one, const struct written_rule *other)
{
    return one->stage == other->stage && (one->stage != STAGE_RULES || path_equal(one->path, other->path));
}

/* Without what pairing has compared, or what only repeats a default. */
static struct doc *telling_keys(struct arena *arena, const struct listed_rule *rule)
{
    struct doc *keys = doc_copy_shallow(arena, rule->keys);
    doc_remove(keys, TEXT("target"));
    if (rule->written->enabled)
        doc_remove(keys, TEXT("enabled"));
    return keys;
}

/* For each rule of `after`, its partner in `before` or NULL. Marks the partners in `taken`. */
static const struct listed_rule **pair_rules(struct arena *arena, const struct listing *before,
                                             const struct listing *after, bool *taken)
{
    const struct listed_rule **partners = ARENA_ARRAY(arena, const struct listed_rule *, after->rules.count);
    for (size_t i = 0; i < after->rules.count; i++) {
        for (size_t j = 0; j < before->rules.count && !partners[i]; j++) {
            if (!taken[j] && same_place(before->rules.items[j].written, after->rules.items[i].written)) {
                partners[i] = &before->rules.items[j];
                taken[j] = true;
            }
        }
    }
    return partners;
}

/* The longest run of partners that kept their order has stayed; the others have moved. */
static bool *find_stayers(struct arena *arena, const struct listed_rule **partners, size_t count)
{
    size_t *run_from = ARENA_ARRAY(arena, size_t, count);
    size_t longest = 0;
    for (size_t i = count; i--;) {
        for (size_t j = i + 1; j < count && partners[i]; j++)
            if (partners[j] && partners[j] > partners[i] && run_from[j] > run_from[i])
                run_from[i] = run_from[j];
        run_from[i] += partners[i] != NULL;
        longest = run_from[i] > longest ? run_from[i] : longest;
    }
    bool *stayed = ARENA_ARRAY(arena, bool, count);
    const struct listed_rule *last = NULL;
    for (size_t i = 0; i < count && longest; i++) {
        stayed[i] = run_from[i] == longest && (!last || partners[i] > last);
        last = stayed[i] ? partners[i] : last;
        longest -= stayed[i];
    }
    return stayed;
}

static void compare_settings(struct arena *arena, struct doc *before, struct doc *after,
                             struct listing_changes *changes)
{
    const struct doc *all = doc_overlay(arena, before, after);
    for (uint32_t i = 0; i < all->length; i++) {
        struct text name = all->members[i].key;
        struct listing_change change = {.before = doc_get(before, name), .after = doc_get(after, name)};
        change.change = !change.before ? "added" : !change.after ? "removed" : "changed";
        change.target = arena_format(arena, "settings.%.*s", TEXT_ARGUMENTS(name));
        if (!doc_equal(change.before, change.after))
            *LIST_ADD(arena, changes) = change;
    }
}

struct listing_changes listing_compare(struct arena *arena, const struct listing *before, const struct listing *after)
{
    struct listing_changes changes = {0};
    compare_settings(arena, before->settings, after->settings, &changes);
    bool *taken = ARENA_ARRAY(arena, bool, before->rules.count);
    const struct listed_rule **partners = pair_rules(arena, before, after, taken);
    const bool *stayed = find_stayers(arena, partners, after->rules.count);
    for (size_t i = 0; i < before->rules.count; i++)
        if (!taken[i])
            *LIST_ADD(arena, &changes) = (struct listing_change){
                "removed", before->rules.items[i].target, .before = telling_keys(arena, &before->rules.items[i])};
    for (size_t i = 0; i < after->rules.count; i++) {
        const struct listed_rule *rule = &after->rules.items[i];
        const struct listed_rule *old = partners[i];
        struct listing_change change = {.target = rule->target,
                                        .before = old ? telling_keys(arena, old) : NULL,
                                        .after = telling_keys(arena, rule),
                                        .table_changed =
                                            old && old->tables && rule->tables && old->tables != rule->tables};
        bool changed = change.table_changed || !doc_equal(change.before, change.after);
        change.change = !old ? "added" : changed ? "changed" : "moved";
        if (changed || !stayed[i])
            *LIST_ADD(arena, &changes) = change;
    }
    return changes;
}
