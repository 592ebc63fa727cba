/* The keys of a datatype and of its requests. */
#include "common/connector/file.h"
#include "common/connector/load.h"
#include "common/connector/refs.h"
#include "common/connector/via.h"

// clang-format off
#define REQUEST_OPTIONS REQUEST_OPTIONS_WHERE(true)
#define REQUEST_OPTIONS_WHERE(needs_path) \
    {OPTION("method", TEXT, struct request, method), .help = "The HTTP method; the default suits the operation"}, \
    {OPTION("path", NODE, struct request, path_node), .required = (needs_path), .help = "Follows base_url"}, \
    {OPTION("query", NODE, struct request, query_node), .help = "Parameters of the URL; an empty one is left out"}, \
    {OPTION("headers", NODE, struct request, headers_node), .help = "Laid over the connector's headers"}, \
    {OPTION("body", NODE, struct request, body_node), .help = "Sent as JSON; a write's default is the record"}, \
    {OPTION("form", NODE, struct request, form_node), .help = "Sent as a form, in place of body"}, \
    {OPTION("multipart", NODE, struct request, multipart_node), \
     .help = "Sent as multipart/form-data, in place of body; one field may be {file}"}, \
    {OPTION("graphql", FILE, struct request, graphql_file), .help = "A file with a GraphQL query or mutation"}, \
    {OPTION("variables", NODE, struct request, variables_node), .help = "The variables of graphql"}, \
    {OPTION("records", PATH, struct request, records), .help = "Where the reply holds its records"}, \
    {OPTION("errors", PATHS, struct request, errors), .help = "Anything at these paths of a reply means failure"}, \
    {OPTION("refused", NODE, struct request, refused_node), \
     .help = "An expression on the reply that makes a failure definite, whatever the status"}

/* A result's shape may be stated in `batch` or next to it. */
#define SHAPE_OPTIONS(owner, within) \
    {OPTION("each", SECTION, owner, within wrapper), .section = &wrapper_section, \
     .help = "Wraps each input of a batch"}, \
    {OPTION("result", PATH, owner, within result), .help = "Where each result of a batch holds its record"}, \
    {OPTION("status", NODE, owner, within status_node), \
     .help = "A path or expression on each result of a batch that says whether it succeeded"}

#define WRITING_OPTIONS \
    REQUEST_OPTIONS, \
    {OPTION("batch", SECTION, struct writing, batch), .section = &batch_section, \
     .help = "Sends many records in one call"}, \
    SHAPE_OPTIONS(struct writing, beside.)
// clang-format on

static const struct option request_options[] = {REQUEST_OPTIONS, {0}};
static const struct section request_section = {"a request", sizeof(struct request), request_options, NULL};

static const struct option place_options[] = {
    {OPTION("path", PATH, struct place, path), .help = "A path in the body"},
    {OPTION("header", TEXT, struct place, header), .help = "The name of a header"},
    {0},
};
const struct section place_section = {"a path or header", sizeof(struct place), place_options, "path"};

const char *const paging_names[] = {"cursor", "offset", "page", "link", "keyset", "hook", NULL};
static const char *const carrier_names[] = {"", "query", "header", "body", NULL};

static const struct option paging_options[] = {
    {OPTION("type", CHOICE, struct paging, type), .choices = paging_names, .required = true,
     .help = "How the next page is asked for"},
    {OPTION("param", TEXT, struct paging, param), .help = "The parameter that takes the token, offset, page or key"},
    {OPTION("in", CHOICE, struct paging, carrier), .choices = carrier_names,
     .help = "Where param goes; the default is the body if there is one, and else the query"},
    {OPTION("next", SECTION, struct paging, next), .section = &place_section,
     .help = "Where the reply holds the next token or link; for keyset, the key in the last record"},
    {OPTION("more", NODE, struct paging, more_node), .help = "A path or expression that is false on the last page"},
    {OPTION("total", SECTION, struct paging, total), .section = &place_section,
     .help = "Where the reply holds the number of records in all"},
    {OPTION("size_param", TEXT, struct paging, size_param), .help = "The parameter that takes size"},
    {OPTION("size", INTEGER, struct paging, size), .minimum = 1, .help = "How many records to ask for"},
    {OPTION("start", INTEGER, struct paging, start), .help = "The first page number (1) or offset (0)"},
    {OPTION("cap", INTEGER, struct paging, cap), .minimum = 1,
     .help = "The most records that one query gives; before then it starts anew from {last.FIELD}"},
    {0},
};
static const struct section paging_section = {"\"paginate\"", sizeof(struct paging), paging_options, "type"};

