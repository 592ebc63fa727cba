/* A connector's Lua hooks, as docs/connectors.md describes them. Each does nothing where its function is not defined.
 */
#pragma once

#include "common/connector/connector.h"
#include "common/http/message.h"

/* Ends with NULL. */
extern const char *const hook_names[];

/* Adds the headers and parameters that `sign` returns. */
bool hook_sign(const struct request *request, struct arena *arena, struct http_request *out, struct error *error);

/* Replaces the status and body with those that `read_reply` returns. */
bool hook_read_reply(const struct request *request, struct arena *arena, struct http_reply *reply, struct error *error);

/* Replaces `turn`, the last result or NULL, with the next: an object of url, query, headers and body; NULL at the end.
 */
bool hook_next_page(const struct request *request, struct arena *arena, const struct http_reply *reply,
                    struct doc **turn, struct error *error);

bool hook_call(const struct system *system, struct arena *arena, const char *name, struct doc *argument,
               struct doc **result, struct error *error);
