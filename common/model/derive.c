#include "common/model/derive.h"

#include "common/functions/address.h"
#include "common/functions/country.h"
#include "common/functions/name.h"
#include "common/functions/prices.h"
#include "common/functions/unicode.h"

#include <sys/param.h>

struct deriver {
    struct arena *arena;
    const struct doc *settings;
    struct misfits *misfits;
    struct buffer words;
    struct buffer joined;
};

/* One group of one record. */
struct parts {
    struct deriver *deriver;
    struct doc *record; /* our own copy */
    const struct place *place;
    const struct field *const *fields;
    struct doc *given[MOST_PARTS];
    const struct country *country; /* once that group is done */
};

static struct text text_at(const struct parts *parts, size_t part)
{
    return doc_is(parts->given[part], DOC_STRING) ? unicode_trim(doc_text(parts->given[part])) : TEXT("");
}

static bool is_wanted(const struct parts *parts, size_t part)
{
    return parts->fields[part] && !parts->given[part];
}

static void put(struct parts *parts, size_t part, enum doc_kind kind, struct text text)
{
    struct arena *arena = parts->deriver->arena;
    const struct field *field = parts->fields[part];
    if (text.length || (kind == DOC_STRING && !type_allows_null(field->type)))
        doc_set(arena, parts->record, field->name, doc_new(arena, kind, arena_copy(arena, text)));
    else if (type_allows_null(field->type))
        doc_set(arena, parts->record, field->name, doc_null());
}

static void fill(struct parts *parts, size_t part, struct text text)
{
    if (is_wanted(parts, part))
        put(parts, part, DOC_STRING, text);
}

static void refuse(struct parts *parts, size_t part, const char *cause)
{
    struct place place = {.above = parts->place, .key = parts->fields[part]->name};
    misfit_add(parts->deriver->misfits, &place, cause);
}

/* Amounts are derived to the cent, or as finely as they are given. */
static void derive_prices(struct parts *parts)
{
    struct prices prices = {0};
    int places = PRICE_CENT_PLACES;
    size_t last_given = 0;
    bool cleared = false;
    for (size_t part = 0; part < PRICE_PARTS; part++) {
        if (!parts->given[part])
            continue;
        last_given = part;
        cleared = cleared || (part != PRICE_RATE && parts->given[part]->kind == DOC_NULL);
        prices.known[part] = decimal_parse(doc_text(parts->given[part]), &prices.value[part]);
        if (prices.known[part] && part != PRICE_RATE && prices.value[part].scale > places)
            places = MAX(places, decimal_reduced(&prices.value[part]).scale);
    }
    struct error error;
    const struct doc *usual_rate = doc_get(parts->deriver->settings, TEXT("tax_rate"));
    if (!prices_default_rate(&prices, usual_rate, &error) || !prices_complete(&prices, places, &error)) {
        refuse(parts, last_given, error.message);
        return;
    }
    for (size_t part = 0; part < PRICE_PARTS; part++) {
        char room[DECIMAL_TEXT_BYTES];
        if (is_wanted(parts, part) && (prices.known[part] || (cleared && part != PRICE_RATE)))
            put(parts, part, DOC_NUMBER, prices.known[part] ? decimal_text(&prices.value[part], room) : TEXT(""));
    }
}

static void fill_joined(struct parts *parts, size_t part, struct name name)
{
    buffer_clear(&parts->deriver->joined);
    name_join(&parts->deriver->joined, &name);
    fill(parts, part, buffer_text(&parts->deriver->joined));
}

static void derive_name(struct parts *parts)
{
    struct name name = {text_at(parts, NAME_FIRST), text_at(parts, NAME_INFIX), text_at(parts, NAME_LAST)};
    bool has_last = parts->given[NAME_LAST] || parts->given[NAME_FAMILY];
    if (parts->given[NAME_FULL] && (!has_last || !parts->given[NAME_FIRST])) {
        struct name split = name_split(text_at(parts, NAME_FULL), &parts->deriver->words);
        fill(parts, NAME_FIRST, split.first);
        name = has_last ? name : split;
    }
    if (parts->given[NAME_FAMILY] && !parts->given[NAME_LAST]) {
        struct name family = name_split_family(text_at(parts, NAME_FAMILY), &parts->deriver->words);
        name.infix = family.infix.length ? family.infix : name.infix;
        name.last = family.last;
    }
    fill_joined(parts, NAME_FULL, name);
    if (has_last || parts->given[NAME_FULL]) {
        fill(parts, NAME_INFIX, name.infix);
        fill(parts, NAME_LAST, name.last);
        fill_joined(parts, NAME_FAMILY, (struct name){.infix = name.infix, .last = name.last});
    }
}

