/* What the files that load a connector share. Each prepare function checks a section, and works out the rest of it. */
#pragma once

#include "common/connector/connector.h"

extern const struct section datatype_section;
extern const struct section place_section;
extern const struct section webhook_section;

void auth_prepare(struct loader *loader, const struct system *system, struct auth *auth);
void datatype_prepare(struct loader *loader, const struct system *system, struct datatype *datatype);
void webhook_prepare(struct loader *loader, const struct system *system, struct webhook *webhook);

/* These two come once every datatype and its refs are prepared. */
void completions_prepare(struct loader *loader, struct datatype *datatype);
void completions_check_cycles(struct loader *loader, const struct system *system);

/* `allowed` has USES() of each placeholder besides those of paging. */
void load_prepare_listing(struct loader *loader, const struct datatype *datatype, struct listing *listing,
                          const char *operation, unsigned allowed);

/* The key's node, unless it is absent or null. */
const struct node *load_given(const struct origin *section, const char *key);

/* NULL for an absent or null node. */
const struct expression *load_expression(struct loader *loader, const struct node *node);

/* For a section whose `type` decides its keys. Both lists are words between spaces. */
struct variant {
    const char *required;
    const char *optional;
};

void load_check_variant(struct loader *loader, const struct origin *section, const char *type,
                        const struct variant *variant);

void load_check_place(struct loader *loader, const struct place *place);
void load_check_header_name(struct loader *loader, const struct node *node, const char *name);

/* Reports a URL that is not http or https, or that holds a password. */
void load_check_url(struct loader *loader, const struct origin *section, const char *key, const char *url);
