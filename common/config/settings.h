/* Settings: values that a connector or a mapping declares, and that a system or a flow gives. */
#pragma once

#include "common/config/options.h"

enum setting_type { SETTING_ANY, SETTING_STRING, SETTING_NUMBER, SETTING_INTEGER, SETTING_BOOLEAN };

struct setting {
    struct origin origin;
    enum setting_type type;
    const struct node *fallback; /* without one, the setting is required */
    bool secret;
    const char *category;
    const char *help;
};

/* Filled by an OPTION_SECTION_MAP of `setting_section`. */
struct settings {
    struct setting *items;
    size_t count;
};

extern const struct section setting_section;

/* A declaration with a `value`, which a flow may give in place of a plain value. */
extern const struct section given_setting_section;

/*
 * An object with every declared setting, from the map `given` (or NULL) and the defaults. Unknown and mistyped ones
 * are problems, and so are missing ones, at `needed_by`. Secrets are registered.
 */
struct doc *settings_resolve(struct loader *loader, const struct settings *declared, const struct node *given,
                             const struct node *needed_by);

/* The same for a flow, which may give any name, as a plain value or as a declaration. `declared` may be NULL. */
struct doc *settings_resolve_open(struct loader *loader, const struct settings *declared, const struct node *given,
                                  const struct node *needed_by);
