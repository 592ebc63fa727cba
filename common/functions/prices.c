#include "common/functions/prices.h"

#include <stdlib.h>

enum { RATE_PLACES = 2 };

const char *const price_part_names[PRICE_PARTS] = {"net", "gross", "tax", "rate"};

static const struct decimal hundred = {.words = {100}, .word_count = 1};

static int count_amounts(const struct prices *prices)
{
    return prices->known[PRICE_NET] + prices->known[PRICE_GROSS] + prices->known[PRICE_TAX];
}

bool prices_default_rate(struct prices *prices, const struct doc *setting, struct error *error)
{
    if (count_amounts(prices) != 1 || prices->known[PRICE_RATE] || doc_is_blank(setting))
        return true;
    prices->known[PRICE_RATE] = decimal_parse(doc_text(setting), &prices->value[PRICE_RATE]);
    return prices->known[PRICE_RATE] || error_set(error, "the setting tax_rate must be a number, such as 21 or 5.5");
}

/* amount * times / over, rounded once */
static bool scale(const struct decimal *amount, const struct decimal *times, const struct decimal *over, int places,
                  struct decimal *result)
{
    return decimal_multiply(amount, times, result) && decimal_divide_to(result, over, places, result);
}

/* From one amount and the rate, finds a second amount. */
static bool apply_rate(struct prices *prices, int places)
{
    struct decimal *value = prices->value, with_tax;
    enum price_part found = prices->known[PRICE_NET] ? PRICE_GROSS : PRICE_NET;
    prices->known[found] = true;
    if (!decimal_add(&hundred, &value[PRICE_RATE], &with_tax))
        return false;
    if (found == PRICE_GROSS)
        return scale(&value[PRICE_NET], &with_tax, &hundred, places, &value[found]);
    if (prices->known[PRICE_GROSS])
        return scale(&value[PRICE_GROSS], &hundred, &with_tax, places, &value[found]);
    return scale(&value[PRICE_TAX], &hundred, &value[PRICE_RATE], places, &value[found]);
}

/* From two amounts, finds the third and the rate. */
static bool balance(struct prices *prices, int places)
{
    struct decimal *net = &prices->value[PRICE_NET], *gross = &prices->value[PRICE_GROSS];
    struct decimal *tax = &prices->value[PRICE_TAX];
    bool fits = !prices->known[PRICE_NET]     ? decimal_subtract(gross, tax, net)
                : !prices->known[PRICE_GROSS] ? decimal_add(net, tax, gross)
                                              : decimal_subtract(gross, net, tax);
    prices->known[PRICE_NET] = prices->known[PRICE_GROSS] = prices->known[PRICE_TAX] = true;
    if (fits && !prices->known[PRICE_RATE] && !decimal_is_zero(net))
        fits = prices->known[PRICE_RATE] = scale(tax, &hundred, net, RATE_PLACES, &prices->value[PRICE_RATE]);
    return fits && decimal_round(net, places, net) && decimal_round(gross, places, gross) &&
           decimal_subtract(gross, net, tax);
}

bool prices_complete(struct prices *prices, int places, struct error *error)
{
    const struct decimal *rate = &prices->value[PRICE_RATE];
    int amounts = count_amounts(prices);
    if (prices->known[PRICE_RATE] && rate->word_count < 0)
        return error_set(error, "a tax rate cannot be negative");
    if (amounts + prices->known[PRICE_RATE] < 2 || (amounts == 1 && prices->known[PRICE_TAX] && decimal_is_zero(rate)))
        return true;
    return ((amounts > 1 || apply_rate(prices, places)) && balance(prices, places)) ||
           error_set(error, "a price has too many digits");
}

/* Each of net and tax may be half a cent off, and a rate half of its last place. */
static bool rate_agrees(const struct prices *prices)
{
    static const struct decimal cent = {.words = {1}, .word_count = 1, .scale = PRICE_CENT_PLACES};
    const struct decimal *value = prices->value;
    struct decimal gap, rate;
    if (scale(&value[PRICE_TAX], &hundred, &value[PRICE_NET], RATE_PLACES, &rate) &&
        decimal_compare(&rate, &value[PRICE_RATE]) == 0)
        return true;
    if (!scale(&value[PRICE_NET], &value[PRICE_RATE], &hundred, PRICE_CENT_PLACES, &gap) ||
        !decimal_subtract(&gap, &value[PRICE_TAX], &gap))
        return false;
    gap.word_count = abs(gap.word_count);
    return decimal_compare(&gap, &cent) <= 0;
}

bool prices_check(const struct prices *given, const struct prices *completed, struct error *error)
{
    struct decimal tax;
    bool adds_up = count_amounts(given) < 3 || (decimal_round(&given->value[PRICE_TAX], PRICE_CENT_PLACES, &tax) &&
                                                decimal_compare(&tax, &completed->value[PRICE_TAX]) == 0);
    bool rate_was_used = count_amounts(given) == 1 && completed->known[PRICE_NET];
    if (adds_up && (!given->known[PRICE_RATE] || rate_was_used || rate_agrees(completed)))
        return true;
    error_format(error, "these prices are inconsistent:");
    for (int part = 0; part < PRICE_PARTS; part++) {
        char room[DECIMAL_TEXT_BYTES];
        struct text digits = decimal_text(&given->value[part], room);
        if (given->known[part])
            error_format(error, "%s %s=%.*s", error->message, price_part_names[part], TEXT_ARGUMENTS(digits));
    }
    return false;
}