static void derive_country(struct parts *parts)
{
    size_t known = COUNTRY_ISO2;
    while (known < COUNTRY_NAME && !text_at(parts, known).length)
        known++;
    struct error error;
    const struct country *country = &(struct country){0};
    if (text_at(parts, known).length && !(country = parts->country = country_find(text_at(parts, known), &error))) {
        refuse(parts, known, error.message);
        return;
    }
    const char *forms[] = {country->iso2, country->iso3, country->numeric, country->name};
    for (size_t part = COUNTRY_ISO2; part <= COUNTRY_NAME; part++)
        if (is_wanted(parts, part) || (part == known && part != COUNTRY_NAME))
            put(parts, part, DOC_STRING, text_of(forms[part]));
}

static void derive_address(struct parts *parts)
{
    struct address address = {text_at(parts, ADDRESS_STREET), text_at(parts, ADDRESS_NUMBER),
                              text_at(parts, ADDRESS_ADDITION)};
    if (parts->given[ADDRESS_LINE]) {
        address = address_split(text_at(parts, ADDRESS_LINE), &parts->deriver->words);
        fill(parts, ADDRESS_STREET, address.street);
        fill(parts, ADDRESS_NUMBER, address.number);
        fill(parts, ADDRESS_ADDITION, address.addition);
    } else if (parts->given[ADDRESS_STREET]) {
        buffer_clear(&parts->deriver->joined);
        address_join(&parts->deriver->joined, &address, parts->country ? parts->country->iso2 : NULL);
        fill(parts, ADDRESS_LINE, buffer_text(&parts->deriver->joined));
    }
}

static void derive_groups(struct deriver *deriver, const struct type *type, struct doc *record,
                          const struct place *place)
{
    static void (*const derive_group[GROUP_COUNT])(struct parts *) = {derive_prices, derive_name, derive_country,
                                                                      derive_address};
    struct parts parts = {.deriver = deriver, .record = record, .place = place};
    for (enum group group = 0; group < GROUP_COUNT; group++) {
        bool any_given = false;
        parts.fields = type->parts[group];
        for (size_t part = 0; part < MOST_PARTS; part++) {
            parts.given[part] = parts.fields[part] ? doc_get(record, parts.fields[part]->name) : NULL;
            any_given = any_given || parts.given[part];
        }
        if (any_given)
            derive_group[group](&parts);
    }
}

static bool has_shape(const struct type *type, const struct doc *value, bool strictly)
{
    if (type->kind != TYPE_RECORD)
        return type->kind == (value->kind == DOC_ARRAY ? TYPE_ARRAY : TYPE_MAP);
    for (size_t i = 0; strictly && value->kind == DOC_OBJECT && i < value->length; i++)
        if (!type_field(type, value->members[i].key))
            return false;
    return value->kind == DOC_OBJECT;
}

/* Of several records in a union, the first that has all of the value's fields. */
static const struct type *container_type(const struct type *type, const struct doc *value)
{
    size_t choices = type->branches.count - type_allows_null(type);
    LIST_EACH (branch, &type->branches)
        if (has_shape(*branch, value, choices > 1))
            return *branch;
    return has_shape(type, value, false) ? type : NULL;
}

static struct doc **child_at(struct doc *container, size_t index)
{
    return container->kind == DOC_ARRAY ? &container->items[index] : &container->members[index].value;
}

static struct doc *derive(struct deriver *deriver, const struct type *type, struct doc *value,
                          const struct place *place)
{
    type = container_type(type, value);
    if (!type)
        return value;
    struct doc *result = type->has_parts ? doc_copy_shallow(deriver->arena, value) : value;
    for (size_t i = 0; i < value->length; i++) {
        struct doc *child = *child_at(value, i);
        if (!doc_is(child, DOC_ARRAY) && !doc_is(child, DOC_OBJECT))
            continue;
        struct place inner = {.above = place, .position = i + 1};
        if (value->kind == DOC_OBJECT)
            inner = (struct place){.above = place, .key = value->members[i].key};
        const struct field *field = type_field(type, inner.key);
        struct doc *derived =
            field || type->items ? derive(deriver, field ? field->type : type->items, child, &inner) : child;
        if (derived != child && result == value)
            result = doc_copy_shallow(deriver->arena, value);
        if (derived != child)
            *child_at(result, i) = derived;
    }
    if (type->has_parts)
        derive_groups(deriver, type, result, place);
    return result;
}

struct doc *derive_parts(const struct type *type, struct arena *arena, struct doc *value, const struct doc *settings,
                         struct misfits *misfits)
{
    struct deriver deriver = {.arena = arena, .settings = settings, .misfits = misfits};
    value = doc_is(value, DOC_OBJECT) ? derive(&deriver, type, value, NULL) : value;
    buffer_free(&deriver.words);
    buffer_free(&deriver.joined);
    return value;
}
