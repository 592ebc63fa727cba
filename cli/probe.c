#include "common/probe/probe.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "common/base/log.h"
#include "common/doc/json.h"

#include <signal.h>
#include <stdio.h>

enum { USUAL_PAGES = 20 };

struct request_to_probe {
    const struct system *system;
    const struct datatype *only;
    struct doc *record;
    int64_t pages;
    bool write;
    bool json;
};

static void print_finding(const struct probe *probe, const char *check, enum finding_kind kind, const char *message)
{
    static const char *const results[] = {"ok", "note", "failed"};
    const struct request_to_probe *asked = probe->context;
    struct arena arena = {0};
    struct doc_member members[] = {
        {TEXT("type"), doc_string(&arena, text_of(probe->datatype->type))},
        {TEXT("check"), doc_string(&arena, text_of(check))},
        {TEXT("result"), doc_string(&arena, text_of(results[kind]))},
        {TEXT("message"), doc_string(&arena, text_of(message))},
    };
    if (asked->json)
        puts(json_text(&arena, doc_object_of(&arena, members, sizeof members / sizeof *members)).bytes);
    else
        printf("%-7s %s %s: %s\n", results[kind], probe->datatype->type, check, message);
    (void)fflush(stdout);
    arena_free(&arena);
}

static enum status probe_system(struct request_to_probe *asked, struct redis *redis)
{
    struct probe probe = {.api = api_open(asked->system, redis, API_GIVES_UP), asked->pages, print_finding, asked};
    LIST_EACH (datatype, &asked->system->datatypes) {
        if ((asked->only && datatype != asked->only) || api_has_given_up(probe.api))
            continue;
        probe.datatype = datatype;
        struct doc *example = probe_reading(&probe);
        if (asked->write && !api_has_given_up(probe.api))
            probe_writing(&probe, asked->record, example);
        arena_free(&probe.arena);
    }
    api_close(probe.api);
    return probe.failed ? STATUS_FAILED : STATUS_DONE;
}

static bool read_flags(const struct invocation *invocation, struct loader *loader, struct request_to_probe *asked,
                       struct error *error)
{
    const char *only = invocation_flag(invocation, "only");
    const char *pages = invocation_flag(invocation, "pages");
    const char *record = invocation_flag(invocation, "record");
    if (only && !(asked->only = system_datatype(asked->system, text_of(only))))
        return error_set(error, "%s has no datatype \"%s\"", asked->system->origin.name, only);
    if (pages && (!text_to_integer(text_of(pages), &asked->pages) || asked->pages < 1))
        return error_set(error, "--pages takes a whole number from 1");
    if (record && (!asked->write || (!only && asked->system->datatypes.count > 1)))
        return error_set(error, "--record needs --write, and --only to say of which datatype it is");
    asked->record = record ? node_to_doc(&loader->arena, node_load(loader, record, NULL, NODE_KEEP_VARIABLES)) : NULL;
    return !record || doc_is(asked->record, DOC_OBJECT) ||
           error_set(error, "%s", loader->problems.count ? loader->problems.items[0] : "--record must hold one object");
}

/* Only tokens and a rate limit are shared with other processes, so most systems are probed without any server. */
static bool needs_redis(const struct system *system)
{
    return (system->auth && system->auth->type == AUTH_OAUTH2) || system->rate_limit->requests;
}

static enum status run(const struct invocation *invocation)
{
    struct session session;
    struct error error;
    struct request_to_probe asked = {.pages = USUAL_PAGES,
                                     .write = invocation_flag(invocation, "write"),
                                     .json = invocation_flag(invocation, "json")};
    if (!session_load(&session, NULL))
        return session_close(&session, STATUS_USAGE);
    asked.system = workspace_system(session.workspace, invocation->arguments[0], &error);
    if (!asked.system || !read_flags(invocation, &session.loader, &asked, &error)) {
        log_message("%s", error.message);
        return session_close(&session, STATUS_USAGE);
    }
    (void)signal(SIGPIPE, SIG_IGN);
    enum status status = needs_redis(asked.system) ? session_connect(&session) : STATUS_DONE;
    return session_close(&session, status == STATUS_DONE ? probe_system(&asked, session.runtime.redis) : status);
}

const struct command probe_command = {
    .name = "probe",
    .usage = "SYSTEM",
    .summary = "Check a system's connector against the live API",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .flags = {{"write", NULL, "also insert, read, update and delete one record of each datatype"},
              {"only", "DATATYPE", "check only this datatype"},
              {"record", "FILE", "the record for --write, as JSON or YAML, in place of a made-up one"},
              {"pages", "COUNT", "how many pages of a list to read (default 20)"},
              JSON_FLAG},
    .run = run,
};
