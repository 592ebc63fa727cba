#include "common/connector/file.h"

#include "common/connector/load.h"
#include "common/connector/request.h"
#include "common/functions/unicode.h"
#include "common/http/url.h"

static const struct option file_options[] = {
    {OPTION("url", NODE, struct file_source, url_node), .required = true,
     .help = "Where a record's file is; it may be relative to base_url"},
    {OPTION("name", NODE, struct file_source, name_node), .help = "The default is the last segment of url"},
    {OPTION("version", NODE, struct file_source, version_node),
     .help = "A value that changes when the content does; the default is url"},
    {OPTION("origins", NODE, struct file_source, origins_node),
     .help = "Where files may come from besides the origin of base_url; these get no credentials"},
    {OPTION("headers", NODE, struct request, headers_node), .help = "Laid over the connector's headers"},
    {OPTION("largest_mb", INTEGER, struct file_source, largest_mb), .fallback = "20480", .minimum = 1,
     .maximum = 1 << 30, .help = "A larger file holds its record"},
    {0},
};
const struct section file_section = {"\"file\"", sizeof(struct file_source), file_options, "url"};

static bool mentions(const struct node *node, const char *placeholder)
{
    LIST_EACH (child, &node->children)
        if (mentions(child, placeholder))
            return true;
    return node->kind == NODE_STRING && strstr(node->text.bytes, placeholder);
}

static const struct template *compile_text(struct loader *loader, const struct datatype *datatype,
                                           const struct node *node)
{
    const struct template_scope scope = {datatype->system, datatype, USES(ID) | USES(FIELD)};
    if (node && !node_is_scalar(node)) {
        loader_problem(loader, node, "\"%s\" must be text; text that starts with \"{\" needs quotes", node->key);
        return NULL;
    }
    LIST_EACH (setting, &datatype->system->declared_settings)
        if (node && setting->secret &&
            mentions(node, arena_format(&loader->arena, "{settings.%s}", setting->origin.name)))
            loader_problem(loader, node,
                           "\"%s\" is stored in topics, so it cannot hold the secret \"%s\"; use \"auth\"", node->key,
                           setting->origin.name);
    return template_compile(loader, &scope, node);
}

static void add_origin(struct loader *loader, const struct system *system, struct file_source *file,
                       const struct node *node)
{
    struct text url = doc_text(template_constant(loader, system, node));
    struct text origin = url_origin(url);
    if (!url.length && node_is_scalar(node)) /* a setting that was left empty */
        return;
    if (!origin.length || url.length > origin.length + text_ends_with(url, "/") ||
        memchr(origin.bytes, '@', origin.length) || memchr(origin.bytes, '*', origin.length))
        loader_problem(loader, node, "an origin is a scheme and a host, as in https://cdn.example.com, unlike \"%.*s\"",
                       TEXT_ARGUMENTS(url));
    *LIST_ADD(&loader->arena, &file->origins) = arena_string(&loader->arena, origin);
}

void file_prepare(struct loader *loader, const struct datatype *datatype, struct file_source *file)
{
    if (file->url_node && file->url_node->kind == NODE_NULL)
        loader_problem(loader, file->url_node, "\"url\" is empty");
    file->url = compile_text(loader, datatype, file->url_node);
    file->name = compile_text(loader, datatype, file->name_node);
    file->version = compile_text(loader, datatype, file->version_node);
    const struct node *origins = load_given(&file->request.origin, "origins");
    if (origins && origins->kind != NODE_LIST)
        add_origin(loader, datatype->system, file, origins);
    else if (origins)
        LIST_EACH (origin, &origins->children)
            add_origin(loader, datatype->system, file, origin);
}

void file_check_request(struct loader *loader, const struct request *request, const struct node *body)
{
    size_t proper = body && body == request->body_node && text_is(body->text, "{file}");
    unsigned elsewhere = template_placeholders(request->path) | template_placeholders(request->query) |
                         template_placeholders(request->headers);
    for (size_t i = 0; body && request->as_multipart && i < body->children.count; i++) {
        const struct node *field = &body->children.items[i];
        if (text_is(field->text, "{file}"))
            proper++;
        else if (mentions(field, "{file}"))
            elsewhere |= USES(FILE);
    }
    if (request_takes_file(request) && (proper != 1 || elsewhere & USES(FILE)))
        loader_problem(loader, request->origin.node,
                       "{file} must stand alone, and once: as the whole \"body\", or as a field of \"multipart\"");
    if (request->placeholders & USES(FILE_FACT) && !request_takes_file(request))
        loader_problem(loader, request->origin.node, "a file's name, type and size are known only beside {file}");
    if (body && request->as_multipart && body->kind != NODE_MAP && !text_is(body->text, "{record}"))
        loader_problem(loader, body, "\"multipart\" must be a map of names and values, or \"{record}\"");
}

