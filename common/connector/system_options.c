/* The keys of a system, and those at the top of its connector. */
#include "common/connector/load.h"

const char *const auth_names[] = {"bearer", "basic", "api_key", "oauth2", NULL};
static const char *const client_auth_names[] = {"form", "json", "basic", NULL};

static const struct option auth_options[] = {
    {OPTION("type", CHOICE, struct auth, type), .choices = auth_names, .required = true, .help = "The kind of login"},
    {OPTION("token", TEXT, struct auth, token), .help = "bearer: the token"},
    {OPTION("prefix", TEXT, struct auth, prefix), .help = "The word in front of the token; the default is Bearer"},
    {OPTION("username", TEXT, struct auth, username), .help = "basic: the user's name"},
    {OPTION("password", TEXT, struct auth, password), .help = "basic: the password"},
    {OPTION("header", TEXT, struct auth, header), .help = "The header that takes the key or token"},
    {OPTION("query", TEXT, struct auth, query), .help = "api_key: the parameter that takes the key"},
    {OPTION("value", TEXT, struct auth, value), .help = "api_key: the key"},
    {OPTION("token_url", TEXT, struct auth, token_url), .help = "oauth2: where tokens are granted"},
    {OPTION("client_id", TEXT, struct auth, client_id), .help = "oauth2: the application's id"},
    {OPTION("client_secret", TEXT, struct auth, client_secret), .help = "oauth2: the application's secret"},
    {OPTION("refresh_token", TEXT, struct auth, refresh_token), .help = "oauth2: the first refresh token"},
    {OPTION("scope", TEXT, struct auth, scope), .help = "oauth2: the rights to ask for"},
    {OPTION("client_auth", CHOICE, struct auth, client_auth), .choices = client_auth_names, .fallback = "form",
     .help = "oauth2: how token_url takes the client's id and secret"},
    {OPTION("token_params", NODE, struct auth, token_params_node), .help = "oauth2: more parameters for token_url"},
    {OPTION("authorize_url", TEXT, struct auth, authorize_url),
     .help = "oauth2: where \"syncline login\" sends the user"},
    {OPTION("authorize_params", NODE, struct auth, authorize_params_node),
     .help = "oauth2: more parameters for authorize_url"},
    {0},
};
static const struct section auth_section = {"\"auth\"", sizeof(struct auth), auth_options, NULL};

static const struct option tls_options[] = {
    {OPTION("ca_file", TEXT, struct tls, ca_file), .help = "A PEM file of authorities to trust"},
    {OPTION("certificate", TEXT, struct tls, certificate_file), .help = "A PEM file with the client's certificate"},
    {OPTION("key", TEXT, struct tls, key_file), .help = "A PEM file with its private key"},
    {0},
};
static const struct section tls_section = {"\"tls\"", sizeof(struct tls), tls_options, NULL};

static const struct option rate_limit_options[] = {
    {OPTION("requests", INTEGER, struct rate_limit, requests), .minimum = 1, .maximum = 10000000,
     .help = "The most requests in any period, by all processes together"},
    {OPTION("per", DURATION, struct rate_limit, per_ms), .minimum = 1, .help = "The length of that period"},
    {OPTION("remaining", TEXT, struct rate_limit, remaining_header), .help = "A header that counts the calls left"},
    {OPTION("reset", TEXT, struct rate_limit, reset_header), .help = "A header that says when calls are allowed again"},
    {OPTION("throttled", NODE, struct rate_limit, throttled_node),
     .help = "An expression on a reply that means the same as status 429"},
    {0},
};
static const struct section rate_limit_section = {"\"rate_limit\"", sizeof(struct rate_limit), rate_limit_options,
                                                  NULL};

static const struct option retry_options[] = {
    {OPTION("attempts", INTEGER, struct retry, attempts), .fallback = "5", .minimum = 1, .maximum = 1000,
     .help = "How often a call is made in all"},
    {OPTION("wait", DURATION, struct retry, wait_ms), .fallback = "500ms",
     .help = "The first wait, which then doubles"},
    {0},
};
static const struct section retry_section = {"\"retry\"", sizeof(struct retry), retry_options, NULL};

static const struct option connector_options[] = {
    {OPTION("name", TEXT, struct system, connector_name), .help = "The connector's name; the default is its folder's"},
    {OPTION("version", TEXT, struct system, version), .fallback = "1", .help = "The connector's own version"},
    {OPTION("description", TEXT, struct system, description), .help = "One line about the product"},
    {OPTION("settings", SECTION_MAP, struct system, declared_settings), .section = &setting_section,
     .help = "What each system must or may give"},
    {OPTION("base_url", TEXT, struct system, base_url), .required = true, .help = "What every path follows"},
    {OPTION("headers", NODE, struct system, headers_node), .help = "Sent with every request"},
    {OPTION("auth", SECTION, struct system, auth), .section = &auth_section, .help = "How to log in"},
    {OPTION("tls", SECTION, struct system, tls), .section = &tls_section, .fallback = "{}",
     .help = "A private authority, or a client certificate"},
    {OPTION("rate_limit", SECTION, struct system, rate_limit), .section = &rate_limit_section, .fallback = "{}",
     .help = "How many calls the system allows"},
    {OPTION("concurrency", INTEGER, struct system, concurrency), .fallback = "8", .minimum = 1, .maximum = 512,
     .help = "The most calls that a process has under way"},
    {OPTION("timeout", DURATION, struct system, timeout_ms), .fallback = "30s", .minimum = 1,
     .help = "The longest that a call may take"},
    {OPTION("largest_reply_mb", INTEGER, struct system, largest_reply_mb), .fallback = "64", .minimum = 1,
     .maximum = 2000, .help = "The most that a reply may hold after decompression, in MiB"},
    {OPTION("retry", SECTION, struct system, retry), .section = &retry_section, .fallback = "{}",
     .help = "How a failed call is tried again"},
    {OPTION("hooks", FILE, struct system, hooks_file), .help = "A Lua file for what cannot be declared"},
    {OPTION("webhook", SECTION, struct system, webhook), .section = &webhook_section,
     .help = "How to check and read the system's events"},
    {OPTION("datatypes", SECTION_MAP, struct system, datatypes), .section = &datatype_section, .required = true,
     .help = "The kinds of record"},
    {0},
};
const struct section connector_section = {"a connector", sizeof(struct system), connector_options, NULL};

static const struct option system_options[] = {
    {OPTION("connector", TEXT, struct system, connector), .required = true,
     .help = "A shipped connector, or ./a/folder that holds connector.yaml"},
    {OPTION("settings", NODE, struct system, given_settings), .help = "Values for the connector's settings"},
    {OPTION("override", NODE, struct system, override), .help = "Laid over connector.yaml"},
    {0},
};
const struct section system_section = {"a system", sizeof(struct system), system_options, NULL};
