#include "common/mapping/rule.h"
#include "common/tables/decision.h"
#include "common/tables/lookup.h"

enum { USUAL_MEMBERS = 8 };

/* One rule at work on one record. */
struct turn {
    const struct rule *rule;
    struct mapping_run *run;
    struct scope *scope;
    struct explained_step *step; /* while explaining */
    bool stopped;
    struct error error;
};

static size_t position_of(const struct turn *turn, const struct path_step *step)
{
    return step->iterates ? turn->run->cursor.positions[step->iterator] : step->position;
}

/* The target, with the positions of the first `depth` loops in it. */
static const char *spell_target(const struct turn *turn, size_t depth)
{
    const struct written_rule *written = turn->rule->written;
    if (written->stage != STAGE_RULES)
        return written->stage == STAGE_PRE ? "pre" : "post";
    struct buffer spelling = {0};
    LIST_EACH (step, &written->path->steps) {
        struct path_step filled = *step;
        for (size_t i = 0; i < depth && step->iterates; i++)
            if (turn->rule->loops.items[i].iterator == step->iterator)
                filled = (struct path_step){.position = position_of(turn, step)};
        path_write_step(&spelling, &filled);
    }
    const char *string = arena_string(turn->scope->arena, spelling.length ? buffer_text(&spelling) : TEXT("."));
    buffer_free(&spelling);
    return string;
}

static void begin_step(struct turn *turn, size_t depth)
{
    const struct written_rule *written = turn->rule->written;
    struct arena *arena = turn->scope->arena;
    turn->scope->reads = doc_object(arena, 0);
    turn->step = LIST_ADD(arena, turn->run->explanation);
    *turn->step = (struct explained_step){.rule = written->origin.node,
                                          .name = written->name,
                                          .source = written->source ? written->source->text.bytes : written->decide,
                                          .target = spell_target(turn, depth),
                                          .is_script = written->stage != STAGE_RULES,
                                          .fields = turn->scope->reads};
}

static void remark(struct turn *turn, const char *words)
{
    if (!turn->step)
        return;
    const char *earlier = turn->step->remark;
    turn->step->remark = earlier ? arena_format(turn->scope->arena, "%s, %s", earlier, words) : words;
}

static void report(struct turn *turn, size_t depth)
{
    struct arena *arena = turn->scope->arena;
    const struct written_rule *written = turn->rule->written;
    const char *item = depth ? arena_format(arena, "at %s, ", spell_target(turn, depth)) : "";
    *LIST_ADD(arena, &turn->run->result->errors) =
        arena_format(arena, "%s:%d: %s: %s%s", written->origin.node->file, written->origin.node->line, written->label,
                     item, turn->error.message);
    if (turn->step)
        turn->step->error = arena_string(arena, text_of(turn->error.message));
    turn->stopped = turn->scope->over_limit;
}

/* Makes `*slot` a container of the scope's own. Whatever else is there is replaced: the last rule wins. */
static struct doc *container_in(struct scope *scope, struct doc **slot, enum doc_kind kind, size_t expected)
{
    if (doc_is(*slot, kind))
        return *slot = scope_own(scope, *slot);
    *slot = (kind == DOC_ARRAY ? doc_array : doc_object)(scope->arena, expected);
    (*slot)->owner = scope->mark;
    return *slot;
}

/* The place that the target's first `count` steps lead to, with all that is missing on the way made. */
static struct doc **make_slot(struct turn *turn, size_t count)
{
    struct scope *scope = turn->scope;
    const struct path_step *step = turn->rule->written->path->steps.items;
    struct doc **slot = &scope->target;
    for (; count--; step++) {
        size_t position = position_of(turn, step);
        struct doc *container = container_in(scope, slot, position ? DOC_ARRAY : DOC_OBJECT, USUAL_MEMBERS);
        if (position) {
            while (container->length < position)
                doc_push(scope->arena, container, doc_null());
            slot = &container->items[position - 1];
        } else if (!(slot = doc_slot(container, step->key))) {
            doc_add(scope->arena, container, step->key, doc_null());
            slot = &container->members[container->length - 1].value;
        }
    }
    return slot;
}

