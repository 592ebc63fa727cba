#include "common/base/memory.h"
#include "common/connector/write.h"
#include "tests/unit/connector.h"

static struct shipment shipment;
static struct http_request sent;

/* JSON may be written with single quotes here. */
static const char *json(const char *text)
{
    char *copy = (char *)arena_string(&test_arena, text_of(text));
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

/* The records' ids count from 1, and their keys are k1, k2 and so on. */
static void pack(enum operation operation, const char *keys, const char *records)
{
    const struct writing *writing = datatype_writing(datatype_of(keys), operation);
    const struct doc *list = parsed(json(records));
    shipment_free(&shipment);
    shipment =
        (struct shipment){&writing->request, writing, operation, ARENA_ARRAY(&test_arena, struct parcel, list->length),
                          list->length,      {0},     {0}};
    for (size_t i = 0; i < list->length; i++) {
        struct write *write = ARENA_NEW(&test_arena, struct write);
        *write = (struct write){.id = operation == OPERATION_INSERT ? NULL : doc_integer(&test_arena, (int64_t)i + 1),
                                .record = list->items[i],
                                .sent = list->items[i],
                                .key = arena_format(&test_arena, "k%zu", i + 1)};
        shipment.parcels[i] = (struct parcel){.write = write, .sent = write->sent};
    }
    struct error error;
    assert_true(shipment_pack(&shipment, &test_arena, &sent, &error));
}

/* Each parcel's outcome, with its new id; or "halve". */
static const char *settle(int status, const char *body)
{
    static const char *const names[] = {"done", "gone", "refused", "failed", "deferred", "unknown"};
    struct judgement judgement =
        reply_judge(shipment.request, reply_of(status, "", json(body)), PARSE_ALL, &test_arena, 0);
    if (!shipment_settle(&shipment, &test_arena, &judgement))
        return "halve";
    const char *all = "";
    for (size_t i = 0; i < shipment.count; i++) {
        const struct write_result *result = &shipment.parcels[i].result;
        assert_true(result->outcome == OUTCOME_DONE || result->reason);
        all = arena_format(&test_arena, "%s %s%s%.*s", all, result->existed ? "existed" : names[result->outcome],
                           result->id ? ":" : "", TEXT_ARGUMENTS(doc_text(result->id)));
    }
    return all + 1;
}

#define BATCH "insert: { path: /c, records: r, batch: { size: 9, match: mail } }"
#define THREE "[{'mail':'x@a.test'},{'mail':'y@a.test'},{'mail':'Z@a.test'}]"

TEST(an_insert_is_done_only_with_an_id)
{
    pack(OPERATION_INSERT, "insert: { path: /c, errors: [errors], existing_id: twin, idempotency_header: Key }",
         "[{'a':1}]");
    assert_text(http_header(&sent.headers, "Key"), "k1");
    assert_string_equal(settle(201, "{'id':12345678901234567890}"), "done:12345678901234567890");
    assert_string_equal(settle(201, "{'id':''}"), "unknown");
    assert_string_equal(settle(204, ""), "unknown");
    assert_string_equal(settle(303, ""), "unknown");
    assert_string_equal(settle(502, ""), "unknown");
    assert_string_equal(settle(200, "{'errors':['no']}"), "refused");
    assert_string_equal(settle(200, "{'id':1,'errors':['partly']}"), "unknown");
    assert_string_equal(settle(404, ""), "refused");
    assert_string_equal(settle(409, "{'twin':'c7'}"), "existed:c7");
    assert_string_equal(settle(429, ""), "deferred");
}

TEST(an_update_needs_no_body_but_no_page_of_html)
{
    pack(OPERATION_UPDATE, "update: { path: '/c/{id}' }", "[{'a':1}]");
    assert_string_equal(settle(204, ""), "done");
    assert_string_equal(settle(200, "OK"), "done");
    assert_string_equal(settle(200, "<html>Sign in</html>"), "unknown");
    assert_string_equal(settle(404, ""), "gone");
}

TEST(results_are_paired_by_value_and_the_rest_are_unknown)
{
    pack(OPERATION_INSERT, BATCH, THREE);
    assert_string_equal(settle(200, "{'r':[{'id':3,'mail':'z@a.test'},{'id':1,'mail':'x@a.test'}]}"),
                        "done:1 unknown done:3");
    assert_string_equal(settle(200, "{'r':[{'id':1,'mail':'x@a.test'},{'id':2,'mail':'x@a.test'}]}"),
                        "unknown unknown unknown");
    assert_string_equal(settle(200, "{}"), "unknown unknown unknown");
    assert_string_equal(settle(500, ""), "unknown unknown unknown");
    assert_string_equal(settle(422, "{'message':'no'}"), "halve");
}

TEST(an_error_fails_the_inputs_that_it_names)
{
    pack(OPERATION_INSERT, BATCH, THREE);
    assert_string_equal(settle(207, "{'r':[{'id':1,'mail':'x@a.test'}],'errors':[{'context':{'mail':['y@a.test']}}]}"),
                        "done:1 refused unknown");
    assert_contains(shipment.parcels[1].result.reason, "context");
    assert_string_equal(settle(207, "{'r':[],'errors':['z@a.test is taken.','so is xx@a.test']}"),
                        "unknown unknown refused");
}

TEST(inputs_that_cannot_be_told_apart_go_in_different_calls)
{
    pack(OPERATION_INSERT, BATCH, "[{'mail':'a'},{'mail':' A'},{},{'mail':'b'},{'mail':null}]");
    assert_text(buffer_text(&sent.body), json("[{'mail':'a'},{},{'mail':'b'}]"));
    assert_int_equal(shipment.count, 3);
    assert_string_equal(settle(200, "{'r':[{'id':2},{'id':3,'mail':'b'},{'id':1,'mail':'a'}]}"),
                        "done:1 done:2 done:3");
    assert_true(shipment.parcels[3].write != shipment.parcels[4].write);
}

TEST(positions_pair_only_when_every_result_is_there)
{
    pack(OPERATION_INSERT,
         "insert: { path: /c, records: data, existing_id: details.twin, "
         "batch: { size: 9, match: position, result: details, status: status } }",
         THREE);
    assert_string_equal(
        settle(207, "{'data':[{'status':'success','details':{'id':'1'}},{'status':'error','details':{'id':'9'}},"
                    "{'status':'error','details':{'twin':'5'}}]}"),
        "done:1 refused existed:5");
    assert_string_equal(settle(200, "{'data':[{'status':201,'details':{'id':'1'}},{'status':500},{'status':'odd'}]}"),
                        "done:1 unknown unknown");
    assert_string_equal(settle(200, "{'data':[{'status':'success','details':{'id':'1'}}]}"), "unknown unknown unknown");
}

TEST(a_result_with_an_error_is_no_record)
{
    pack(OPERATION_INSERT, "insert: { path: /c, batch: { size: 9, match: position } }", "[{},{}]");
    assert_string_equal(settle(200, "[{'id':0,'error':{'code':'sku'}},{'id':4,'error':'a field'}]"), "refused done:4");
}

TEST(a_key_that_only_pairs_does_not_make_an_insert_repeatable)
{
    pack(OPERATION_INSERT,
         "insert: { path: /c, batch: { size: 9, match: trace, each: { body: { trace: '{key}', p: '{record}' } } } }",
         "[{'a':1},{'a':1}]");
    assert_text(buffer_text(&sent.body), json("[{'trace':'k1','p':{'a':1}},{'trace':'k2','p':{'a':1}}]"));
    assert_string_equal(settle(200, "[{'id':2,'trace':'k2'},{'id':1,'trace':'k1'}]"), "done:1 done:2");
    assert_true(datatype_insert_needs_key(shipment.request->datatype));
    assert_false(datatype_insert_is_repeatable(shipment.request->datatype));
}

TEST(updates_and_deletes_are_paired_by_id)
{
    pack(OPERATION_UPDATE, "update: { path: /c, records: r, batch: { size: 9 } }", "[{'a':1},{'b':null}]");
    assert_text(buffer_text(&sent.body), json("[{'a':1,'id':1},{'b':null,'id':2}]"));
    assert_string_equal(settle(200, "{'r':[{'id':'2'}]}"), "unknown done");
    assert_string_equal(settle(207, "{'r':[{'id':2}],'errors':[{'ids':['1']}]}"), "refused done");
    pack(OPERATION_DELETE, "delete: { path: /c, query: { ids: '{ids}' }, batch: { size: 9 } }", "[{},{}]");
    assert_text(buffer_text(&sent.url), "https://crm.test/v1/c?ids=1%2C2");
    assert_string_equal(settle(204, ""), "done done");
}

/* Replies of every shape, from pieces that batches care about. */
static const char *random_reply(unsigned *seed, int depth)
{
    static const char *const keys[] = {"r", "id", "mail", "errors", "error", "status", "index", "details"};
    static const char *const scalars[] = {"null", "0",          "1",          "-1",       "true",
                                          "''",   "'x@a.test'", "'Y@a.test'", "'success'"};
    int kind = depth ? rand_r(seed) % 4 : 0;
    if (!kind)
        return scalars[rand_r(seed) % COUNT_OF(scalars)];
    const char *inside = "";
    for (int i = rand_r(seed) % 5; i > 0; i--) {
        const char *key = kind == 1 ? "" : arena_format(&test_arena, "'%s':", keys[rand_r(seed) % COUNT_OF(keys)]);
        inside = arena_format(&test_arena, "%s%s%s%s", inside, key, random_reply(seed, depth - 1), i > 1 ? "," : "");
    }
    return arena_format(&test_arena, kind == 1 ? "[%s]" : "{%s}", inside);
}

TEST(no_reply_makes_an_insert_done_without_an_id)
{
    static const char *const shapes[] = {
        BATCH, "insert: { path: /c, batch: { size: 9, match: position, result: details } }",
        "insert: { path: /c, errors: [errors], existing_id: index, batch: { size: 9, match: mail, status: status } }"};
    unsigned seed = 1;
    size_t done = 0;
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        pack(OPERATION_INSERT, shapes[shape], THREE);
        for (int round = 0; round < 5000; round++) {
            settle(round % 4 ? 200 : 400, random_reply(&seed, 3));
            for (const struct parcel *parcel = shipment.parcels; parcel < shipment.parcels + 3; parcel++) {
                assert_int_equal(parcel->result.outcome == OUTCOME_DONE, id_is_usable(parcel->result.id));
                done += parcel->result.outcome == OUTCOME_DONE;
            }
        }
    }
    assert_true(done > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_insert_is_done_only_with_an_id),
        cmocka_unit_test(an_update_needs_no_body_but_no_page_of_html),
        cmocka_unit_test(results_are_paired_by_value_and_the_rest_are_unknown),
        cmocka_unit_test(an_error_fails_the_inputs_that_it_names),
        cmocka_unit_test(inputs_that_cannot_be_told_apart_go_in_different_calls),
        cmocka_unit_test(positions_pair_only_when_every_result_is_there),
        cmocka_unit_test(a_result_with_an_error_is_no_record),
        cmocka_unit_test(a_key_that_only_pairs_does_not_make_an_insert_repeatable),
        cmocka_unit_test(updates_and_deletes_are_paired_by_id),
        cmocka_unit_test(no_reply_makes_an_insert_done_without_an_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
