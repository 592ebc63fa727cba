/*
 * The course of one scan: what to ask for next, when it has ended, and whether it can have missed rows. A scan must
 * prove that it moves on, and only a declared sign ends it: never a short page.
 */
#pragma once

#include "common/connector/connector.h"
#include "common/http/message.h"

/* Hashes of what a scan has met. */
struct sightings {
    uint64_t *slots;
    size_t capacity;
    size_t count;
};

/* Where a scan stands. This much is kept for resuming it. */
struct bookmark {
    struct doc *token; /* the cursor, link, key or hook's result for the next page; NULL for the first */
    struct doc *last;  /* {last}: the record after which the query started anew */
    int64_t rows;      /* since the query started, as are the next three */
    int64_t pages;
    int64_t total;        /* as the system last declared it, or -1 */
    int64_t last_id_hash; /* of the last row, if the next page is to start with that row again; else 0 */
    int64_t shifted;
};

struct pager {
    const struct listing *listing;
    int64_t since_us;
    const struct filling *filling; /* the placeholders that are not about paging; or NULL */
    struct bookmark at;
    struct arena arena; /* for the bookmark's docs */
    struct sightings tokens;
    struct sightings ids;
    uint64_t page_hash;
    uint64_t total_hash;
    size_t longest_page;
    int64_t empty_pages; /* in a row */
    int64_t stale_pages; /* in a row, with only rows that came before */
    bool key_was_tied;
};

enum page_end { PAGE_NOT_LAST, PAGE_LAST, PAGE_BAD };

/* Each record's JSON, with the padding that json_parse() needs. */
struct page_rows {
    struct text *items;
    size_t count;
};

/* Whether it took up `resume`, which is ignored unless it came from a scan with the same `since_us`. */
bool pager_start(struct pager *pager, const struct listing *listing, int64_t since_us, struct text resume);
void pager_free(struct pager *pager);

bool pager_request(const struct pager *pager, struct arena *arena, struct http_request *out, struct error *error);

/* Takes a good reply to the request for `url`, with its body as PARSE_PAGE gives it. A bad page gives no rows. */
enum page_end pager_take(struct pager *pager, struct arena *arena, struct text url, const struct http_reply *reply,
                         struct doc *body, struct page_rows *rows, struct error *error);

/* The bookmark as text that is safe to store; empty if it holds a secret. */
struct text pager_resume(const struct pager *pager, struct arena *arena);
