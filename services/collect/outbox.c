#include "services/collect/outbox.h"

#include "common/doc/json.h"

void outbox_reset(struct outbox *outbox)
{
    arena_reset(&outbox->arena);
    outbox->read = outbox->published = (struct revisions){0};
    outbox->publications.count = outbox->acknowledged = 0;
}

/* Receipts must not move. */
void outbox_expect(struct outbox *outbox, size_t most_publications)
{
    outbox->publications.items = arena_allocate(&outbox->arena, most_publications * sizeof(struct publication));
}

void outbox_add(struct outbox *outbox, struct text id, const struct seen *seen, bool releases,
                const struct envelope *envelope)
{
    struct publication *publication = &outbox->publications.items[outbox->publications.count++];
    *publication = (struct publication){id, *seen, {.offset = seen->offset}, releases};
    if (!envelope)
        return;
    buffer_clear(&outbox->message);
    envelope_encode(&outbox->message, envelope);
    topic_send(outbox->source->topic, id, buffer_text(&outbox->message), &publication->receipt);
}

const char *outbox_refusal(struct outbox *outbox, struct text json)
{
    return json.length <= ENVELOPE_LARGEST_RECORD
               ? NULL
               : arena_format(&outbox->arena, "the record is too large: %zu bytes, and the limit is %d", json.length,
                              ENVELOPE_LARGEST_RECORD);
}

const char *outbox_add_completed(struct outbox *outbox, const struct revision *revision, struct seen seen,
                                 bool releases)
{
    struct envelope envelope = revision->envelope;
    uint64_t hash =
        doc_hash(revision->record ? revision->record : doc_boolean(revision->base),
                 text_hash(envelope.file.url, text_hash(envelope.file.name, (uint64_t)envelope.file.edition)));
    bool is_news = hash != seen.completed_hash;
    bool is_skipped = revision->base && !revision->record;
    envelope.record = is_news && revision->record ? json_text(&outbox->arena, revision->record) : TEXT("");
    const char *refusal = outbox_refusal(outbox, envelope.record);
    if (refusal)
        return refusal;
    seen.completed_hash = hash;
    outbox_add(outbox, envelope.id, &seen, releases, is_news && !is_skipped ? &envelope : NULL);
    if (outbox->source->indexes.count)
        *LIST_ADD(&outbox->arena, &outbox->published) = *revision;
    return NULL;
}

bool outbox_finish(struct outbox *outbox)
{
    const struct source *source = outbox->source;
    for (; outbox->acknowledged < outbox->publications.count; outbox->acknowledged++)
        if (outbox->publications.items[outbox->acknowledged].receipt.awaited)
            return false;
    LIST_EACH (publication, &outbox->publications) {
        publication->seen.offset = publication->receipt.offset;
        seen_put(outbox->runtime->redis, source->datatype->type, publication->id, &publication->seen);
        if (publication->releases)
            shelf_release(source->unread, publication->id);
    }
    followers_tell_read(source, &outbox->arena, &outbox->read);
    followers_tell_published(source, &outbox->arena, &outbox->published);
    if (outbox->publications.count && (source_keeps_bases(source) || source->indexes.count))
        runtime_ring(outbox->runtime);
    return true;
}

void outbox_free(struct outbox *outbox)
{
    arena_free(&outbox->arena);
    buffer_free(&outbox->message);
}
