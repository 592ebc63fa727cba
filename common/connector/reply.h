/* What a reply means. Success needs evidence: a status of 2xx, no declared errors, and a body that can be read. */
#pragma once

#include "common/connector/connector.h"
#include "common/http/message.h"

enum verdict {
    VERDICT_GOOD,
    VERDICT_ERRORS,  /* 2xx, with something at a path of `errors` */
    VERDICT_MISSING, /* 404 or 410 */
    VERDICT_REFUSED,
    VERDICT_UNCLEAR, /* it may have been done: a 5xx, a timeout, a reset or a garbled reply */
    VERDICT_THROTTLED,
    VERDICT_UNREACHABLE,
    VERDICT_LOGGED_OUT,
    VERDICT_UNSENT, /* never judged here: the call was called off */
};

struct judgement {
    enum verdict verdict;
    struct doc *body;   /* NULL if there is none, or it is not JSON */
    const char *reason; /* unless it is good */
    int64_t wait_ms;    /* how long the system asks to be left alone, even after a good reply; 0 if it does not say */
};

enum parsing { PARSE_ALL, PARSE_PAGE }; /* the second leaves each record of a page as DOC_RAW */

/* The judgement borrows from the reply and the arena. */
struct judgement reply_judge(const struct request *request, const struct http_reply *reply, enum parsing parsing,
                             struct arena *arena, int64_t now_us);

/* What the status and the headers alone say, for a reply that is not JSON. It has no reason. */
struct judgement reply_judge_head(const struct request *request, const struct http_reply *reply, struct arena *arena,
                                  int64_t now_us);

/* Seconds, a date or an epoch time, as Retry-After and reset headers have them. 0 if it is unreadable or past. */
int64_t reply_wait_ms(struct text value, int64_t now_us);

/* The first of the request's `errors` that holds something in `body`, or NULL. */
struct doc *reply_errors(const struct request *request, struct doc *body);

/* The one record of a reply to `get` or to a write: what is at `records`, or the first of it. */
struct doc *reply_record(const struct request *request, struct doc *body);

struct doc *reply_value(const struct place *place, const struct http_reply *reply, struct doc *body,
                        struct arena *arena);

/* "SYSTEM answered METHOD PATH with WHAT: DETAIL", scrubbed and shortened. `detail` may be NULL. */
const char *reply_reason(const struct request *request, struct arena *arena, const char *what,
                         const struct doc *detail);
