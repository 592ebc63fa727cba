#include "common/state/redis.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/state/commands.h"
#include "common/state/redis_address.h"

#include <hiredis/hiredis.h>
#include <stdlib.h>

enum { CONNECT_TIMEOUT_S = 3, REPLY_TIMEOUT_S = 10, RECONNECT_WAIT_MS = 200 };

struct redis {
    struct arena arena;
    struct redis_address address;
    redisContext *connection;
    struct commands writes;
    struct commands question;
    int64_t failing_since_ms;
    int64_t next_attempt_ms;
    int64_t last_time_us;
};

void redis_tell(struct redis *redis, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (strchr(format, '|') ? commands_join : commands_add)(&redis->writes, format, &arguments);
    va_end(arguments);
}

/* hiredis builds each reply through the functions below, straight into the asker's arena. */
struct reply_builder {
    struct arena *arena;
    const char *error; /* the first that the reply holds */
};

static void *attach(const redisReadTask *task, struct doc *doc)
{
    const struct reply_builder *builder = task->privdata;
    if (task->parent)
        doc_push(builder->arena, task->parent->obj, doc);
    return doc;
}

static void *build_string(const redisReadTask *task, char *bytes, size_t length)
{
    struct reply_builder *builder = task->privdata;
    struct text copy = arena_copy(builder->arena, (struct text){bytes, length});
    if (task->type == REDIS_REPLY_ERROR && !builder->error)
        builder->error = copy.bytes;
    return attach(task, doc_string(builder->arena, copy));
}

#if HIREDIS_MAJOR >= 1
static void *build_array(const redisReadTask *task, size_t count)
#else
static void *build_array(const redisReadTask *task, int count)
#endif
{
    return attach(task, doc_array(((struct reply_builder *)task->privdata)->arena, (size_t)count));
}

static void *build_integer(const redisReadTask *task, long long value)
{
    return attach(task, doc_integer(((struct reply_builder *)task->privdata)->arena, value));
}

static void *build_nil(const redisReadTask *task)
{
    return attach(task, doc_null());
}

static void leave_in_arena(void *reply)
{
    (void)reply;
}

static redisReplyObjectFunctions builder_functions = {.createString = build_string,
                                                      .createArray = build_array,
                                                      .createInteger = build_integer,
                                                      .createNil = build_nil,
                                                      .freeObject = leave_in_arena};

static void fail(struct redis *redis, const char *cause)
{
    if (!redis->failing_since_ms) {
        log_message("cannot use Redis at %s: %s", redis->address.shown, cause);
        redis->failing_since_ms = clock_steady_ms() - 1;
    }
    redisFree(redis->connection);
    redis->connection = NULL;
    redis->next_attempt_ms = clock_steady_ms() + RECONNECT_WAIT_MS;
}

/* Reads that many replies and returns the last; NULL after any error. */
static struct doc *read_replies(struct redis *redis, struct arena *arena, size_t count)
{
    struct reply_builder builder = {.arena = arena};
    redis->connection->reader->privdata = &builder;
    void *reply = NULL;
    for (; count; count--) {
        if (redisGetReply(redis->connection, &reply) != REDIS_OK || builder.error) {
            fail(redis, builder.error ? builder.error : redis->connection->errstr);
            return NULL;
        }
    }
    redis->connection->reader->privdata = NULL;
    return reply;
}

static void send_text(struct redis *redis, struct text commands)
{
    redisAppendFormattedCommand(redis->connection, commands.bytes, commands.length);
}

static bool connect_and_sign_in(struct redis *redis, struct arena *arena)
{
    const struct redis_address *address = &redis->address;
    struct timeval timeout = {.tv_sec = CONNECT_TIMEOUT_S};
    redis->connection = address->socket ? redisConnectUnixWithTimeout(address->socket, timeout)
                                        : redisConnectWithTimeout(address->host, address->port, timeout);
    if (redis->connection->err) {
        fail(redis, redis->connection->errstr);
        return false;
    }
    redis->connection->reader->fn = &builder_functions;
    redis->connection->reader->maxbuf = 1 << 20;
    redisSetTimeout(redis->connection, (struct timeval){.tv_sec = REPLY_TIMEOUT_S});
    if (address->password && address->user)
        redisAppendCommand(redis->connection, "AUTH %s %s", address->user, address->password);
    else if (address->password)
        redisAppendCommand(redis->connection, "AUTH %s", address->password);
    redisAppendCommand(redis->connection, "SELECT %d", address->database);
    return read_replies(redis, arena, 1 + (address->password != NULL));
}

