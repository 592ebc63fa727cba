#include "common/connector/request.h"

#include "common/doc/json.h"
#include "common/http/url.h"

struct draft request_draft(const struct request *request, struct arena *arena, const struct filling *filling,
                           struct doc *body)
{
    return (struct draft){.request = request,
                          .filling = filling,
                          .query = template_fill_parameters(request->query, arena, filling),
                          .headers = template_fill_parameters(request->headers, arena, filling),
                          .body = body};
}

struct paths request_fields(const struct request *request, struct arena *arena)
{
    struct paths paths = {0};
    const struct template *parts[] = {request->path, request->query, request->headers, request->body};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        template_collect_fields(parts[i], arena, &paths);
    return paths;
}

bool request_add_headers(struct http_request *out, const struct doc *headers, struct error *error)
{
    for (size_t i = 0; doc_is(headers, DOC_OBJECT) && i < headers->length; i++) {
        struct text value = doc_text(headers->members[i].value);
        if (value.length && !http_add_header(&out->headers, headers->members[i].key, value, error))
            return false;
    }
    return true;
}

static void add_usual_header(struct http_request *out, const char *name, struct text value)
{
    if (!http_header(&out->headers, name).length)
        http_add_header(&out->headers, text_of(name), value, NULL);
}

static void write_body(const struct draft *draft, struct arena *arena, struct http_request *out)
{
    const struct request *request = draft->request;
    const struct doc *body = draft->body ? draft->body : doc_object(arena, 0);
    const struct doc *file = draft->filling ? draft->filling->values[PLACEHOLDER_FILE] : NULL;
    if (request->as_multipart) {
        multipart_write(out, arena, body, file, draft->file);
    } else if (draft->file && body == file) {
        out->upload = draft->file->content;
        out->upload_offset = 0;
        add_usual_header(out, "Content-Type", draft->file->type);
    } else if (request->graphql) {
        buffer_append(&out->body, TEXT("{\"query\":"));
        json_write(&out->body, request->graphql);
        buffer_append(&out->body, TEXT(",\"variables\":"));
        json_write(&out->body, body);
        buffer_append_byte(&out->body, '}');
    } else if (request->as_form) {
        url_append_form(&out->body, arena, body);
    } else if (request->body || draft->body) {
        json_write(&out->body, body);
    }
    if (out->body.length)
        add_usual_header(out, "Content-Type", request->as_form ? TEXT(HTTP_FORM) : TEXT(HTTP_JSON));
}

bool request_write(const struct draft *draft, struct arena *arena, struct http_request *out, struct error *error)
{
    const struct request *request = draft->request;
    http_request_start(out, request->method);
    if (draft->url.length) {
        url_append(&out->url, draft->url);
    } else {
        buffer_append_string(&out->url, request->datatype->system->base_url);
        if (!template_write_path(request->path, draft->filling, &out->url, error))
            return false;
    }
    url_append_query(&out->url, arena, draft->query);
    if (!request_add_headers(out, draft->headers, error))
        return false;
    add_usual_header(out, "Accept", TEXT(HTTP_JSON));
    write_body(draft, arena, out);
    return true;
}

bool request_build(const struct request *request, struct arena *arena, const struct filling *filling,
                   struct http_request *out, struct error *error)
{
    struct draft draft = request_draft(request, arena, filling, template_fill(request->body, arena, filling));
    bool written = request_write(&draft, arena, out, error);
    out->repeatable = true;
    return written;
}

bool request_log_in(const struct system *system, struct text access_token, struct arena *arena,
                    struct http_request *out, struct error *error)
{
    const struct auth *auth = system->auth;
    if (!auth)
        return true;
    struct text value =
        text_of(auth->type != AUTH_OAUTH2 ? auth->header_value
                                          : arena_format(arena, "%s%.*s", auth->prefix, TEXT_ARGUMENTS(access_token)));
    if (auth->header)
        return http_add_header(&out->headers, text_of(auth->header), value, error);
    if (!doc_get(url_parameters(arena, buffer_text(&out->url)), text_of(auth->query))) { /* a next link may have it */
        struct doc_member key = {text_of(auth->query), doc_string(arena, value)};
        url_append_query(&out->url, arena, doc_object_of(arena, &key, 1));
    }
    return true;
}
