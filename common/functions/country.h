/*
 * The countries of ISO 3166-1, from the system's iso-codes. Nothing is read until it is needed: the list at the first
 * call, and the translations at the first name that is not English. All of it is kept for the process.
 */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

struct country {
    const char *iso2;
    const char *iso3;
    const char *numeric; /* three digits; empty for Kosovo */
    const char *name;    /* in English */
};

/* By any code, or by a name in any language. Case, accents, spaces and punctuation in a name do not count. */
const struct country *country_find(struct text text, struct error *error);

/* `language` is a code such as nl or pt-BR. A name that has no translation stays English. NULL for an unknown code. */
const char *country_name_in(const struct country *country, struct text language, struct error *error);
