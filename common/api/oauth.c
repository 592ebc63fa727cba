#include "common/api/oauth.h"

#include "common/api/call.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/secret.h"
#include "common/crypto/crypto.h"
#include "common/doc/json.h"
#include "common/http/url.h"

#include <stdlib.h>
#include <sys/param.h>

enum { LEASE_MS = 8000, RENEWAL_MS = 1000, POLL_MS = 50, LONGEST_MARGIN_S = 60 };

enum stage { STAGE_IDLE, STAGE_WAITING, STAGE_ASKING, STAGE_STORING };

struct tokens {
    struct buffer access;
    struct buffer refresh;
    int64_t granted_us;
    int64_t good_until_us; /* 0 if the system does not say */
};

struct oauth {
    struct http_exchange exchange;
    const struct system *system;
    struct redis *redis;
    void (*changed)(void *context, const struct judgement *failure);
    void *context;
    struct http_client *client;
    struct timer *timer;
    struct arena arena;
    enum stage stage;
    struct tokens tokens;
    uint64_t rejected_hash;
    struct buffer stored; /* as it was last read, sealed */
    char owner[33];
    bool redeeming;
};

/* Acts only for the owner of the lease. A time of 0 releases it. */
static const char renew_script[] =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end";

/* Tokens that someone else stored meanwhile, as a new login does, are newer than the ones that were refreshed. */
static const char store_script[] =
    "if (redis.call('GET', KEYS[1]) or '') == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2]) end";

static struct text sealing_secret(const struct system *system)
{
    struct text given = text_of(getenv("SYNCLINE_SEAL_KEY"));
    return given.length
               ? given
               : text_of(system->auth->refresh_token ? system->auth->refresh_token : system->auth->client_secret);
}

bool oauth_can_store(const struct system *system)
{
    return sealing_secret(system).length;
}

static bool uses_client_credentials(const struct auth *auth)
{
    return !auth->refresh_token && !auth->authorize_url;
}

/* Stored tokens open only for the login that they came from, so a new one in the settings takes their place. */
static struct text sealing_label(struct oauth *oauth)
{
    const struct auth *auth = oauth->system->auth;
    struct text origin = url_origin(text_of(auth->token_url));
    const char *grant = uses_client_credentials(auth) ? auth->scope : auth->refresh_token;
    return text_of(
        arena_format(&oauth->arena, "%.*s %s %s", TEXT_ARGUMENTS(origin), auth->client_id, grant ? grant : ""));
}

static void set_token(struct buffer *token, const struct doc *value)
{
    if (!doc_is(value, DOC_STRING) || !value->length)
        return;
    secret_register(doc_text(value));
    buffer_clear(token);
    buffer_append(token, doc_text(value));
}

static bool has_good_token(const struct oauth *oauth)
{
    const struct tokens *tokens = &oauth->tokens;
    return tokens->access.length && (!tokens->good_until_us || clock_wall_us() < tokens->good_until_us) &&
           text_hash(buffer_text(&tokens->access), 0) != oauth->rejected_hash;
}

/* A Redis that has lost its last writes must not bring back a refresh token that is spent. */
static void take_if_newer(struct tokens *tokens, const struct doc *stored)
{
    int64_t granted_us = 0;
    if (!text_to_integer(doc_text(doc_at(stored, 3)), &granted_us) || granted_us <= tokens->granted_us)
        return;
    set_token(&tokens->access, doc_at(stored, 0));
    set_token(&tokens->refresh, doc_at(stored, 1));
    text_to_integer(doc_text(doc_at(stored, 2)), &tokens->good_until_us);
    tokens->granted_us = granted_us;
}

/* False if Redis is unreachable. */
static bool load_tokens(struct oauth *oauth)
{
    const struct doc *sealed = redis_ask(oauth->redis, &oauth->arena, "GET @oauth:%s", oauth->system->origin.name);
    buffer_clear(&oauth->stored);
    buffer_append(&oauth->stored, doc_text(sealed));
    struct text json;
    struct error error;
    if (sealed &&
        crypto_unseal(&oauth->arena, sealing_secret(oauth->system), sealing_label(oauth), doc_text(sealed), &json))
        take_if_newer(&oauth->tokens, json_parse_copy(&oauth->arena, json, &error));
    return sealed;
}

static void store_tokens(struct oauth *oauth)
{
    struct arena *arena = &oauth->arena;
    struct doc *tokens = doc_array(arena, 4);
    doc_push(arena, tokens, doc_string(arena, buffer_text(&oauth->tokens.access)));
    doc_push(arena, tokens, doc_string(arena, buffer_text(&oauth->tokens.refresh)));
    doc_push(arena, tokens, doc_integer(arena, oauth->tokens.good_until_us));
    doc_push(arena, tokens, doc_integer(arena, oauth->tokens.granted_us));
    struct text sealed =
        crypto_seal(arena, sealing_secret(oauth->system), sealing_label(oauth), json_text(arena, tokens));
    const char *name = oauth->system->origin.name;
    if (oauth->redeeming)
        redis_tell(oauth->redis, "SET @oauth:%s %t", name, sealed);
    else
        redis_tell(oauth->redis, "EVAL %s 1 @oauth:%s %t %t", store_script, name, buffer_text(&oauth->stored), sealed);
}

