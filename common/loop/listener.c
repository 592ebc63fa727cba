#include "common/loop/listener.h"

#include "common/base/memory.h"
#include "common/loop/loop.h"

#include <ctype.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>

enum { LARGEST_HEADERS = 64 << 10, IDLE_TIMEOUT_S = 60 };

struct listener {
    struct evhttp *http;
    int port;
    void (*handle)(void *context, struct visit *visit);
    void *context;
};

static struct doc *to_object(struct arena *arena, const struct evkeyvalq *pairs, bool lower_case)
{
    struct doc *object = doc_object(arena, 0);
    for (const struct evkeyval *pair = pairs->tqh_first; pair; pair = pair->next.tqe_next) {
        struct text key = arena_copy(arena, text_of(pair->key));
        for (char *letter = (char *)key.bytes; lower_case && *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        doc_set(arena, object, key, doc_string(arena, arena_copy(arena, text_of(pair->value))));
    }
    return object;
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct listener *listener = context;
    struct visit *visit = memory_zeroed(1, sizeof *visit);
    enum evhttp_cmd_type method = evhttp_request_get_command(request);
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    struct evkeyvalq query;
    evhttp_parse_query_str(evhttp_uri_get_query(uri) ? evhttp_uri_get_query(uri) : "", &query);
    visit->method = method == EVHTTP_REQ_POST ? "POST" : method == EVHTTP_REQ_HEAD ? "HEAD" : "GET";
    visit->target = evhttp_request_get_uri(request);
    visit->path = evhttp_uri_get_path(uri) ? evhttp_uri_get_path(uri) : "";
    visit->query = to_object(&visit->arena, &query, false);
    visit->headers = to_object(&visit->arena, evhttp_request_get_input_headers(request), true);
    visit->body = (struct text){(const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body)};
    visit->request = request;
    evhttp_clear_headers(&query);
    listener->handle(listener->context, visit);
}

static void drop_log_line(int severity, const char *message)
{
    (void)severity, (void)message;
}

static bool bind_to(struct listener *listener, const char *address, struct error *error)
{
    const char *colon = strrchr(address, ':');
    int64_t port = 0;
    if (!colon || !text_to_integer(text_of(colon + 1), &port) || port < 0 || port > UINT16_MAX)
        return error_set(error, "cannot listen on \"%s\": an address looks like 127.0.0.1:8390", address);
    size_t brackets = address[0] == '[';
    char *host = strndup(address + brackets, (size_t)(colon - address) - 2 * brackets);
    errno = EADDRNOTAVAIL;
    struct evhttp_bound_socket *bound =
        evhttp_bind_socket_with_handle(listener->http, *host ? host : "0.0.0.0", (uint16_t)port);
    free(host);
    if (!bound)
        return error_set(error, "cannot listen on %s: %s", address, strerror(errno));
    int descriptor = evhttp_bound_socket_get_fd(bound);
    struct sockaddr_in6 local = {0}; /* its port is where that of an IPv4 address is */
    getsockname(descriptor, (struct sockaddr *)&local, &(socklen_t){sizeof local});
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    listener->port = ntohs(local.sin6_port);
    return true;
}

struct listener *listener_open(const char *address, void (*handle)(void *context, struct visit *visit), void *context,
                               struct error *error)
{
    struct listener *listener = memory_allocate(sizeof *listener);
    *listener = (struct listener){.http = evhttp_new(loop_base()), .handle = handle, .context = context};
    event_set_log_callback(drop_log_line);
    evhttp_set_allowed_methods(listener->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST);
    evhttp_set_max_body_size(listener->http, LISTENER_LARGEST_BODY);
    evhttp_set_max_headers_size(listener->http, LARGEST_HEADERS);
    evhttp_set_timeout(listener->http, IDLE_TIMEOUT_S);
    evhttp_set_gencb(listener->http, on_request, listener);
    if (bind_to(listener, address, error))
        return listener;
    listener_close(listener);
    return NULL;
}

int listener_port(const struct listener *listener)
{
    return listener->port;
}

void listener_close(struct listener *listener)
{
    if (listener)
        evhttp_free(listener->http);
    free(listener);
}

void visit_answer(struct visit *visit, int status, const char *content_type, struct text body)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(visit->request);
    evhttp_add_header(headers, "Content-Type", content_type ? content_type : "text/plain; charset=utf-8");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    if (body.length && strcmp(visit->method, "HEAD") != 0)
        evbuffer_add(evhttp_request_get_output_buffer(visit->request), body.bytes, body.length);
    evhttp_send_reply(visit->request, status, NULL, NULL);
    arena_free(&visit->arena);
    free(visit);
}
