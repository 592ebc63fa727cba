/*
 * Downloads. At the system's own origin one is a call like any other, with its login, turn and rate limit. At any other
 * origin it is a bare request, by a client without the system's certificate. A file that cannot be had says nothing
 * about the system, so only throttling and a refused connection pause that.
 */
#include "common/api/call.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/connector/file.h"
#include "common/connector/request.h"
#include "common/http/url.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_SHOWN_URL = 300 };

struct download {
    struct call call;
    const struct datatype *datatype;
    int redirects;
    bool was_refreshed;
    void (*done)(void *context, const struct downloaded *downloaded);
    void *context;
};

static void discard(struct call *call)
{
    http_cancel(&call->exchange);
    spool_free(call->exchange.request.download);
    call_close(call);
    free(call);
}

/* It goes into a header of the upload, so it must be plain. */
static struct text content_type(const struct http_reply *reply)
{
    struct text type = http_header(&reply->headers, "Content-Type");
    for (size_t i = 0; i < type.length; i++)
        if (!isprint((unsigned char)type.bytes[i]))
            type.length = 0;
    return type.length ? type : TEXT("application/octet-stream");
}

static void finish(struct call *call, const struct judgement *judgement)
{
    struct download *download = (struct download *)call;
    struct downloaded downloaded = {read_outcome(judgement->verdict), .reason = judgement->reason};
    if (downloaded.outcome == OUTCOME_DONE) {
        downloaded.type = content_type(&call->exchange.reply);
        downloaded.content = call->exchange.request.download;
        call->exchange.request.download = NULL;
    }
    download->done(download->context, &downloaded);
    discard(call);
}

static bool is_at_home(const struct call *call)
{
    return url_same_origin(buffer_text(&call->exchange.request.url), text_of(call->api->system->base_url));
}

static const char *why_forbidden(struct download *download)
{
    struct arena *arena = &download->call.arena;
    struct text url = buffer_text(&download->call.exchange.request.url);
    const char *how = download->redirects ? "is redirected to" : "is at";
    struct text origin = url_origin(url);
    if (url.length > FILE_LONGEST_URL)
        return arena_format(arena, "its URL is longer than the limit of %d bytes", FILE_LONGEST_URL);
    if (download->redirects > MOST_REDIRECTS)
        return arena_format(arena, "it is redirected more than %d times", MOST_REDIRECTS);
    if (!origin.length || memchr(origin.bytes, '@', origin.length))
        return arena_format(arena, "it %s a URL that is not plain http or https, and so no declared origin", how);
    if (!file_origin_is_declared(download->datatype, url))
        return arena_format(arena, "it %s %.*s, an origin that %s does not declare under \"file.origins\"", how,
                            TEXT_ARGUMENTS(origin), download->datatype->type);
    return NULL;
}

static void send_abroad(struct call *call)
{
    struct api *api = call->api;
    if (!api->anonymous_client)
        api->anonymous_client = http_client_new(&(struct http_settings){api->system->timeout_ms,
                                                                        (size_t)api->system->largest_reply_mb << 20,
                                                                        .ca_file = api->system->tls->ca_file});
    http_send(api->anonymous_client, &call->exchange);
}

static void request_url(struct download *download, struct text url)
{
    struct call *call = &download->call;
    struct http_request *out = &call->exchange.request;
    const struct file_source *file = download->datatype->file;
    struct error error;
    spool_free(out->download);
    http_request_start(out, "GET");
    url_append(&out->url, url);
    out->repeatable = true;
    out->download = spool_new();
    out->largest_download_bytes = (size_t)file->largest_mb << 20;
    const char *forbidden = why_forbidden(download);
    if (call->api->stopped)
        call_end_later(call, VERDICT_UNSENT, api_why_ended(call->api));
    else if (forbidden)
        call_end_later(call, VERDICT_REFUSED, forbidden);
    else if (!is_at_home(call))
        send_abroad(call);
    else if (request_add_headers(out, template_fill_parameters(file->request.headers, &call->arena, NULL), &error))
        call_start(call, &file->request);
    else
        call_end_later(call, VERDICT_REFUSED, error.message);
}

