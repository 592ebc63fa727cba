#include "services/collect/rounds.h"

#include "services/collect/suppliers.h"

#include <sys/param.h>

/* Sources on one schedule fall due a moment apart, and one scan of each is enough. */
enum { SAME_MOMENT_US = 1000 * 1000 };

void rounds_start(struct rounds *rounds, const struct scans *scans)
{
    rounds->listed = (struct round){.serving = scans->served, .begun_us = scans->settled_us};
    rounds->awaited = (struct round){0};
    rounds->bell = -1;
}

bool rounds_is_wanted(const struct rounds *rounds, const struct scans *scans)
{
    return scans->asked > rounds->listed.serving || scans->wanted_us > rounds->listed.begun_us;
}

struct round rounds_next(const struct rounds *rounds, const struct scans *scans, bool on_schedule, int64_t now_us)
{
    int64_t cause_us = MAX(scans->asked_us, scans->wanted_us);
    if (on_schedule || !rounds_is_wanted(rounds, scans))
        cause_us = MAX(cause_us, MAX((rounds->listed.begun_us + now_us) / 2, now_us - SAME_MOMENT_US));
    return (struct round){scans->asked, cause_us, MAX(now_us, cause_us)};
}

static void serve(struct rounds *rounds, struct scans *scans)
{
    const struct publisher *publisher = rounds->joiner.publisher;
    scans->served = rounds->awaited.serving;
    scans->settled_us = rounds->awaited.begun_us;
    rounds->awaited = rounds->listed.begun_us > scans->settled_us ? rounds->listed : (struct round){0};
    rounds->bell = -1;
    if (publisher->source->recipe)
        runtime_ring(publisher->runtime);
}

void rounds_add(struct rounds *rounds, const struct round *round, struct scans *scans, bool failed)
{
    const struct publisher *publisher = rounds->joiner.publisher;
    rounds->listed = *round;
    rounds->awaited = rounds->awaited.begun_us ? rounds->awaited : *round;
    scans->listed_us = round->begun_us;
    scans->list_failed = failed;
    if (publisher->source->suppliers.count)
        runtime_ring(publisher->runtime);
    else
        serve(rounds, scans);
}

/* Says whether the awaited round has nothing left to wait for. */
static bool join(struct rounds *rounds, const struct supply *supply)
{
    const struct publisher *publisher = rounds->joiner.publisher;
    bool is_awaiting = rounds->awaited.begun_us;
    bool may_go_on = is_awaiting ? supply->is_current : supply->is_quiet;
    bool joins = may_go_on && supply->is_usable && publisher->source->datatype->joins.count;
    if (joins && joiner_step(&rounds->joiner, rounds->listed.begun_us) == JOINER_BUSY)
        return false;
    rounds->bell = publisher->runtime->bell;
    return is_awaiting && may_go_on;
}

/* A record that was fetched by its id cannot be joined before the far sides' first scan, which a scan of ours brings.
 */
static void ask_for_first_scan(const struct publisher *publisher)
{
    if (queue_count(&publisher->source->unjoined) > 0)
        scans_ask(publisher->runtime->redis, publisher->source->datatype->type, SCAN_USUAL);
}

bool rounds_step(struct rounds *rounds, struct scans *scans, bool is_at_rest, struct buffer *failure)
{
    const struct publisher *publisher = rounds->joiner.publisher;
    bool has_joins = publisher->source->datatype->joins.count;
    bool has_work = rounds->awaited.begun_us || (is_at_rest && has_joins);
    if (!has_work || rounds->bell == publisher->runtime->bell || (has_joins && publisher->busy))
        return false;
    struct arena scratch = {0};
    struct supply supply;
    bool is_judged =
        suppliers_judge(publisher->runtime, &scratch, publisher->source, rounds->awaited.cause_us, &supply);
    if (is_judged && !supply.is_usable && !rounds->awaited.begun_us && !failure->length &&
        scans->served >= scans->asked)
        ask_for_first_scan(publisher);
    bool is_served = is_judged && join(rounds, &supply);
    if (is_served && !failure->length)
        buffer_append_string(failure, supply.failure);
    if (is_served)
        serve(rounds, scans);
    arena_free(&scratch);
    return is_served;
}
