#include "common/connector/reply.h"

#include "common/base/memory.h"
#include "common/base/secret.h"
#include "common/doc/json.h"
#include "common/functions/unicode.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_DETAIL = 400, LONGEST_SCRUBBED = 16 << 10 };
enum { BRIEFEST_WAIT_MS = 100, LONGEST_WAIT_MS = 3600 * 1000, ABSURD_WAIT_S = 7 * 86400 };

static bool read_seconds(struct text value, double *seconds)
{
    char digits[64] = "";
    if (!value.length || value.length >= sizeof digits)
        return false;
    memcpy(digits, value.bytes, value.length);
    char *end = NULL;
    *seconds = strtod(digits, &end);
    return strspn(digits, "0123456789.") == (size_t)(end - digits) && end > digits && (!*end || strcmp(end, "s") == 0);
}

int64_t reply_wait_ms(struct text value, int64_t now_us)
{
    static const double epoch_s = 1e9, epoch_ms = 1e12; /* no wait is this long, so these are moments */
    double seconds = 0;
    if (!read_seconds(value, &seconds)) {
        int64_t moment_us = http_date_us(value);
        struct error error;
        if (!moment_us && !(value.length && moment_parse(value, NULL, &moment_us, &error)))
            return 0;
        seconds = (double)(moment_us - now_us) / 1e6;
    } else if (seconds == 0) {
        return BRIEFEST_WAIT_MS;
    } else if (seconds >= epoch_s) {
        seconds = seconds / (seconds >= epoch_ms ? 1e3 : 1) - (double)now_us / 1e6;
    }
    if (seconds > ABSURD_WAIT_S)
        return LONGEST_BACKOFF_MS;
    return seconds > 0 ? (int64_t)fmin(ceil(seconds * 1e3), LONGEST_WAIT_MS) : 0;
}

static int64_t asked_wait_ms(const struct rate_limit *limit, const struct http_reply *reply, int64_t now_us)
{
    const char *names[] = {"Retry-After", limit->reset_header, "RateLimit-Reset", "X-RateLimit-Reset"};
    int64_t date_us = http_date_us(http_header(&reply->headers, "Date"));
    int64_t wait_ms = 0;
    for (size_t i = 0; i < COUNT_OF(names) && !wait_ms; i++)
        if (names[i])
            wait_ms = reply_wait_ms(http_header(&reply->headers, names[i]), date_us ? date_us : now_us);
    return wait_ms;
}

static bool has_no_calls_left(const struct rate_limit *limit, const struct http_reply *reply)
{
    return limit->remaining_header && text_is(http_header(&reply->headers, limit->remaining_header), "0");
}

static const char *reason_with_text(const struct request *request, struct arena *arena, const char *what,
                                    struct text detail)
{
    struct buffer clean = {0};
    buffer_append(&clean, text_shorten(text_trim(detail), LONGEST_SCRUBBED));
    secret_scrub(&clean); /* before the cut, which could leave half a secret */
    struct text shown = text_shorten(buffer_text(&clean), LONGEST_DETAIL);
    shown.length = unicode_valid_length(shown);
    for (size_t i = 0; i < shown.length; i++)
        if (iscntrl((unsigned char)clean.bytes[i]))
            clean.bytes[i] = ' ';
    struct error error;
    error_format(&error, "%s answered %s with %s%s%.*s%s", request->datatype->system->origin.name, request->label, what,
                 shown.length ? ": " : "", TEXT_ARGUMENTS(shown), shown.length < clean.length ? "..." : "");
    buffer_free(&clean);
    return arena_string(arena, text_of(error.message));
}

const char *reply_reason(const struct request *request, struct arena *arena, const char *what, const struct doc *detail)
{
    return reason_with_text(request, arena, what, detail ? json_text(arena, detail) : TEXT(""));
}

static struct judgement judge_failure(const struct request *request, const struct http_reply *reply,
                                      struct arena *arena)
{
    const struct system *system = request->datatype->system;
    const char *name = system->origin.name;
    struct error error;
    if (reply->ending == HTTP_NOT_SENT)
        error_format(&error, "%s", reply->failure);
    else if (reply->ending == HTTP_TIMED_OUT)
        error_format(&error, "%s did not answer %s within its timeout of %g s", name, request->label,
                     (double)system->timeout_ms / 1e3);
    else if (reply->ending == HTTP_TOO_LARGE)
        error_format(&error,
                     "%s answered %s with a reply that is too large: the limit is %" PRId64 " MiB (largest_reply_mb)",
                     name, request->label, system->largest_reply_mb);
    else
        error_format(&error, "%s did not answer %s: %s", name, request->label, reply->failure);
    return (struct judgement){reply->ending == HTTP_NOT_SENT ? VERDICT_UNREACHABLE : VERDICT_UNCLEAR,
                              .reason = arena_string(arena, text_of(error.message))};
}

struct doc *reply_errors(const struct request *request, struct doc *body)
{
    LIST_EACH (path, &request->errors) {
        struct doc *errors = path_get(*path, body);
        if (value_says_yes(errors))
            return errors;
    }
    return NULL;
}