static const struct option listing_options[] = {
    REQUEST_OPTIONS_WHERE(false),
    {OPTION("for_each", TEXT, struct listing, for_each),
     .help = "The datatype under whose records these are listed; without path they are embedded in them"},
    {OPTION("paginate", SECTION, struct listing, paging), .section = &paging_section,
     .help = "Without it, one reply holds everything"},
    {OPTION("overlap", DURATION, struct listing, overlap_ms), .fallback = "5m", .help = "How far {since} reaches back"},
    {OPTION("full_scan", DURATION, struct listing, full_scan_ms), .fallback = "24h", .minimum = 1,
     .help = "How often everything is read"},
    {OPTION("unwrap", PATH, struct listing, unwrap), .help = "Where each row holds its record"},
    {OPTION("empty", NODE, struct listing, empty), .help = "What comes in place of an empty list, such as [] or null"},
    {0},
};
static const struct section listing_section = {"\"list\"", sizeof(struct listing), listing_options, NULL};

// clang-format off
#define HOP_OPTIONS(is_required) \
    {OPTION("hop", TEXT, struct completion, hop), .required = (is_required), .help = "The datatype that is joined"}, \
    {OPTION("where", NODE, struct completion, where_node), .help = "Its fields, and the values that they must have"}, \
    {OPTION("fields", PATHS, struct completion, fields), .help = "What is taken of its record; the default is all"}, \
    {OPTION("many", BOOLEAN, struct completion, many), .help = "Gives an array of all that match"}
// clang-format on

static const struct option completion_options[] = {
    REQUEST_OPTIONS_WHERE(false),
    {OPTION("paginate", SECTION, struct listing, paging), .section = &paging_section,
     .help = "The field gets the rows of all pages"},
    HOP_OPTIONS(false),
    {0},
};
static const struct section completion_section = {"an entry of \"with\"", sizeof(struct completion), completion_options,
                                                  NULL};

static const struct option hop_options[] = {HOP_OPTIONS(true), {0}};
static const struct section hop_section = {"a hop", sizeof(struct completion), hop_options, NULL};

static const struct option finding_options[] = {
    REQUEST_OPTIONS,
    {OPTION("consistent", BOOLEAN, struct finding, consistent),
     .help = "A record can be found as soon as it is stored"},
    {0},
};
static const struct section finding_section = {"\"find\"", sizeof(struct finding), finding_options, NULL};

static const struct option wrapper_options[] = {
    {OPTION("body", NODE, struct wrapper, body_node), .required = true, .help = "One item of {records}"},
    {0},
};
static const struct section wrapper_section = {"\"each\"", sizeof(struct wrapper), wrapper_options, NULL};

static const struct option batch_options[] = {
    {OPTION("size", INTEGER, struct batch, size), .required = true, .minimum = 1, .maximum = 10000,
     .help = "The most records in a call"},
    {OPTION("match", PATH, struct batch, match), .help = "The field that pairs results with inputs, or position"},
    SHAPE_OPTIONS(struct batch, ),
    {0},
};
static const struct section batch_section = {"\"batch\"", sizeof(struct batch), batch_options, NULL};

static const struct option insert_options[] = {
    WRITING_OPTIONS,
    {OPTION("upsert", BOOLEAN, struct writing, upsert), .help = "Repeating the insert is harmless"},
    {OPTION("idempotency_header", TEXT, struct writing, idempotency_header), .help = "The header that takes {key}"},
    {OPTION("existing_id", NODE, struct writing, existing_id_node),
     .help = "A path or expression on a refusal that gives the id of the record which is there already"},
    {0},
};
static const struct section insert_section = {"\"insert\"", sizeof(struct writing), insert_options, NULL};

