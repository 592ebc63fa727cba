#include "common/bus/envelope.h"

#include "common/base/pack.h"

#define FRAME TEXT("\0\0\0\0\1")

void envelope_encode(struct buffer *out, const struct envelope *envelope)
{
    buffer_append(out, FRAME);
    pack_text(out, envelope->source_type);
    pack_text(out, envelope->id);
    pack_integer(out, envelope->version);
    pack_integer(out, envelope->run);
    pack_integer(out, envelope->change);
    pack_text(out, envelope->record);
    pack_integer(out, envelope->file.url.length > 0);
    if (envelope->file.url.length) {
        pack_text(out, envelope->file.url);
        pack_text(out, envelope->file.name);
        pack_integer(out, envelope->file.edition);
    }
}

bool envelope_decode(struct text bytes, struct envelope *envelope)
{
    struct unpacker unpacker = {.rest = bytes};
    bool framed = text_equal(unpack_bytes(&unpacker, FRAME.length), FRAME);
    envelope->source_type = unpack_text(&unpacker);
    envelope->id = unpack_text(&unpacker);
    envelope->version = unpack_integer(&unpacker);
    envelope->run = unpack_integer(&unpacker);
    envelope->change = (enum change)unpack_choice(&unpacker, CHANGE_REREAD);
    envelope->record = unpack_text(&unpacker);
    envelope->file = (struct file_reference){0};
    if (unpack_choice(&unpacker, 1)) {
        envelope->file.url = unpack_text(&unpacker);
        envelope->file.name = unpack_text(&unpacker);
        envelope->file.edition = unpack_integer(&unpacker);
    }
    return framed && !unpacker.failed && !unpacker.rest.length && envelope->id.length &&
           envelope->id.length <= ENVELOPE_LONGEST_ID;
}
