#include "common/base/file.h"
#include "common/connector/file.h"
#include "common/connector/load.h"
#include "common/connector/request.h"
#include "common/connector/reshape.h"
#include "common/connector/template.h"
#include "common/functions/unicode.h"
#include "common/http/url.h"
#include "common/script/hooks.h"

#include <ctype.h>
#include <sys/param.h>

/* What an operation's request may and must hold. */
struct purpose {
    const char *operation;
    unsigned allowed;
    const char *body; /* the default */
};

static const struct node *text_node(struct loader *loader, const struct node *place, const char *text)
{
    struct node *node = ARENA_NEW(&loader->arena, struct node);
    *node = (struct node){.kind = NODE_STRING, .text = text_of(text), .file = place->file, .line = place->line};
    return node;
}

static const struct node *map_or_nothing(struct loader *loader, const struct node *node)
{
    if (node && node->kind != NODE_MAP && node->kind != NODE_NULL)
        loader_problem(loader, node, "\"%s\" must be a map of names and values", node->key);
    return node && node->kind == NODE_MAP ? node : NULL;
}

static void read_graphql(struct loader *loader, struct request *request)
{
    const struct node *named_by = origin_of(&request->origin, "graphql");
    struct buffer content = {0};
    struct error error;
    bool read = file_read(request->graphql_file, &content, &error);
    struct text query = buffer_text(&content);
    query = text_trim(text_without_bom(query));
    if (!read)
        loader_problem(loader, named_by, "%s", error.message);
    else if (!query.length || unicode_valid_length(query) < query.length || memchr(query.bytes, 0, query.length))
        loader_problem(loader, named_by, "%s must hold a query, saved as UTF-8", request->graphql_file);
    request->graphql = doc_string(&loader->arena, arena_copy(&loader->arena, query));
    buffer_free(&content);
    if (!load_given(&request->origin, "errors"))
        *LIST_ADD(&loader->arena, &request->errors) = path_parse(&loader->arena, TEXT("errors"), &error);
}

static const struct node *choose_body(struct loader *loader, struct request *request, const char *fallback)
{
    const struct origin *origin = &request->origin;
    const struct node *body = load_given(origin, "body");
    const struct node *form = load_given(origin, "form");
    const struct node *variables = load_given(origin, "variables");
    const struct node *multipart = load_given(origin, "multipart");
    if (!!body + !!form + !!multipart + !!request->graphql_file > 1)
        loader_problem(loader, origin->node,
                       "a request takes only one of \"body\", \"form\", \"multipart\" and \"graphql\"");
    if (variables && !request->graphql_file)
        loader_problem(loader, variables, "\"variables\" needs \"graphql\"");
    request->as_form = form;
    if (request->graphql_file) {
        read_graphql(loader, request);
        return variables;
    }
    request->as_multipart = multipart;
    if (body || form || multipart)
        return multipart ? multipart : body ? body : form;
    return fallback && !request->body_node ? text_node(loader, origin->node, fallback) : NULL;
}

const char *request_method(const struct request *request, const char *operation)
{
    if (request->method)
        return request->method;
    if (request->graphql_file || strcmp(operation, "insert") == 0)
        return "POST";
    if (strcmp(operation, "update") == 0)
        return "PATCH";
    if (strcmp(operation, "delete") == 0)
        return "DELETE";
    const struct origin *origin = &request->origin;
    return load_given(origin, "body") || load_given(origin, "form") || load_given(origin, "multipart") ? "POST" : "GET";
}

static const char *choose_method(struct loader *loader, const struct request *request)
{
    static const char *const methods[] = {"GET", "POST", "PUT", "PATCH", "DELETE", NULL};
    for (const char *const *method = methods; *method; method++)
        if (strcasecmp(request_method(request, request->operation), *method) == 0)
            return *method;
    loader_problem(loader, origin_of(&request->origin, "method"),
                   "\"method\" must be GET, POST, PUT, PATCH or DELETE, not \"%s\"", request->method);
    return request->method;
}