static const struct option update_options[] = {
    WRITING_OPTIONS,
    {OPTION("partial", BOOLEAN, struct writing, partial),
     .help = "Fields that are not sent stay as they are; true unless the method is PUT"},
    {OPTION("if_match", SECTION, struct writing, if_match), .section = &place_section,
     .help = "Where a fresh read has the value for If-Match: true for its ETag, a path, or a header"},
    {OPTION("apart", SECTION_MAP, struct writing, apart), .section = &request_section,
     .help = "Fields that are each sent by a request of their own"},
    {0},
};
static const struct section update_section = {"\"update\"", sizeof(struct writing), update_options, NULL};

static const struct option delete_options[] = {WRITING_OPTIONS, {0}};
static const struct section delete_section = {"\"delete\"", sizeof(struct writing), delete_options, NULL};

static const struct option deletion_options[] = {
    {OPTION("when", NODE, struct deletion, when_node), .help = "An expression that holds for a deleted record"},
    {OPTION("list", SECTION, struct deletion, list), .section = &listing_section, .help = "Lists deleted records"},
    {0},
};
static const struct section deletion_section = {"\"deleted\"", sizeof(struct deletion), deletion_options, NULL};

static const struct option datatype_options[] = {
    {OPTION("id", PATHS, struct datatype, id), .required = true, .help = "The path of a record's id, or several"},
    {OPTION("updated", PATH, struct datatype, updated), .help = "The path of the time of its last change"},
    {OPTION("time_format", TEXT, struct datatype, times.pattern),
     .help = "Of {since} and updated: epoch_s, epoch_ms or a strftime pattern; the default is RFC 3339"},
    {OPTION("timezone", TEXT, struct datatype, timezone), .help = "Of times that name no zone; the default is UTC"},
    {OPTION("list", SECTION, struct datatype, list), .section = &listing_section, .help = "Reads many records"},
    {OPTION("with", SECTION_MAP, struct datatype, with), .section = &completion_section,
     .help = "Fields that a detail request or a hop fills when a record is read; . merges"},
    {OPTION("add", NODE, struct datatype, add_node), .help = "Fields that each record gets, as from {parent.FIELD}"},
    {OPTION("before_write", SECTION_MAP, struct datatype, before_write), .section = &hop_section,
     .help = "Fields that a hop fills before a record is written"},
    {OPTION("read", TEXT, struct datatype, read_name), .help = "A mapping that reshapes each record that is read"},
    {OPTION("write", TEXT, struct datatype, write_name), .help = "A mapping that reshapes each record that is written"},
    {OPTION("get", SECTION, struct datatype, get), .section = &request_section, .help = "Reads one record by its id"},
    {OPTION("find", SECTION, struct datatype, find), .section = &finding_section, .help = "Searches by fields"},
    {OPTION("insert", SECTION, struct datatype, insert), .section = &insert_section, .help = "Makes a record"},
    {OPTION("update", SECTION, struct datatype, update), .section = &update_section, .help = "Changes a record"},
    {OPTION("delete", SECTION, struct datatype, delete), .section = &delete_section, .help = "Deletes a record"},
    {OPTION("refs", SECTION_MAP, struct datatype, refs), .section = &ref_section,
     .help = "Fields with the id of another record, which flows see by its name"},
    {OPTION("via", SECTION, struct datatype, via), .section = &via_section,
     .help = "Writes records through another datatype"},
    {OPTION("deleted", SECTION, struct datatype, deleted), .section = &deletion_section,
     .help = "How the system shows that a record was deleted"},
    {OPTION("file", SECTION, struct datatype, file), .section = &file_section,
     .help = "Where a record's file is, for targets that take {file}"},
    {0},
};
const struct section datatype_section = {"a datatype", sizeof(struct datatype), datatype_options, NULL};
