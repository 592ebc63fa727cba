#include "common/api/call.h"

#include "common/api/oauth.h"
#include "common/base/clock.h"
#include "common/connector/hooks.h"
#include "common/connector/request.h"
#include "common/http/url.h"

static void enqueue(struct call *call)
{
    call->state = CALL_QUEUED;
    TAILQ_INSERT_TAIL(&call->api->queue, call, in_queue);
    api_send_queued(call->api);
}

static void end(struct call *call, const struct judgement *judgement)
{
    call->state = CALL_IDLE;
    call->done(call, judgement);
}

static void on_timer(void *context)
{
    struct call *call = context;
    struct judgement ending = call->ending;
    if (call->state == CALL_RESTING)
        enqueue(call);
    else
        end(call, &ending);
}

static void wait_in_state(struct call *call, enum call_state state, int64_t wait_ms)
{
    if (!call->timer)
        call->timer = timer_new(on_timer, call);
    call->state = state;
    timer_start(call->timer, wait_ms);
}

static void give_back_turn(struct call *call)
{
    if (call->has_turn)
        api_return_turns(call->api, 1);
    call->has_turn = false;
}

void call_end_later(struct call *call, enum verdict verdict, const char *reason)
{
    give_back_turn(call);
    call->ending = (struct judgement){verdict, .reason = arena_string(&call->arena, text_of(reason))};
    wait_in_state(call, CALL_ENDING, 0);
}

static void take_off_login(struct call *call)
{
    call->exchange.request.url.length = call->url_length;
    call->exchange.request.headers.length = call->headers_length;
}

void call_send(struct call *call)
{
    struct api *api = call->api;
    struct http_request *request = &call->exchange.request;
    if (!call->is_write) {
        arena_reset(&call->arena);
        call->asked_us = api->redis ? redis_time_us(api->redis) : clock_wall_us();
    }
    struct text token = api->oauth ? oauth_token(api->oauth) : TEXT("");
    struct error error;
    call->url_length = request->url.length;
    call->headers_length = request->headers.length;
    if (!request_log_in(api->system, token, &call->arena, request, &error) ||
        !hook_sign(call->request, &call->arena, request, &error)) {
        call_end_later(call, VERDICT_REFUSED, error.message);
        return;
    }
    call->has_turn = false;
    call->state = CALL_SENT;
    call->token_hash = api->oauth ? text_hash(token, 0) : 0;
    call->era = api->health.era;
    call->ticket = budget_spend(&api->budget);
    call->sent_ms = clock_steady_ms();
    http_send(api->client, &call->exchange);
}

void call_start(struct call *call, const struct request *request)
{
    struct api *api = call->api;
    call->request = request;
    call->is_write = !call->exchange.request.repeatable;
    call->was_refreshed = false;
    call->attempts = call->redirects = 0;
    if (call->has_turn && !api_why_ended(api) && !api_is_paused(api) && (!api->oauth || oauth_is_ready(api->oauth))) {
        call_send(call);
        return;
    }
    give_back_turn(call);
    enqueue(call);
}

/* The connector's headers may hold keys, so nothing is ever sent to another origin. */
static bool take_redirect(struct call *call)
{
    struct http_request *request = &call->exchange.request;
    const struct http_reply *reply = &call->exchange.reply;
    int status = reply->ending == HTTP_ANSWERED ? reply->status : 0;
    bool keeps_method =
        status == 307 || status == 308 || (status >= 301 && status <= 303 && strcmp(request->method, "GET") == 0);
    if (!keeps_method || call->redirects++ == MOST_REDIRECTS)
        return false;
    struct text location = http_header(&reply->headers, "Location");
    struct text target = url_resolve(&call->arena, buffer_text(&request->url), location);
    if (!location.length || !url_same_origin(target, text_of(call->api->system->base_url)))
        return false;
    buffer_clear(&request->url);
    url_append(&request->url, target);
    return true;
}

