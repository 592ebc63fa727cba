#include "common/mapping/mapping.h"

#include "common/mapping/baseline.h"
#include "common/mapping/rule.h"
#include "common/script/hooks.h"

enum { MOST_JOINED_ERRORS = 50, USUAL_FIELDS = 16 };

struct mapping {
    const char *path;
    const struct hooks *script; /* or else rules */
    LIST_OF(struct rule) rules;
    struct settings settings;
    struct mapping_targets targets;
    uint64_t fingerprint;
};

static bool load_script(struct loader *loader, struct mapping *mapping, const char *path, const struct node *named_by)
{
    mapping->script = hooks_load(loader, path, named_by);
    if (!mapping->script)
        return false;
    mapping->fingerprint = hooks_fingerprint(mapping->script);
    if (!hooks_have(mapping->script, NULL))
        loader_problem(loader, NULL, "%s:1: a mapping must end with \"return function(source) ... end\"", path);
    return hooks_have(mapping->script, NULL);
}

static struct mapping_target target_of(const struct written_rule *rule)
{
    struct mapping_target target = {
        .path = rule->path, .node = origin_of(&rule->origin, "target"), .rule = rule->label, .source = rule->source};
    if (rule->ref) {
        target.ref_from = rule->ref->from;
        target.ref_to = rule->ref->to;
        target.ref_optional = rule->optional || rule->ref->optional;
    }
    return target;
}

static bool load_rules(struct loader *loader, struct mapping *mapping, const char *path, const struct node *named_by)
{
    const struct rule_file *file = rule_file_load(loader, path, named_by);
    if (!file)
        return false;
    mapping->settings = file->settings;
    mapping->targets.complete = true;
    LIST_EACH (setting, &file->settings)
        mapping->fingerprint += doc_hash(node_to_doc(&loader->arena, setting->fallback),
                                         text_hash(text_of(setting->origin.name), setting->type));
    LIST_EACH (written, &file->rules) {
        if (!written->enabled)
            continue;
        struct rule *rule = LIST_ADD(&loader->arena, &mapping->rules);
        *rule = rule_compile(loader, written);
        mapping->fingerprint =
            text_hash((struct text){(const char *)&rule->fingerprint, sizeof rule->fingerprint}, mapping->fingerprint);
        if (written->stage == STAGE_RULES)
            *LIST_ADD(&loader->arena, &mapping->targets) = target_of(written);
        else if (written->source && strstr(written->source->text.bytes, "targetdoc"))
            mapping->targets.complete = false;
    }
    return true;
}

const struct mapping *mapping_load(struct loader *loader, const char *path, const struct node *named_by)
{
    /* The loader drops repeated problems, so with the earlier ones in it a second load would seem to succeed. */
    __typeof__(loader->problems) earlier = loader->problems;
    loader->problems.count = 0;
    struct mapping *mapping = ARENA_NEW(&loader->arena, struct mapping);
    mapping->path = arena_string(&loader->arena, text_of(path));
    bool loaded = (baseline_is_script(path) ? load_script : load_rules)(loader, mapping, path, named_by);
    __typeof__(loader->problems) found = loader->problems;
    loader->problems = earlier;
    LIST_EACH (problem, &found)
        loader_problem(loader, NULL, "%s", *problem);
    return loaded && !found.count ? mapping : NULL;
}

const struct mapping *mapping_load_named(struct loader *loader, const char *reference, const struct node *named_by)
{
    struct error error;
    const char *path = baseline_resolve(&loader->arena, named_by ? named_by->file : NULL, reference, &error);
    if (!path)
        loader_problem(loader, named_by, "%s", error.message);
    return path ? mapping_load(loader, path, named_by) : NULL;
}

struct doc *mapping_settings(struct loader *loader, const struct mapping *mapping, const struct node *given,
                             const struct node *needed_by)
{
    return settings_resolve_open(loader, mapping ? &mapping->settings : NULL, given, needed_by);
}

static void run_script(const struct mapping *mapping, struct arena *arena, struct doc *source, struct doc *settings,
                       struct mapping_result *result)
{
    struct error error;
    struct hook_call call = {.arguments = &source, .argument_count = 1, .settings = settings};
    if (!hooks_call(mapping->script, arena, &call, &result->target, &error)) {
        *LIST_ADD(arena, &result->errors) = arena_string(arena, text_of(error.message));
        result->target = NULL;
    }
}

bool mapping_explain(const struct mapping *mapping, struct arena *arena, struct doc *source, struct doc *settings,
                     struct mapping_result *result, struct explanation *explanation)
{
    *result = (struct mapping_result){0};
    if (mapping->script) {
        run_script(mapping, arena, source, settings, result);
    } else {
        struct mapping_run run = {
            .scope = scope_open(arena, source, settings), .result = result, .explanation = explanation};
        run.scope.target = doc_object(arena, USUAL_FIELDS);
        run.scope.target->owner = run.scope.mark;
        LIST_EACH (rule, &mapping->rules)
            rule_run(rule, &run);
        result->target = run.scope.target;
    }
    if (result->target && !doc_is_container(result->target)) {
        if (result->target->kind != DOC_NULL)
            *LIST_ADD(arena, &result->errors) = arena_format(
                arena, "%s: the result must be an object or an array, or nil to skip the record, but it is %s",
                mapping->path, doc_kind_name(result->target));
        result->target = NULL;
    }
    return !result->errors.count;
}

bool mapping_apply(const struct mapping *mapping, struct arena *arena, struct doc *source, struct doc *settings,
                   struct mapping_result *result)
{
    return mapping_explain(mapping, arena, source, settings, result, NULL);
}

const char *mapping_errors(const struct mapping_result *result, struct arena *arena)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < result->errors.count && i < MOST_JOINED_ERRORS; i++)
        buffer_format(&joined, "%s%s", i ? "; " : "", result->errors.items[i]);
    if (result->errors.count > MOST_JOINED_ERRORS)
        buffer_format(&joined, "; and %zu more errors", result->errors.count - MOST_JOINED_ERRORS);
    const char *message = arena_string(arena, buffer_text(&joined));
    buffer_free(&joined);
    return message;
}

uint64_t mapping_fingerprint(const struct mapping *mapping)
{
    return mapping->fingerprint;
}

const struct mapping_targets *mapping_targets(const struct mapping *mapping)
{
    return &mapping->targets;
}

const struct node *mapping_first_ref(const struct mapping *mapping)
{
    LIST_EACH (target, &mapping->targets)
        if (target->ref_from)
            return target->node;
    return NULL;
}
