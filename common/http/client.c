#include "common/base/memory.h"
#include "common/http/transfer.h"
#include "common/loop/loop.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/*
 * Many servers close a connection after five idle seconds. A write that crosses that closing has an unknown outcome,
 * so connections are dropped before then.
 */
enum { LONGEST_IDLE_S = 3 };
enum { LONGEST_CONNECT_MS = 10000, MOST_KEPT_CONNECTIONS = 1024, LARGEST_HEADERS = 256 << 10 };

/*
 * curl withdraws a connection's socket after each transfer, and offers it again for the next. Its watch stays in
 * between, which saves two system calls a request.
 */
struct channel {
    struct watch *watch;
    unsigned watched;
    unsigned wanted;
    bool is_connection; /* curl will have close_socket() close it */
};

struct http_client {
    struct http_settings settings;
    CURLM *multi;
    struct timer *timer;
    long wait_ms; /* what curl has asked of the timer since it was last started; negative for nothing */
    int under_way;
    bool delivering;
    struct transfer *transfers;
    struct transfer *idle;
    struct channel *channels; /* by descriptor */
    size_t channel_count;
};

static struct channel *channel_of(struct http_client *client, int descriptor)
{
    size_t count = (size_t)descriptor + 1;
    if (count > client->channel_count) {
        client->channels = memory_resize(client->channels, count * sizeof *client->channels);
        memset(client->channels + client->channel_count, 0, (count - client->channel_count) * sizeof *client->channels);
        client->channel_count = count;
    }
    return &client->channels[descriptor];
}

static void stop_watching(struct channel *channel)
{
    watch_free(channel->watch);
    *channel = (struct channel){.is_connection = channel->is_connection};
}

static void release(struct transfer *transfer)
{
    struct http_client *client = transfer->client;
    curl_multi_remove_handle(client->multi, transfer->easy);
    if (transfer->stream.timer)
        stream_end(transfer);
    client->under_way--;
    transfer->exchange->transfer = NULL;
    transfer->exchange = NULL;
    transfer->next_idle = client->idle;
    client->idle = transfer;
}

static void note_failure(const struct transfer *transfer, CURLcode code, struct http_reply *reply)
{
    const char *cause = *transfer->failure ? transfer->failure : curl_easy_strerror(code);
    long number = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_OS_ERRNO, &number);
    if (code == CURLE_COULDNT_CONNECT && number)
        cause = strerror((int)number);
    if (code == CURLE_ABORTED_BY_CALLBACK || code == CURLE_GOT_NOTHING)
        cause = "the connection was closed without a reply";
    if (code == CURLE_PARTIAL_FILE)
        cause = "the reply was cut off";
    if (reply->ending != HTTP_TOO_LARGE)
        reply->ending = !transfer->sendings                ? HTTP_NOT_SENT
                        : code == CURLE_OPERATION_TIMEDOUT ? HTTP_TIMED_OUT
                                                           : HTTP_BROKEN;
    if (!transfer->stream.disk_failed)
        (void)snprintf(reply->failure, sizeof reply->failure, "%s", cause);
}

void transfer_finish(struct transfer *transfer, CURLcode code)
{
    struct http_exchange *exchange = transfer->exchange;
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    exchange->reply.status = (int)status;
    if (code != CURLE_OK)
        note_failure(transfer, code, &exchange->reply);
    release(transfer);
    exchange->done(exchange);
}

static void deliver_replies(struct http_client *client)
{
    int left = 0;
    client->delivering = true;
    for (const CURLMsg *message; (message = curl_multi_info_read(client->multi, &left));) {
        struct transfer *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        transfer_finish(transfer, message->data.result);
    }
    client->delivering = false;
}

/* A timer that fires early does no harm, so it is never moved later or stopped. */
static void start_timer(struct http_client *client)
{
    if (client->wait_ms >= 0)
        timer_start_within(client->timer, client->wait_ms);
    client->wait_ms = -1;
}

static void act(struct http_client *client, curl_socket_t socket, int events)
{
    int running = 0;
    curl_multi_socket_action(client->multi, socket, events, &running);
    deliver_replies(client);
    start_timer(client);
}

