/*
 * The parts of a declared request, with their placeholders: "{id}", "/orders/{record.number}". Every placeholder is
 * checked when the connector is loaded. Braces around anything but a name are plain text, and "{{" is one "{".
 */
#pragma once

#include "common/connector/connector.h"

enum placeholder {
    PLACEHOLDER_SETTINGS,
    PLACEHOLDER_ID,
    PLACEHOLDER_RECORD, /* {record} */
    PLACEHOLDER_FIELD,  /* {record.x} */
    PLACEHOLDER_RECORDS,
    PLACEHOLDER_IDS,
    PLACEHOLDER_KEY,
    PLACEHOLDER_FILE,      /* {file} */
    PLACEHOLDER_FILE_FACT, /* {file.name} */
    PLACEHOLDER_SINCE,
    PLACEHOLDER_LAST,
    PLACEHOLDER_PARENT,
    PLACEHOLDER_METHOD, /* from here on, of a webhook's delivery */
    PLACEHOLDER_URL,
    PLACEHOLDER_HEADERS,
    PLACEHOLDER_BODY,
    PLACEHOLDER_TIMESTAMP,
    PLACEHOLDER_COUNT,
};

#define USES(placeholder) (1U << PLACEHOLDER_##placeholder)

/* What each placeholder stands for; NULL is absent. Settings are part of the template. */
struct filling {
    struct doc *values[PLACEHOLDER_COUNT];
};

struct template_scope {
    const struct system *system;
    const struct datatype *datatype; /* if {id} is allowed */
    unsigned allowed;                /* USES() of each placeholder besides settings */
};

/* NULL for an absent or null node. After a problem the template is still safe to use. */
const struct template *template_compile(struct loader *loader, const struct template_scope *scope,
                                        const struct node *node);

/* These take a NULL template as an absent one. */
unsigned template_placeholders(const struct template *template);

/* Whether no setting in a template of text is blank. */
bool template_settings_are_given(const struct template *template);

/* Adds the path of each {record.x} to a list that only LIST_ADD() has grown. */
void template_collect_fields(const struct template *template, struct arena *arena, struct paths *paths);

/*
 * A placeholder that stands alone keeps its JSON type. A value with an absent placeholder is absent, and so is a
 * container that loses all it had, or an item of a list that loses {since} or {last}. The result may be shared.
 */
struct doc *template_fill(const struct template *template, struct arena *arena, const struct filling *filling);

/* The same for headers and queries, where null and "" count as absent too. */
struct doc *template_fill_parameters(const struct template *template, struct arena *arena,
                                     const struct filling *filling);

/* Appends a URL's path, in which each value stays within its segment. Only a setting may hold slashes. */
bool template_write_path(const struct template *template, const struct filling *filling, struct buffer *url,
                         struct error *error);

/*
 * A template of text as a URL, which is empty if a value is blank. A value is itself a URL, or the rest of one, if it
 * follows only settings or an origin; any other is data, which may hold slashes but no ".." between them.
 */
struct text template_fill_url(const struct template *template, struct arena *arena, const struct filling *filling);

/* A value that may use only settings, filled in. NULL if the node is absent. */
struct doc *template_constant(struct loader *loader, const struct system *system, const struct node *node);

/* The same for a key of text. NULL if it is absent or comes out empty. */
const char *template_constant_text(struct loader *loader, const struct system *system, const struct origin *section,
                                   const char *key);