static bool renew_lease(struct oauth *oauth, int64_t lease_ms)
{
    if (!oauth->redis)
        return true;
    redis_tell(oauth->redis, "EVAL %s 1 @oauth-lease:%s %s %d", renew_script, oauth->system->origin.name, oauth->owner,
               lease_ms);
    return redis_flush(oauth->redis);
}

static void finish(struct oauth *oauth, const struct judgement *failure)
{
    timer_stop(oauth->timer);
    oauth->stage = STAGE_IDLE;
    if (oauth->changed)
        oauth->changed(oauth->context, failure);
}

static void fail(struct oauth *oauth, enum verdict verdict, int64_t wait_ms, const char *reason)
{
    struct error scrubbed;
    error_format(&scrubbed, "%s", reason);
    renew_lease(oauth, 0);
    finish(oauth, &(struct judgement){verdict, .reason = scrubbed.message, .wait_ms = wait_ms});
}

static void add_parameter(struct oauth *oauth, struct doc *form, const char *name, const char *value)
{
    if (value)
        doc_add(&oauth->arena, form, text_of(name), doc_string(&oauth->arena, text_of(value)));
}

static void ask_for_tokens(struct oauth *oauth, struct doc *grant)
{
    const struct auth *auth = oauth->system->auth;
    struct http_request *request = &oauth->exchange.request;
    struct error error;
    http_request_start(request, "POST");
    url_append(&request->url, text_of(auth->token_url));
    if (auth->client_auth == CLIENT_AS_BASIC) {
        const char *value = auth_basic_value(&oauth->arena, auth->client_id, auth->client_secret);
        http_add_header(&request->headers, TEXT("Authorization"), text_of(value), &error);
    } else {
        add_parameter(oauth, grant, "client_id", auth->client_id);
        add_parameter(oauth, grant, "client_secret", auth->client_secret);
    }
    grant = doc_overlay(&oauth->arena, grant, auth->token_params);
    bool as_json = auth->client_auth == CLIENT_IN_JSON;
    if (as_json)
        json_write(&request->body, grant);
    else
        url_append_form(&request->body, &oauth->arena, grant);
    http_add_header(&request->headers, TEXT("Content-Type"), text_of(as_json ? HTTP_JSON : HTTP_FORM), &error);
    http_add_header(&request->headers, TEXT("Accept"), TEXT(HTTP_JSON), &error);
    oauth->stage = STAGE_ASKING;
    timer_start(oauth->timer, RENEWAL_MS);
    http_send(oauth->client, &oauth->exchange);
}

static void refresh(struct oauth *oauth)
{
    const struct auth *auth = oauth->system->auth;
    struct doc *grant = doc_object(&oauth->arena, 0);
    if (uses_client_credentials(auth)) {
        add_parameter(oauth, grant, "grant_type", "client_credentials");
        add_parameter(oauth, grant, "scope", auth->scope);
    } else if (oauth->tokens.refresh.length) {
        add_parameter(oauth, grant, "grant_type", "refresh_token");
        add_parameter(oauth, grant, "refresh_token", buffer_string(&oauth->tokens.refresh));
    } else {
        fail(oauth, VERDICT_LOGGED_OUT, 0,
             arena_format(&oauth->arena, "there is no token; run \"syncline login %s\"", oauth->system->origin.name));
        return;
    }
    ask_for_tokens(oauth, grant);
}

/* Takes up another process's token, or else becomes the one that refreshes. */
static void get_token(struct oauth *oauth)
{
    const char *name = oauth->system->origin.name;
    bool leased = !oauth->redis || doc_is(redis_ask(oauth->redis, &oauth->arena, "SET @oauth-lease:%s %s NX PX %d",
                                                    name, oauth->owner, (int64_t)LEASE_MS),
                                          DOC_STRING);
    bool loaded = !oauth->redis || load_tokens(oauth);
    if (has_good_token(oauth)) {
        renew_lease(oauth, 0);
        finish(oauth, NULL);
    } else if (leased && loaded) {
        refresh(oauth);
    } else {
        timer_start(oauth->timer, POLL_MS);
    }
}

static void on_timer(void *context)
{
    struct oauth *oauth = context;
    arena_reset(&oauth->arena);
    if (oauth->stage == STAGE_WAITING) {
        get_token(oauth);
    } else if (oauth->stage == STAGE_ASKING) {
        renew_lease(oauth, LEASE_MS);
        timer_start(oauth->timer, RENEWAL_MS);
    } else if (redis_flush(oauth->redis)) {
        finish(oauth, NULL);
    } else {
        timer_start(oauth->timer, POLL_MS);
    }
}