static const struct node *choose_path(struct loader *loader, const struct request *request)
{
    const struct node *node = request->path_node ? request->path_node : request->origin.node;
    const char *path = arena_string(&loader->arena, node->text);
    if (request->path_node && !node_is_scalar(node))
        loader_problem(loader, node, "\"path\" must be text; text that starts with \"{\" needs quotes");
    else if (url_origin(node->text).length)
        loader_problem(loader, node, "\"path\" follows \"base_url\", so it cannot be a whole URL");
    bool rooted = !*path || *path == '/' || *path == '?';
    return text_node(loader, node, arena_format(&loader->arena, "%s%s", rooted ? "" : "/", path));
}

static const struct node *without_content_type(struct loader *loader, const struct node *headers)
{
    if (!headers)
        return NULL;
    struct node *kept = ARENA_NEW(&loader->arena, struct node);
    *kept = (struct node){.kind = NODE_MAP, .file = headers->file, .line = headers->line};
    LIST_EACH (header, &headers->children)
        if (strcasecmp(header->key, "Content-Type") != 0)
            *LIST_ADD(&loader->arena, &kept->children) = *header;
    return kept;
}

/* A file has a type of its own, and that of a multipart body names its boundary. */
static const struct node *choose_headers(struct loader *loader, const struct system *system, struct request *request)
{
    const struct node *usual = map_or_nothing(loader, system->headers_node);
    if (template_placeholders(request->body) & USES(FILE))
        usual = without_content_type(loader, usual);
    const struct node *headers = node_overlay(loader, usual, map_or_nothing(loader, request->headers_node));
    if (request->as_multipart)
        headers = without_content_type(loader, headers);
    if (!headers)
        return NULL;
    LIST_EACH (header, &headers->children) {
        load_check_header_name(loader, header, header->key);
        if (!node_is_scalar(header))
            loader_problem(loader, header, "the header %s must be text", header->key);
        else if (strcasecmp(header->key, "Content-Type") == 0 && strcasestr(header->text.bytes, "form-urlencoded"))
            request->as_form = true;
    }
    return headers;
}

static void prepare_request(struct loader *loader, const struct datatype *datatype, struct request *request,
                            const struct purpose *purpose)
{
    const struct template_scope scope = {datatype->system, datatype, purpose->allowed};
    const struct node *path = choose_path(loader, request);
    request->datatype = datatype;
    request->operation = purpose->operation;
    const struct node *body = choose_body(loader, request, purpose->body);
    request->body = template_compile(loader, &scope, body);
    request->path = template_compile(loader, &scope, path);
    request->query = template_compile(loader, &scope, map_or_nothing(loader, request->query_node));
    request->headers = template_compile(loader, &scope, choose_headers(loader, datatype->system, request));
    request->method = choose_method(loader, request);
    request->label = arena_format(&loader->arena, "%s %s", request->method, path->text.bytes);
    request->refused = load_expression(loader, request->refused_node);
    request->placeholders = template_placeholders(request->path) | template_placeholders(request->query) |
                            template_placeholders(request->headers) | template_placeholders(request->body);
    file_check_request(loader, request, body);
    if (datatype->id.count > 1 && strstr(path->text.bytes, "{id}"))
        loader_problem(loader, path, "the id has several parts, so a path must name one, as in {id.%s}",
                       datatype->id.items[0]->spelling);
}

static void require(struct loader *loader, const struct request *request, unsigned one_of, const char *what)
{
    if (!(request->placeholders & one_of) && request->path_node)
        loader_problem(loader, request->origin.node, "\"%s\" must use %s", request->operation, what);
}

static const struct path *parameter_path(struct loader *loader, const struct paging *paging, const char *key)
{
    const struct node *node = load_given(&paging->origin, key);
    if (node && paging->carrier == CARRIER_HEADER)
        load_check_header_name(loader, node, node->text.bytes);
    if (!node || paging->carrier != CARRIER_BODY)
        return NULL;
    struct error error;
    const struct path *path = path_parse(&loader->arena, node->text, &error);
    if (!path)
        loader_problem(loader, node, "%s", error.message);
    return path;
}

