#include "common/functions/country.h"

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/table.h"
#include "common/doc/json.h"
#include "common/functions/catalog.h"
#include "common/functions/unicode.h"

#include <ctype.h>
#include <glob.h>
#include <stdio.h>

#define LIST_PATH "/usr/share/iso-codes/json/iso_3166-1.json"
#define CATALOG_PATH(language) "/usr/share/locale/" language "/LC_MESSAGES/iso_3166-1.mo"

enum { LONGEST_CODE = 3, LONGEST_NAME = 400, LONGEST_LANGUAGE = 16, SPELLING_SLOTS = 1 << 16, CERTAIN = UINT16_MAX };

/* Spellings are read for one of these at a time, which halves the wait for the first. */
enum script { LATIN, NOT_LATIN, SCRIPTS };

/* The standard has no entry for it, but shops, carriers and the EU use these codes. */
static const char kosovo[] = "{\"alpha_2\": \"XK\", \"alpha_3\": \"XKX\", \"name\": \"Kosovo\"}";

/* Names in daily use that the standard lacks. */
static const char *const common_names[][2] = {
    {"GB", "UK|U.K.|Great Britain|Britain|England|Scotland|Wales|Northern Ireland|Großbritannien|Groot-Brittannië|"
           "Engeland|Grande-Bretagne|Angleterre|Gran Bretaña|Inglaterra|Gran Bretagna|Inghilterra"},
    {"US", "U.S.|U.S.A.|The United States"},
    {"NL", "Holland|The Netherlands"},
    {"AE", "UAE"},
    {"CD", "DR Congo|Democratic Republic of the Congo"},
    {"CI", "Ivory Coast"},
    {"CV", "Cape Verde"},
    {"IE", "Republic of Ireland"},
    {"KR", "Republic of Korea"},
    {"MO", "Macau"},
    {"PS", "Palestine"},
    {"RU", "Russia"},
    {"TR", "Turkey"},
    {"VA", "Vatican City"},
};

/*
 * There are some 30,000 spellings, so only their hashes are kept. A few translations are wrong and name another
 * country, so the languages vote: `lead` is how far the country is ahead of the others.
 */
struct spelling {
    uint32_t check; /* 0 in a free slot */
    uint16_t country;
    uint16_t lead;
};

static struct {
    struct arena arena;
    struct buffer key;
    LIST_OF(struct country) countries;
    struct table by_code;
    struct table by_english;        /* the exact names that the catalogs translate */
    struct table names_by_language; /* arrays in the order of `countries` */
    size_t spelling_count;
    bool has_spellings[SCRIPTS];
} known;

static struct spelling spellings[SPELLING_SLOTS];

static size_t position_of(const struct country *country)
{
    return (size_t)(country - known.countries.items);
}

/* The name's slot, or the free one where it belongs. */
static struct spelling *find_spelling(struct text name, uint32_t *check)
{
    buffer_clear(&known.key);
    unicode_essence(&known.key, name);
    if (known.key.length <= LONGEST_CODE) { /* too short to be lenient: N/A is no country */
        buffer_clear(&known.key);
        unicode_fold(&known.key, name);
    }
    uint64_t hash = text_hash(buffer_text(&known.key), 0);
    *check = (uint32_t)(hash >> 32) | 1;
    size_t slot = hash % SPELLING_SLOTS;
    while (spellings[slot].check && spellings[slot].check != *check)
        slot = (slot + 1) % SPELLING_SLOTS;
    return &spellings[slot];
}

static void vote(struct text name, const struct country *country, uint16_t weight)
{
    uint32_t check;
    struct spelling *spelling = find_spelling(name, &check);
    if (!name.length || spelling->lead == CERTAIN || known.spelling_count == SPELLING_SLOTS - 1)
        return;
    known.spelling_count += !spelling->check;
    if (!spelling->lead)
        *spelling = (struct spelling){check, (uint16_t)position_of(country), weight};
    else
        spelling->lead += spelling->country == position_of(country) ? 1 : -1;
}

static const char *field_of(const struct doc *entry, const char *key)
{
    return arena_string(&known.arena, doc_text(doc_get(entry, text_of(key))));
}

static void add_country(const struct doc *entry, struct country *country)
{
    *country = (struct country){field_of(entry, "alpha_2"), field_of(entry, "alpha_3"), field_of(entry, "numeric"),
                                field_of(entry, "name")};
    const char *codes[] = {country->iso2, country->iso3, country->numeric,
                           country->numeric + strspn(country->numeric, "0")};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (*codes[i])
            table_put(&known.by_code, text_of(codes[i]), country);
    const char *names[] = {country->name, field_of(entry, "official_name"), field_of(entry, "common_name")};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (*names[i])
            table_put(&known.by_english, text_of(names[i]), country);
        vote(text_of(names[i]), country, CERTAIN);
    }
    for (size_t i = 0; i < COUNT_OF(common_names); i++)
        if (strcmp(common_names[i][0], country->iso2) == 0)
            for (struct text rest = text_of(common_names[i][1]); rest.length;)
                vote(text_cut(&rest, '|'), country, CERTAIN);
}

