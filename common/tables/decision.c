/*
 * A row's shape is the set of columns in which it has a plain value. Each row is indexed by those values, so a decision
 * takes one look-up for each shape, and tests only the rows that it finds there.
 */
#include "common/tables/decision.h"

#include "common/base/memory.h"
#include "common/base/table.h"
#include "common/functions/decimal.h"
#include "common/tables/rows.h"

/* The first three are bits, so that a comparison is the set of outcomes that it accepts. */
enum test { BELOW = 1, EQUAL = 2, ABOVE = 4, DIFFERENT = BELOW | ABOVE, ALWAYS = 8, FILLED = 16 };

/* One side of a comparison. */
struct operand {
    struct text text;
    const struct decimal *number; /* if the text is one */
};

struct condition {
    enum test test;
    struct operand operand;
};

struct rule {
    struct condition *conditions;
    uint64_t hash; /* of the plain values */
    uint64_t shape;
    struct doc *result;
};

struct decision {
    struct rows rows;
    size_t input_count;
    struct rule *rules;               /* by row */
    LIST_OF(uint32_t) first_of_shape; /* rows, in order */
};

static struct operand operand_of(struct text text, struct decimal *room)
{
    bool may_be_number = text.length && text.bytes[0] <= '9';
    return (struct operand){text, may_be_number && decimal_parse(text, room) ? room : NULL};
}

/* A code such as 007 has an order, but does not equal 7. */
static bool is_amount(const struct operand *operand)
{
    return operand->number && doc_is_number_text(operand->text);
}

/* A spreadsheet turns true into TRUE. */
static struct text plain_text(struct text text)
{
    return text_is(text, "TRUE") ? TEXT("true") : text_is(text, "FALSE") ? TEXT("false") : text;
}

static uint64_t hash_operand(const struct operand *operand)
{
    if (!is_amount(operand))
        return text_hash(plain_text(operand->text), 0);
    struct decimal reduced = decimal_reduced(operand->number);
    return text_hash((struct text){(const char *)&reduced, sizeof reduced}, 0);
}

static uint64_t hash_shape(uint64_t shape, const uint64_t *hashes)
{
    uint64_t hash = shape;
    for (; shape; shape &= shape - 1)
        hash = text_hash((struct text){(const char *)&hashes[__builtin_ctzll(shape)], sizeof *hashes}, hash);
    return hash;
}

static bool holds(const struct condition *condition, const struct doc *input, const struct operand *value)
{
    const struct operand *wanted = &condition->operand;
    if (condition->test == ALWAYS || condition->test == FILLED)
        return condition->test == ALWAYS || !doc_is_blank(input);
    if (!input || input->kind == DOC_NULL || input->kind >= DOC_ARRAY)
        return condition->test == DIFFERENT;
    bool ordered = condition->test != EQUAL && condition->test != DIFFERENT;
    bool numeric = ordered ? value->number && wanted->number : is_amount(value) && is_amount(wanted);
    int order = numeric ? decimal_compare(value->number, wanted->number)
                        : text_compare(value->text, input->kind <= DOC_TRUE ? plain_text(wanted->text) : wanted->text);
    return condition->test & (order < 0 ? BELOW : order > 0 ? ABOVE : EQUAL);
}

static bool rule_holds(const struct decision *decision, const struct rule *rule, struct doc *const *inputs,
                       const struct operand *values)
{
    for (size_t i = 0; i < decision->input_count; i++)
        if (!holds(&rule->conditions[i], inputs[i], &values[i]))
            return false;
    return true;
}

struct decision_outcome decision_make(const struct decision *decision, struct doc *const *inputs)
{
    struct decimal numbers[DECISION_MOST_INPUTS];
    struct operand values[DECISION_MOST_INPUTS];
    uint64_t hashes[DECISION_MOST_INPUTS];
    for (size_t i = 0; i < decision->input_count; i++) {
        values[i] = operand_of(doc_text(inputs[i]), &numbers[i]);
        hashes[i] = hash_operand(&values[i]);
    }
    uint32_t winner = NO_ROW;
    LIST_EACH (first, &decision->first_of_shape) {
        if (*first > winner)
            break;
        uint64_t hash = hash_shape(decision->rules[*first].shape, hashes);
        for (uint32_t row = rows_first(&decision->rows, hash); row < winner; row = decision->rows.next[row])
            if (decision->rules[row].hash == hash && rule_holds(decision, &decision->rules[row], inputs, values))
                winner = row;
    }
    if (winner == NO_ROW)
        return (struct decision_outcome){0};
    return (struct decision_outcome){decision->rules[winner].result, decision->rows.sheet->rows.items[winner].line};
}