static void prepare_paging(struct loader *loader, const struct request *request, struct paging *paging)
{
    static const struct variant variants[] = {
        [PAGING_CURSOR] = {"param next", "in more total size_param size cap"},
        [PAGING_OFFSET] = {"param", "in more total size_param size start cap"},
        [PAGING_PAGE] = {"param", "in more total size_param size start cap"},
        [PAGING_LINK] = {"", "in next more total size_param size cap"},
        [PAGING_KEYSET] = {"param next", "in more size_param size"},
        [PAGING_HOOK] = {"", "in total size_param size"},
    };
    const struct node *node = paging->origin.node;
    load_check_variant(loader, &paging->origin, paging_names[paging->type], &variants[paging->type]);
    load_check_place(loader, paging->next);
    load_check_place(loader, paging->total);
    if (paging->size_param && !paging->size)
        loader_problem(loader, node, "\"size_param\" needs \"size\"");
    if (paging->cap)
        require(loader, request, USES(LAST), "{last.FIELD}, to go on where \"cap\" ends a query");
    if (paging->type == PAGING_HOOK && !hooks_have(request->datatype->system->hooks, "next_page"))
        loader_problem(loader, node, "paging of type hook needs the function next_page in \"hooks\"");
    if (paging->type == PAGING_PAGE && !load_given(&paging->origin, "start"))
        paging->start = 1;
    if (paging->carrier == CARRIER_USUAL)
        paging->carrier = request->body || request->graphql ? CARRIER_BODY : CARRIER_QUERY;
    paging->param_path = parameter_path(loader, paging, "param");
    paging->size_path = parameter_path(loader, paging, "size_param");
    paging->more = load_expression(loader, paging->more_node);
}

void load_prepare_listing(struct loader *loader, const struct datatype *datatype, struct listing *listing,
                          const char *operation, unsigned allowed)
{
    const struct origin *origin = &listing->request.origin;
    allowed |= (listing->paging && listing->paging->cap ? USES(LAST) : 0) | (listing->for_each ? USES(PARENT) : 0);
    if (listing->for_each && listing != datatype->list)
        loader_problem(loader, origin_of(origin, "for_each"), "only a datatype's own \"list\" takes \"for_each\"");
    else if (!listing->for_each && !listing->request.path_node &&
             (origin->node->kind == NODE_MAP || origin->node->kind == NODE_NULL))
        loader_problem(loader, origin->node, "\"list\" needs \"path\"");
    prepare_request(loader, datatype, &listing->request, &(struct purpose){operation, allowed, NULL});
    if (template_placeholders(listing->request.path) & (USES(SINCE) | USES(LAST)))
        loader_problem(loader, listing->request.path_node,
                       "{since} and {last} can be empty, so they belong in \"query\"");
    listing->uses_since = listing->request.placeholders & USES(SINCE) && !listing->for_each;
    if (listing->paging)
        prepare_paging(loader, &listing->request, listing->paging);
}

static void prepare_finding(struct loader *loader, const struct datatype *datatype, struct finding *finding)
{
    struct request *request = &finding->request;
    prepare_request(loader, datatype, request, &(struct purpose){"find", USES(FIELD), NULL});
    require(loader, request, USES(FIELD), "a field of the record, as in {record.email}");
    finding->record_paths = request_fields(request, &loader->arena);
}

static void prepare_batch(struct loader *loader, struct writing *writing, const struct purpose *single)
{
    const struct datatype *datatype = writing->request.datatype;
    struct batch *batch = writing->batch;
    const struct wrapper *wrapper = batch->wrapper ? batch->wrapper : writing->beside.wrapper;
    const struct template_scope scope = {datatype->system, datatype, single->allowed & ~USES_FILES};
    batch->each = wrapper ? template_compile(loader, &scope, wrapper->body_node) : NULL;
    batch->result = batch->result ? batch->result : writing->beside.result;
    batch->status = load_expression(loader, batch->status_node ? batch->status_node : writing->beside.status_node);
    batch->by_position = batch->match && strcmp(batch->match->spelling, "position") == 0;
    if (batch->by_position)
        batch->match = NULL;
    require(loader, &writing->request, USES(RECORDS) | USES(IDS), "{records}, since it has \"batch\"");
}

