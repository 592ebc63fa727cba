/*
 * A system of a workspace: its connector.yaml, with the system's overrides laid over it and its settings filled in.
 * docs/connectors.md explains each key. Members that follow a blank line are worked out by system_load().
 */
#pragma once

#include "common/calendar/moment.h"
#include "common/config/settings.h"
#include "common/doc/path.h"
#include "common/script/expression.h"

enum { LONGEST_BACKOFF_MS = 30000, LONGEST_ID = 4096 };

enum operation { OPERATION_INSERT, OPERATION_UPDATE, OPERATION_DELETE };

/* What every declared request has. */
struct request {
    struct origin origin;
    const char *method;
    const char *graphql_file;
    const struct node *path_node, *query_node, *headers_node, *body_node, *form_node, *variables_node, *refused_node;
    const struct node *multipart_node;
    const struct path *records;
    struct paths errors;

    const struct datatype *datatype;
    const char *operation;                                /* "list", "insert" and so on */
    const char *label;                                    /* "GET /orders/{id}", for messages */
    const struct template *path, *query, *headers, *body; /* the body of a GraphQL request is its variables */
    struct doc *graphql;
    bool as_form;
    bool as_multipart;
    const struct expression *refused;
    unsigned placeholders; /* all that it uses; see template.h */
};

/* A value of a reply or an event: in its body, or in a header. */
struct place {
    struct origin origin;
    const struct path *path;
    const char *header;
};

enum paging_type { PAGING_CURSOR, PAGING_OFFSET, PAGING_PAGE, PAGING_LINK, PAGING_KEYSET, PAGING_HOOK };
enum carrier { CARRIER_USUAL, CARRIER_QUERY, CARRIER_HEADER, CARRIER_BODY };

struct paging {
    struct origin origin;
    enum paging_type type;
    const char *param, *size_param;
    enum carrier carrier;
    int64_t size, start, cap;
    const struct place *next, *total;
    const struct node *more_node;

    const struct path *param_path, *size_path; /* in a body */
    const struct expression *more;
};

struct listing {
    struct request request;
    int64_t overlap_ms;
    int64_t full_scan_ms;
    struct paging *paging;
    const struct node *empty;
    const struct path *unwrap;
    const char *for_each;

    bool uses_since;
};

/* An entry of `with` or `before_write`: a detail request, or a hop. */
struct completion {
    struct listing listing;
    const char *hop;
    const struct node *where_node;
    struct paths fields;
    bool many;

    const struct path *field;
};

/* An entry of `add`. */
struct addition {
    const struct path *field;
    const struct template *value;
};

struct finding {
    struct request request;
    bool consistent;

    struct paths record_paths; /* the {record.x} that it searches by */
};

struct wrapper {
    struct origin origin;
    const struct node *body_node;
};

struct batch {
    struct origin origin;
    int64_t size;
    const struct path *match; /* NULL pairs updates and deletes by id */
    const struct wrapper *wrapper;
    const struct path *result;
    const struct node *status_node;

    bool by_position;
    const struct template *each;
    const struct expression *status;
};

struct writing {
    struct request request;
    struct batch *batch;
    struct batch beside; /* keys of the batch that were written next to it */
    bool upsert;
    const char *idempotency_header;
    const struct node *existing_id_node;
    bool partial;
    struct place *if_match;        /* where a fresh read has the value of that header; or NULL */
    LIST_OF(struct request) apart; /* each named by its field */

    const struct expression *existing_id;
    const struct via *via; /* in the insert of a carrier that another datatype has borrowed */
    bool needs_key;
    bool repeatable;
};

struct deletion {
    struct origin origin;
    const struct node *when_node;
    struct listing *list;

    const struct expression *when;
};

/* A mapping that a datatype names; see reshape.h. */
struct reshaping {
    const char *label;
    const struct mapping *mapping; /* or NULL */
    struct doc *settings;
};

struct datatype {
    struct origin origin;
    struct paths id;
    const struct path *updated;
    const char *timezone;
    struct moment_format times;
    struct listing *list;
    struct request *get;
    struct finding *find;
    struct writing *insert, *update, *delete;
    struct deletion *deleted;
    struct file_source *file;
    LIST_OF(struct completion) with, before_write;
    const struct node *add_node;
    LIST_OF(struct ref) refs; /* see refs.h */
    struct via *via;          /* see via.h */
    const char *read_name, *write_name;

    struct reshaping read, write;
    bool has_children;             /* that are written by updating it */
    const struct datatype *parent; /* of `for_each` */
    LIST_OF(struct addition) additions;
    LIST_OF(const struct completion *) details;
    LIST_OF(const struct join *) joins, write_joins; /* see join.h */
    uint64_t recipe;  /* a hash of all that completes a record; 0 if it is published as it is read */
    const char *type; /* "shop.order" */
    const struct system *system;
    size_t identity_levels; /* how many levels json_parse_levels() needs to see the id and `updated` */
};

