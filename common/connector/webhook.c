#include "common/connector/webhook.h"

#include "common/base/secret.h"
#include "common/connector/hooks.h"
#include "common/connector/load.h"
#include "common/connector/template.h"
#include "common/crypto/crypto.h"
#include "common/doc/json.h"
#include "common/http/url.h"
#include "common/script/hooks.h"

#include <stdlib.h>

enum check_type { CHECK_HMAC, CHECK_HASH, CHECK_TOKEN, CHECK_HOOK, CHECK_NONE };
enum encoding { ENCODING_HEX, ENCODING_BASE64 };

struct check {
    struct origin origin;
    enum check_type type;
    enum digest digest;
    enum encoding encoding;
    const char *header, *query, *prefix, *secret, *url;
    const struct path *field;
    const struct node *signed_node;
    const struct place *timestamp;
    int64_t window_ms;

    const struct template *signed_text;
};

struct webhook {
    struct origin origin;
    struct check *check;
    const struct path *events;
    const struct node *datatype_node, *id_node, *ping_node, *challenge_node;

    const struct datatype *only; /* where `datatype` is a datatype's name, or there is just one */
    const struct expression *datatype, *id, *ping, *challenge;
};

static const char *const check_names[] = {"hmac", "hash", "token", "hook", "none", NULL};
static const char *const encoding_names[] = {"hex", "base64", NULL};

static const struct option check_options[] = {
    {OPTION("type", CHOICE, struct check, type), .choices = check_names, .required = true,
     .help = "How a delivery proves where it came from"},
    {OPTION("secret", TEXT, struct check, secret), .help = "The key of an HMAC, or the token"},
    {OPTION("header", TEXT, struct check, header), .help = "The header that holds the signature or token"},
    {OPTION("query", TEXT, struct check, query), .help = "The parameter that holds it, in place of a header"},
    {OPTION("field", PATH, struct check, field), .help = "The path in the body that holds it, in place of a header"},
    {OPTION("prefix", TEXT, struct check, prefix), .help = "What stands in front of it, such as sha256="},
    {OPTION("hash", CHOICE, struct check, digest), .choices = digest_names, .fallback = "sha256",
     .help = "The hash function"},
    {OPTION("encoding", CHOICE, struct check, encoding), .choices = encoding_names, .fallback = "hex",
     .help = "How the signature is written"},
    {OPTION("signed", NODE, struct check, signed_node), .fallback = "{body}",
     .help = "What is signed, from {body}, {method}, {url}, {timestamp}, {headers.NAME} and settings"},
    {OPTION("timestamp", SECTION, struct check, timestamp), .section = &place_section,
     .help = "Where a delivery says when it was sent"},
    {OPTION("window", DURATION, struct check, window_ms), .fallback = "5m", .minimum = 1000,
     .help = "How far that time may be from now"},
    {OPTION("url", TEXT, struct check, url), .help = "{url} as the sender knows it, if a proxy changes it"},
    {0},
};
static const struct section check_section = {"\"verify\"", sizeof(struct check), check_options, "type"};

static const struct option webhook_options[] = {
    {OPTION("verify", SECTION, struct webhook, check), .section = &check_section, .required = true,
     .help = "The check of each delivery"},
    {OPTION("events", PATH, struct webhook, events), .help = "Where the body holds its event, or a list of them"},
    {OPTION("datatype", NODE, struct webhook, datatype_node),
     .help = "A datatype's name, or a path or expression on the event that gives one"},
    {OPTION("id", NODE, struct webhook, id_node), .required = true,
     .help = "A path or expression on the event that gives the record's id, or a list of ids"},
    {OPTION("ping", NODE, struct webhook, ping_node), .help = "Holds for a test delivery, which needs no signature"},
    {OPTION("challenge", NODE, struct webhook, challenge_node),
     .help = "Gives the text to answer with, if there is any"},
    {0},
};
const struct section webhook_section = {"\"webhook\"", sizeof(struct webhook), webhook_options, NULL};

