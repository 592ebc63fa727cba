/* The half of paging.h that asks: the bookmark, and the request that follows from it. */
#include "common/base/memory.h"
#include "common/base/secret.h"
#include "common/connector/paging.h"
#include "common/connector/request.h"
#include "common/doc/json.h"
#include "common/http/url.h"

/* The numbers of a stored bookmark, which follow `since_us`, its token and its last record. */
#define BOOKMARK_NUMBERS(at)                                                                                           \
    {                                                                                                                  \
        &(at).rows, &(at).pages, &(at).total, &(at).last_id_hash, &(at).shifted                                        \
    }

static struct doc *unless_null(struct doc *doc)
{
    return doc_is(doc, DOC_NULL) ? NULL : doc;
}

bool pager_start(struct pager *pager, const struct listing *listing, int64_t since_us, struct text resume)
{
    *pager = (struct pager){.listing = listing, .since_us = since_us, .at.total = -1};
    struct error error;
    struct doc *stored = resume.length && listing->paging ? json_parse_copy(&pager->arena, resume, &error) : NULL;
    if (!doc_equal(doc_at(stored, 0), doc_integer(&pager->arena, since_us)))
        return false;
    pager->at.token = unless_null(doc_at(stored, 1));
    pager->at.last = unless_null(doc_at(stored, 2));
    int64_t *numbers[] = BOOKMARK_NUMBERS(pager->at);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        text_to_integer(doc_text(doc_at(stored, 3 + i)), numbers[i]);
    return true;
}

struct text pager_resume(const struct pager *pager, struct arena *arena)
{
    struct doc *stored = doc_array(arena, 8);
    doc_push(arena, stored, doc_integer(arena, pager->since_us));
    doc_push(arena, stored, pager->at.token ? pager->at.token : doc_null());
    doc_push(arena, stored, pager->at.last ? pager->at.last : doc_null());
    const int64_t *numbers[] = BOOKMARK_NUMBERS(pager->at);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        doc_push(arena, stored, doc_integer(arena, *numbers[i]));
    struct text text = json_text(arena, stored);
    struct buffer scrubbed = {0};
    buffer_append(&scrubbed, text);
    secret_scrub(&scrubbed);
    bool safe = text_equal(text, buffer_text(&scrubbed));
    buffer_free(&scrubbed);
    return safe ? text : TEXT("");
}

static struct doc *since_value(const struct pager *pager, struct arena *arena)
{
    if (pager->since_us <= 0)
        return NULL;
    const struct moment_format *format = &pager->listing->request.datatype->times;
    bool in_milliseconds = text_is(text_of(format->pattern), "epoch_ms");
    struct buffer written = {0};
    moment_write_as(&written, format,
                    pager->since_us - (in_milliseconds ? 0 : pager->since_us % MICROSECONDS_A_SECOND));
    struct text text = arena_copy(arena, buffer_text(&written));
    buffer_free(&written);
    return doc_new(arena, text_starts_with(text_of(format->pattern), "epoch_") ? DOC_NUMBER : DOC_STRING, text);
}

static void carry(struct draft *draft, struct arena *arena, enum carrier carrier, const char *name,
                  const struct path *in_body, struct doc *value)
{
    const struct path flat = {.steps = {&(struct path_step){.key = text_of(name)}, 1}};
    struct doc **part = carrier == CARRIER_BODY     ? &draft->body
                        : carrier == CARRIER_HEADER ? &draft->headers
                                                    : &draft->query;
    if (name && value)
        *part = path_with(arena, in_body ? in_body : &flat, *part, value);
}

static struct doc *laid_over(struct arena *arena, struct doc *under, const struct doc *turn, const char *part)
{
    struct doc *over = doc_get(turn, text_of(part));
    return over ? doc_overlay(arena, under, over) : under;
}

static void turn_page(const struct pager *pager, struct arena *arena, struct draft *draft)
{
    const struct paging *paging = pager->listing->paging;
    const struct bookmark *at = &pager->at;
    struct doc *position = at->token;
    if (paging->type == PAGING_OFFSET)
        position = doc_integer(arena, paging->start + at->rows - (at->last_id_hash != 0));
    if (paging->type == PAGING_PAGE)
        position = doc_integer(arena, paging->start + at->pages);
    carry(draft, arena, paging->carrier, paging->size_param, paging->size_path, doc_integer(arena, paging->size));
    carry(draft, arena, paging->carrier, paging->param, paging->param_path, position);
    if (paging->type != PAGING_LINK && paging->type != PAGING_HOOK)
        return;
    draft->url = doc_text(doc_get(at->token, TEXT("url")));
    draft->query = laid_over(arena, draft->url.length ? NULL : draft->query, at->token, "query");
    draft->headers = laid_over(arena, draft->headers, at->token, "headers");
    draft->body = laid_over(arena, draft->body, at->token, "body");
}

bool pager_request(const struct pager *pager, struct arena *arena, struct http_request *out, struct error *error)
{
    const struct request *request = &pager->listing->request;
    const struct system *system = request->datatype->system;
    struct filling filling = pager->filling ? *pager->filling : (struct filling){0};
    filling.values[PLACEHOLDER_SINCE] = since_value(pager, arena);
    filling.values[PLACEHOLDER_LAST] = pager->at.last;
    struct draft draft = request_draft(request, arena, &filling, template_fill(request->body, arena, &filling));
    if (pager->listing->paging)
        turn_page(pager, arena, &draft);
    if (draft.url.length && !url_same_origin(draft.url, text_of(system->base_url)))
        return error_set(error,
                         "%s gave a next link to another origin than that of its base_url, which is not followed: %.*s",
                         system->origin.name, TEXT_ARGUMENTS(url_origin(draft.url)));
    bool written = request_write(&draft, arena, out, error);
    out->repeatable = true;
    return written;
}
