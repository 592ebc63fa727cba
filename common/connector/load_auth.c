#include "common/base/secret.h"
#include "common/connector/load.h"
#include "common/connector/template.h"
#include "common/crypto/crypto.h"
#include "common/http/url.h"

static const struct variant variants[] = {
    [AUTH_BEARER] = {"token", "prefix header"},
    [AUTH_BASIC] = {"username", "password"},
    [AUTH_API_KEY] = {"value", "header query prefix"},
    [AUTH_OAUTH2] = {"token_url client_id", "client_secret refresh_token scope client_auth token_params authorize_url "
                                            "authorize_params prefix header"},
};

/* A secret that was pasted or mounted often ends with a line break. */
static const char *read_secret(struct loader *loader, const struct system *system, const char *key)
{
    struct text secret = text_of(template_constant_text(loader, system, &system->auth->origin, key));
    while (text_ends_with(secret, "\n") || text_ends_with(secret, "\r"))
        secret.length--;
    const char *string = arena_string(&loader->arena, secret);
    secret_register(secret);
    if (strpbrk(string, "\r\n"))
        loader_problem(loader, origin_of(&system->auth->origin, key), "\"%s\" must not hold a line break", key);
    return secret.length ? string : NULL;
}

static const char *read_url(struct loader *loader, const struct system *system, const char *key)
{
    const char *url = template_constant_text(loader, system, &system->auth->origin, key);
    if (url && url[0] == '/' && system->base_url)
        url = arena_format(&loader->arena, "%s%s", system->base_url, url);
    if (url)
        load_check_url(loader, &system->auth->origin, key, url);
    return url;
}

static struct doc *read_parameters(struct loader *loader, const struct system *system, const char *key)
{
    const struct node *node = load_given(&system->auth->origin, key);
    if (node && node->kind != NODE_MAP)
        loader_problem(loader, node, "\"%s\" must be a map of names and values", key);
    return template_constant(loader, system, node);
}

static void fill_in_settings(struct loader *loader, const struct system *system, struct auth *auth)
{
    auth->token = read_secret(loader, system, "token");
    auth->password = read_secret(loader, system, "password");
    auth->value = read_secret(loader, system, "value");
    auth->client_secret = read_secret(loader, system, "client_secret");
    auth->refresh_token = read_secret(loader, system, "refresh_token");
    auth->username = template_constant_text(loader, system, &auth->origin, "username");
    auth->client_id = template_constant_text(loader, system, &auth->origin, "client_id");
    auth->scope = template_constant_text(loader, system, &auth->origin, "scope");
    auth->token_url = read_url(loader, system, "token_url");
    auth->authorize_url = read_url(loader, system, "authorize_url");
    auth->token_params = read_parameters(loader, system, "token_params");
    auth->authorize_params = read_parameters(loader, system, "authorize_params");
}

const char *auth_basic_value(struct arena *arena, const char *username, const char *password)
{
    const char *pair = arena_format(arena, "%s:%s", username ? username : "", password ? password : "");
    struct text encoded = crypto_base64(arena, text_of(pair));
    secret_register(encoded);
    return arena_format(arena, "Basic %s", encoded.bytes);
}

static void prepare_header(struct loader *loader, struct auth *auth)
{
    const char *usual_prefix = auth->type == AUTH_API_KEY || auth->header ? "" : "Bearer";
    struct text prefix = text_trim(text_of(auth->prefix ? auth->prefix : usual_prefix));
    bool spaced = prefix.length && !text_ends_with(prefix, "=");
    auth->prefix = arena_format(&loader->arena, "%.*s%s", TEXT_ARGUMENTS(prefix), spaced ? " " : "");
    load_check_header_name(loader, origin_of(&auth->origin, "header"), auth->header);
    if (!auth->header && !auth->query)
        auth->header = "Authorization";
    const char *secret = auth->token ? auth->token : auth->value;
    if (auth->type == AUTH_BASIC)
        auth->header_value = auth_basic_value(&loader->arena, auth->username, auth->password);
    else if (secret)
        auth->header_value = arena_format(&loader->arena, "%s%s", auth->prefix, secret);
}

void auth_prepare(struct loader *loader, const struct system *system, struct auth *auth)
{
    size_t problems_before = loader->problems.count;
    load_check_variant(loader, &auth->origin, auth_names[auth->type], &variants[auth->type]);
    if (auth->type == AUTH_API_KEY && !auth->header == !auth->query)
        loader_problem(loader, auth->origin.node, "\"auth\" of type api_key needs either \"header\" or \"query\"");
    fill_in_settings(loader, system, auth);
    prepare_header(loader, auth);
    bool complete = auth->type == AUTH_OAUTH2 ? auth->token_url && auth->client_id : auth->header_value != NULL;
    if (!complete && loader->problems.count == problems_before &&
        system->settings->length == system->declared_settings.count)
        loader_problem(loader, auth->origin.node, "the login of %s is empty; give its settings a value",
                       system->origin.name);
}
