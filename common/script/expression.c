#include "common/script/expression.h"

#include "common/script/formula.h"

struct expression {
    const struct formula *formula;
};

const struct expression *expression_compile(struct loader *loader, const struct node *node)
{
    const struct formula *formula = node ? formula_compile(loader, node, NULL) : NULL;
    if (!formula)
        return NULL;
    struct expression *expression = ARENA_NEW(&loader->arena, struct expression);
    expression->formula = formula;
    return expression;
}

bool expression_evaluate(const struct expression *expression, struct arena *arena, struct doc *record,
                         struct doc *settings, struct doc **value, struct error *error)
{
    static struct cursor unused; /* an expression has no iterators */
    struct scope scope = scope_open(arena, record, settings);
    *value = NULL;
    return formula_evaluate(expression->formula, &scope, &unused, value, error);
}

bool expression_test(const struct expression *expression, struct arena *arena, struct doc *record, struct doc *settings,
                     bool *holds, struct error *error)
{
    struct doc *value = NULL;
    bool evaluated = expression_evaluate(expression, arena, record, settings, &value, error);
    *holds = evaluated && value && value->kind != DOC_NULL && value->kind != DOC_FALSE;
    return evaluated;
}