static void on_timer(void *context)
{
    struct http_client *client = context;
    act(client, CURL_SOCKET_TIMEOUT, 0);
    curl_multi_timeout(client->multi, &client->wait_ms);
    start_timer(client);
}

static void on_ready(void *context, int descriptor, unsigned readiness)
{
    struct channel *channel = channel_of(context, descriptor);
    if (channel->wanted)
        act(context, descriptor,
            (readiness & READY_TO_READ ? CURL_CSELECT_IN : 0) | (readiness & READY_TO_WRITE ? CURL_CSELECT_OUT : 0));
    else
        stop_watching(channel);
}

static int want_timer(CURLM *multi, long wait_ms, void *context)
{
    (void)multi;
    ((struct http_client *)context)->wait_ms = wait_ms;
    return 0;
}

static int want_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *unused)
{
    (void)easy, (void)unused;
    struct channel *channel = channel_of(context, socket);
    channel->wanted = (what & CURL_POLL_IN ? READY_TO_READ : 0) | (what & CURL_POLL_OUT ? READY_TO_WRITE : 0);
    if (!channel->wanted) {
        if (!channel->is_connection)
            stop_watching(channel);
        return 0;
    }
    if (!channel->watch)
        channel->watch = watch_new(socket, channel->wanted, on_ready, context);
    else if (channel->wanted != channel->watched)
        watch_change(channel->watch, channel->wanted);
    channel->watched = channel->wanted;
    return 0;
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    int descriptor = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    if (descriptor >= 0)
        channel_of(context, descriptor)->is_connection = true;
    return descriptor;
}

static int close_socket(void *context, curl_socket_t socket)
{
    struct channel *channel = channel_of(context, socket);
    channel->is_connection = false;
    stop_watching(channel);
    return close(socket);
}

/* When a kept connection closes without a reply, curl sends the request again by itself. Only this can stop it. */
static int before_sending(void *context, char *address, char *own_address, int port, int own_port)
{
    (void)address, (void)own_address, (void)port, (void)own_port;
    struct transfer *transfer = context;
    return transfer->sendings++ && !transfer->exchange->request.repeatable ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static bool has_room(struct http_reply *reply, size_t wanted, size_t limit)
{
    if (wanted > limit)
        reply->ending = HTTP_TOO_LARGE;
    return wanted <= limit;
}

static size_t receive_header(char *bytes, size_t one, size_t length, void *context)
{
    (void)one;
    struct http_reply *reply = &((struct transfer *)context)->exchange->reply;
    struct text line = text_trim((struct text){bytes, length});
    if (text_starts_with(line, "HTTP/")) {
        buffer_clear(&reply->headers);
    } else if (line.length) {
        buffer_append(&reply->headers, line);
        buffer_append_byte(&reply->headers, '\0');
    }
    return has_room(reply, reply->headers.length, LARGEST_HEADERS) ? length : 0;
}

static size_t receive_body(char *bytes, size_t one, size_t length, void *context)
{
    (void)one;
    struct transfer *transfer = context;
    struct http_reply *reply = &transfer->exchange->reply;
    if (transfer->stream.timer && stream_is_download(transfer))
        return stream_receive(transfer, (struct text){bytes, length}) ? length : 0;
    if (!has_room(reply, reply->body.length + length, transfer->client->settings.largest_reply_bytes))
        return 0;
    buffer_append(&reply->body, (struct text){bytes, length});
    return length;
}

static void set_callbacks(struct transfer *transfer)
{
    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->failure);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer->client);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, transfer->client);
}

static void set_rules(CURL *easy, const struct http_settings *settings)
{
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "syncline/" SYNCLINE_VERSION);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip, deflate");
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, (long)LONGEST_IDLE_S);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)settings->timeout_ms);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)MIN(settings->timeout_ms, LONGEST_CONNECT_MS));
    /* A server that retires an HTTP/2 connection turns requests away, and these would look like lost writes. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
}

static void set_trust(CURL *easy, const struct http_settings *settings)
{
    const char *ca_file = settings->ca_file ? settings->ca_file : getenv("SSL_CERT_FILE");
    if (ca_file && *ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
    if (!settings->ca_file) /* with a folder as well, curl would parse the whole bundle for each connection */
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_SSLCERT, settings->certificate_file);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, settings->key_file);
}