/* An expression that cannot make sense of a reply says nothing about it. */
static bool holds(const struct expression *expression, const struct system *system, struct arena *arena,
                  struct doc *body)
{
    struct doc *value = NULL;
    struct error error;
    return expression && body && expression_evaluate(expression, arena, body, system->settings, &value, &error) &&
           value_says_yes(value);
}

static bool is_throttling(const struct system *system, const struct http_reply *reply, struct arena *arena,
                          struct doc *body)
{
    int status = reply->status;
    if (status == 429 || ((status == 503 || status == 403) && http_header(&reply->headers, "Retry-After").length))
        return true;
    return (status == 403 && has_no_calls_left(system->rate_limit, reply)) ||
           holds(system->rate_limit->throttled, system, arena, body);
}

static enum verdict verdict_of(const struct request *request, const struct http_reply *reply, struct arena *arena,
                               struct doc *body)
{
    const struct system *system = request->datatype->system;
    int status = reply->status;
    if (is_throttling(system, reply, arena, body))
        return VERDICT_THROTTLED;
    if (status == 401)
        return VERDICT_LOGGED_OUT;
    if (status == 404 || status == 410)
        return VERDICT_MISSING;
    if (holds(request->refused, system, arena, body))
        return VERDICT_REFUSED;
    if (status / 100 == 2 ||
        (status == 304 && strcmp(request->operation, "get") != 0 && strcmp(request->method, "GET") == 0))
        return reply_errors(request, body) ? VERDICT_ERRORS : VERDICT_GOOD;
    /* After a write, 302 and 303 are how some servers say that it was done. */
    return status >= 500 || status < 200 || status == 408 || status == 302 || status == 303 ? VERDICT_UNCLEAR
                                                                                            : VERDICT_REFUSED;
}

static const char *explain(const struct request *request, const struct http_reply *reply, struct arena *arena,
                           const struct judgement *judgement)
{
    if (judgement->verdict == VERDICT_ERRORS)
        return reply_reason(request, arena, "errors", reply_errors(request, judgement->body));
    struct text location = reply->status / 100 == 3 ? http_header(&reply->headers, "Location") : TEXT("");
    if (location.length)
        return reason_with_text(request, arena,
                                arena_format(arena, "%d, a redirect that is not followed", reply->status),
                                text_cut(&location, '?'));
    const char *status = arena_format(arena, "%d", reply->status);
    return judgement->body ? reply_reason(request, arena, status, judgement->body)
                           : reason_with_text(request, arena, status, buffer_text(&reply->body));
}

static struct judgement judge_parsed(const struct request *request, const struct http_reply *reply, struct doc *body,
                                     struct arena *arena, int64_t now_us)
{
    const struct rate_limit *limit = request->datatype->system->rate_limit;
    struct judgement judgement = {verdict_of(request, reply, arena, body), .body = body};
    if (judgement.verdict == VERDICT_THROTTLED || has_no_calls_left(limit, reply))
        judgement.wait_ms = asked_wait_ms(limit, reply, now_us);
    return judgement;
}

struct judgement reply_judge_head(const struct request *request, const struct http_reply *reply, struct arena *arena,
                                  int64_t now_us)
{
    return reply->ending == HTTP_ANSWERED ? judge_parsed(request, reply, NULL, arena, now_us)
                                          : (struct judgement){.verdict = judge_failure(request, reply, arena).verdict};
}

struct judgement reply_judge(const struct request *request, const struct http_reply *reply, enum parsing parsing,
                             struct arena *arena, int64_t now_us)
{
    if (reply->ending != HTTP_ANSWERED)
        return judge_failure(request, reply, arena);
    struct text json = buffer_text(&reply->body);
    json = text_trim(text_without_bom(json));
    struct judgement judgement = {0};
    struct error error;
    if (json.length)
        judgement.body = parsing == PARSE_PAGE && reply->status / 100 == 2
                             ? json_parse_page(arena, json, request->records, &error)
                             : json_parse(arena, json, &error);
    judgement = judge_parsed(request, reply, judgement.body, arena, now_us);
    bool is_bare_word = json.length && json.length < 32 && isalpha((unsigned char)json.bytes[0]); /* as in "OK" */
    if (judgement.verdict != VERDICT_GOOD) {
        judgement.reason = explain(request, reply, arena, &judgement);
    } else if (json.length && !judgement.body && !is_bare_word) {
        const char *what =
            json.bytes[0] == '<' ? "HTML or XML, not JSON" : arena_format(arena, "a body that is %s", error.message);
        judgement.verdict = VERDICT_UNCLEAR;
        judgement.reason = reason_with_text(request, arena, what, json.bytes[0] == '<' ? json : TEXT(""));
    }
    return judgement;
}

struct doc *reply_record(const struct request *request, struct doc *body)
{
    struct doc *found = path_get(request->records, body);
    return doc_is(found, DOC_ARRAY) ? doc_at(found, 0) : found;
}

struct doc *reply_value(const struct place *place, const struct http_reply *reply, struct doc *body,
                        struct arena *arena)
{
    if (!place)
        return NULL;
    return place->header ? doc_string(arena, http_header(&reply->headers, place->header)) : path_get(place->path, body);
}
