#include "services/share/family.h"

#include "common/base/memory.h"
#include "common/state/locks.h"
#include "services/share/children.h"
#include "services/share/dispatch.h"

#include <stdlib.h>

enum { ASK_AGAIN_MS = 20 };

/* A parent that a child moves out of is written first, so that the child is in time for its new parent's write. */
enum stage { STAGE_LEAVING, STAGE_GATHERING, STAGE_CALLING, STAGE_READ, STAGE_RETIRED, STAGE_COUNT };

struct family {
    struct write update;
    struct families *families;
    enum stage stage;
    TAILQ_ENTRY(family) neighbours;
    struct jobs waiting; /* they may come and go until the write */
    bool has_leaver;
    size_t number; /* in the order in which they began */
    int64_t since_ms, not_before_ms;
    struct arena arena; /* for these two */
    struct text lock_name;
    struct doc *parent_id;

    struct brood brood; /* of the write at hand */
};

struct families {
    struct lane *lane;
    const struct datatype *carrier;
    struct locks *locks;
    struct table by_name;
    TAILQ_HEAD(, family) stages[STAGE_COUNT];
    size_t count, ripe_count; /* of all that ever began */
    size_t open_count, open_leaving_count;
    struct arena scratch;
};

struct families *families_new(struct lane *lane)
{
    const struct datatype *datatype = lane->outlet->datatype;
    if (!datatype_is_child(datatype))
        return NULL;
    struct families *families = memory_zeroed(1, sizeof *families);
    families->lane = lane;
    families->carrier = datatype->via->carrier;
    families->locks = locks_new(lane->ledger->redis);
    for (size_t i = 0; i < STAGE_COUNT; i++)
        TAILQ_INIT(&families->stages[i]);
    return families;
}

static void free_stage(struct families *families, enum stage stage)
{
    for (struct family *family = TAILQ_FIRST(&families->stages[stage]), *next; family; family = next) {
        next = TAILQ_NEXT(family, neighbours);
        brood_free(&family->brood);
        arena_free(&family->arena);
        free(family);
    }
    TAILQ_INIT(&families->stages[stage]);
}

void families_free(struct families *families)
{
    if (!families)
        return;
    for (enum stage stage = STAGE_LEAVING; stage < STAGE_COUNT; stage++)
        free_stage(families, stage);
    locks_free(families->locks);
    table_free(&families->by_name);
    arena_free(&families->scratch);
    free(families);
}

void families_renew(struct families *families)
{
    if (families)
        locks_renew(families->locks);
}

struct text family_lock_name(struct arena *arena, const struct datatype *datatype, const struct doc *id)
{
    return text_of(arena_format(arena, "%s/%.*s", datatype->type, TEXT_ARGUMENTS(datatype_id_text(arena, id))));
}

static void move(struct family *family, enum stage stage)
{
    TAILQ_REMOVE(&family->families->stages[family->stage], family, neighbours);
    TAILQ_INSERT_TAIL(&family->families->stages[stage], family, neighbours);
    family->stage = stage;
}

static void retire(struct family *family)
{
    table_remove(&family->families->by_name, family->lock_name);
    move(family, STAGE_RETIRED);
}

void family_join(struct job *job, const struct doc *parent_id)
{
    struct families *families = job->lane->families;
    struct text name = family_lock_name(&job->arena, families->carrier, parent_id);
    struct family *family = table_get(&families->by_name, name);
    if (!family) {
        family = memory_zeroed(1, sizeof *family);
        family->families = families;
        family->number = families->count++;
        family->since_ms = job->lane->outlet->runtime->now_ms;
        family->lock_name = arena_copy(&family->arena, name);
        family->parent_id = doc_copy(&family->arena, parent_id);
        family->stage = STAGE_GATHERING;
        jobs_init(&family->waiting);
        TAILQ_INSERT_TAIL(&families->stages[STAGE_GATHERING], family, neighbours);
        table_put(&families->by_name, family->lock_name, family);
    }
    job_move(job, &family->waiting);
    if (job_is_moving(job) && family->stage == STAGE_GATHERING) {
        family->has_leaver = true;
        move(family, STAGE_LEAVING);
    }
}