static bool decide(struct turn *turn, struct doc **value)
{
    const struct rule *rule = turn->rule;
    struct doc *inputs[DECISION_MOST_INPUTS];
    for (size_t i = 0; i < decision_input_count(rule->decision); i++) {
        if (!formula_evaluate(rule->inputs[i], turn->scope, &turn->run->cursor, &inputs[i], &turn->error))
            return false;
        if (turn->step && inputs[i])
            doc_set(turn->scope->arena, turn->step->fields, text_of(decision_input(rule->decision, i)), inputs[i]);
    }
    struct decision_outcome outcome = decision_make(rule->decision, inputs);
    *value = outcome.result;
    if (turn->step)
        remark(turn, *value ? arena_format(turn->scope->arena, "the row on line %zu", outcome.line) : "no row holds");
    return true;
}

static struct doc *look_up(struct turn *turn, const struct doc *value)
{
    const struct rule *rule = turn->rule;
    struct doc *found = doc_is_container(value) ? NULL
                        : rule->inline_lookup   ? doc_get(rule->inline_lookup, doc_text(value))
                                                : lookup_get(rule->table_lookup, doc_text(value));
    remark(turn, found ? "lookup" : "not in the lookup");
    return found;
}

static struct doc *fall_back(struct turn *turn, struct doc *value)
{
    const struct rule *rule = turn->rule;
    if (!rule->if_null)
        return value;
    bool is_default = rule->written->if_null && (value || !rule->written->if_absent);
    remark(turn, is_default ? "default" : "missing");
    return value ? rule->if_null : rule->if_absent;
}

/* Sets `value` to what the rule writes, or to NULL. */
static bool work_out(struct turn *turn, struct doc **value)
{
    const struct rule *rule = turn->rule;
    const struct written_rule *written = rule->written;
    if (written->force || (!rule->source && !rule->decision)) {
        *value = rule->if_null;
        remark(turn, "default");
        return true;
    }
    if (rule->source ? !formula_evaluate(rule->source, turn->scope, &turn->run->cursor, value, &turn->error)
                     : !decide(turn, value))
        return false;
    *value = scope_share(turn->scope, *value);
    if (turn->step) {
        turn->step->read = *value;
        turn->step->evaluated = true;
    }
    bool given = *value && (*value)->kind != DOC_NULL;
    if (given && written->lookup) {
        const struct doc *key = *value;
        given = (*value = look_up(turn, key));
        if (!given && written->require && !rule->if_absent)
            return error_set(&turn->error, "a value is required, but \"%.*s\" is not in the lookup",
                             TEXT_ARGUMENTS(text_shorten(doc_text(key), 100)));
    }
    *value = given ? *value : fall_back(turn, *value);
    return true;
}

static bool check_required(struct turn *turn, const struct doc *value, const char *source)
{
    if (!turn->rule->written->require || (value && value->kind != DOC_NULL))
        return true;
    return error_set(&turn->error, "a value is required, but %s is %s", source, doc_kind_name(value));
}

static bool write_value(struct turn *turn)
{
    const struct written_rule *written = turn->rule->written;
    struct doc *value = NULL;
    if (!work_out(turn, &value) ||
        !check_required(turn, value, written->source ? written->source->text.bytes : "the result"))
        return false;
    if (!value)
        return true;
    if (written->type && !(value = conversion_apply(written->type, turn->scope->arena, value, &turn->error)))
        return false;
    *make_slot(turn, written->path->steps.count) = value;
    if (turn->step)
        turn->step->written = value;
    return true;
}