static enum test take_test(struct text *cell)
{
    static const struct {
        const char *sign;
        enum test test;
    } signs[] = {{"!=", DIFFERENT}, {"<=", BELOW | EQUAL}, {">=", ABOVE | EQUAL}, {"<", BELOW}, {">", ABOVE}};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (text_starts_with(*cell, signs[i].sign)) {
            *cell = text_trim(text_after(*cell, strlen(signs[i].sign)));
            return signs[i].test;
        }
    }
    return !cell->length ? ALWAYS : text_is(*cell, "*") ? FILLED : EQUAL;
}

static struct condition read_condition(struct table_source *source, const struct sheet_row *row, struct text cell)
{
    const char *spelling = cell.bytes;
    struct decimal number;
    enum test test = take_test(&cell);
    struct condition condition = {test, operand_of(cell, &number)};
    if (condition.operand.number)
        condition.operand.number = memcpy(ARENA_NEW(&source->loader->arena, struct decimal), &number, sizeof number);
    bool ordered = (test & DIFFERENT) && test != DIFFERENT;
    rows_check_digits(source, row, cell);
    if (strncmp(spelling, "<>", 2) == 0)
        rows_refuse(source, row, "write != instead of the <> in \"%s\"", spelling);
    else if (ordered && !cell.length)
        rows_refuse(source, row, "%s has nothing to compare with", spelling);
    else if (ordered && strchr(cell.bytes, ',') && strspn(cell.bytes, "0123456789,. -") == cell.length)
        rows_refuse(source, row,
                    "\"%s\" has a comma; write a number with a decimal point and no grouping, like 1234.50", spelling);
    return condition;
}

static void read_rule(struct decision *decision, struct table_source *source, const struct sheet_row *row,
                      struct rule *rule)
{
    struct arena *arena = &source->loader->arena;
    uint64_t hashes[DECISION_MOST_INPUTS];
    rule->conditions = ARENA_ARRAY(arena, struct condition, decision->input_count);
    for (size_t i = 0; i < decision->input_count; i++) {
        rule->conditions[i] = read_condition(source, row, row->cells[i]);
        hashes[i] = hash_operand(&rule->conditions[i].operand);
        rule->shape |= (uint64_t)(rule->conditions[i].test == EQUAL) << i;
    }
    rule->hash = hash_shape(rule->shape, hashes);
    rule->result = doc_string(arena, row->cells[decision->input_count]);
    rows_check_digits(source, row, doc_text(rule->result));
}

static void read_rules(struct decision *decision, struct table_source *source)
{
    const struct sheet *sheet = decision->rows.sheet;
    struct table shapes = {0};
    decision->rules = ARENA_ARRAY(&source->loader->arena, struct rule, sheet->rows.count);
    for (uint32_t i = 0; i < sheet->rows.count; i++) {
        struct rule *rule = &decision->rules[i];
        read_rule(decision, source, &sheet->rows.items[i], rule);
        struct text shape = {(const char *)&rule->shape, sizeof rule->shape};
        if (!table_get(&shapes, shape))
            *LIST_ADD(&source->loader->arena, &decision->first_of_shape) = i;
        table_put(&shapes, shape, rule);
    }
    table_free(&shapes);
    for (size_t i = sheet->rows.count; i--;) /* backwards, so that each chain runs from the top down */
        rows_add(&decision->rows, decision->rules[i].hash, i);
}

const struct decision *decision_load(struct loader *loader, const char *path, const struct node *named_by)
{
    struct table_source source = {loader, path, named_by, false};
    struct decision *decision = ARENA_NEW(&loader->arena, struct decision);
    if (!rows_load(&decision->rows, &source))
        return NULL;
    decision->input_count = decision->rows.sheet->width - 1;
    if (decision->input_count > DECISION_MOST_INPUTS)
        rows_refuse(&source, &decision->rows.sheet->header,
                    "a decide table can have at most %d columns before its result", DECISION_MOST_INPUTS);
    else
        read_rules(decision, &source);
    return source.failed ? NULL : decision;
}

size_t decision_input_count(const struct decision *decision)
{
    return decision->input_count;
}

const char *decision_input(const struct decision *decision, size_t column)
{
    return decision->rows.sheet->header.cells[column].bytes;
}

uint64_t decision_fingerprint(const struct decision *decision)
{
    return decision->rows.sheet->fingerprint;
}
