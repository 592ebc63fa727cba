#include "common/connector/paging.h"

#include "common/base/memory.h"
#include "common/connector/hooks.h"
#include "common/connector/reply.h"
#include "common/doc/json.h"
#include "common/http/url.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_EMPTY_PAGES = 1000, MOST_STALE_PAGES = 10 };

/* One page being taken. */
struct step {
    struct pager *pager;
    const struct paging *paging;
    const struct request *request;
    struct arena *arena;
    struct text url;
    const struct http_reply *reply;
    struct doc *body;
    struct page_rows *rows;
    struct error *error;
};

/* Adds the hash, and says whether it was there already. */
static bool sighted_before(struct sightings *set, uint64_t hash)
{
    if (set->count * 4 >= set->capacity * 3) {
        size_t capacity = MAX(set->capacity * 2, 16);
        struct sightings larger = {memory_zeroed(capacity, sizeof *set->slots), capacity, 0};
        for (size_t i = 0; i < set->capacity; i++)
            if (set->slots[i])
                sighted_before(&larger, set->slots[i]);
        free(set->slots);
        *set = larger;
    }
    hash += !hash;
    size_t slot = hash & (set->capacity - 1);
    while (set->slots[slot] && set->slots[slot] != hash)
        slot = (slot + 1) & (set->capacity - 1);
    bool seen = set->slots[slot];
    set->slots[slot] = hash;
    set->count += !seen;
    return seen;
}

static void forget_sightings(struct pager *pager)
{
    free(pager->tokens.slots);
    free(pager->ids.slots);
    pager->tokens = pager->ids = (struct sightings){0};
}

void pager_free(struct pager *pager)
{
    forget_sightings(pager);
    arena_free(&pager->arena);
}

static enum page_end bad_page(const struct step *step, const char *what, const struct doc *detail)
{
    error_format(step->error, "%s", reply_reason(step->request, step->arena, what, detail));
    step->rows->count = 0;
    return PAGE_BAD;
}

static struct text row_text(const struct step *step, struct doc *row)
{
    const struct path *unwrap = step->pager->listing->unwrap;
    struct error error;
    if (unwrap && row->kind == DOC_RAW)
        row = path_get(unwrap, json_parse_levels(step->arena, doc_text(row), unwrap->steps.count, &error));
    if (doc_is(row, DOC_RAW))
        return doc_text(row);
    return json_text_padded(step->arena, row);
}

static bool is_declared_empty(const struct step *step, const struct doc *list)
{
    const struct doc *empty = node_to_doc(step->arena, step->pager->listing->empty);
    return step->reply->status == 204 || step->reply->status == 304 ||
           (empty && (doc_equal(empty, step->body) || doc_equal(empty, list)));
}

static bool read_rows(const struct step *step)
{
    const struct doc *list = path_get(step->request->records, step->body);
    *step->rows = (struct page_rows){0};
    if (!doc_is(list, DOC_ARRAY))
        return is_declared_empty(step, list);
    *step->rows = (struct page_rows){arena_allocate(step->arena, list->length * sizeof(struct text)), list->length};
    for (size_t i = 0; i < list->length; i++)
        step->rows->items[i] = row_text(step, list->items[i]);
    return true;
}

static enum page_end refuse_shape(const struct step *step)
{
    const struct path *records = step->request->records;
    const char *found = doc_kind_name(path_get(records, step->body));
    if (!step->body)
        return bad_page(step, "no JSON", NULL);
    return bad_page(step,
                    records
                        ? arena_format(step->arena, "no list of records: \"%s\" is %s", records->spelling, found)
                        : arena_format(step->arena, "%s, not a list; \"records\" says where in it the list is", found),
                    step->body);
}

static struct doc *parse_row(const struct step *step, size_t index)
{
    struct error error;
    return index < step->rows->count ? json_parse(step->arena, step->rows->items[index], &error) : NULL;
}

static int64_t id_hash(const struct step *step, struct text row)
{
    const struct datatype *datatype = step->request->datatype;
    struct error error;
    struct doc *record = json_parse_levels(step->arena, row, datatype->identity_levels, &error);
    const struct doc *id = datatype_id(datatype, step->arena, record, NULL);
    return id ? (int64_t)(text_hash(datatype_id_text(step->arena, id), 0) >> 1 | 1) : 0;
}

/* The first and last rows stand for the page, which keeps this cheap. */
static bool repeats_page(const struct step *step)
{
    const struct page_rows *rows = step->rows;
    if (!rows->count)
        return false;
    uint64_t earlier = step->pager->page_hash;
    step->pager->page_hash = text_hash(rows->items[0], text_hash(rows->items[rows->count - 1], rows->count));
    return step->pager->page_hash == earlier;
}