static struct transfer *take_transfer(struct http_client *client)
{
    struct transfer *transfer = client->idle;
    if (transfer) {
        client->idle = transfer->next_idle;
        return transfer;
    }
    transfer = memory_zeroed(1, sizeof *transfer);
    transfer->client = client;
    transfer->easy = curl_easy_init();
    transfer->next = client->transfers;
    client->transfers = transfer;
    set_callbacks(transfer);
    set_rules(transfer->easy, &client->settings);
    set_trust(transfer->easy, &client->settings);
    return transfer;
}

/* curl only reads its list of headers, so the list can point into the request. */
static struct curl_slist *list_headers(struct transfer *transfer, struct http_request *request)
{
    /* Only a large file waits for the server's permission: a refusal that crosses it would be lost in a reset. */
    static struct curl_slist without_asking = {"Expect:", NULL};
    struct curl_slist *last = request->upload ? NULL : &without_asking;
    struct buffer *headers = &request->headers;
    size_t count = 0;
    for (size_t at = 0; at < headers->length; at += strlen(headers->bytes + at) + 1) {
        if (count == transfer->line_capacity) {
            transfer->line_capacity = count * 2 + 8;
            transfer->lines = memory_resize(transfer->lines, transfer->line_capacity * sizeof *transfer->lines);
        }
        transfer->lines[count++].data = headers->bytes + at;
    }
    for (size_t i = 0; i < count; i++)
        transfer->lines[i].next = i + 1 < count ? &transfer->lines[i + 1] : last;
    return count ? transfer->lines : last;
}

static void set_request(struct transfer *transfer, struct http_request *request)
{
    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_URL, buffer_string(&request->url));
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, list_headers(transfer, request));
    if (request->body.length || request->method[0] == 'P') {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, buffer_string(&request->body));
    } else {
        curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    }
    if (transfer->method != request->method)
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    transfer->method = request->method;
}

void http_send(struct http_client *client, struct http_exchange *exchange)
{
    struct transfer *transfer = take_transfer(client);
    transfer->exchange = exchange;
    transfer->sendings = 0;
    exchange->transfer = transfer;
    exchange->reply.ending = HTTP_ANSWERED;
    buffer_clear(&exchange->reply.headers);
    buffer_clear(&exchange->reply.body);
    set_request(transfer, &exchange->request);
    if (exchange->request.upload || exchange->request.download)
        stream_start(transfer, client->settings.timeout_ms);
    curl_multi_add_handle(client->multi, transfer->easy);
    client->under_way++;
    int running = 0;
    curl_multi_socket_action(client->multi, CURL_SOCKET_TIMEOUT, 0, &running);
    if (running < client->under_way && !client->delivering)
        client->wait_ms = 0;
    start_timer(client);
}

void http_cancel(struct http_exchange *exchange)
{
    if (exchange->transfer)
        release(exchange->transfer);
}

struct http_client *http_client_new(const struct http_settings *settings)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct http_client *client = memory_allocate(sizeof *client);
    *client = (struct http_client){
        .settings = *settings, .multi = curl_multi_init(), .timer = timer_new(on_timer, client), .wait_ms = -1};
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)MOST_KEPT_CONNECTIONS);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, want_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, want_timer);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    return client;
}

void http_client_finish(struct http_client *client)
{
    while (client->under_way) {
        int running = 0;
        curl_multi_perform(client->multi, &running);
        deliver_replies(client);
        if (running)
            curl_multi_poll(client->multi, NULL, 0, 1000, NULL);
    }
}

void http_client_free(struct http_client *client)
{
    for (struct transfer *transfer = client->transfers, *next; transfer; transfer = next) {
        next = transfer->next;
        if (transfer->exchange)
            release(transfer);
        curl_easy_cleanup(transfer->easy);
        free(transfer->lines);
        free(transfer);
    }
    curl_multi_cleanup(client->multi);
    for (size_t i = 0; i < client->channel_count; i++)
        stop_watching(&client->channels[i]);
    free(client->channels);
    timer_free(client->timer);
    free(client);
    curl_global_cleanup();
}
