#include "services/collect/novelty.h"

static bool is_trusted(const struct seen *seen, const struct source_traits *traits)
{
    return seen->known && seen->version >= traits->distrust_before_us;
}

bool novelty_is_ruled_out(const struct reading *reading, const struct seen *seen, const struct source_traits *traits)
{
    return is_trusted(seen, traits) && (reading->deleted ? seen->deleted : reading->hash == seen->hash);
}

static enum novelty ask_get_or(const struct source_traits *traits, enum novelty otherwise)
{
    return traits->has_get ? NOVELTY_DOUBTFUL : otherwise;
}

/* A list of deleted records goes on naming one that has since been restored. */
static enum novelty novelty_of_tombstone(const struct reading *reading, const struct seen *seen,
                                         const struct source_traits *traits)
{
    if (reading->updated_ms && reading->updated_ms < seen->updated_ms)
        return NOVELTY_NONE;
    return seen->revived ? ask_get_or(traits, reading->updated_ms ? NOVELTY_CHANGED : NOVELTY_NONE) : NOVELTY_CHANGED;
}

static enum novelty novelty_of_listed(const struct reading *reading, const struct seen *seen,
                                      const struct source_traits *traits)
{
    bool may_lag = reading->version - seen->version < traits->overlap_us;
    if (reading->updated_ms < seen->updated_ms)
        return ask_get_or(traits, may_lag ? NOVELTY_NONE : NOVELTY_CHANGED);
    bool known_better = seen->fetched || !seen->hash;
    return reading->updated_ms == seen->updated_ms && known_better && may_lag ? ask_get_or(traits, NOVELTY_CHANGED)
                                                                              : NOVELTY_CHANGED;
}

enum novelty novelty_of(const struct reading *reading, const struct seen *seen, const struct source_traits *traits)
{
    if (!seen->known)
        return reading->json.length ? NOVELTY_CHANGED : NOVELTY_NONE;
    if (novelty_is_ruled_out(reading, seen, traits))
        return NOVELTY_NONE;
    if (reading->version < seen->version) /* it started first, but may have been answered last */
        return reading->updated_ms > seen->updated_ms ? ask_get_or(traits, NOVELTY_NONE) : NOVELTY_NONE;
    if (reading->by == READ_BY_GET || !is_trusted(seen, traits))
        return NOVELTY_CHANGED;
    return reading->by == READ_BY_LIST ? novelty_of_listed(reading, seen, traits)
                                       : novelty_of_tombstone(reading, seen, traits);
}

bool novelty_may_be_in_details(const struct reading *reading, const struct seen *seen,
                               const struct source_traits *traits, bool was_held)
{
    bool is_current = !reading->deleted && !seen->deleted && reading->version >= seen->version &&
                      reading->updated_ms >= seen->updated_ms;
    return is_current && (was_held || reading->prompted || seen->version < traits->details_expire_us);
}

struct seen novelty_remembered(const struct reading *reading, const struct seen *before)
{
    bool has_content = reading->json.length && reading->by != READ_BY_DELETED_LIST;
    return (struct seen){
        .known = true,
        .deleted = reading->deleted,
        .numeric_id = reading->numeric_id,
        .fetched = reading->by == READ_BY_GET,
        .revived = before->revived || (before->deleted && !reading->deleted),
        .offset = before->offset,
        .hash = has_content ? reading->hash : 0,
        .version = reading->version,
        .updated_ms = has_content ? reading->updated_ms : before->updated_ms,
    };
}