/* The query is left out of messages, as it may hold a signature. */
static struct judgement judge(struct download *download)
{
    struct call *call = &download->call;
    const struct file_source *file = download->datatype->file;
    const struct http_reply *reply = &call->exchange.reply;
    struct text url = buffer_text(&call->exchange.request.url);
    struct judgement judgement = reply_judge_head(&file->request, reply, &call->arena, clock_wall_us());
    const char *what = reply->failure;
    if (reply->ending == HTTP_ANSWERED && reply->status == 200)
        return judgement;
    if (reply->ending == HTTP_ANSWERED)
        what = arena_format(&call->arena, "the answer is %d", reply->status);
    else if (reply->ending == HTTP_TOO_LARGE)
        what = arena_format(&call->arena, "it is larger than the limit of %" PRId64 " MiB (file.largest_mb)",
                            file->largest_mb);
    struct error error;
    struct text shown = text_shorten(text_cut(&url, '?'), LONGEST_SHOWN_URL);
    error_format(&error, "%.*s: %s", TEXT_ARGUMENTS(shown), what);
    judgement.reason = arena_string(&call->arena, text_of(error.message));
    if (judgement.verdict == VERDICT_GOOD || reply->ending == HTTP_TOO_LARGE)
        judgement.verdict = VERDICT_REFUSED;
    return judgement;
}

static bool is_redirect(const struct http_reply *reply)
{
    int status = reply->ending == HTTP_ANSWERED ? reply->status : 0;
    return ((status >= 301 && status <= 303) || status == 307 || status == 308) &&
           http_header(&reply->headers, "Location").length;
}

/* Tells the system's health what concerns it, and says whether the same request is to be made again. */
static bool waits_for_system(struct download *download, const struct judgement *judgement)
{
    struct call *call = &download->call;
    if (judgement->verdict == VERDICT_LOGGED_OUT) {
        call->was_refreshed = download->was_refreshed;
        download->was_refreshed = true;
        return call_take_new_token(call, judgement);
    }
    if (judgement->verdict != VERDICT_UNCLEAR)
        api_observe(call->api, &(struct observation){.judgement = judgement, .era = call->era});
    return judgement->verdict >= VERDICT_THROTTLED;
}

static void on_reply(struct http_exchange *exchange)
{
    struct download *download = (struct download *)exchange;
    struct call *call = &download->call;
    struct api *api = call->api;
    bool at_home = call->state == CALL_SENT;
    if (at_home)
        call_land(call);
    struct text url = arena_copy(&call->arena, buffer_text(&exchange->request.url));
    struct judgement judgement = judge(download);
    if (is_redirect(&exchange->reply)) {
        download->redirects++;
        request_url(download, url_resolve(&call->arena, url, http_header(&exchange->reply.headers, "Location")));
    } else if (at_home && waits_for_system(download, &judgement)) {
        request_url(download, url);
    } else {
        judgement.verdict = judgement.verdict >= VERDICT_THROTTLED ? VERDICT_UNCLEAR : judgement.verdict;
        finish(call, &judgement);
    }
    api_pump(api);
}

/* Nothing is lost by it, and a large file would keep the process from stopping. */
static void abandon(struct call *call)
{
    if (!call->exchange.transfer)
        return;
    http_cancel(&call->exchange);
    if (call->state == CALL_SENT)
        call_land(call);
    call_end_later(call, VERDICT_UNSENT, api_why_ended(call->api));
}

void api_download(struct api *api, const struct datatype *datatype, struct text url,
                  void (*done)(void *context, const struct downloaded *downloaded), void *context)
{
    struct download *download = memory_allocate(sizeof *download);
    struct call *call = &download->call;
    *download = (struct download){.datatype = datatype, .done = done, .context = context};
    call_open(call, api, finish, discard);
    call->exchange.done = on_reply;
    call->abandon = abandon;
    const char *base = arena_format(&call->arena, "%s/", api->system->base_url);
    request_url(download, url_resolve(&call->arena, text_of(base), url));
}