/* Ends the work on the parent. Jobs that still wait get a write of their own. */
static void close_family(struct family *family)
{
    struct families *families = family->families;
    locks_release(families->locks, family->lock_name);
    families->open_count--;
    families->open_leaving_count -= family->has_leaver;
    family->has_leaver = false;
    brood_free(&family->brood);
    move(family, STAGE_GATHERING);
    if (!family->waiting.count)
        retire(family);
    runtime_wake_within(families->lane->outlet->runtime, 0);
}

static void on_read(void *context, const struct found *found)
{
    struct family *family = context;
    if (brood_take_parent(&family->brood, &family->waiting, found))
        move(family, STAGE_READ);
    else
        close_family(family);
}

static void on_read_back(void *context, const struct found *found)
{
    struct family *family = context;
    brood_take_read_back(&family->brood, found);
    close_family(family);
}

static void on_written(struct write *update, const struct write_result *result)
{
    struct family *family = (struct family *)update;
    const struct families *families = family->families;
    if (brood_take_result(&family->brood, result))
        close_family(family);
    else
        api_get(families->lane->outlet->api, families->carrier, family->parent_id, on_read_back, family);
}

/* Says whether it used the turn. */
static bool send_family(struct family *family)
{
    struct families *families = family->families;
    family->update = (struct write){.id = family->parent_id, .done = on_written};
    bool sends = brood_merge(&family->brood, &family->waiting, &family->update);
    if (sends && locks_confirm(families->locks, family->lock_name)) {
        move(family, STAGE_CALLING);
        api_write(families->lane->outlet->api, families->carrier, OPERATION_UPDATE, (struct write *[]){&family->update},
                  1);
        return true;
    }
    if (sends)
        brood_call_off(&family->brood);
    family->not_before_ms = sends ? families->lane->outlet->runtime->now_ms + ASK_AGAIN_MS : 0;
    close_family(family);
    return false;
}

static void open_family(struct family *family)
{
    struct families *families = family->families;
    struct outlet *outlet = families->lane->outlet;
    arena_reset(&families->scratch);
    const bool *taken = locks_take(families->locks, &families->scratch, &family->lock_name, 1);
    if (!taken || !*taken) {
        family->not_before_ms = outlet->runtime->now_ms + ASK_AGAIN_MS;
        family->has_leaver = false;
        move(family, STAGE_GATHERING);
        return;
    }
    families->open_count++;
    families->open_leaving_count += family->has_leaver;
    brood_init(&family->brood, families->lane, family->parent_id);
    move(family, families->carrier->get ? STAGE_CALLING : STAGE_READ);
    if (families->carrier->get)
        api_get(outlet->api, families->carrier, family->parent_id, on_read, family);
}

static struct family *next_to_open(const struct families *families)
{
    struct family *leaving = TAILQ_FIRST(&families->stages[STAGE_LEAVING]);
    if (families->open_count >= (size_t)families->carrier->system->concurrency)
        return NULL;
    return leaving || families->open_leaving_count ? leaving : TAILQ_FIRST(&families->stages[STAGE_GATHERING]);
}

static bool is_ripe(const struct family *family)
{
    struct families *families = family->families;
    if (family->number < families->ripe_count || families->lane->outlet->is_full)
        return true;
    enum batch_wait wait = dispatch_wait(families->lane, family->since_ms);
    if (wait == WAIT_NEEDLESS) /* then for all that are here, which saves asking Redis for each */
        families->ripe_count = families->count;
    return wait != WAIT_LONGER;
}

static void open_ripe(struct families *families)
{
    struct lane *lane = families->lane;
    struct runtime *runtime = lane->outlet->runtime;
    for (struct family *family; (family = next_to_open(families));) {
        if (!family->waiting.count) {
            retire(family);
        } else if (runtime->now_ms < family->not_before_ms) {
            runtime_wake_within(runtime, family->not_before_ms - runtime->now_ms);
            return;
        } else if (is_ripe(family)) {
            open_family(family);
        } else {
            return;
        }
    }
}

void families_step(struct families *families)
{
    if (!families || redis_outage_ms(families->lane->ledger->redis))
        return;
    struct api *api = families->lane->outlet->api;
    open_ripe(families);
    for (struct family *family; (family = TAILQ_FIRST(&families->stages[STAGE_READ])) && dispatch_take_turns(api, 1);)
        if (!send_family(family))
            api_return_turns(api, 1);
    free_stage(families, STAGE_RETIRED);
}
