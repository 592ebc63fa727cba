#include "common/base/clock.h"
#include "common/http/transfer.h"
#include "common/loop/loop.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

enum { STREAM_BYTES = 256 << 10, LONGEST_PERMISSION_WAIT_MS = 1000 };

static void note_disk_failure(struct transfer *transfer, const char *cause)
{
    struct http_reply *reply = &transfer->exchange->reply;
    (void)snprintf(reply->failure, sizeof reply->failure, "%.*s", (int)sizeof reply->failure - 1, cause);
    transfer->stream.disk_failed = true;
}

static size_t copy_some(char *into, size_t room, struct text bytes)
{
    size_t count = MIN(room, bytes.length);
    if (count)
        memcpy(into, bytes.bytes, count);
    return count;
}

/* What is sent is the body up to `upload_offset`, the file, and the rest of the body. */
static size_t send_body(char *into, size_t one, size_t room, void *context)
{
    (void)one;
    struct transfer *transfer = context;
    const struct http_request *request = &transfer->exchange->request;
    size_t at = transfer->stream.sent_bytes;
    size_t file_bytes = spool_length(request->upload);
    ssize_t count = 0;
    if (at < request->upload_offset)
        count = (ssize_t)copy_some(into, room, (struct text){request->body.bytes + at, request->upload_offset - at});
    else if (at < request->upload_offset + file_bytes)
        count = spool_read(request->upload, at - request->upload_offset, into, room);
    else
        count = (ssize_t)copy_some(into, room, text_after(buffer_text(&request->body), at - file_bytes));
    if (count < 0) {
        note_disk_failure(transfer, strerror(errno));
        return CURL_READFUNC_ABORT;
    }
    transfer->stream.sent_bytes += (size_t)count;
    transfer->stream.moved_ms = clock_steady_ms();
    return (size_t)count;
}

bool stream_is_download(const struct transfer *transfer)
{
    long status = 0;
    if (transfer->exchange->request.download)
        curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return status == 200;
}

bool stream_receive(struct transfer *transfer, struct text bytes)
{
    const struct http_request *request = &transfer->exchange->request;
    curl_off_t announced = 0;
    struct error error;
    curl_easy_getinfo(transfer->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    if (MAX((size_t)MAX(announced, 0), spool_length(request->download) + bytes.length) >
        request->largest_download_bytes) {
        transfer->exchange->reply.ending = HTTP_TOO_LARGE;
        return false;
    }
    if (!spool_append(request->download, bytes, &error))
        note_disk_failure(transfer, error.message);
    transfer->stream.moved_ms = clock_steady_ms();
    return !transfer->stream.disk_failed;
}

/* curl's own limit on low speed averages over several seconds, so it would come late. */
static void check_silence(void *context)
{
    struct transfer *transfer = context;
    const struct stream *stream = &transfer->stream;
    int64_t left_ms = stream->moved_ms + stream->timeout_ms - clock_steady_ms();
    if (left_ms > 0) {
        timer_start(stream->timer, left_ms);
        return;
    }
    (void)snprintf(transfer->failure, sizeof transfer->failure, "silent for the timeout of %g s",
                   (double)stream->timeout_ms / 1e3);
    transfer_finish(transfer, CURLE_OPERATION_TIMEDOUT);
}

void stream_start(struct transfer *transfer, int64_t timeout_ms)
{
    CURL *easy = transfer->easy;
    const struct http_request *request = &transfer->exchange->request;
    transfer->stream = (struct stream){timer_new(check_silence, transfer), timeout_ms, .moved_ms = clock_steady_ms()};
    timer_start(transfer->stream.timer, timeout_ms);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, 0L);
    if (request->download) {
        curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)STREAM_BYTES);
        return;
    }
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, NULL);
    curl_easy_setopt(easy, CURLOPT_POST, 1L);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE,
                     (curl_off_t)(request->body.length + spool_length(request->upload)));
    curl_easy_setopt(easy, CURLOPT_EXPECT_100_TIMEOUT_MS, (long)MIN(timeout_ms / 2, LONGEST_PERMISSION_WAIT_MS));
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)STREAM_BYTES);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, send_body);
    curl_easy_setopt(easy, CURLOPT_READDATA, transfer);
}

void stream_end(struct transfer *transfer)
{
    curl_easy_setopt(transfer->easy, CURLOPT_TIMEOUT_MS, (long)transfer->stream.timeout_ms);
    curl_easy_setopt(transfer->easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    timer_free(transfer->stream.timer);
    transfer->stream = (struct stream){0};
}
