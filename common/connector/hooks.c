#include "common/connector/hooks.h"

#include "common/base/clock.h"
#include "common/connector/request.h"
#include "common/doc/json.h"
#include "common/http/url.h"
#include "common/script/hooks.h"

const char *const hook_names[] = {"sign", "read_reply", "next_page", "verify_webhook", NULL};

bool hook_call(const struct system *system, struct arena *arena, const char *name, struct doc *argument,
               struct doc **result, struct error *error)
{
    const struct hook_call call = {name, &argument, 1, system->settings};
    return hooks_call(system->hooks, arena, &call, result, error) ||
           error_set(error, "the hook %s of %s failed: %s", name, system->origin.name, error->message);
}

static void add_text(struct arena *arena, struct doc *object, const char *key, struct text value)
{
    doc_add(arena, object, text_of(key), doc_string(arena, value));
}

/* Calls a hook about a request. It must return nil, or a table with nothing but `keys`. */
static bool ask(const struct request *request, struct arena *arena, const char *name, struct doc *argument,
                const char *const *keys, struct doc **result, struct error *error)
{
    add_text(arena, argument, "datatype", text_of(request->datatype->origin.name));
    add_text(arena, argument, "operation", text_of(request->operation));
    if (!hook_call(request->datatype->system, arena, name, argument, result, error))
        return false;
    if (*result && (*result)->kind != DOC_OBJECT)
        return error_set(error, "the hook %s must return a table or nil, not %s", name, doc_kind_name(*result));
    for (size_t i = 0; *result && i < (*result)->length; i++) {
        const char *const *key = keys;
        while (*key && !text_is((*result)->members[i].key, *key))
            key++;
        if (!*key)
            return error_set(error, "the hook %s returned the unknown key \"%.*s\"", name,
                             TEXT_ARGUMENTS((*result)->members[i].key));
    }
    return true;
}

bool hook_sign(const struct request *request, struct arena *arena, struct http_request *out, struct error *error)
{
    static const char *const keys[] = {"headers", "query", NULL};
    if (!hooks_have(request->datatype->system->hooks, "sign"))
        return true;
    struct text url = arena_copy(arena, buffer_text(&out->url));
    struct doc *argument = doc_object(arena, 0);
    add_text(arena, argument, "method", text_of(out->method));
    add_text(arena, argument, "url", url);
    add_text(arena, argument, "path", text_after(url, url_origin(url).length));
    add_text(arena, argument, "body", buffer_text(&out->body));
    doc_add(arena, argument, TEXT("query"), url_parameters(arena, url));
    doc_add(arena, argument, TEXT("headers"), doc_copy(arena, http_headers_doc(arena, &out->headers)));
    doc_add(arena, argument, TEXT("time"), doc_integer(arena, clock_wall_us() / MICROSECONDS_A_SECOND));
    struct doc *added = NULL;
    if (!ask(request, arena, "sign", argument, keys, &added, error))
        return false;
    url_append_query(&out->url, arena, doc_get(added, TEXT("query")));
    return request_add_headers(out, doc_get(added, TEXT("headers")), error);
}

static struct doc *reply_argument(struct arena *arena, const struct http_reply *reply)
{
    struct error error;
    struct doc *argument = doc_object(arena, 0);
    struct doc *body = json_parse(arena, buffer_text(&reply->body), &error);
    doc_add(arena, argument, TEXT("status"), doc_integer(arena, reply->status));
    doc_add(arena, argument, TEXT("headers"), http_headers_doc(arena, &reply->headers));
    add_text(arena, argument, "text", buffer_text(&reply->body));
    if (body)
        doc_add(arena, argument, TEXT("body"), body);
    return argument;
}

bool hook_read_reply(const struct request *request, struct arena *arena, struct http_reply *reply, struct error *error)
{
    static const char *const keys[] = {"status", "body", NULL};
    if (reply->ending != HTTP_ANSWERED || !hooks_have(request->datatype->system->hooks, "read_reply"))
        return true;
    struct doc *changes = NULL;
    if (!ask(request, arena, "read_reply", reply_argument(arena, reply), keys, &changes, error))
        return false;
    const struct doc *status = doc_get(changes, TEXT("status"));
    int64_t number = reply->status;
    if (status && (!text_to_integer(doc_text(status), &number) || number < 200 || number > 599))
        return error_set(error, "the hook read_reply must give a status from 200 to 599");
    reply->status = (int)number;
    const struct doc *body = doc_get(changes, TEXT("body"));
    if (body) {
        struct buffer written = {0};
        json_write(&written, body);
        buffer_free(&reply->body);
        reply->body = written;
    }
    return true;
}

bool hook_next_page(const struct request *request, struct arena *arena, const struct http_reply *reply,
                    struct doc **turn, struct error *error)
{
    static const char *const keys[] = {"url", "query", "headers", "body", NULL};
    struct doc *argument = reply_argument(arena, reply);
    if (*turn)
        doc_add(arena, argument, TEXT("previous"), *turn);
    return ask(request, arena, "next_page", argument, keys, turn, error);
}
