#include "common/state/systems.h"

#include "common/http/url.h"
#include "common/state/held.h"
#include "common/state/links.h"
#include "common/state/scans.h"

/* KEYS: in pairs, from and to. */
static const char move_script[] =
    "for i = 1, #KEYS, 2 do\n"
    "  if redis.call('EXISTS', KEYS[i]) == 1 then redis.call('RENAME', KEYS[i], KEYS[i + 1]) end\n"
    "end";

static struct text system_of(const char *type)
{
    struct text rest = text_of(type);
    return text_cut(&rest, '.');
}

/* Without scheme and port, which change when nothing else does. */
static struct text host_of(struct arena *arena, const struct system *system)
{
    struct text host = url_origin(text_of(system->base_url));
    text_cut(&host, '/');
    text_cut(&host, '/');
    const char *colon = memrchr(host.bytes, ':', host.length);
    host.length = colon && !text_ends_with(host, "]") ? (size_t)(colon - host.bytes) : host.length;
    return arena_lower_case(arena, host);
}

static enum systems_verdict check_system(struct redis *redis, struct arena *arena, const struct workspace *workspace,
                                         const char *name, struct error *error)
{
    const struct doc *known = redis_ask(redis, arena, "HMGET @hosts %s %s/gone", name, name);
    const struct system *system = workspace_system(workspace, name, error);
    struct text host = doc_text(doc_at(known, 0));
    if (!known)
        return SYSTEMS_UNANSWERED;
    if (system ? !host.length || text_equal(host, host_of(arena, system)) : !doc_is_blank(doc_at(known, 1)))
        return SYSTEMS_KNOWN;
    if (system)
        error_format(error,
                     "the system \"%s\" was linked at %.*s, and is now at %.*s. If it holds the same records under the "
                     "same ids, run \"syncline system confirm %s\"; if it is another system, give it another name",
                     name, TEXT_ARGUMENTS(host), TEXT_ARGUMENTS(host_of(arena, system)), name);
    else
        error_format(error,
                     "the system \"%s\" has links, but is no longer in the workspace. If it has a new name, run "
                     "\"syncline system rename %s NEW\"; if it is gone, \"syncline system confirm %s\"",
                     name, name, name);
    return SYSTEMS_CHANGED;
}

enum systems_verdict systems_check(struct redis *redis, const struct workspace *workspace, struct error *error)
{
    struct arena scratch = {0};
    struct all_links all = {0};
    enum systems_verdict verdict = links_list(&scratch, redis, &all) ? SYSTEMS_KNOWN : SYSTEMS_UNANSWERED;
    LIST_EACH (links, &all) {
        int64_t count = verdict == SYSTEMS_KNOWN ? links_count(*links) : 0;
        const char *types[] = {(*links)->source_type, (*links)->target_type};
        verdict = count < 0 ? SYSTEMS_UNANSWERED : verdict;
        for (size_t end = 0; end < 2 && count > 0 && verdict == SYSTEMS_KNOWN; end++)
            verdict = check_system(redis, &scratch, workspace, arena_string(&scratch, system_of(types[end])), error);
    }
    if (verdict == SYSTEMS_KNOWN)
        LIST_EACH (system, &workspace->systems)
            systems_confirm(redis, system->origin.name, system);
    arena_free(&scratch);
    return verdict;
}

static bool has_end(const struct links *links, const char *name)
{
    return text_is(system_of(links->source_type), name) || text_is(system_of(links->target_type), name);
}

int64_t systems_count_links(struct redis *redis, const char *name)
{
    struct arena scratch = {0};
    struct all_links all = {0};
    int64_t total = links_list(&scratch, redis, &all) ? 0 : -1;
    LIST_EACH (links, &all) {
        int64_t count = has_end(*links, name) ? links_count(*links) : 0;
        total = total < 0 || count < 0 ? -1 : total + count;
    }
    arena_free(&scratch);
    return total;
}

void systems_confirm(struct redis *redis, const char *name, const struct system *system)
{
    struct arena scratch = {0};
    if (system)
        redis_tell(redis, "HSET @hosts %s %t %s/gone %s", name, host_of(&scratch, system), name, "");
    else
        redis_tell(redis, "HSET @hosts %s/gone 1", name);
    arena_free(&scratch);
}

static const char *renamed(struct arena *arena, const char *type, const char *old_name, const char *new_name)
{
    return text_is(system_of(type), old_name) ? arena_format(arena, "%s%s", new_name, type + strlen(old_name)) : type;
}

/* Held records are dropped with their old types: reading the source again brings each of them back. */
bool systems_rename(struct redis *redis, const char *old_name, const char *new_name)
{
    struct arena scratch = {0};
    struct all_links all = {0};
    struct shelves shelves = {0};
    const struct doc *host = redis_ask(redis, &scratch, "HGET @hosts %s", old_name);
    bool answered = host && links_list(&scratch, redis, &all) && shelves_list(&scratch, redis, &shelves);
    LIST_EACH (old, &all)
        answered = answered && (!has_end(*old, old_name) ||
                                scans_ask(redis, renamed(&scratch, (*old)->source_type, old_name, new_name),
                                          SCAN_AND_PUBLISH_ALL) > 0);
    LIST_EACH (old, &all) {
        if (!answered || !has_end(*old, old_name))
            continue;
        const struct links *new = links_new(&scratch, redis, renamed(&scratch, (*old)->source_type, old_name, new_name),
                                            renamed(&scratch, (*old)->target_type, old_name, new_name));
        redis_tell(redis, "EVAL %s 4 @%s @%s @%s @%s", move_script, (*old)->key, new->key, (*old)->owners_key,
                   new->owners_key);
        links_register(new);
    }
    LIST_EACH (shelf, &shelves)
        if (answered && (text_is(system_of((*shelf)->subject.source_type), old_name) ||
                         text_is(system_of((*shelf)->subject.target_type), old_name)))
            shelf_clear(*shelf);
    if (answered)
        redis_tell(redis, "HSET @hosts %s %t", new_name, doc_text(host));
    arena_free(&scratch);
    return answered && redis_flush(redis);
}