static void note_total(const struct step *step)
{
    struct bookmark *at = &step->pager->at;
    int64_t total = 0;
    if (!text_to_integer(doc_text(reply_value(step->paging->total, step->reply, step->body, step->arena)), &total))
        return;
    bool counts_rows = step->paging->type == PAGING_OFFSET || step->paging->type == PAGING_PAGE;
    at->shifted |= counts_rows && at->total >= 0 && total != at->total;
    at->total = at->total < 0 || counts_rows ? total : MIN(at->total, total);
}

/* These headers are not trusted to end a scan unless they are declared, but a change in one is worth heeding. */
static void heed_usual_total(const struct step *step)
{
    static const char *const names[] = {"X-Total-Count", "X-WP-Total", "X-Total"};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(names) && !hash; i++) {
        struct text total = http_header(&step->reply->headers, names[i]);
        hash = total.length ? text_hash(total, 0) : 0;
    }
    if (!hash || (!step->rows->count && hash == text_hash(TEXT("0"), 0))) /* as some say past the end */
        return;
    step->pager->at.shifted |= step->pager->at.pages && step->pager->total_hash && hash != step->pager->total_hash;
    step->pager->total_hash = hash;
}

/*
 * Rows that move show as a changed total or an id that comes twice. A deletion shows as neither where no total is
 * declared, so there each page of offsets starts with the last row of the page before.
 */
static enum page_end count_on(const struct step *step)
{
    struct pager *pager = step->pager;
    struct bookmark *at = &pager->at;
    struct page_rows *rows = step->rows;
    size_t received = rows->count;
    int64_t hash = 0;
    heed_usual_total(step);
    if (at->last_id_hash && received && id_hash(step, rows->items[0]) == at->last_id_hash) {
        *rows = (struct page_rows){rows->items + 1, received - 1};
    } else if (at->last_id_hash) {
        at->shifted = true;
        at->rows--;
    }
    size_t repeated = 0;
    for (size_t i = 0; i < rows->count; i++) {
        hash = id_hash(step, rows->items[i]);
        repeated += hash && sighted_before(&pager->ids, (uint64_t)hash);
    }
    at->shifted |= repeated > 0;
    pager->stale_pages = repeated && repeated == rows->count ? pager->stale_pages + 1 : 0;
    bool looks_full =
        received > 1 && (at->pages ? received >= pager->longest_page : received >= MIN((size_t)step->paging->size, 10));
    at->last_id_hash = step->paging->type == PAGING_OFFSET && !step->paging->total && looks_full ? hash : 0;
    return !received || (at->total >= 0 && at->rows + (int64_t)rows->count >= at->total) ? PAGE_LAST : PAGE_NOT_LAST;
}

static struct doc *key_of(const struct step *step, size_t index)
{
    return step->paging->next->path ? path_get(step->paging->next->path, parse_row(step, index)) : NULL;
}

/* Keys need not be unique if the system includes the key that it is given, and no page is all one key. */
static enum page_end follow_key(const struct step *step, struct doc **key)
{
    struct pager *pager = step->pager;
    size_t count = step->rows->count;
    if (pager->key_was_tied && !doc_equal(key_of(step, 0), pager->at.token))
        return bad_page(step, "rows that share a key, so that some may be skipped; \"next\" must be unique",
                        pager->at.token);
    if (!count)
        return PAGE_LAST;
    *key = key_of(step, count - 1);
    pager->key_was_tied = *key && count > 1 && doc_equal(key_of(step, count - 2), *key);
    *key = *key ? *key : reply_value(step->paging->next, step->reply, step->body, step->arena);
    if (!id_is_usable(*key))
        return bad_page(step, "a last record that lacks the key in \"next\"", NULL);
    return doc_equal(*key, pager->at.token) && (count == 1 || count < pager->longest_page) ? PAGE_LAST : PAGE_NOT_LAST;
}

static struct doc *turn_to_link(const struct step *step, struct doc *turn, struct text link)
{
    if (!link.length)
        return turn;
    struct doc *url = doc_string(step->arena, url_resolve(step->arena, step->url, link));
    return doc_overlay(step->arena, turn, doc_object_of(step->arena, &(struct doc_member){TEXT("url"), url}, 1));
}

static struct text next_link(const struct step *step)
{
    const struct place *next = step->paging->next;
    if (!next || (next->header && strcasecmp(next->header, "Link") == 0))
        return http_next_link(doc_text(doc_get(http_headers_doc(step->arena, &step->reply->headers), TEXT("link"))));
    const struct doc *link = reply_value(next, step->reply, step->body, step->arena);
    return doc_is(link, DOC_STRING) ? doc_text(link) : TEXT("");
}