static struct judgement judge(struct call *call)
{
    struct error error;
    if (!hook_read_reply(call->request, &call->arena, &call->exchange.reply, &error))
        return (struct judgement){VERDICT_UNCLEAR, .reason = arena_string(&call->arena, text_of(error.message))};
    return reply_judge(call->request, &call->exchange.reply, call->parsing, &call->arena, clock_wall_us());
}

bool call_take_new_token(struct call *call, const struct judgement *judgement)
{
    if (judgement->verdict != VERDICT_LOGGED_OUT || !call->api->oauth)
        return false;
    oauth_reject(call->api->oauth, call->token_hash);
    bool is_first = !call->was_refreshed;
    call->was_refreshed = true;
    return is_first;
}

static bool is_worth_repeating(const struct call *call)
{
    const struct http_reply *reply = &call->exchange.reply;
    return !call->is_write && !call->api->stopped && call->attempts < call->api->system->retry->attempts &&
           reply->ending != HTTP_TOO_LARGE && reply->status / 100 != 3;
}

static void conclude(struct call *call, const struct judgement *judgement, int64_t took_ms)
{
    const struct http_request *request = &call->exchange.request;
    struct observation observation = {judgement, call->era, took_ms, 0};
    if (judgement->verdict == VERDICT_UNCLEAR) {
        observation.request_hash = text_hash(buffer_text(&request->body), text_hash(buffer_text(&request->url), 0));
        call->attempts++;
    }
    api_observe(call->api, &observation);
    bool is_outage = judgement->verdict >= VERDICT_THROTTLED;
    /* A 401 may be about one endpoint, whose read must not be the only probe for ever. */
    bool is_spent = judgement->verdict == VERDICT_LOGGED_OUT && ++call->attempts >= call->api->system->retry->attempts;
    if (is_outage && !call->is_write && !is_spent) {
        enqueue(call);
    } else if (is_outage && api_trouble(call->api)) {
        end(call, &(struct judgement){judgement->verdict,
                                      .reason = arena_string(&call->arena, text_of(api_trouble(call->api)))});
    } else if (judgement->verdict == VERDICT_UNCLEAR && is_worth_repeating(call)) {
        wait_in_state(call, CALL_RESTING, system_retry_wait_ms(call->api->system, call->attempts));
    } else {
        end(call, judgement);
    }
}

void call_land(struct call *call)
{
    call->state = CALL_IDLE;
    call->api->turns_out--;
    budget_settle(&call->api->budget, call->ticket, call->sent_ms, clock_steady_ms());
    take_off_login(call);
}

static void on_reply(struct http_exchange *exchange)
{
    struct call *call = (struct call *)exchange;
    struct api *api = call->api;
    int64_t took_ms =
        exchange->request.upload ? 0 : clock_steady_ms() - call->sent_ms; /* a file is no sign of strain */
    call_land(call);
    if (take_redirect(call)) {
        enqueue(call);
    } else {
        struct judgement judgement = judge(call);
        if (call_take_new_token(call, &judgement))
            enqueue(call);
        else
            conclude(call, &judgement, took_ms);
    }
    api_pump(api);
}

void call_open(struct call *call, struct api *api, void (*done)(struct call *call, const struct judgement *judgement),
               void (*discard)(struct call *call))
{
    *call = (struct call){.exchange.done = on_reply, .api = api, .done = done, .discard = discard};
    TAILQ_INSERT_TAIL(&api->all, call, in_all);
}

void call_close(struct call *call)
{
    struct api *api = call->api;
    if (call->state == CALL_QUEUED)
        TAILQ_REMOVE(&api->queue, call, in_queue);
    if (call->state == CALL_SENT) {
        http_cancel(&call->exchange);
        api->turns_out--;
        timer_start(api->timer, 0);
    }
    TAILQ_REMOVE(&api->all, call, in_all);
    timer_free(call->timer);
    http_request_free(&call->exchange.request);
    http_reply_free(&call->exchange.reply);
    arena_free(&call->arena);
}