static void prepare_check(struct loader *loader, const struct system *system, struct check *check)
{
    static const struct variant variants[] = {
        [CHECK_HMAC] = {"secret", "header query field prefix hash encoding signed timestamp window url"},
        [CHECK_HASH] = {"signed", "header query field prefix hash encoding timestamp window url"},
        [CHECK_TOKEN] = {"secret", "header query field prefix timestamp window"},
        [CHECK_HOOK] = {"", ""},
        [CHECK_NONE] = {"", ""},
    };
    const struct template_scope scope = {
        system, NULL, USES(BODY) | USES(METHOD) | USES(URL) | USES(HEADERS) | (check->timestamp ? USES(TIMESTAMP) : 0)};
    const struct node *node = check->origin.node;
    load_check_variant(loader, &check->origin, check_names[check->type], &variants[check->type]);
    load_check_place(loader, check->timestamp);
    check->signed_text = template_compile(loader, &scope, check->signed_node);
    check->secret = template_constant_text(loader, system, &check->origin, "secret");
    check->url = template_constant_text(loader, system, &check->origin, "url");
    secret_register(text_of(check->secret));
    unsigned used = template_placeholders(check->signed_text);
    if (check->type < CHECK_HOOK && !!check->header + !!check->query + !!check->field != 1)
        loader_problem(loader, node, "\"verify\" needs one of \"header\", \"query\" and \"field\"");
    if (!(used & USES(BODY)) || (check->type == CHECK_HASH && !(used & USES(SETTINGS))))
        loader_problem(loader, origin_of(&check->origin, "signed"),
                       "\"signed\" must hold {body}, and for a plain hash a secret setting");
    if (check->type == CHECK_HOOK && !hooks_have(system->hooks, "verify_webhook"))
        loader_problem(loader, node, "\"verify\" of type hook needs the function verify_webhook in \"hooks\"");
}

void webhook_prepare(struct loader *loader, const struct system *system, struct webhook *webhook)
{
    if (webhook->check)
        prepare_check(loader, system, webhook->check);
    const struct node *datatype = load_given(&webhook->origin, "datatype");
    webhook->only = datatype ? system_datatype(system, datatype->text) : system->datatypes.items;
    if (!datatype && system->datatypes.count > 1)
        loader_problem(loader, webhook->origin.node, "\"webhook\" needs \"datatype\", since the connector has several");
    webhook->datatype = webhook->only ? NULL : load_expression(loader, datatype);
    webhook->id = load_expression(loader, webhook->id_node);
    webhook->ping = load_expression(loader, webhook->ping_node);
    webhook->challenge = load_expression(loader, webhook->challenge_node);
}

/* One delivery being judged. */
struct hearing {
    const struct system *system;
    const struct delivery *delivery;
    struct arena *arena;
    struct doc *query;
    struct doc *body; /* from JSON or a form; NULL if it is neither */
    struct error error;
};

static struct doc *header_value(const struct hearing *hearing, const char *name)
{
    return doc_get(hearing->delivery->headers, arena_lower_case(hearing->arena, text_of(name)));
}

static struct doc *parse_body(struct hearing *hearing)
{
    struct doc *body = json_parse_copy(hearing->arena, hearing->delivery->body, &hearing->error);
    bool is_form = text_starts_with(doc_text(header_value(hearing, "content-type")), HTTP_FORM);
    return !body && is_form ? url_parse_form(hearing->arena, hearing->delivery->body) : body;
}

/* Expressions see an event's fields, and `headers` and `query` unless the event has fields of those names. */
static struct doc *in_view(const struct hearing *hearing, struct doc *event)
{
    struct doc *view =
        doc_is(event, DOC_OBJECT) ? doc_copy_shallow(hearing->arena, event) : doc_object(hearing->arena, 2);
    if (!doc_get(view, TEXT("headers")) && hearing->delivery->headers)
        doc_add(hearing->arena, view, TEXT("headers"), hearing->delivery->headers);
    if (!doc_get(view, TEXT("query")))
        doc_add(hearing->arena, view, TEXT("query"), hearing->query);
    return view;
}