static bool load_list(struct error *error)
{
    struct buffer file = {0};
    struct arena scratch = {0};
    struct doc *list = NULL;
    if (file_read(LIST_PATH, &file, error))
        list = doc_get(json_parse(&scratch, buffer_text(&file), error), TEXT("3166-1"));
    if (doc_is(list, DOC_ARRAY)) {
        doc_push(&scratch, list, json_parse_copy(&scratch, text_of(kosovo), error));
        known.countries.count = list->length;
    }
    known.countries.items = ARENA_ARRAY(&known.arena, struct country, known.countries.count);
    LIST_EACH (country, &known.countries)
        add_country(doc_at(list, position_of(country)), country);
    arena_free(&scratch);
    buffer_free(&file);
    return known.countries.count || error_set(error, "cannot read the countries in " LIST_PATH "; install iso-codes");
}

static enum script script_of(struct text name)
{
    for (size_t i = 0; i < name.length; i++)
        if ((name.bytes[i] | ' ') >= 'a' && (name.bytes[i] | ' ') <= 'z')
            return LATIN;
    return NOT_LATIN;
}

/* With `names`, fills in each country's own name; without, adds every spelling in the script. */
static bool read_catalog(const char *path, const char **names, enum script script)
{
    struct buffer file = {0};
    struct error unread;
    bool readable = file_read(path, &file, &unread);
    struct text english, translation;
    for (size_t position = 0; readable && catalog_next(buffer_text(&file), &position, &english, &translation);) {
        if (!names && script_of(translation) != script)
            continue;
        const struct country *country = table_get(&known.by_english, english);
        if (country && !names)
            vote(translation, country, 1);
        else if (country && text_is(english, country->name))
            names[position_of(country)] = arena_string(&known.arena, translation);
    }
    buffer_free(&file);
    return readable;
}

static void load_spellings(enum script script)
{
    glob_t paths = {0};
    glob(CATALOG_PATH("*"), 0, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        read_catalog(paths.gl_pathv[i], NULL, script);
    globfree(&paths);
    known.has_spellings[script] = true;
}

static const struct country *find_by_code(struct text text)
{
    char code[LONGEST_CODE];
    if (text.length > LONGEST_CODE)
        return NULL;
    for (size_t i = 0; i < text.length; i++)
        code[i] = (char)toupper((unsigned char)text.bytes[i]);
    return table_get(&known.by_code, (struct text){code, text.length});
}

const struct country *country_find(struct text text, struct error *error)
{
    if (!known.countries.count && !load_list(error))
        return NULL;
    text = text_shorten(unicode_trim(text), LONGEST_NAME);
    const struct country *country = find_by_code(text);
    if (country)
        return country;
    uint32_t check;
    const struct spelling *spelling = find_spelling(text, &check);
    if (!spelling->check && !known.has_spellings[script_of(text)]) {
        load_spellings(script_of(text));
        spelling = find_spelling(text, &check);
    }
    if (spelling->lead)
        return &known.countries.items[spelling->country];
    error_format(error, "\"%.*s\" %s", TEXT_ARGUMENTS(text),
                 spelling->check ? "is the name of more than one country" : "is not the code or name of a country");
    return NULL;
}

static bool read_language(const char *code, const char **names)
{
    char path[sizeof CATALOG_PATH("") + LONGEST_LANGUAGE];
    snprintf(path, sizeof path, CATALOG_PATH("%s"), code);
    return strcmp(code, "en") == 0 || read_catalog(path, names, LATIN);
}

/* Tries the language with its region, as in pt_BR, and then without. */
static bool load_language(struct text language, const char **names)
{
    char code[LONGEST_LANGUAGE] = "";
    size_t region = 0;
    for (size_t i = 0; i < language.length; i++) {
        unsigned char byte = (unsigned char)language.bytes[i];
        if (byte == '-' || byte == '_')
            region = i;
        else if (!isalpha(byte) && byte != '@')
            return false;
        code[i] = (char)(!region ? tolower(byte) : i == region ? '_' : toupper(byte));
    }
    if (read_language(code, names))
        return true;
    code[region ? region : language.length] = '\0';
    return read_language(strcmp(code, "no") == 0 ? "nb" : strcmp(code, "zh") == 0 ? "zh_CN" : code, names);
}

const char *country_name_in(const struct country *country, struct text language, struct error *error)
{
    const char **names = table_get(&known.names_by_language, language);
    if (!names) {
        static const char **spare; /* so that a wrong code in every record takes no more memory than in one */
        spare = spare ? spare : ARENA_ARRAY(&known.arena, const char *, known.countries.count);
        if (language.length >= LONGEST_LANGUAGE || !load_language(language, spare)) {
            error_format(error, "there are no country names in the language \"%.*s\"; use a code such as nl or pt-BR",
                         TEXT_ARGUMENTS(text_shorten(language, LONGEST_NAME)));
            return NULL;
        }
        table_put(&known.names_by_language, arena_copy(&known.arena, language), names = spare);
        spare = NULL;
    }
    return names[position_of(country)] ? names[position_of(country)] : country->name;
}