/* Where the segment does not decode to text, it is used as it is. */
static struct text last_segment(struct arena *arena, struct text url)
{
    url = text_after(url, url_origin(url).length);
    url = text_cut(&url, '#');
    struct text name = TEXT("file");
    for (struct text path = text_cut(&url, '?'); path.length;) {
        struct text segment = text_cut(&path, '/');
        name = segment.length ? segment : name;
    }
    struct text decoded = url_decode_segment(arena, name);
    return unicode_valid_length(decoded) == decoded.length ? decoded : name;
}

struct file_reference file_of_record(const struct datatype *datatype, struct arena *arena, struct doc *record)
{
    const struct file_source *file = datatype->file;
    if (!file)
        return (struct file_reference){0};
    const struct filling filling = {
        {[PLACEHOLDER_ID] = datatype_id(datatype, arena, record, NULL), [PLACEHOLDER_FIELD] = record}};
    struct text url = template_fill_url(file->url, arena, &filling);
    if (!url.length)
        return (struct file_reference){0};
    struct text name = doc_text(template_fill_parameters(file->name, arena, &filling));
    const struct doc *version = template_fill_parameters(file->version, arena, &filling);
    return (struct file_reference){
        .url = text_shorten(url, FILE_LONGEST_URL + sizeof(uint32_t)),
        .name = arena_copy(arena, text_shorten(name.length ? name : last_segment(arena, url), FILE_LONGEST_NAME)),
        .edition = (int64_t)((version ? doc_hash(version, 0) : text_hash(url, 0)) | 1),
    };
}

bool file_origin_is_declared(const struct datatype *datatype, struct text url)
{
    LIST_EACH (origin, &datatype->file->origins)
        if (url_same_origin(url, text_of(*origin)))
            return true;
    return url_same_origin(url, text_of(datatype->system->base_url));
}

bool writing_takes_file(const struct writing *writing)
{
    if (!writing)
        return false;
    LIST_EACH (request, &writing->apart)
        if (request_takes_file(request))
            return true;
    return request_takes_file(&writing->request);
}

bool datatype_takes_file(const struct datatype *datatype)
{
    return writing_takes_file(datatype->insert) || writing_takes_file(datatype->update);
}

static bool sends_field(const struct writing *writing, const struct paths *named, struct text key)
{
    LIST_EACH (path, named)
        if (text_equal((*path)->steps.items[0].key, key))
            return true;
    LIST_EACH (request, &writing->apart)
        if (!request_takes_file(request) && text_is(key, request->origin.name))
            return true;
    return writing->request.placeholders & (USES(RECORD) | USES(RECORDS));
}

struct doc *writing_sent_fields(const struct writing *writing, struct arena *arena, struct doc *changes)
{
    struct paths named = request_fields(&writing->request, arena);
    struct doc *sent = doc_object(arena, 0);
    for (size_t i = 0; doc_is(changes, DOC_OBJECT) && i < changes->length; i++)
        if (sends_field(writing, &named, changes->members[i].key))
            doc_add(arena, sent, changes->members[i].key, changes->members[i].value);
    return sent->length ? sent : NULL;
}

void file_fill(struct filling *filling, struct arena *arena, const struct upload *file)
{
    struct doc *facts = doc_object(arena, 0);
    doc_add(arena, facts, TEXT("name"), doc_string(arena, file->name));
    if (file->content) {
        doc_add(arena, facts, TEXT("type"), doc_string(arena, file->type));
        doc_add(arena, facts, TEXT("size"), doc_integer(arena, (int64_t)spool_length(file->content)));
    }
    filling->values[PLACEHOLDER_FILE] = file->content ? facts : NULL;
    filling->values[PLACEHOLDER_FILE_FACT] = facts;
}
