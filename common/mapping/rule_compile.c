#include "common/base/file.h"
#include "common/doc/json.h"
#include "common/mapping/rule.h"
#include "common/tables/decision.h"
#include "common/tables/lookup.h"

enum { LAST_FIXED_POSITION = 10000 };

static const struct node *place_of(const struct rule *rule, const char *key)
{
    return origin_of(&rule->written->origin, key);
}

/* YAML reads 0450 as a number, but with `type: string` its zero is meant. */
static struct doc *constant_of(struct arena *arena, const struct rule *rule, const struct node *node)
{
    bool as_written = node && node->kind == NODE_NUMBER && rule->written->type == CONVERT_TO_STRING;
    return as_written ? doc_string(arena, node->text) : node_to_doc(arena, node);
}

static const struct doc *read_inline_lookup(struct loader *loader, const struct rule *rule, const struct node *map)
{
    struct doc *values = doc_object(&loader->arena, map->children.count);
    LIST_EACH (child, &map->children) {
        struct text key = text_after(text_of(child->key), child->key[0] == '_');
        if (doc_get(values, key))
            loader_problem(loader, child, "the lookup has the key \"%s\" twice, once with an underscore", key.bytes);
        doc_add(&loader->arena, values, key, constant_of(&loader->arena, rule, child));
    }
    return values;
}

static void compile_lookup(struct loader *loader, struct rule *rule)
{
    const struct node *node = rule->written->lookup;
    if (node->kind == NODE_MAP)
        rule->inline_lookup = read_inline_lookup(loader, rule, node);
    else if (node->kind == NODE_STRING)
        rule->table_lookup = lookup_load(loader, file_beside(&loader->arena, node->file, node->text.bytes), node);
    else
        loader_problem(loader, node, "\"lookup\" must be a map of keys and values, or the path of a CSV file");
    if (rule->table_lookup)
        rule->tables_fingerprint += lookup_fingerprint(rule->table_lookup);
}

static void compile_decision(struct loader *loader, struct rule *rule)
{
    const struct node *place = place_of(rule, "decide");
    rule->decision = decision_load(loader, rule->written->decide, place);
    if (!rule->decision)
        return;
    rule->tables_fingerprint += decision_fingerprint(rule->decision) * 3;
    size_t count = decision_input_count(rule->decision);
    rule->inputs = ARENA_ARRAY(&loader->arena, const struct formula *, count);
    for (size_t i = 0; i < count; i++) {
        const char *header = decision_input(rule->decision, i);
        struct node column = {.kind = NODE_STRING, .text = text_of(header), .file = place->file, .line = place->line};
        size_t first_problem = loader->problems.count;
        rule->inputs[i] = formula_compile(loader, &column, &rule->ranges);
        rule_claim_problems(loader,
                            arena_format(&loader->arena, "the column \"%s\" of %s", header, rule->written->decide),
                            first_problem);
    }
}

/* The iterators that the arrays of `iterator` use themselves. False if no array has it. */
static bool find_needs(const struct rule *rule, int iterator, unsigned *needs)
{
    bool found = false;
    *needs = 0;
    LIST_EACH (range, &rule->ranges.list) {
        found = found || range->iterator == iterator;
        *needs |= range->iterator == iterator ? range->needs : 0;
    }
    return found;
}

/* In `source: $0, target: lines[$0].number` the source has no array, so the one that earlier rules wrote serves. */
static void iterate_target(struct loader *loader, struct rule *rule)
{
    struct buffer spelling = {0};
    buffer_append_string(&spelling, "targetdoc");
    LIST_EACH (step, &rule->written->path->steps) {
        unsigned needs = 0;
        if (step->iterates || step->position) {
            path_write_step(&spelling, step);
        } else {
            buffer_append_byte(&spelling, '[');
            json_write_string(&spelling, step->key);
            buffer_append_byte(&spelling, ']');
        }
        if (!step->iterates || !(rule->ranges.iterators & 1U << step->iterator) ||
            find_needs(rule, step->iterator, &needs))
            continue;
        struct node array = *place_of(rule, "target");
        array.text = arena_copy(&loader->arena, buffer_text(&spelling));
        formula_compile(loader, &array, &rule->ranges);
    }
    buffer_free(&spelling);
}

