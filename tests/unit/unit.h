/* cmocka with the headers that it needs, and assertions on texts. */
#pragma once

#include "common/doc/json.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Lives as long as the test program. */
static struct arena test_arena __attribute__((unused));

#define assert_text(text, expected) assert_string_equal(arena_string(&test_arena, text), expected)
#define assert_json(doc, expected) assert_text(json_text(&test_arena, doc), expected)
#define assert_contains(string, part)                                                                                  \
    do {                                                                                                               \
        if (!strstr(string, part))                                                                                     \
            fail_msg("\"%s\" is not in \"%s\"", part, string);                                                         \
    } while (0)

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline struct doc *parsed(const char *json)
{
    struct error error;
    struct doc *doc = json_parse_copy(&test_arena, text_of(json), &error);
    if (!doc)
        fail_msg("%s: %s", json, error.message);
    return doc;
}
