/*
 * OAuth 2 access tokens. A refresh token may work only once, so one process at a time refreshes, under a lease in
 * Redis, and stores the new tokens there, sealed, before anyone uses them. A failed refresh changes nothing that is
 * stored.
 */
#pragma once

#include "common/connector/reply.h"
#include "common/state/redis.h"

struct oauth;

/* `changed` is called from the loop when getting a token has ended; `failure` is NULL if there now is one. */
struct oauth *oauth_open(const struct system *system, struct redis *redis,
                         void (*changed)(void *context, const struct judgement *failure), void *context);

/* Waits for a refresh that is on the wire, whose reply may hold the only copy of the next refresh token. */
void oauth_close(struct oauth *oauth);

/* Whether there is a token that has not expired. If not, it starts to get one. */
bool oauth_is_ready(struct oauth *oauth);

struct text oauth_token(const struct oauth *oauth);

/* The system did not accept the token with this text_hash(). */
void oauth_reject(struct oauth *oauth, uint64_t token_hash);

/* Asks for tokens with a grant of the caller's own, such as an authorization code. */
void oauth_redeem(struct oauth *oauth, struct doc *grant);

/* Whether there is a secret to seal the tokens with. */
bool oauth_can_store(const struct system *system);
