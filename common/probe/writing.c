#include "common/crypto/crypto.h"
#include "common/doc/json.h"
#include "common/loop/loop.h"
#include "common/probe/probe.h"

struct attempt {
    struct write write;
    struct arena *arena;
    struct write_result result;
    bool ended;
};

static void on_written(struct write *write, const struct write_result *result)
{
    struct attempt *attempt = (struct attempt *)write;
    attempt->ended = true;
    attempt->result = *result;
    attempt->result.reason = arena_string(attempt->arena, text_of(result->reason));
    attempt->result.id = result->id ? doc_copy(attempt->arena, result->id) : NULL;
    attempt->result.record = result->record ? doc_copy(attempt->arena, result->record) : NULL;
}

static void on_turn(void *context)
{
    (void)context; /* being called is enough to end loop_turn() */
}

static struct write_result write_once(struct probe *probe, enum operation operation, struct write write)
{
    struct attempt attempt = {write, &probe->arena, {.outcome = OUTCOME_DEFERRED}, false};
    attempt.write.done = on_written;
    while (attempt.result.outcome == OUTCOME_DEFERRED && !api_has_given_up(probe->api)) {
        attempt.ended = !api_take_turns(probe->api, 1, on_turn, NULL);
        if (!attempt.ended)
            api_write(probe->api, probe->datatype, operation, (struct write *[]){&attempt.write}, 1);
        do
            loop_turn();
        while (!attempt.ended);
    }
    if (attempt.result.outcome == OUTCOME_DEFERRED)
        attempt.result.reason = api_trouble(probe->api);
    return attempt.result;
}

static bool is_label(struct text key, const struct doc *value)
{
    static const char *const endings[] = {"name", "Name", "title", "subject", "sku", "description", "note", NULL};
    for (const char *const *ending = endings; *ending && doc_is(value, DOC_STRING); ending++)
        if (text_ends_with(key, *ending))
            return true;
    return false;
}

static void remove_field(struct doc *record, const struct path *path)
{
    if (path && path->steps.count == 1)
        doc_remove(record, path->steps.items->key);
}

/* Nobody's address is used, and the names say what the record is. */
static struct doc *make_up(struct arena *arena, struct doc *example, const char *mark)
{
    struct doc *record = doc_object(arena, 0);
    for (size_t i = 0; doc_is(example, DOC_OBJECT) && i < example->length; i++) {
        struct doc_member member = example->members[i];
        struct text text = doc_text(member.value);
        if (text.length && memchr(text.bytes, '@', text.length))
            member.value = doc_string(arena, text_of(arena_format(arena, "Probe-%s@Example.com", mark)));
        else if (is_label(member.key, member.value))
            member.value = doc_string(arena, text_of(arena_format(arena, "Syncline probe %s", mark)));
        else if (doc_is(member.value, DOC_OBJECT))
            member.value = make_up(arena, member.value, mark);
        if (!doc_is_blank(member.value) && !doc_is(member.value, DOC_ARRAY))
            doc_add(arena, record, member.key, member.value);
    }
    return record;
}

static struct doc *sample_record(struct probe *probe, struct doc *example, const char *mark)
{
    struct doc_member name = {TEXT("name"), doc_string(&probe->arena, TEXT("-"))};
    struct doc *record = make_up(&probe->arena, example ? example : doc_object_of(&probe->arena, &name, 1), mark);
    LIST_EACH (path, &probe->datatype->id)
        remove_field(record, *path);
    remove_field(record, probe->datatype->updated);
    return record;
}

/* A change of the first name or title, at any depth; NULL if there is none. */
static struct doc *sample_change(struct arena *arena, const struct doc *record)
{
    for (size_t i = 0; doc_is(record, DOC_OBJECT) && i < record->length; i++) {
        struct doc_member member = record->members[i];
        member.value =
            is_label(member.key, member.value)
                ? doc_string(arena, text_of(arena_format(arena, "%.*s 2", TEXT_ARGUMENTS(doc_text(member.value)))))
                : sample_change(arena, member.value);
        if (member.value)
            return doc_object_of(arena, &member, 1);
    }
    return NULL;
}

/* Reports each field of `expected` that `stored` has otherwise, and counts them. */
static size_t report_differences(struct probe *probe, const char *check, const char *prefix, const struct doc *expected,
                                 const struct doc *stored)
{
    struct arena *arena = &probe->arena;
    size_t count = 0;
    for (const struct doc_member *member = expected->members; member < expected->members + expected->length; member++) {
        const char *name = arena_format(arena, "%s%.*s", prefix, TEXT_ARGUMENTS(member->key));
        const struct doc *value = doc_get(stored, member->key);
        if (doc_is(member->value, DOC_OBJECT) && doc_is(value, DOC_OBJECT)) {
            count += report_differences(probe, check, arena_format(arena, "%s.", name), member->value, value);
        } else if (!doc_equal(member->value, value)) {
            probe_report(probe, check, FINDING_NOTE, "the API rewrote %s: %s reads back as %s", name,
                         json_text(arena, member->value).bytes, value ? json_text(arena, value).bytes : "absent");
            count++;
        }
    }
    return count;
}

