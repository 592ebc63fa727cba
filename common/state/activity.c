#include "common/state/activity.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/secret.h"
#include "common/calendar/moment.h"

enum { LONGEST_MESSAGE = 2000, LOG_PERIOD_MS = 10000, LOGGED_A_PERIOD = 20 };

static void log_sparingly(const struct subject *subject, const char *message)
{
    static int64_t period_end_ms;
    static int count;
    if (clock_steady_ms() >= period_end_ms) {
        period_end_ms = clock_steady_ms() + LOG_PERIOD_MS;
        count = 0;
    }
    if (++count == LOGGED_A_PERIOD + 1)
        log_message("more like these are in \"syncline held\" and \"syncline activity\"");
    if (count > LOGGED_A_PERIOD)
        return;
    struct buffer place = {0};
    buffer_append_string(&place, subject->source_type);
    if (subject->source_id.length)
        buffer_format(&place, " %.*s", TEXT_ARGUMENTS(subject->source_id));
    if (subject->target_type)
        buffer_format(&place, " to %s", subject->target_type);
    log_message("%s%s%s", buffer_string(&place), place.length ? ": " : "", message);
    buffer_free(&place);
}

__attribute__((format(printf, 5, 0))) static void add_entry(struct redis *redis, enum level level,
                                                            const struct subject *subject, bool logging,
                                                            const char *format, va_list arguments)
{
    static const char *const level_names[] = {"success", "warning", "failed", "pending"};
    struct buffer message = {0};
    buffer_format_list(&message, format, arguments);
    secret_scrub(&message);
    message.length = text_shorten(buffer_text(&message), LONGEST_MESSAGE).length;
    redis_tell(redis,
               "XADD @activity MAXLEN ~ 10000 * level %s flow %s source_type %s source_id %t target_type %s message %t",
               level_names[level], subject->flow, subject->source_type, subject->source_id, subject->target_type,
               buffer_text(&message));
    if (logging)
        log_sparingly(subject, buffer_string(&message));
    buffer_free(&message);
}

void activity_note(struct redis *redis, enum level level, const struct subject *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_entry(redis, level, subject, level != LEVEL_SUCCESS, format, arguments);
    va_end(arguments);
}

void activity_store(struct redis *redis, enum level level, const struct subject *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_entry(redis, level, subject, false, format, arguments);
    va_end(arguments);
}

static struct doc *to_object(struct arena *arena, const struct doc *entry)
{
    struct text stream_id = doc_text(doc_at(entry, 0));
    int64_t time_ms = 0;
    text_to_integer(text_cut(&stream_id, '-'), &time_ms);
    struct doc *object = doc_object(arena, 8);
    doc_add(arena, object, TEXT("time"), doc_string(arena, moment_text(arena, time_ms * 1000)));
    const struct doc *pairs = doc_at(entry, 1);
    for (size_t i = 0; doc_at(pairs, i + 1); i += 2)
        if (!doc_is_blank(pairs->items[i + 1]))
            doc_add(arena, object, doc_text(pairs->items[i]), pairs->items[i + 1]);
    return object;
}

struct doc *activity_read(struct redis *redis, struct arena *arena)
{
    struct doc *entries = redis_ask(redis, arena, "XRANGE @activity - +");
    for (size_t i = 0; doc_at(entries, i); i++)
        entries->items[i] = to_object(arena, entries->items[i]);
    return entries;
}