/* Sends the queued writes and then `question`, which may be empty, and returns the last reply. */
static struct doc *exchange(struct redis *redis, struct arena *arena, struct text question)
{
    if (!redis->connection && (clock_steady_ms() < redis->next_attempt_ms || !connect_and_sign_in(redis, arena)))
        return NULL;
    if (redis->writes.count) {
        send_text(redis, TEXT("*1\r\n$5\r\nMULTI\r\n"));
        send_text(redis, buffer_text(&redis->writes.bytes));
        send_text(redis, TEXT("*1\r\n$4\r\nEXEC\r\n"));
    }
    if (question.length)
        send_text(redis, question);
    struct doc *reply =
        read_replies(redis, arena, (redis->writes.count ? redis->writes.count + 2 : 0) + (question.length > 0));
    if (!reply)
        return NULL;
    commands_clear(&redis->writes);
    if (redis->failing_since_ms)
        log_message("Redis at %s works again", redis->address.shown);
    redis->failing_since_ms = 0;
    return reply;
}

static struct doc *ask(struct redis *redis, struct arena *arena, const char *format, va_list *arguments)
{
    commands_close(&redis->writes);
    commands_clear(&redis->question);
    commands_add(&redis->question, format, arguments);
    return exchange(redis, arena, buffer_text(&redis->question.bytes));
}

struct doc *redis_ask(struct redis *redis, struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct doc *reply = ask(redis, arena, format, &arguments);
    va_end(arguments);
    return reply;
}

bool redis_flush(struct redis *redis)
{
    commands_close(&redis->writes);
    struct arena scratch = {0};
    bool stored = !redis->writes.count || exchange(redis, &scratch, TEXT(""));
    arena_free(&scratch);
    return stored;
}

int64_t redis_integer(const struct doc *reply)
{
    int64_t value = 0;
    return text_to_integer(doc_text(reply), &value) ? value : 0;
}

bool redis_walk(struct redis *redis, const char *key,
                void (*visit)(void *context, struct arena *arena, struct text field, struct text value), void *context)
{
    struct arena arena = {0};
    const struct doc *reply = NULL;
    int64_t cursor = 0;
    do {
        arena_reset(&arena);
        reply = redis_ask(redis, &arena, "HSCAN @%s %d COUNT 1000", key, cursor);
        cursor = redis_integer(doc_at(reply, 0));
        const struct doc *pairs = doc_at(reply, 1);
        for (size_t i = 0; doc_at(pairs, i + 1); i += 2)
            visit(context, &arena, doc_text(pairs->items[i]), doc_text(pairs->items[i + 1]));
    } while (cursor);
    arena_free(&arena);
    return reply;
}

int64_t redis_ask_integer(struct redis *redis, const char *format, ...)
{
    struct arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const struct doc *reply = ask(redis, &scratch, format, &arguments);
    va_end(arguments);
    int64_t value = reply ? redis_integer(reply) : -1;
    arena_free(&scratch);
    return value;
}

int64_t redis_time_us(struct redis *redis)
{
    struct arena scratch = {0};
    const struct doc *reply = redis_ask(redis, &scratch, "TIME");
    int64_t now_us = redis_integer(doc_at(reply, 0)) * 1000000 + redis_integer(doc_at(reply, 1));
    arena_free(&scratch);
    if (!reply)
        return 0;
    redis->last_time_us = now_us > redis->last_time_us ? now_us : redis->last_time_us + 1;
    return redis->last_time_us;
}

int64_t redis_outage_ms(const struct redis *redis)
{
    return redis->failing_since_ms ? clock_steady_ms() - redis->failing_since_ms : 0;
}

struct redis *redis_open(const char *url, const char *workspace_name, struct error *error)
{
    struct redis *redis = memory_zeroed(1, sizeof *redis);
    redis->writes.prefix = redis->question.prefix = arena_format(&redis->arena, "%s:", workspace_name);
    if (redis_address_parse(&redis->arena, url, &redis->address, error))
        return redis;
    redis_close(redis);
    return NULL;
}

void redis_close(struct redis *redis)
{
    if (!redis)
        return;
    redisFree(redis->connection);
    commands_free(&redis->writes);
    commands_free(&redis->question);
    arena_free(&redis->arena);
    free(redis);
}