/* From `get`, or else from the reply to the write; NULL if neither has it. */
static struct doc *read_back(struct probe *probe, const struct doc *id, const struct write_result *written)
{
    if (!probe->datatype->get)
        return written->record;
    struct found found = probe_get(probe, id);
    if (found.outcome != OUTCOME_DONE)
        probe_report(probe, "read", FINDING_FAILED, "%s", found.reason);
    return found.records[0];
}

static void check_update(struct probe *probe, const struct doc *id, struct doc *record, struct doc *stored)
{
    struct arena *arena = &probe->arena;
    struct doc *change = sample_change(arena, record);
    if (!change) {
        probe_report(probe, "update", FINDING_NOTE, "not checked, as the record has no name or title to change");
        return;
    }
    struct write_result result =
        write_once(probe, OPERATION_UPDATE, (struct write){id, doc_overlay(arena, record, change), .sent = change});
    struct doc *updated = result.outcome == OUTCOME_DONE ? read_back(probe, id, &result) : NULL;
    size_t lost = 0;
    for (size_t i = 0; updated && stored && i < record->length; i++)
        lost += !doc_is_blank(doc_get(stored, record->members[i].key)) &&
                doc_is_blank(doc_get(updated, record->members[i].key));
    struct text field = change->members->key;
    if (result.outcome != OUTCOME_DONE)
        probe_report(probe, "update", FINDING_FAILED, "%s", result.reason);
    else if (lost)
        probe_report(probe, "update", FINDING_FAILED,
                     "it cleared %zu fields that were not sent; say \"partial: false\"", lost);
    else if (updated && doc_equal(doc_get(updated, field), doc_get(stored, field)))
        probe_report(probe, "update", FINDING_FAILED, "it was accepted, but %.*s kept its old value",
                     TEXT_ARGUMENTS(field));
    else
        probe_report(probe, "update", FINDING_OK, "changed %.*s", TEXT_ARGUMENTS(field));
}

static void check_delete(struct probe *probe, const struct doc *id, struct doc *record)
{
    const char *name = arena_string(&probe->arena, datatype_id_text(&probe->arena, id));
    if (!probe->datatype->delete) {
        probe_report(probe, "delete", FINDING_NOTE, "not declared, so remove the record %s yourself", name);
        return;
    }
    struct write_result result = write_once(probe, OPERATION_DELETE, (struct write){.id = id, .record = record});
    struct found found = result.outcome == OUTCOME_DONE && probe->datatype->get
                             ? probe_get(probe, id)
                             : (struct found){.outcome = OUTCOME_GONE};
    if (result.outcome != OUTCOME_DONE)
        probe_report(probe, "delete", FINDING_FAILED, "%s; remove the record %s yourself", result.reason, name);
    else if (found.outcome == OUTCOME_DONE && !datatype_is_deleted(probe->datatype, &probe->arena, found.records[0]))
        probe_report(probe, "delete", FINDING_FAILED,
                     "the record %s can still be read; if it is only marked, declare \"deleted.when\"", name);
    else
        probe_report(probe, "delete", FINDING_OK, "removed the record %s", name);
}

void probe_writing(struct probe *probe, struct doc *given, struct doc *example)
{
    struct arena *arena = &probe->arena;
    const struct datatype *datatype = probe->datatype;
    if (datatype->via) {
        probe_report(probe, "insert", FINDING_NOTE, "it is written through another datatype, so nothing is written");
        return;
    }
    if (!datatype->insert || (!given && (!datatype->delete || datatype->insert->upsert))) {
        probe_report(probe, "insert", FINDING_NOTE, "%s",
                     !datatype->insert  ? "not declared, so nothing is written"
                     : datatype->delete ? "an upsert could overwrite a real record, so it is only tried with --record"
                                        : "there is no \"delete\" to clean up with, so it is only tried with --record");
        return;
    }
    const char *random = crypto_hex(arena, crypto_random(arena, 16)).bytes;
    const char *key =
        arena_format(arena, "%.8s-%.4s-4%.3s-8%.3s-%.12s", random, random + 8, random + 13, random + 17, random + 20);
    struct doc *record = given ? given : sample_record(probe, example, arena_format(arena, "%.8s", random));
    struct write_result result = write_once(probe, OPERATION_INSERT, (struct write){NULL, record, record, .key = key});
    if (result.outcome != OUTCOME_DONE || result.existed) {
        probe_report(probe, "insert", FINDING_FAILED, "%s%s",
                     result.existed ? "such a record is there already, and is left alone" : result.reason,
                     result.outcome == OUTCOME_UNKNOWN ? "; the record may have been made"
                                                       : "; --record takes one of your own");
        return;
    }
    probe_report(probe, "insert", FINDING_OK, "made the record %.*s",
                 TEXT_ARGUMENTS(datatype_id_text(arena, result.id)));
    struct doc *stored = read_back(probe, result.id, &result);
    if (stored && !report_differences(probe, "read", "", record, stored))
        probe_report(probe, "read", FINDING_OK, "every field reads back as it was sent");
    if (datatype->update)
        check_update(probe, result.id, record, stored);
    check_delete(probe, result.id, record);
}