/* Finds a loop's arrays, and the longest, which sets the number of turns. Without any, that is null or absent. */
static bool find_arrays(struct turn *turn, int iterator, struct doc **arrays, struct doc **longest)
{
    const struct ranges *ranges = &turn->rule->ranges;
    const char *spelling = NULL;
    for (size_t i = 0; i < ranges->list.count; i++) {
        const struct range *range = &ranges->list.items[i];
        if (range->iterator != iterator)
            continue;
        if (!formula_evaluate(range->array, turn->scope, &turn->run->cursor, &arrays[i], &turn->error))
            return false;
        struct doc *array = arrays[i] = scope_share(turn->scope, arrays[i]);
        spelling = spelling ? spelling : range->spelling;
        bool empty_table = doc_is(array, DOC_OBJECT) && !array->length && range->array->chunk;
        if (array && array->kind != DOC_ARRAY && array->kind != DOC_NULL && !empty_table)
            return error_set(&turn->error, "%s is %s, not an array", range->spelling, doc_kind_name(array));
        if (array && (!*longest || (*longest)->kind == DOC_NULL || array->length > (*longest)->length))
            *longest = array;
    }
    return check_required(turn, *longest, spelling);
}

/* Gives the target's array an item for each of the source's, so that all rules fill the same ones. */
static void shape_array(struct turn *turn, const struct rule_loop *loop, struct doc *like)
{
    struct scope *scope = turn->scope;
    const struct path *target = turn->rule->written->path;
    struct doc **slot = make_slot(turn, loop->array_steps);
    if (like->kind == DOC_NULL) {
        *slot = doc_is(*slot, DOC_ARRAY) ? *slot : like;
        return;
    }
    const struct path_step *next = &target->steps.items[loop->array_steps + 1];
    bool of_objects = loop->array_steps + 1 < target->steps.count && !next->iterates && !next->position;
    struct doc *array = container_in(scope, slot, DOC_ARRAY, like->length);
    while (array->length < like->length) {
        doc_push(scope->arena, array, doc_null());
        if (of_objects)
            container_in(scope, &array->items[array->length - 1], DOC_OBJECT, USUAL_MEMBERS);
    }
}

static void run_from(struct turn *turn, size_t depth);

__attribute__((noinline)) static void run_loop(struct turn *turn, size_t depth)
{
    const struct rule *rule = turn->rule;
    const struct rule_loop *loop = &rule->loops.items[depth];
    struct doc *arrays[MOST_RANGES];
    struct doc *longest = NULL;
    bool found = find_arrays(turn, loop->iterator, arrays, &longest);
    if (found && longest && loop->placed)
        shape_array(turn, loop, longest);
    if (!found || !longest || !longest->length) {
        if (turn->run->explanation)
            begin_step(turn, depth);
        if (turn->step && found && longest && loop->placed)
            turn->step->written = doc_copy(turn->scope->arena, *make_slot(turn, loop->array_steps));
        if (!found)
            report(turn, depth);
        else
            remark(turn, !longest                    ? "the array is absent"
                         : longest->kind == DOC_NULL ? "the array is null"
                                                     : "the array is empty");
        return;
    }
    for (size_t index = 0; index < longest->length && !turn->stopped; index++) {
        turn->run->cursor.positions[loop->iterator] = index + 1;
        for (size_t i = 0; i < rule->ranges.list.count; i++)
            if (rule->ranges.list.items[i].iterator == loop->iterator)
                turn->run->cursor.items[i] = doc_at(arrays[i], index);
        run_from(turn, depth + 1);
    }
}

static void run_from(struct turn *turn, size_t depth)
{
    const struct rule *rule = turn->rule;
    if (depth < rule->loops.count) {
        run_loop(turn, depth);
        return;
    }
    if (turn->run->explanation)
        begin_step(turn, depth);
    bool fine = rule->written->stage == STAGE_RULES
                    ? write_value(turn)
                    : formula_run(rule->source, turn->scope, &turn->run->cursor, NULL, &turn->error);
    if (!fine)
        report(turn, depth);
}

void rule_run(const struct rule *rule, struct mapping_run *run)
{
    struct turn turn; /* not zeroed, for the size of its error */
    turn.rule = rule;
    turn.run = run;
    turn.scope = &run->scope;
    turn.step = NULL;
    turn.stopped = false;
    run_from(&turn, 0);
}
