#include "common/runtime/blame.h"

#include "common/doc/json.h"
#include "common/flow/resolve.h"
#include "common/runtime/progress.h"
#include "common/state/needs.h"
#include "common/state/seen.h"

enum { LONGEST_CHAIN = 12 };

struct chain {
    struct runtime *runtime;
    struct arena *arena;
    struct {
        const struct ledger *ledger;
        struct text id;
    } records[LONGEST_CHAIN];
    size_t length;
};

static const char *follow(struct chain *chain, const struct ledger *ledger, const struct envelope *envelope);

static struct doc *find_link(void *context, const struct need *need)
{
    struct chain *chain = context;
    struct ledger *ledger = runtime_ledger(chain->runtime, need->reference->dependency);
    const struct link *link = links_get(ledger->links, chain->arena, &need->id, 1);
    return link && ledger_can_refer_to(ledger, link, ledger->route->is_of_names ? link->version : 0) ? link->target_id
                                                                                                     : NULL;
}

static const struct held *find_held(struct chain *chain, const struct shelf *shelf, struct text id)
{
    const struct held *held = shelf ? shelf_get(shelf, chain->arena, &id, 1) : NULL;
    return held && held->envelope.id.length ? held : NULL;
}

static const char *explain_unheld(struct chain *chain, struct ledger *ledger, struct text id)
{
    struct runtime *runtime = chain->runtime;
    const struct route *route = ledger->route;
    const struct link *link = links_get(ledger->links, chain->arena, &id, 1);
    const struct seen *seen =
        route->is_of_names ? NULL : seen_get(runtime->redis, chain->arena, route->source_type, &id, 1);
    if (link && link->state == LINK_GONE)
        return arena_format(chain->arena, "whose copy in %s was deleted by someone else", route->target_type);
    if (seen && seen->deleted)
        return "which has been deleted";
    if (!seen || !progress_is_mapped(runtime, ledger) || !progress_is_written(runtime, ledger))
        return "which is on its way";
    if (seen->known)
        return arena_format(chain->arena, "which the flow \"%s\" filters out or skips", route->flow->origin.name);
    bool asked =
        needs_is_pursued(ledger, id) && progress_unread(runtime, runtime_source(runtime, route->source_type)) == 0;
    return asked ? "which was not found there" : "which has not been read yet";
}

static const char *explain(struct chain *chain, const struct need *need)
{
    struct ledger *ledger = runtime_ledger(chain->runtime, need->reference->dependency);
    for (size_t i = 0; i < chain->length; i++)
        if (chain->records[i].ledger == ledger && text_equal(chain->records[i].id, need->id))
            return "which closes a cycle; give one of these refs \"optional: true\"";
    const struct held *held = find_held(chain, ledger->unprepared, need->id);
    if (held && held->state == HELD_WAITING) {
        const char *rest = chain->length < LONGEST_CHAIN ? follow(chain, ledger, &held->envelope) : "waits in turn";
        return rest ? arena_format(chain->arena, "which %s", rest) : "which is on its way";
    }
    const struct source *source = runtime_source(chain->runtime, ledger->route->source_type);
    const struct shelf *shelves[] = {ledger->unwritten, ledger->unmapped, source ? source->unread : NULL};
    for (size_t i = 0; !held && i < sizeof shelves / sizeof shelves[0]; i++)
        held = find_held(chain, shelves[i], need->id);
    return held ? arena_format(chain->arena, "which is held: %.*s", TEXT_ARGUMENTS(held->reason))
                : explain_unheld(chain, ledger, need->id);
}

static const char *follow(struct chain *chain, const struct ledger *ledger, const struct envelope *envelope)
{
    chain->records[chain->length].ledger = ledger;
    chain->records[chain->length++].id = envelope->id;
    struct doc *record = json_parse_copy(chain->arena, envelope->record, &(struct error){0});
    struct resolution resolution =
        resolve_references(&(struct resolver){chain->arena, find_link, chain}, ledger->route, record);
    LIST_EACH (need, &resolution.unmet)
        if (need->reference->optional != resolution.is_blocked)
            return arena_format(chain->arena, "%swaits for %s, %s",
                                resolution.is_blocked ? "" : "is sent without an optional field, and ",
                                need_describe(chain->arena, need), explain(chain, need));
    return NULL;
}

const char *blame_waiting(struct runtime *runtime, struct arena *arena, const struct ledger *ledger,
                          const struct envelope *envelope)
{
    const char *reason = follow(&(struct chain){.runtime = runtime, .arena = arena}, ledger, envelope);
    return reason ? arena_format(arena, "it %s", reason) : NULL;
}
