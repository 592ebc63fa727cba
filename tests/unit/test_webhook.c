#include "common/connector/webhook.h"
#include "tests/unit/connector.h"

/* The signatures here were made with Python's hmac module, under the key "canary+41". */

static const int64_t noon_us = 1704110400LL * 1000000;

static const struct system *with_webhook(const char *keys)
{
    return system_of(
        arena_format(&test_arena, "webhook: { %s }\ndatatypes: { contact: { id: id }, order: { id: id } }", keys));
}

/* The status, then the events or else the reply. */
static const char *deliver_at(const struct system *system, const char *headers, const char *body, int64_t now_us)
{
    struct doc *named = http_headers_doc(&test_arena, &reply_of(0, headers, "")->headers);
    const struct delivery delivery = {"POST", "https://sync.test/hooks/crm?t=canary%2B41", named, text_of(body),
                                      now_us};
    struct webhook_verdict verdict = webhook_judge(system, &test_arena, &delivery);
    assert_int_equal(verdict.status != 200, verdict.reason != NULL);
    const char *all =
        arena_format(&test_arena, "%d%.*s", verdict.status, TEXT_ARGUMENTS(verdict.reason ? TEXT("") : verdict.body));
    LIST_EACH (event, &verdict.events)
        all = arena_format(&test_arena, "%s %s/%.*s", all, event->datatype->type, TEXT_ARGUMENTS(event->id));
    return all;
}

#define assert_delivery(system, headers, body, expected)                                                               \
    assert_string_equal(deliver_at(system, headers, body, noon_us), expected)
#define SECRET "secret: '{settings.token}'"

TEST(the_raw_bytes_are_verified)
{
    const struct system *system =
        with_webhook("verify: { type: hmac, header: X-Sig, " SECRET " }, datatype: type, id: id");
    const char *signature = "x-sig: 9f1dd8a2325534e3836cf85b065ff74d9037d30efcee096cfbe07f808ba09914";
    assert_delivery(system, signature, "{ \"type\" : \"contact\", \"id\":\"a\\u0062\" }", "200 crm.contact/ab");
    assert_delivery(system, signature, "{ \"type\" : \"contact\", \"id\":\"a\\u0063\" }", "401");
    assert_delivery(system, "", "{}", "401");
    assert_delivery(system, "X-Sig: D40DFA410C78CB7C66A59CB94D25DE24B61C250FE439723B0C233F86A7E6853A",
                    "{\"type\":\"contact\",\"id\":7,\"n\":\"\xFF\"}", "200 crm.contact/7");
}

TEST(a_timestamp_is_signed_and_must_be_recent)
{
    const struct system *system =
        with_webhook("verify: { type: hmac, header: Sig, prefix: v0=, signed: 'v0:{timestamp}:{body}', "
                     "timestamp: { header: At }, " SECRET " }, datatype: order, id: id");
    const char *headers = "At: 1704110400\nSig: v0=82f4cada4a789bf12e8af7ae154ed4848d45e6575038b7a24042a320e2a2fef7";
    assert_delivery(system, headers, "{\"id\":1}", "200 crm.order/1");
    assert_string_equal(deliver_at(system, headers, "{\"id\":1}", noon_us + 301000000), "401");
    assert_delivery(system, strchr(headers, '\n') + 1, "{\"id\":1}", "401");
}

TEST(method_and_url_can_be_signed)
{
    const struct system *system =
        with_webhook("verify: { type: hmac, header: Sig, encoding: base64, signed: '{method}{url}{body}{timestamp}', "
                     "url: 'https://public.test/h', timestamp: { header: At }, " SECRET " }, datatype: order, id: id");
    assert_delivery(system,
                    "At: 1704110400000\nSig: eHLzrLRGJMXXoi6l6vN7JQD/ExNnYQFBYnGOmfoWC1E=", "[{\"id\":1},{\"id\":2}]",
                    "200 crm.order/1 crm.order/2");
}

TEST(a_plain_hash_or_a_token_will_do)
{
    assert_delivery(
        with_webhook("verify: { type: hash, header: Sig, signed: '{settings.token}{body}' }, datatype: order, id: id"),
        "Sig: 124fdf1eb76fea06b1964fef74452ed5a822e6f6aa674fcc463e9b008545f44b", "{\"id\":1}", "200 crm.order/1");
    const struct system *system =
        with_webhook("verify: { type: token, field: token, " SECRET " }, datatype: order, id: ids");
    assert_delivery(system, "", "{\"token\":\"canary+41\",\"ids\":[\"1\",\"2\"]}", "200 crm.order/1 crm.order/2");
    assert_delivery(system, "", "{\"token\":\"canary+4\",\"ids\":[\"1\"]}", "401");
    assert_delivery(with_webhook("verify: { type: token, query: t, " SECRET " }, datatype: order, id: id"), "",
                    "{\"id\":1}", "200 crm.order/1");
}

TEST(an_empty_secret_admits_nothing)
{
    assert_delivery(with_webhook("verify: { type: hmac, header: Sig, secret: '' }, datatype: order, id: id"),
                    "Sig: 387e07ac43322361b2974371f40b6a847393235d6f33c562fe20d1045bbddb98", "{\"id\":1}", "401");
}

TEST(pings_and_challenges_queue_nothing)
{
    const struct system *system = with_webhook("verify: { type: hmac, header: Sig, " SECRET
                                               " }, datatype: order, id: id, ping: webhook_id, challenge: challenge");
    assert_delivery(system, "Content-Type: " HTTP_FORM, "webhook_id=5&id=1", "200");
    assert_delivery(system, "", "{\"challenge\":\"abc\",\"id\":1}", "200abc");
    assert_delivery(system, "", "{\"id\":1}", "401");
}

TEST(a_header_can_name_the_datatype_and_other_events_are_ignored)
{
    const struct system *system =
        with_webhook("verify: none, datatype: 'string.match(headers[\"x-topic\"], \"^(%a+)s/\")', id: id");
    assert_delivery(system, "X-Topic: orders/paid", "{\"id\":1}", "200 crm.order/1");
    assert_delivery(system, "X-Topic: themes/paid", "{\"id\":1}", "200");
    assert_delivery(system, "X-Topic: orders/paid", "{\"id\":", "400");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_raw_bytes_are_verified),
        cmocka_unit_test(a_timestamp_is_signed_and_must_be_recent),
        cmocka_unit_test(method_and_url_can_be_signed),
        cmocka_unit_test(a_plain_hash_or_a_token_will_do),
        cmocka_unit_test(an_empty_secret_admits_nothing),
        cmocka_unit_test(pings_and_challenges_queue_nothing),
        cmocka_unit_test(a_header_can_name_the_datatype_and_other_events_are_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
