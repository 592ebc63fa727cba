#include "cli/sample.h"

#include "cli/session.h"
#include "common/base/log.h"
#include "common/doc/json.h"
#include "common/loop/loop.h"
#include "common/runtime/collected.h"

struct search {
    struct arena *arena;
    struct doc *record;
    struct error error;
    bool answered;
};

static void take_collected(void *context, const struct envelope *envelope)
{
    struct search *search = context;
    if (envelope->change == CHANGE_RECORD)
        search->record = json_parse_copy(search->arena, envelope->record, &search->error);
}

static void take_fetched(void *context, const struct found *found)
{
    struct search *search = context;
    search->answered = true;
    if (found->outcome == OUTCOME_DONE)
        search->record = doc_copy(search->arena, found->records[0]);
    else
        error_format(&search->error, "%s",
                     found->outcome == OUTCOME_GONE ? "the system has no such record" : found->reason);
}

static void fetch(struct session *session, const struct datatype *datatype, struct text id_text, struct search *search)
{
    const struct doc *id = datatype_id_from_text(datatype, search->arena, id_text);
    if (!id) {
        error_format(&search->error, "that is not one of its ids");
        return;
    }
    struct api *api = api_open(datatype->system, session->runtime.redis, API_GIVES_UP);
    api_get(api, datatype, id, take_fetched, search);
    while (!search->answered)
        loop_turn();
    api_close(api);
}

static enum status search_workspace(struct session *session, const char *type, struct text id, struct search *search)
{
    const struct datatype *datatype = workspace_datatype(session->workspace, type, &search->error);
    if (!datatype) {
        log_message("%s", search->error.message);
        return STATUS_USAGE;
    }
    enum status status = session_connect(session);
    const struct source *source = runtime_source(&session->runtime, type);
    if (status == STATUS_DONE && source)
        status = session_connect_kafka(session);
    if (status != STATUS_DONE)
        return status;
    error_format(&search->error, "it has not been collected, and its connector has no \"get\"");
    if (source && !collected_read(&session->runtime, source, &id, 1, take_collected, search))
        return STATUS_FAILED;
    if (!search->record && datatype->get)
        fetch(session, datatype, id, search);
    if (!search->record)
        log_message("%s %s: %s", type, id.bytes, search->error.message);
    return search->record ? STATUS_DONE : STATUS_FAILED;
}

enum status sample_find(struct arena *arena, const char *type, const char *id, struct doc **record)
{
    struct session session;
    struct search search = {.arena = arena};
    enum status status =
        session_load(&session, NULL) ? search_workspace(&session, type, text_of(id), &search) : STATUS_USAGE;
    *record = search.record;
    return session_close(&session, status);
}
