#include "common/runtime/collected.h"

#include "common/state/seen.h"

#include <stdlib.h>

enum { MESSAGE_WAIT_MS = 100, SILENCE_PATIENCE_MS = 10000, LONGEST_SKIP_BY_READING = 2000 };

struct spot {
    int partition;
    int64_t offset;
    struct text id;
};

static int compare_spots(const void *left, const void *right)
{
    const struct spot *one = left;
    const struct spot *other = right;
    return one->partition != other->partition ? one->partition - other->partition
                                              : (one->offset > other->offset) - (one->offset < other->offset);
}

/* Compaction may have removed the message, in which case nothing is visited. */
static bool read_spot(struct reader *reader, const struct spot *spot,
                      void (*visit)(void *context, const struct envelope *envelope), void *context)
{
    for (int silent_ms = 0; reader_position(reader, spot->partition) <= spot->offset;) {
        struct message message;
        struct envelope envelope;
        if (!reader_next(reader, MESSAGE_WAIT_MS, &message)) {
            if ((silent_ms += MESSAGE_WAIT_MS) >= SILENCE_PATIENCE_MS)
                return false;
            continue;
        }
        if (message.offset == spot->offset && envelope_decode(message.value, &envelope) &&
            text_equal(envelope.id, spot->id))
            visit(context, &envelope);
        message_release(&message);
    }
    return true;
}

bool collected_read(struct runtime *runtime, const struct source *source, const struct text *ids, size_t count,
                    void (*visit)(void *context, const struct envelope *envelope), void *context)
{
    struct arena scratch = {0};
    const struct seen *seen = count ? seen_get(runtime->redis, &scratch, source->datatype->type, ids, count) : NULL;
    LIST_OF(struct spot) spots = {0};
    for (size_t i = 0; seen && i < count; i++) {
        int partition = topic_partition(source->topic, ids[i]);
        if (seen[i].known && seen[i].offset < source->topic->ends[partition])
            *LIST_ADD(&scratch, &spots) = (struct spot){partition, seen[i].offset, ids[i]};
    }
    if (spots.count)
        qsort(spots.items, spots.count, sizeof *spots.items, compare_spots);
    struct reader *reader = reader_open(source->topic);
    bool read = seen || !count;
    LIST_EACH (spot, &spots) {
        const struct spot *before = spot > spots.items ? spot - 1 : NULL;
        if (!before || before->partition != spot->partition ||
            spot->offset - before->offset > LONGEST_SKIP_BY_READING) {
            reader_stop(reader, before ? before->partition : 0);
            reader_start(reader, spot->partition, spot->offset);
        }
        if (read && !(read = read_spot(reader, spot, visit, context)))
            bus_report_silence(runtime->bus);
    }
    reader_close(reader);
    arena_free(&scratch);
    return read;
}
