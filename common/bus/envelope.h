/*
 * The message that the services exchange: schemas/envelope.avsc, in the Confluent framing. It is coded by hand because
 * avro-c trusts the lengths in corrupt input, and copies the record.
 */
#pragma once

#include "common/base/buffer.h"

enum { ENVELOPE_LARGEST_RECORD = 4 << 20, ENVELOPE_LONGEST_ID = 2048 };

enum change { CHANGE_RECORD, CHANGE_RECORD_IF_LINKED, CHANGE_DELETED, CHANGE_REREAD };

/* Where a record's file is. The bytes never enter a topic. */
struct file_reference {
    struct text url; /* empty if there is no file */
    struct text name;
    int64_t edition; /* a hash that changes whenever the content may have */
};

struct envelope {
    struct text source_type;
    struct text id;
    int64_t version;
    int64_t run;
    enum change change;
    struct text record;
    struct file_reference file;
};

/* Names a record that is to be read again. */
static inline struct envelope envelope_of_reread(struct text source_type, struct text id)
{
    return (struct envelope){.source_type = source_type, .id = id, .change = CHANGE_REREAD};
}

void envelope_encode(struct buffer *out, const struct envelope *envelope);

/* False for anything but a whole envelope. It borrows from `bytes`. */
bool envelope_decode(struct text bytes, struct envelope *envelope);