static void explain_refusal(struct oauth *oauth, const struct http_reply *reply, const struct doc *body)
{
    struct arena *arena = &oauth->arena;
    const struct auth *auth = oauth->system->auth;
    struct text origin = url_origin(text_of(auth->token_url));
    if (reply->ending != HTTP_ANSWERED) {
        fail(oauth, VERDICT_UNREACHABLE, 0,
             arena_format(arena, "no token from %.*s: %s", TEXT_ARGUMENTS(origin), reply->failure));
        return;
    }
    /* The rest of the body is not shown, since it may hold tokens. */
    struct text code = doc_text(doc_get(body, TEXT("error")));
    struct text description = doc_text(doc_get(body, TEXT("error_description")));
    const char *advice = !text_is(code, "invalid_grant") || oauth->redeeming ? ""
                         : auth->authorize_url
                             ? arena_format(arena, "; run \"syncline login %s\"", oauth->system->origin.name)
                             : "; the refresh token is spent or revoked, so give the system a new one";
    const char *reason = arena_format(arena, "token_url answered %d without a token%s%.*s%s%.*s%s", reply->status,
                                      code.length ? ": " : "", TEXT_ARGUMENTS(code), description.length ? ": " : "",
                                      TEXT_ARGUMENTS(description), advice);
    if (reply->status == 429)
        fail(oauth, VERDICT_THROTTLED, reply_wait_ms(http_header(&reply->headers, "Retry-After"), clock_wall_us()),
             reason);
    else
        fail(oauth, reply->status >= 500 ? VERDICT_UNREACHABLE : VERDICT_LOGGED_OUT, 0, reason);
}

static int64_t good_until_us(const struct doc *expires_in)
{
    struct text digits = doc_text(expires_in);
    int64_t life_s = 0;
    if (!text_to_integer(text_cut(&digits, '.'), &life_s) || life_s <= 0 || life_s > INT32_MAX)
        return 0;
    int64_t life_us = life_s * MICROSECONDS_A_SECOND;
    return clock_wall_us() + life_us - MIN(life_us / 10, (int64_t)LONGEST_MARGIN_S * MICROSECONDS_A_SECOND);
}

static void on_reply(struct http_exchange *exchange)
{
    struct oauth *oauth = (struct oauth *)exchange;
    const struct http_reply *reply = &exchange->reply;
    struct error error;
    const struct doc *body = json_parse(&oauth->arena, buffer_text(&reply->body), &error);
    const struct doc *access = doc_get(body, TEXT("access_token"));
    if (reply->ending != HTTP_ANSWERED || reply->status / 100 != 2 || !doc_is(access, DOC_STRING) || !access->length) {
        explain_refusal(oauth, reply, body);
        return;
    }
    set_token(&oauth->tokens.access, access);
    set_token(&oauth->tokens.refresh, doc_get(body, TEXT("refresh_token")));
    oauth->tokens.good_until_us = good_until_us(doc_get(body, TEXT("expires_in")));
    oauth->tokens.granted_us = MAX(oauth->tokens.granted_us + 1, clock_wall_us());
    oauth->rejected_hash = 0;
    if (oauth->redis && oauth_can_store(oauth->system))
        store_tokens(oauth);
    oauth->stage = STAGE_STORING;
    if (renew_lease(oauth, 0))
        finish(oauth, NULL);
    else
        timer_start(oauth->timer, POLL_MS);
}

struct oauth *oauth_open(const struct system *system, struct redis *redis,
                         void (*changed)(void *context, const struct judgement *failure), void *context)
{
    struct oauth *oauth = memory_allocate(sizeof *oauth);
    *oauth = (struct oauth){.exchange.done = on_reply,
                            .system = system,
                            .redis = redis,
                            .changed = changed,
                            .context = context,
                            .client = api_new_client(system),
                            .timer = timer_new(on_timer, oauth)};
    memcpy(oauth->owner, crypto_hex(&oauth->arena, crypto_random(&oauth->arena, 16)).bytes, sizeof oauth->owner);
    buffer_append_string(&oauth->tokens.refresh, system->auth->refresh_token);
    return oauth;
}

void oauth_close(struct oauth *oauth)
{
    oauth->changed = NULL;
    http_client_finish(oauth->client);
    http_client_free(oauth->client);
    timer_free(oauth->timer);
    http_request_free(&oauth->exchange.request);
    http_reply_free(&oauth->exchange.reply);
    buffer_free(&oauth->tokens.access);
    buffer_free(&oauth->tokens.refresh);
    buffer_free(&oauth->stored);
    arena_free(&oauth->arena);
    free(oauth);
}

bool oauth_is_ready(struct oauth *oauth)
{
    if (oauth->stage == STAGE_IDLE && !has_good_token(oauth)) {
        oauth->stage = STAGE_WAITING;
        timer_start(oauth->timer, 0);
    }
    return oauth->stage == STAGE_IDLE;
}

struct text oauth_token(const struct oauth *oauth)
{
    return buffer_text(&oauth->tokens.access);
}

void oauth_reject(struct oauth *oauth, uint64_t token_hash)
{
    if (token_hash == text_hash(oauth_token(oauth), 0))
        oauth->rejected_hash = token_hash;
}

void oauth_redeem(struct oauth *oauth, struct doc *grant)
{
    oauth->redeeming = true;
    ask_for_tokens(oauth, doc_copy_shallow(&oauth->arena, grant));
}