static bool evaluate(struct hearing *hearing, const struct expression *expression, struct doc *view, struct doc **value)
{
    *value = NULL;
    return !expression ||
           expression_evaluate(expression, hearing->arena, view, hearing->system->settings, value, &hearing->error);
}

static bool is_recent(struct hearing *hearing, const struct check *check, struct text stamp)
{
    int64_t sent_us = 0;
    if (text_to_integer(stamp, &sent_us) && sent_us > 0 && stamp.length <= 13)
        sent_us *= stamp.length > 11 ? 1000 : MICROSECONDS_A_SECOND;
    else if (!moment_parse(stamp, NULL, &sent_us, &hearing->error))
        return error_set(&hearing->error, "its timestamp is missing or unreadable");
    return llabs(hearing->delivery->now_us - sent_us) / 1000 <= check->window_ms ||
           error_set(&hearing->error, "its timestamp is too old, or in the future");
}

static struct text expected_proof(const struct hearing *hearing, const struct check *check, struct doc *stamp)
{
    struct arena *arena = hearing->arena;
    const struct delivery *delivery = hearing->delivery;
    if (check->type == CHECK_TOKEN)
        return text_of(check->secret);
    const struct filling filling = {{
        [PLACEHOLDER_METHOD] = doc_string(arena, text_of(delivery->method)),
        [PLACEHOLDER_URL] = doc_string(arena, text_of(check->url ? check->url : delivery->url)),
        [PLACEHOLDER_HEADERS] = delivery->headers,
        [PLACEHOLDER_BODY] = doc_string(arena, delivery->body),
        [PLACEHOLDER_TIMESTAMP] = stamp,
    }};
    const struct doc *covered = template_fill(check->signed_text, arena, &filling);
    if (!doc_is(covered, DOC_STRING))
        return TEXT("");
    struct text digest = check->type == CHECK_HASH
                             ? crypto_digest(arena, check->digest, doc_text(covered))
                             : crypto_hmac(arena, check->digest, text_of(check->secret), doc_text(covered));
    return check->encoding == ENCODING_HEX ? crypto_hex(arena, digest) : crypto_base64(arena, digest);
}

static bool has_proof(struct hearing *hearing, const struct check *check)
{
    struct text given = doc_text(check->header  ? header_value(hearing, check->header)
                                 : check->query ? doc_get(hearing->query, text_of(check->query))
                                                : path_get(check->field, hearing->body));
    const char *prefix = check->prefix ? check->prefix : "";
    if (check->type == CHECK_HASH ? !template_settings_are_given(check->signed_text) : !check->secret)
        return error_set(&hearing->error, "the webhook's secret is not set");
    if (!given.length || !text_starts_with(given, prefix))
        return error_set(&hearing->error, "it has no signature");
    given = text_trim(text_after(given, strlen(prefix)));
    if (check->type != CHECK_TOKEN && check->encoding == ENCODING_HEX)
        given = arena_lower_case(hearing->arena, given);
    const struct place *place = check->timestamp;
    struct doc *stamp = !place          ? NULL
                        : place->header ? header_value(hearing, place->header)
                                        : path_get(place->path, hearing->body);
    if (!given.length || !crypto_equal(given, expected_proof(hearing, check, stamp)))
        return error_set(&hearing->error, "its signature is wrong");
    return !place || is_recent(hearing, check, doc_text(stamp));
}

static bool passes_hook(struct hearing *hearing)
{
    struct arena *arena = hearing->arena;
    const struct delivery *delivery = hearing->delivery;
    struct doc *argument = in_view(hearing, NULL);
    doc_add(arena, argument, TEXT("method"), doc_string(arena, text_of(delivery->method)));
    doc_add(arena, argument, TEXT("url"), doc_string(arena, text_of(delivery->url)));
    doc_add(arena, argument, TEXT("body"), doc_string(arena, delivery->body));
    doc_add(arena, argument, TEXT("time"), doc_integer(arena, delivery->now_us / MICROSECONDS_A_SECOND));
    struct doc *passed = NULL;
    return hook_call(hearing->system, arena, "verify_webhook", argument, &passed, &hearing->error) &&
           (doc_is(passed, DOC_TRUE) || error_set(&hearing->error, "the hook verify_webhook refused it"));
}