static void prepare_writing(struct loader *loader, const struct datatype *datatype, struct writing *writing,
                            const struct purpose *single)
{
    const struct batch *beside = &writing->beside;
    struct purpose purpose = *single;
    if (writing->batch) {
        purpose.allowed = USES(RECORDS) | (single->allowed & USES(ID) ? USES(IDS) : 0);
        purpose.body = single->body || !load_given(&writing->request.origin, "query") ? "{records}" : NULL;
    } else if (beside->wrapper || beside->result || beside->status_node) {
        loader_problem(loader, writing->request.origin.node, "\"each\", \"result\" and \"status\" need \"batch\"");
    }
    prepare_request(loader, datatype, &writing->request, &purpose);
    if (writing->batch)
        prepare_batch(loader, writing, single);
    else if (single->body)
        require(loader, &writing->request, USES(RECORD) | USES(FIELD) | USES(FILE), "{record}, or fields of it");
    else
        require(loader, &writing->request, USES(ID), "{id}");
}

/* A key that only pairs results with inputs does not stop the system from making a record twice. */
static bool key_only_pairs(struct arena *arena, const struct batch *batch)
{
    struct doc *key = doc_string(arena, TEXT("key"));
    struct doc *input = template_fill(batch->each, arena, &(struct filling){.values[PLACEHOLDER_KEY] = key});
    return batch->match && path_get(batch->match, input) == key;
}

static void prepare_insert(struct loader *loader, const struct datatype *datatype, struct writing *insert)
{
    const struct origin *origin = &insert->request.origin;
    const struct batch *batch = insert->batch;
    prepare_writing(loader, datatype, insert,
                    &(struct purpose){"insert", USES(RECORD) | USES(FIELD) | USES(KEY) | USES_FILES, "{record}"});
    load_check_header_name(loader, origin_of(origin, "idempotency_header"), insert->idempotency_header);
    if (batch && !batch->match && !batch->by_position)
        loader_problem(loader, batch->origin.node,
                       "a batch of inserts needs \"match\": a field that its results repeat, or position");
    if (batch && insert->idempotency_header)
        loader_problem(loader, origin_of(origin, "idempotency_header"),
                       "a batch may hold other records when it is repeated, so put {key} in \"each\" instead");
    insert->existing_id = load_expression(loader, insert->existing_id_node);
    unsigned used = batch ? template_placeholders(batch->each) : insert->request.placeholders;
    insert->needs_key = insert->idempotency_header || used & USES(KEY);
    insert->repeatable = insert->upsert || (insert->needs_key && !(batch && key_only_pairs(&loader->arena, batch)));
}

static void prepare_if_match(struct loader *loader, const struct datatype *datatype, struct writing *update)
{
    const struct node *node = update->if_match->origin.node;
    if (node->kind == NODE_BOOLEAN) {
        *update->if_match = (struct place){.origin = update->if_match->origin, .header = "ETag"};
        update->if_match = doc_is(node_to_doc(&loader->arena, node), DOC_TRUE) ? update->if_match : NULL;
    } else {
        load_check_place(loader, update->if_match);
    }
    if (update->if_match && (!datatype->get || update->batch))
        loader_problem(loader, node, "\"if_match\" comes from a fresh read, so it %s",
                       update->batch ? "cannot go with \"batch\"" : "needs \"get\"");
}

