/* The part of write.h that is about batches. */
#pragma once

#include "common/connector/template.h"
#include "common/connector/write.h"

/* Sets {records} and {ids}, and indexes the parcels. */
void batch_fill(struct shipment *shipment, struct arena *arena, struct filling *filling);

/* False if the reply says nothing about single inputs, so that it counts for all of them alike. */
bool batch_settle(struct shipment *shipment, struct arena *arena, const struct judgement *judgement);

/* What one parcel's placeholders stand for in a body. */
struct filling parcel_filling(const struct shipment *shipment, const struct parcel *parcel, struct arena *arena);

/* A refusal; or, if `existing_id` finds an id in `evidence`, a link to that record. */
struct write_result write_refused(const struct shipment *shipment, struct arena *arena, struct doc *evidence,
                                  const char *reason);

/* Success, with `record` as the reply has it. An insert whose record has no id is unknown. */
struct write_result write_accepted(const struct shipment *shipment, struct arena *arena, struct doc *record);