static bool is_genuine(struct hearing *hearing)
{
    const struct check *check = hearing->system->webhook->check;
    return check->type == CHECK_NONE || (check->type == CHECK_HOOK ? passes_hook(hearing) : has_proof(hearing, check));
}

/* Systems send events of every kind to one address, so one that is about no known record is no error. */
static bool read_event(struct hearing *hearing, struct doc *event, struct webhook_verdict *verdict)
{
    const struct webhook *webhook = hearing->system->webhook;
    struct doc *view = in_view(hearing, event);
    struct doc *name = NULL;
    struct doc *ids = NULL;
    if (!evaluate(hearing, webhook->datatype, view, &name))
        return false;
    const struct datatype *datatype = webhook->only ? webhook->only : system_datatype(hearing->system, doc_text(name));
    if (datatype && !evaluate(hearing, webhook->id, view, &ids))
        return false;
    for (size_t i = 0; ids && i < (ids->kind == DOC_ARRAY ? ids->length : 1); i++) {
        struct doc *id = ids->kind == DOC_ARRAY ? ids->items[i] : ids;
        if (datatype->id.count > 1 || id->kind == DOC_OBJECT
                ? (id = datatype_id(datatype, hearing->arena, id, NULL)) != NULL
                : id_is_usable(id))
            *LIST_ADD(hearing->arena, &verdict->events) =
                (struct webhook_event){datatype, datatype_id_text(hearing->arena, id)};
    }
    return true;
}

static struct webhook_verdict answer(int status, struct text body, const char *reason)
{
    return (struct webhook_verdict){status, body, "text/plain; charset=utf-8", reason, {0}};
}

/* The sender learns only that it was refused. */
static struct webhook_verdict refuse(const struct hearing *hearing, int status)
{
    return answer(status, status == 401 ? TEXT("not verified\n") : TEXT("not understood\n"),
                  arena_string(hearing->arena, text_of(hearing->error.message)));
}

static struct webhook_verdict read_events(struct hearing *hearing)
{
    struct webhook_verdict verdict = answer(200, TEXT(""), NULL);
    if (!hearing->body && hearing->delivery->body.length) {
        /* A signed body with a stray byte still names its record. */
        char *ascii = (char *)arena_copy(hearing->arena, hearing->delivery->body).bytes;
        for (size_t i = 0; i < hearing->delivery->body.length; i++)
            ascii[i] = (unsigned char)ascii[i] > 127 ? '?' : ascii[i];
        hearing->body =
            json_parse_copy(hearing->arena, (struct text){ascii, hearing->delivery->body.length}, &hearing->error);
        if (!hearing->body)
            return refuse(hearing, 400);
    }
    struct doc *events = path_get(hearing->system->webhook->events, hearing->body);
    bool listed = doc_is(events, DOC_ARRAY);
    for (size_t i = 0; i < (listed ? events->length : 1); i++)
        if (!read_event(hearing, listed ? events->items[i] : events, &verdict))
            return refuse(hearing, 400);
    return verdict;
}

struct webhook_verdict webhook_judge(const struct system *system, struct arena *arena, const struct delivery *delivery)
{
    const struct webhook *webhook = system->webhook;
    if (!webhook)
        return answer(404, TEXT("no such webhook\n"), "its connector declares no webhook");
    struct hearing hearing = {system, delivery, arena, .query = url_parameters(arena, text_of(delivery->url))};
    hearing.body = parse_body(&hearing);
    struct doc *view = in_view(&hearing, hearing.body);
    struct doc *value = NULL;
    if (evaluate(&hearing, webhook->ping, view, &value) && value_says_yes(value))
        return answer(200, TEXT(""), NULL);
    if (evaluate(&hearing, webhook->challenge, view, &value) && id_is_usable(value))
        return answer(200, doc_text(value), NULL);
    return is_genuine(&hearing) ? read_events(&hearing) : refuse(&hearing, 401);
}