static void prepare_update(struct loader *loader, const struct datatype *datatype, struct writing *update)
{
    const struct purpose purpose = {"update", USES(ID) | USES(RECORD) | USES(FIELD) | USES_FILES, "{record}"};
    const struct origin *origin = &update->request.origin;
    prepare_writing(loader, datatype, update, &purpose);
    LIST_EACH (request, &update->apart)
        prepare_request(loader, datatype, request, &purpose);
    if (update->if_match)
        prepare_if_match(loader, datatype, update);
    if (!load_given(origin, "partial"))
        update->partial = strcmp(update->request.method, "PUT") != 0 || request_takes_file(&update->request);
    if (update->batch && writing_takes_file(update))
        loader_problem(loader, origin->node, "an update with {file} cannot have \"batch\"");
    if (!update->partial && (!datatype->get || update->batch))
        loader_problem(loader, origin->node,
                       "an update that replaces the record is laid over a fresh read, so it %s; say \"partial: true\" "
                       "if fields that are not sent stay as they are",
                       update->batch ? "cannot have \"batch\"" : "needs \"get\"");
}

static void prepare_deletion(struct loader *loader, const struct datatype *datatype, struct deletion *deletion)
{
    deletion->when = load_expression(loader, deletion->when_node);
    if (deletion->list)
        load_prepare_listing(loader, datatype, deletion->list, "deleted", USES(SINCE));
    else if (!load_given(&deletion->origin, "when"))
        loader_problem(loader, deletion->origin.node, "\"deleted\" needs \"when\" or \"list\"");
}

static void prepare_times(struct loader *loader, struct datatype *datatype)
{
    struct error error;
    const char *zone = template_constant_text(loader, datatype->system, &datatype->origin, "timezone");
    if (zone && !(datatype->times.zone = zone_find(text_of(zone), &error)))
        loader_problem(loader, origin_of(&datatype->origin, "timezone"), "%s", error.message);
    if (datatype->times.pattern && !moment_check_pattern(datatype->times.pattern, &error))
        loader_problem(loader, origin_of(&datatype->origin, "time_format"), "%s", error.message);
}

static void prepare_identity(struct loader *loader, struct datatype *datatype)
{
    const char *name = datatype->origin.name;
    bool plain = *name;
    for (const char *letter = name; *letter; letter++)
        plain = plain && (isalnum((unsigned char)*letter) || *letter == '_' || *letter == '-');
    if (!plain)
        loader_problem(loader, datatype->origin.node, "a datatype's name takes letters, digits, _ and -, unlike \"%s\"",
                       name);
    const struct node *id = load_given(&datatype->origin, "id");
    if (id && id->kind == NODE_LIST && !id->children.count)
        loader_problem(loader, id, "\"id\" needs a path");
    datatype->type = arena_format(&loader->arena, "%s.%s", datatype->system->origin.name, name);
    datatype->identity_levels = datatype->updated ? datatype->updated->steps.count : 0;
    LIST_EACH (path, &datatype->id)
        datatype->identity_levels = MAX(datatype->identity_levels, (*path)->steps.count);
}

static void prepare_file(struct loader *loader, const struct datatype *datatype, struct file_source *file)
{
    prepare_request(loader, datatype, &file->request, &(struct purpose){"file", 0, NULL});
    file_prepare(loader, datatype, file);
}

void datatype_prepare(struct loader *loader, const struct system *system, struct datatype *datatype)
{
    datatype->system = system;
    prepare_identity(loader, datatype);
    prepare_times(loader, datatype);
    datatype->read = reshaping_load(loader, datatype, "read");
    datatype->write = reshaping_load(loader, datatype, "write");
    if (datatype->list)
        load_prepare_listing(loader, datatype, datatype->list, "list", USES(SINCE));
    if (datatype->get) {
        prepare_request(loader, datatype, datatype->get, &(struct purpose){"get", USES(ID), NULL});
        require(loader, datatype->get, USES(ID), "{id}");
    }
    if (datatype->find)
        prepare_finding(loader, datatype, datatype->find);
    if (datatype->insert)
        prepare_insert(loader, datatype, datatype->insert);
    if (datatype->update)
        prepare_update(loader, datatype, datatype->update);
    if (datatype->delete)
        prepare_writing(loader, datatype, datatype->delete, &(struct purpose){"delete", USES(ID), NULL});
    if (datatype->deleted)
        prepare_deletion(loader, datatype, datatype->deleted);
    if (datatype->file)
        prepare_file(loader, datatype, datatype->file);
}