/* Adds a loop for the target's first iterator that is still without one, and can have one. */
static bool add_loop(struct arena *arena, struct rule *rule, unsigned *looped)
{
    const struct path *target = rule->written->path;
    bool placed = true;
    for (size_t i = 0; i < target->steps.count; i++) {
        const struct path_step *step = &target->steps.items[i];
        unsigned needs = 0;
        if (!step->iterates || *looped & 1U << step->iterator)
            continue;
        if (find_needs(rule, step->iterator, &needs) && !(needs & ~*looped)) {
            *LIST_ADD(arena, &rule->loops) = (struct rule_loop){step->iterator, i, placed};
            *looped |= 1U << step->iterator;
            return true;
        }
        placed = false;
    }
    return false;
}

static void compile_loops(struct loader *loader, struct rule *rule)
{
    const struct node *place = place_of(rule, "target");
    unsigned in_source = rule->ranges.iterators;
    unsigned in_target = 0;
    LIST_EACH (step, &rule->written->path->steps) {
        in_target |= step->iterates ? 1U << step->iterator : 0;
        if (step->position > LAST_FIXED_POSITION)
            loader_problem(loader, place, "a position in a target can be at most %d", LAST_FIXED_POSITION);
    }
    iterate_target(loader, rule);
    unsigned looped = 0;
    while (add_loop(&loader->arena, rule, &looped))
        continue;
    if (in_target & ~in_source)
        loader_problem(loader, place, "the iterator $%d is in the target, so it must be in the source too",
                       __builtin_ctz(in_target & ~in_source));
    else if (in_source & ~in_target)
        loader_problem(loader, place,
                       "the iterator $%d is in the source, so it must be in the target too; "
                       "[1] takes the first item, and sum() or join() make one value of them all",
                       __builtin_ctz(in_source & ~in_target));
    else if (looped != in_target)
        loader_problem(loader, place, "the iterator $%d needs an array of its own in the source, as in a[$0].b[$1]",
                       __builtin_ctz(in_target & ~looped));
}

static void check_keys(struct loader *loader, const struct rule *rule)
{
    const struct written_rule *written = rule->written;
    const struct node *ref = place_of(rule, "ref");
    if (written->source && written->decide)
        loader_problem(loader, written->source, "\"decide\" takes the place of \"source\", so give only one");
    if (!written->source && !written->decide && !rule->if_null)
        loader_problem(loader, written->origin.node, "it needs \"source\", \"decide\" or \"default\"");
    else if (written->force && !rule->if_null)
        loader_problem(loader, place_of(rule, "force"), "\"force\" needs a \"default\" to write");
    if (written->ref && ref->kind == NODE_MAP && !written->ref->to)
        loader_problem(loader, ref, "a reference needs \"to\" beside \"from\"");
    if (written->optional && !written->ref)
        loader_problem(loader, place_of(rule, "optional"), "\"optional\" belongs with \"ref\"");
}

static void compile_writing_rule(struct loader *loader, struct rule *rule)
{
    const struct written_rule *written = rule->written;
    size_t first_problem = loader->problems.count;
    rule->if_null = constant_of(&loader->arena, rule, written->if_null ? written->if_null : written->if_absent);
    rule->if_absent = written->if_absent ? constant_of(&loader->arena, rule, written->if_absent) : rule->if_null;
    check_keys(loader, rule);
    if (written->source)
        rule->source = formula_compile(loader, written->source, &rule->ranges);
    else if (written->decide)
        compile_decision(loader, rule);
    if (written->path && loader->problems.count == first_problem)
        compile_loops(loader, rule);
    if (written->lookup)
        compile_lookup(loader, rule);
}

/* Of what the rule does, so without its name. Tables count by their cells. */
static uint64_t fingerprint_of(struct arena *arena, const struct rule *rule)
{
    struct doc *keys = node_to_doc(arena, rule->written->origin.node);
    if (keys->kind == DOC_OBJECT) {
        doc_remove(keys, TEXT("name"));
        doc_remove(keys, TEXT("enabled"));
    }
    return doc_hash(keys, rule->tables_fingerprint + rule->written->stage);
}

struct rule rule_compile(struct loader *loader, const struct written_rule *written)
{
    struct rule rule = {.written = written};
    size_t first_problem = loader->problems.count;
    if (written->stage == STAGE_RULES)
        compile_writing_rule(loader, &rule);
    else if (written->source)
        rule.source = formula_compile_statements(loader, written->source);
    else
        loader_problem(loader, written->origin.node, "it needs \"source\", with the Lua to run");
    rule_claim_problems(loader, written->label, first_problem);
    rule.fingerprint = fingerprint_of(&loader->arena, &rule);
    return rule;
}