static enum page_end find_next(const struct step *step, struct doc **token)
{
    switch (step->paging->type) {
    case PAGING_OFFSET:
    case PAGING_PAGE:
        return count_on(step);
    case PAGING_KEYSET:
        return follow_key(step, token);
    case PAGING_CURSOR:
        *token = reply_value(step->paging->next, step->reply, step->body, step->arena);
        break;
    case PAGING_LINK:
        *token = turn_to_link(step, NULL, next_link(step));
        break;
    case PAGING_HOOK:
        *token = step->pager->at.token;
        if (!hook_next_page(step->request, step->arena, step->reply, token, step->error))
            return PAGE_BAD;
        *token = turn_to_link(step, *token, doc_text(doc_get(*token, TEXT("url"))));
        break;
    }
    return doc_is_blank(*token) || doc_is(*token, DOC_FALSE) ? PAGE_LAST : PAGE_NOT_LAST;
}

/* The new docs may borrow from the old ones, so they are copied before those go. */
static void move_bookmark(struct pager *pager, const struct doc *token, const struct doc *last)
{
    struct arena arena = {0};
    pager->at.token = token ? doc_copy(&arena, token) : NULL;
    pager->at.last = last ? doc_copy(&arena, last) : NULL;
    arena_free(&pager->arena);
    pager->arena = arena;
}

static enum page_end start_query_anew(const struct step *step)
{
    struct pager *pager = step->pager;
    const struct doc *last = parse_row(step, step->rows->count - 1);
    if (!last || doc_equal(last, pager->at.last))
        return bad_page(step, "the same rows after {last} was given, so paging cannot pass \"cap\"", NULL);
    move_bookmark(pager, NULL, last);
    forget_sightings(pager);
    pager->at = (struct bookmark){.last = pager->at.last, .total = -1, .shifted = pager->at.shifted};
    return PAGE_NOT_LAST;
}

static enum page_end go_on(const struct step *step, const struct doc *token)
{
    struct pager *pager = step->pager;
    int64_t next_size = MAX(step->paging->size, (int64_t)pager->longest_page);
    if (step->paging->cap && step->rows->count && pager->at.rows + next_size > step->paging->cap)
        return start_query_anew(step);
    if (token && sighted_before(&pager->tokens, doc_hash(token, 0)))
        return bad_page(step, "a next page that it has given before, so paging is in a cycle", token);
    if (repeats_page(step) || pager->stale_pages > MOST_STALE_PAGES)
        return bad_page(step, "the same page again, so paging does not advance; check \"paginate\"", NULL);
    pager->empty_pages = step->rows->count ? 0 : pager->empty_pages + 1;
    if (pager->empty_pages > MOST_EMPTY_PAGES)
        return bad_page(step, "more than 1000 empty pages in a row", NULL);
    move_bookmark(pager, token, pager->at.last);
    return PAGE_NOT_LAST;
}

static enum page_end advance(const struct step *step)
{
    struct pager *pager = step->pager;
    struct doc *more = NULL;
    struct doc *token = NULL;
    const struct system *system = step->request->datatype->system;
    if (step->paging->more && step->body &&
        !expression_evaluate(step->paging->more, step->arena, step->body, system->settings, &more, step->error))
        return bad_page(step, arena_format(step->arena, "a page on which \"more\" fails: %s", step->error->message),
                        NULL);
    size_t received = step->rows->count;
    note_total(step);
    enum page_end end = find_next(step, &token);
    pager->longest_page = MAX(pager->longest_page, received);
    pager->at.rows += (int64_t)step->rows->count;
    pager->at.pages++;
    if (end == PAGE_LAST && value_says_yes(more) &&
        (step->paging->type == PAGING_CURSOR || step->paging->type == PAGING_LINK))
        return bad_page(step, "word of more pages, but nothing at \"next\"", NULL);
    if (end == PAGE_NOT_LAST && (!more || value_says_yes(more)))
        return go_on(step, token);
    pager->at.shifted |= pager->at.rows < pager->at.total;
    return end == PAGE_BAD ? PAGE_BAD : PAGE_LAST;
}

enum page_end pager_take(struct pager *pager, struct arena *arena, struct text url, const struct http_reply *reply,
                         struct doc *body, struct page_rows *rows, struct error *error)
{
    const struct listing *listing = pager->listing;
    const struct step step = {pager, listing->paging, &listing->request, arena, url, reply, body, rows, error};
    if (!read_rows(&step))
        return refuse_shape(&step);
    return listing->paging ? advance(&step) : PAGE_LAST;
}