enum auth_type { AUTH_BEARER, AUTH_BASIC, AUTH_API_KEY, AUTH_OAUTH2 };
enum client_auth { CLIENT_IN_FORM, CLIENT_IN_JSON, CLIENT_AS_BASIC };

/* Its texts have their settings filled in. */
struct auth {
    struct origin origin;
    enum auth_type type;
    const char *token, *prefix, *username, *password, *header, *query, *value;
    const char *token_url, *authorize_url, *client_id, *client_secret, *refresh_token, *scope;
    enum client_auth client_auth;
    const struct node *token_params_node, *authorize_params_node;

    struct doc *token_params, *authorize_params;
    const char *header_value; /* what `header` is set to, unless it comes from OAuth */
};

struct tls {
    struct origin origin;
    const char *ca_file, *certificate_file, *key_file;
};

struct rate_limit {
    struct origin origin;
    int64_t requests; /* 0 without a budget */
    int64_t per_ms;
    const char *remaining_header, *reset_header;
    const struct node *throttled_node;

    const struct expression *throttled;
};

struct retry {
    struct origin origin;
    int64_t attempts;
    int64_t wait_ms;
};

struct system {
    struct origin origin;
    const char *connector;
    const struct node *given_settings, *override;

    /* From connector.yaml. */
    const char *connector_name, *version, *description;
    struct settings declared_settings;
    const char *base_url; /* without a slash at its end */
    const struct node *headers_node;
    struct auth *auth; /* or NULL */
    struct tls *tls;
    struct rate_limit *rate_limit;
    int64_t concurrency;
    int64_t timeout_ms;
    int64_t largest_reply_mb;
    const struct retry *retry;
    const char *hooks_file;
    struct webhook *webhook; /* or NULL */
    LIST_OF(struct datatype) datatypes;

    const char *folder; /* the connector's */
    struct doc *settings;
    const struct hooks *hooks;
};

/* As the files spell them, in the order of their enums. */
extern const char *const auth_names[];
extern const char *const paging_names[];

/* One entry under `systems`, and the top of connector.yaml. Both fill a `struct system`. */
extern const struct section system_section;
extern const struct section connector_section;

/*
 * Reads the connector of a system that `system_section` has filled. The system must not move afterwards. If the
 * connector cannot be read, the system has no datatypes and a NULL `folder`.
 */
void system_load(struct loader *loader, struct system *system);

/* The names of the shipped connectors, in order. */
struct strings connectors_shipped(struct arena *arena);

/* Reads a connector for showing, without a system: nothing is filled in. NULL if its file cannot be read. */
struct system *connector_read(struct loader *loader, const char *name_or_folder);

/* As declared, or else the usual one for the operation. */
const char *request_method(const struct request *request, const char *operation);

/* NULL if there is none of that name. */
const struct datatype *system_datatype(const struct system *system, struct text name);

/* The wait after so many failed attempts, of which there is at least one. It doubles, up to LONGEST_BACKOFF_MS. */
int64_t system_retry_wait_ms(const struct system *system, int64_t attempts_so_far);

/* NULL if the operation is not declared. */
const struct writing *datatype_writing(const struct datatype *datatype, enum operation operation);

/* 1 without `batch`, and 0 if the operation is not declared. */
size_t datatype_batch_size(const struct datatype *datatype, enum operation operation);

/* Whether an insert of unknown outcome may be sent again, with the same key. */
bool datatype_insert_is_repeatable(const struct datatype *datatype);
bool datatype_insert_needs_key(const struct datatype *datatype);

/* A non-empty string or a number, as the system gave it; for a composite id, an object of such parts. NULL if
 * there is none; `error` may be NULL. */
struct doc *datatype_id(const struct datatype *datatype, struct arena *arena, struct doc *record, struct error *error);

/* The text that stands for an id. A scalar's is borrowed; parts are escaped as in a URL, and joined by "/". */
struct text datatype_id_text(struct arena *arena, const struct doc *id);

/* The reverse, with every part a string. NULL if the text is empty or has the wrong number of parts. */
struct doc *datatype_id_from_text(const struct datatype *datatype, struct arena *arena, struct text text);

/* 0 if it is absent or unreadable. */
int64_t datatype_updated_us(const struct datatype *datatype, struct doc *record);

/* Whether `deleted.when` holds for the parsed record. An expression that fails deletes nothing. */
bool datatype_is_deleted(const struct datatype *datatype, struct arena *arena, struct doc *record);

bool id_is_usable(const struct doc *value);

/* How a flag in a reply is read: anything is yes but blank, false and 0, which may also come as text. */
bool value_says_yes(const struct doc *value);

/* The value of an Authorization header, which is registered as a secret. Either part may be NULL. */
const char *auth_basic_value(struct arena *arena, const char *username, const char *password);
