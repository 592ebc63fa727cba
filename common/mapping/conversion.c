#include "common/mapping/conversion.h"

#include "common/doc/number.h"
#include "common/functions/decimal.h"
#include "common/functions/unicode.h"

enum { LONGEST_QUOTED = 60 };

const char *const conversion_names[] = {"", "string", "number", "integer", "boolean", NULL};

static struct doc *to_number(struct arena *arena, struct doc *value, bool whole)
{
    struct text text = doc_text(value);
    if (doc_is_number_text(text) && (!whole || number_is_whole_text(text)))
        return value->kind == DOC_NUMBER ? value : doc_number(arena, text);
    struct decimal number;
    if (!decimal_parse(unicode_trim(text), &number))
        return NULL;
    number = whole ? decimal_reduced(&number) : number;
    if (whole && number.scale > 0)
        return NULL;
    return doc_number(arena, decimal_text(&number, arena_allocate(arena, DECIMAL_TEXT_BYTES)));
}

static bool is_word(struct text text, const char *word)
{
    return text.length == strlen(word) && strncasecmp(text.bytes, word, text.length) == 0;
}

static struct doc *to_boolean(struct arena *arena, struct doc *value)
{
    struct text text = unicode_trim(doc_text(value));
    if (value->kind == DOC_NUMBER)
        text = doc_text(to_number(arena, value, true));
    bool truth = is_word(text, "true") || is_word(text, "1");
    return truth || is_word(text, "false") || is_word(text, "0") ? doc_boolean(truth) : NULL;
}

static void refuse(enum conversion type, const struct doc *value, struct error *error)
{
    static const char *const wanted[] = {[CONVERT_TO_STRING] = "a string",
                                         [CONVERT_TO_NUMBER] = "a number",
                                         [CONVERT_TO_INTEGER] = "an integer",
                                         [CONVERT_TO_BOOLEAN] = "a boolean (true, false, 1 or 0)"};
    struct text text = text_shorten(doc_text(value), LONGEST_QUOTED);
    const char *quote = value->kind == DOC_STRING ? "\"" : "";
    if (doc_is_container(value))
        error_format(error, "%s is not %s", doc_kind_name(value), wanted[type]);
    else
        error_format(error, "%s%.*s%s%s is not %s", quote, TEXT_ARGUMENTS(text),
                     text.length < value->length ? "..." : "", quote, wanted[type]);
}

struct doc *conversion_apply(enum conversion type, struct arena *arena, struct doc *value, struct error *error)
{
    if (type == CONVERT_NOTHING || value->kind == DOC_NULL)
        return value;
    struct doc *converted = doc_is_container(value)      ? NULL
                            : type == CONVERT_TO_STRING  ? doc_string(arena, doc_text(value))
                            : type == CONVERT_TO_BOOLEAN ? to_boolean(arena, value)
                                                         : to_number(arena, value, type == CONVERT_TO_INTEGER);
    if (!converted)
        refuse(type, value, error);
    return converted;
}
