#include "cli/commands.h"
#include "cli/report.h"
#include "cli/session.h"

struct listing_of_links {
    struct report report;
    const struct links *links;
};

static void report_link(void *context, struct arena *arena, struct text id, const struct link *link)
{
    struct listing_of_links *listing = context;
    if (!link_has_copy(link))
        return;
    report_string(&listing->report, "source_type", listing->links->source_type);
    report_text(&listing->report, "source_id", id);
    report_string(&listing->report, "target_type", listing->links->target_type);
    report_text(&listing->report, "target_id", datatype_id_text(arena, link->target_id));
    report_end_row(&listing->report);
}

static enum status list(struct session *session, const struct invocation *invocation)
{
    static const char *const columns[] = {"source_type", "source_id", "target_type", "target_id", NULL};
    struct listing_of_links listing = {.report = report_start(invocation, columns)};
    struct all_links all = {0};
    bool listed = links_list(&session->runtime.arena, session->runtime.redis, &all);
    LIST_EACH (links, &all) {
        const struct route *route =
            workspace_route(session->workspace, text_of((*links)->source_type), text_of((*links)->target_type));
        listing.links = *links;
        if (!session->flow || (route && route->flow == session->flow))
            listed = listed && links_walk(*links, report_link, &listing);
    }
    report_finish(&listing.report, listed ? "There are no links." : NULL);
    return listed ? STATUS_DONE : STATUS_FAILED;
}

static enum status run(const struct invocation *invocation)
{
    return session_run(invocation, invocation->arguments[0], list);
}

const struct command links_command = {
    .name = "links",
    .usage = "[FLOW]",
    .summary = "List which record of a source is which of a target",
    .most_arguments = 1,
    .flags = {JSON_FLAG},
    .run = run,
};
