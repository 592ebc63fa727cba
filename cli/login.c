/* The OAuth authorization-code flow, with PKCE, and a redirect to this machine. */
#include "cli/commands.h"
#include "cli/session.h"
#include "common/api/oauth.h"
#include "common/base/log.h"
#include "common/base/secret.h"
#include "common/crypto/crypto.h"
#include "common/http/url.h"
#include "common/loop/listener.h"
#include "common/loop/loop.h"

#include <stdio.h>

enum { PATIENCE_MS = 10 * 60 * 1000, FAREWELL_MS = 100, RANDOM_BYTES = 32 };

struct login {
    const struct system *system;
    struct arena *arena;
    struct oauth *oauth;
    struct timer *timer;
    struct visit *visit; /* the browser's, which waits for the outcome */
    struct text state, verifier, redirect;
    bool decided, succeeded, ended;
};

static void add_parameter(const struct login *login, struct doc *form, const char *name, struct text value)
{
    doc_add(login->arena, form, text_of(name), doc_string(login->arena, value));
}

static void print_address(const struct login *login)
{
    struct arena *arena = login->arena;
    const struct auth *auth = login->system->auth;
    struct doc *query = doc_object(arena, 0);
    add_parameter(login, query, "response_type", TEXT("code"));
    add_parameter(login, query, "client_id", text_of(auth->client_id));
    add_parameter(login, query, "redirect_uri", login->redirect);
    add_parameter(login, query, "scope", text_of(auth->scope));
    add_parameter(login, query, "state", login->state);
    add_parameter(login, query, "code_challenge",
                  crypto_base64_url(arena, crypto_digest(arena, DIGEST_SHA256, login->verifier)));
    add_parameter(login, query, "code_challenge_method", TEXT("S256"));
    struct buffer url = {0};
    url_append(&url, text_of(auth->authorize_url));
    url_append_query(&url, arena, doc_overlay(arena, query, auth->authorize_params));
    printf("Open this address in a browser on this machine. %s must allow the redirect to %s.\n\n%s\n\n",
           login->system->origin.name, login->redirect.bytes, buffer_string(&url));
    (void)fflush(stdout);
    buffer_free(&url);
}

/* The loop runs a little longer, so that the browser gets its answer. */
static void decide(struct login *login, const char *failure)
{
    login->decided = true;
    login->succeeded = !failure;
    if (failure)
        log_message("cannot log in to %s: %s", login->system->origin.name, failure);
    else
        printf("Logged in to %s.\n", login->system->origin.name);
    if (login->visit)
        visit_answer(login->visit, failure ? 400 : 200, NULL,
                     failure ? TEXT("The login failed. The terminal says why.\n")
                             : TEXT("You are logged in, and can close this page.\n"));
    timer_start(login->timer, FAREWELL_MS);
}

static void on_timer(void *context)
{
    struct login *login = context;
    login->ended = login->decided;
    if (!login->decided)
        decide(login, "nothing came back within ten minutes");
}

static void on_tokens(void *context, const struct judgement *failure)
{
    if (!((struct login *)context)->decided)
        decide(context, failure ? failure->reason : NULL);
}

static void on_visit(void *context, struct visit *visit)
{
    struct login *login = context;
    if (login->visit || login->decided || !crypto_equal(doc_text(doc_get(visit->query, TEXT("state"))), login->state)) {
        visit_answer(visit, 400, NULL, TEXT("This is not the login that syncline is waiting for.\n"));
        return;
    }
    login->visit = visit;
    struct text code = arena_copy(login->arena, doc_text(doc_get(visit->query, TEXT("code"))));
    if (!code.length) {
        decide(login, arena_format(login->arena, "access was not granted: %.*s",
                                   TEXT_ARGUMENTS(doc_text(doc_get(visit->query, TEXT("error"))))));
        return;
    }
    secret_register(code);
    struct doc *grant = doc_object(login->arena, 0);
    add_parameter(login, grant, "grant_type", TEXT("authorization_code"));
    add_parameter(login, grant, "code", code);
    add_parameter(login, grant, "redirect_uri", login->redirect);
    add_parameter(login, grant, "code_verifier", login->verifier);
    oauth_redeem(login->oauth, grant);
}

static bool log_in(const struct system *system, struct redis *redis, struct arena *arena, const char *port)
{
    struct login login = {.system = system,
                          .arena = arena,
                          .state = crypto_base64_url(arena, crypto_random(arena, RANDOM_BYTES)),
                          .verifier = crypto_base64_url(arena, crypto_random(arena, RANDOM_BYTES))};
    struct error error;
    struct listener *listener =
        listener_open(arena_format(arena, "127.0.0.1:%s", port ? port : "8391"), on_visit, &login, &error);
    if (!listener) {
        log_message("%s; --port names another", error.message);
        return false;
    }
    login.redirect = text_of(arena_format(arena, "http://127.0.0.1:%d/callback", listener_port(listener)));
    login.oauth = oauth_open(system, redis, on_tokens, &login);
    login.timer = timer_new(on_timer, &login);
    timer_start(login.timer, PATIENCE_MS);
    loop_catch_signals();
    print_address(&login);
    while (!login.ended) {
        loop_turn();
        if (loop_signal_count() && !login.decided)
            decide(&login, "it was interrupted");
    }
    oauth_close(login.oauth);
    timer_free(login.timer);
    listener_close(listener);
    return login.succeeded;
}

static bool can_log_in(const struct system *system, struct error *error)
{
    if (!system->auth || !system->auth->authorize_url)
        return error_set(error, "%s needs no login: that is for \"auth\" of type oauth2 with an \"authorize_url\"",
                         system->origin.name);
    return oauth_can_store(system) ||
           error_set(error,
                     "%s has no client_secret to seal its tokens with; set SYNCLINE_SEAL_KEY to a long random text, "
                     "here and for every service",
                     system->origin.name);
}

static enum status run(const struct invocation *invocation)
{
    struct session session;
    struct error error;
    if (!session_load(&session, NULL))
        return session_close(&session, STATUS_USAGE);
    const struct system *system = workspace_system(session.workspace, invocation->arguments[0], &error);
    if (!system || !can_log_in(system, &error)) {
        log_message("%s", error.message);
        return session_close(&session, STATUS_USAGE);
    }
    enum status status = session_connect(&session);
    if (status == STATUS_DONE &&
        !log_in(system, session.runtime.redis, &session.loader.arena, invocation_flag(invocation, "port")))
        status = STATUS_FAILED;
    return session_close(&session, status);
}

const struct command login_command = {
    .name = "login",
    .usage = "SYSTEM",
    .summary = "Sign in to an OAuth system in a browser, and store its tokens",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .flags = {{"port", "PORT", "where on 127.0.0.1 the browser comes back to (default 8391)"}},
    .run = run,
};
