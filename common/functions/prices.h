/* An amount without tax, the same with tax, the tax, and its rate: any two give the others. */
#pragma once

#include "common/base/error.h"
#include "common/doc/doc.h"
#include "common/functions/decimal.h"

enum price_part { PRICE_NET, PRICE_GROSS, PRICE_TAX, PRICE_RATE, PRICE_PARTS };

enum { PRICE_CENT_PLACES = 2 };

/* "net", "gross", "tax" and "rate" */
extern const char *const price_part_names[PRICE_PARTS];

struct prices {
    struct decimal value[PRICE_PARTS]; /* the rate is a percentage */
    bool known[PRICE_PARTS];
};

/* Takes the rate from `setting`, which may be absent, if there is one amount and no rate. */
bool prices_default_rate(struct prices *prices, const struct doc *setting, struct error *error);

/*
 * Fills in what follows from the known parts, and rounds the amounts to `places`, so that net and tax add up to gross.
 * Nothing follows from one part, and no rate from a net of zero. Parts that are not needed are left unchecked.
 */
bool prices_complete(struct prices *prices, int places, struct error *error);

/* Whether what was given agrees with the completed prices, as far as rounding to cents allows. */
bool prices_check(const struct prices *given, const struct prices *completed, struct error *error);
