#include "common/flow/convert.h"

#include "common/flow/fields.h"

static struct conversion failure(struct conversion conversion, const char *problem)
{
    return (struct conversion){.kind = CONVERSION_FAILED, .problem = problem, .filtered_out = conversion.filtered_out};
}

static struct conversion map_side(struct arena *arena, const struct side *side, struct conversion conversion)
{
    struct mapping_result result = {.target = conversion.record};
    if (side->mapping && !mapping_apply(side->mapping, arena, conversion.record, side->settings, &result)) {
        const char *errors = mapping_errors(&result, arena);
        if (side->on_error == ERRORS_HOLD || !result.target)
            return failure(conversion, errors);
        conversion.problem = conversion.problem ? arena_format(arena, "%s; %s", conversion.problem, errors) : errors;
    }
    conversion.record = result.target;
    conversion.kind = result.target ? conversion.kind : CONVERSION_SKIPPED;
    return conversion;
}

static struct conversion without_never(struct arena *arena, const struct side *side, struct conversion conversion)
{
    if (conversion.record && !(conversion.record = fields_without(arena, conversion.record, side, FIELD_NEVER)))
        conversion.record = doc_object(arena, 0);
    return conversion;
}

struct conversion convert_source(struct arena *arena, const struct route *route, struct doc *record)
{
    const struct side *from = route->from;
    struct conversion conversion = {.kind = CONVERTED, .record = record};
    struct error error;
    bool admitted = true;
    if (from->filter && !expression_test(from->filter, arena, record, from->settings, &admitted, &error))
        return failure(conversion, arena_format(arena, "the filter failed: %s", error.message));
    if (!admitted && from->on_exit != EXIT_KEEP)
        return (struct conversion){.kind = from->on_exit == EXIT_DELETE ? CONVERSION_DELETES : CONVERSION_SKIPPED,
                                   .filtered_out = true};
    conversion.kind = admitted ? CONVERTED : CONVERTED_IF_LINKED;
    conversion.filtered_out = !admitted;
    conversion = without_never(arena, from, map_side(arena, from, conversion));
    const struct model *model = route->flow->model;
    if (model && conversion.record &&
        !(conversion.record = model_fit(model, arena, conversion.record, from->settings, &error)))
        return failure(conversion, arena_string(arena, text_of(error.message)));
    return conversion;
}

/* The source's own id and update time mean nothing to another system. */
static struct doc *without_identity(struct arena *arena, const struct datatype *source, struct doc *record)
{
    LIST_EACH (path, &source->id)
        record = fields_remove(arena, record, *path);
    if (source->updated)
        record = fields_remove(arena, record, source->updated);
    return record ? record : doc_object(arena, 0);
}

struct conversion convert_for_target(struct arena *arena, const struct route *route, struct conversion source)
{
    if (!source.record || !route->to)
        return source;
    if (!route->from->mapping && !route->to->mapping)
        source.record = without_identity(arena, route->from->datatype, source.record);
    return without_never(arena, route->to, map_side(arena, route->to, source));
}
