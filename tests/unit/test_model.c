#include "common/base/memory.h"
#include "common/model/model.h"
#include "tests/unit/scratch.h"

static struct loader loader;
static struct error error;

static const struct model *load(const char *name)
{
    loader.problems.count = 0;
    return model_load(&loader,
                      &(struct node){.kind = NODE_STRING, .text = text_of(name), .file = "syncline.yaml", .line = 1});
}

/* JSON is written with single quotes in this file. */
static const char *quoted(const char *json)
{
    char *copy = (char *)arena_string(&test_arena, text_of(json));
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static const struct model *with_fields(const char *fields)
{
    return load(
        scratch_file(quoted(arena_format(&test_arena, "{'type':'record','name':'Top','fields':[\n%s]}", fields))));
}

/* The fitted record, or the error. */
static const char *fitted(const struct model *model, const char *record, const char *settings)
{
    assert_non_null(model);
    struct doc *given = parsed(quoted(record));
    struct doc *result = model_fit(model, &test_arena, given, settings ? parsed(quoted(settings)) : NULL, &error);
    assert_true(doc_equal(given, parsed(quoted(record))));
    return result ? json_text(&test_arena, result).bytes : error.message;
}

#define assert_fits_as(model, record, settings, expected)                                                              \
    assert_string_equal(fitted(model, record, settings), quoted(expected))

/* The body in hexadecimal, or the error. */
static const char *encoded(const struct model *model, const char *record)
{
    assert_non_null(model);
    struct buffer out = {0};
    bool fits = model_encode(model, parsed(quoted(record)), &out, &error);
    assert_true(fits ? out.bytes[0] == 0 && (uint8_t)out.bytes[4] == (uint8_t)model_schema_id(model) : !out.length);
    const char *hex = "";
    for (size_t i = 5; i < out.length; i++)
        hex = arena_format(&test_arena, "%s%02x", hex, (uint8_t)out.bytes[i]);
    buffer_free(&out);
    return fits ? hex : error.message;
}

static const char *encoded_as(const char *type, const char *value)
{
    return encoded(with_fields(arena_format(&test_arena, "{'name':'a','type':%s}", type)),
                   arena_format(&test_arena, "{'a':%s}", value));
}

#define LOGICAL(type, name) "{'type':'" type "','logicalType':'" name "'}"
#define DECIMAL "{'type':'bytes','logicalType':'decimal','precision':5,'scale':2}"
#define COLOUR "{'type':'enum','name':'Colour','symbols':['red','blue']}"
#define CAT_OR_DOG                                                                                                     \
    "[{'type':'record','name':'Cat','fields':[{'name':'lives','type':'int'}]},"                                        \
    "{'type':'record','name':'Dog','fields':[{'name':'tricks','type':'int'}]}]"

TEST(every_type_has_avros_bytes)
{
    static const char *const cases[][3] = {
        {"'null'", "null", ""},
        {"'boolean'", "true", "01"},
        {"'int'", "-64.0", "7f"},
        {"'long'", "-9223372036854775808", "ffffffffffffffffff01"},
        {"'float'", "1.5", "0000c03f"},
        {"'double'", "-2", "00000000000000c0"},
        {"'string'", "'a\\u0000é'", "086100c3a9"},
        {"'bytes'", "'ab'", "046162"},
        {"{'type':'fixed','name':'Two','size':2}", "'ab'", "6162"},
        {COLOUR, "'blue'", "02"},
        {"{'type':'array','items':'int'}", "[3,27]", "04063600"},
        {"{'type':'map','values':'int'}", "{'k':1}", "02026b0200"},
        {"['null'," COLOUR ",'string']", "'red'", "0200"},
        {"['null'," COLOUR ",'string']", "'x'", "040278"},
        {CAT_OR_DOG, "{'tricks':1}", "0202"},
        {"['null','Top']", "{'a':{'a':null}}", "020200"},
        {DECIMAL, "'1.28'", "040080"},
        {DECIMAL, "-1.2800", "0280"},
        {"{'type':'fixed','name':'F','size':3,'logicalType':'decimal','precision':5}", "-2", "fffffe"},
        {LOGICAL("int", "date"), "'1969-12-31'", "01"},
        {LOGICAL("int", "time-millis"), "'00:00:00.005'", "0a"},
        {LOGICAL("long", "timestamp-millis"), "'1970-01-01T01:00:00.002+01:00'", "04"},
        {LOGICAL("long", "timestamp-nanos"), "'1970-01-01T00:00:00.000001Z'", "d00f"},
        {LOGICAL("long", "not-known"), "1", "02"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(encoded_as(cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(a_value_that_would_change_is_a_misfit)
{
    static const char *const cases[][3] = {
        {"'int'", "2147483648", "a: 2147483648 is not a whole number of 32 bits"},
        {"'long'", "1.5", "a: 1.5 is not a whole number"},
        {"'long'", "'1'", "a: needs a whole number, but is a string"},
        {"'string'", "null", "a: needs a string, but is null"},
        {"['null','string','boolean']", "1", "a: needs a string or true or false, but is a number (give"},
        {"'float'", "1e39", "too large"},
        {"{'type':'fixed','name':'Two','size':2}", "'abc'", "exactly 2 bytes"},
        {COLOUR, "'Red'", "is not one of red, blue"},
        {DECIMAL, "1.005", "more than the model's 2 decimal places"},
        {DECIMAL, "1000", "too large"},
        {DECIMAL, "'1,50'", "not a decimal number"},
        {LOGICAL("int", "date"), "'2025-01-01T23:00:00Z'", "has a time of day"},
        {LOGICAL("long", "timestamp-millis"), "1751314500", "convert it with date()"},
        {LOGICAL("string", "uuid"), "'1234'", "not a UUID"},
        {"{'type':'map','values':{'type':'array','items':'int'}}", "{'k':[1,true]}", "a.k[2]: needs"},
        {"['null','Top']", "{'a':{'a':1}}", "a.a.a: needs an object"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(encoded_as(cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(every_misfit_is_reported)
{
    const char *message = fitted(
        load("order"), "{'numbr':'1','lines':[{},{'quantity':'two'}],'shipping_address':{'country':'Atlantis'}}", NULL);
    assert_contains(message, "numbr: the model has no such field; did you mean \"number\"?");
    assert_contains(message, "lines[2].quantity: \"two\" is not a decimal");
    assert_contains(message, "shipping_address.country: \"Atlantis\"");
    assert_contains(fitted(with_fields("{'name':'a','type':'int'}"), "{}", NULL), "a: is required");
    assert_contains(fitted(load("order"), "[]", NULL), "needs an object, but is an array");
}

TEST(defaults_fill_the_message_and_not_the_record)
{
    const struct model *model = with_fields("{'name':'a','type':'int','default':1},{'name':'b','type':['null','int']},"
                                            "{'name':'c','type':" DECIMAL ",'default':'\\u00ff'},"
                                            "{'name':'d','type':" LOGICAL("int", "date") ",'default':2}");
    assert_fits_as(model, "{'b':null}", NULL, "{'b':null}");
    assert_string_equal(encoded(model, "{}"), "020002ff04");
}

TEST(prices_are_completed)
{
    const struct model *order = load("order");
    assert_fits_as(order, "{'lines':[{'total':{'gross':'14.95','rate':21}}]}", "{'tax_rate':9}",
                   "{'lines':[{'total':{'gross':'14.95','rate':21,'net':12.36,'tax':2.59}}]}");
    assert_fits_as(order, "{'total':{'net':0.035}}", "{'tax_rate':'20'}",
                   "{'total':{'net':0.035,'gross':0.042,'tax':0.007,'rate':20}}");
    assert_fits_as(order, "{'total':{'net':10}}", NULL, "{'total':{'net':10}}");
    assert_fits_as(order, "{'total':{'net':null}}", NULL, "{'total':{'net':null,'gross':null,'tax':null}}");
    assert_contains(fitted(order, "{'total':{'net':10}}", "{'tax_rate':'21%'}"), "total.net: the setting tax_rate");
}

TEST(names_are_completed)
{
    static const char *const cases[][2] = {
        {"'name':'Jo van Dam'", "'first_name':'Jo','infix':'van','bare_last_name':'Dam','last_name':'van Dam'"},
        {"'first_name':'Jo','last_name':'van Dam'", "'name':'Jo van Dam','infix':'van','bare_last_name':'Dam'"},
        {"'first_name':'Jo','infix':'van','bare_last_name':'Dam'", "'name':'Jo van Dam','last_name':'van Dam'"},
        {"'first_name':'Jo','infix':'van','last_name':'Dam'", "'name':'Jo van Dam','bare_last_name':'Dam'"},
        {"'name':'Jo Dam'", "'first_name':'Jo','infix':null,'bare_last_name':'Dam','last_name':'Dam'"},
        {"'first_name':'Jo'", "'name':'Jo'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fits_as(load("contact"), arena_format(&test_arena, "{%s}", cases[i][0]), NULL,
                       arena_format(&test_arena, "{%s,%s}", cases[i][0], cases[i][1]));
}

TEST(addresses_and_countries_are_completed)
{
    assert_fits_as(
        load("company"), "{'billing_address':{'country':'Schweden','line1':'Storgatan 1 B'}}", NULL,
        "{'billing_address':{'country':'SE','line1':'Storgatan 1 B','country_iso3':'SWE','country_numeric':'752',"
        "'country_name':'Sweden','street':'Storgatan','number':'1','addition':'B'}}");
    assert_contains(
        fitted(load("company"), "{'billing_address':{'country_iso3':'USA','street':'Elm St','number':'4'}}", NULL),
        "\"line1\":\"4 Elm St\"");
}

TEST(a_wrong_schema_is_refused_with_its_line)
{
    static const char *const cases[][2] = {
        {"{'name':'a','type':'strng'}", ":2: unknown type \"strng\"; did you mean \"string\"?"},
        {"{'name':'a'}", "a type is needed"},
        {"{'name':'a','type':[null,'int']}", "a name in quotes"},
        {"7", "needs \"name\""},
        {"{'name':'a-b','type':'int'}", "not a name in Avro"},
        {"{'name':'a','type':'int'},{'name':'a','type':'int'}", "is repeated"},
        {"{'name':'a','type':['int','int']}", "has int twice"},
        {"{'name':'a','type':{'type':'array'}}", "needs \"items\""},
        {"{'name':'a','type':" COLOUR "},{'name':'b','type':" COLOUR "}", "defined twice"},
        {"{'name':'a','type':" LOGICAL("string", "date") "}", "goes with the type int"},
        {"{'name':'a','type':" LOGICAL("bytes", "decimal") "}", "needs \"precision\""},
        {"{'name':'a','type':'int','default':'1'}", "the default of \"a\" does not fit"},
        {"{'name':'a','type':'Top','default':{}},{'name':'b','type':'Top','default':{}}", "nested too deeply"},
        {"{'name':'a','type':'string','derived':'name.frist'}", "did you mean \"name.first\"?"},
        {"{'name':'a','type':'int','derived':'prices.net'}", "needs the type decimal"},
        {"{name: a, type: int}", "is not JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(with_fields(cases[i][0]));
        assert_contains(loader.problems.items[0], cases[i][1]);
    }
    assert_null(load("contacts"));
    assert_contains(loader.problems.items[0], "did you mean \"contact\"?");
}

TEST(unions_that_fail_late_cannot_take_for_ever)
{
    const struct model *model = with_fields(
        "{'name':'a','type':['Top',{'type':'record','name':'Twin','fields':[{'name':'a','type':['Top','Twin']}]}]}");
    const char *record = "1";
    for (int depth = 0; depth < 60; depth++)
        record = arena_format(&test_arena, "{'a':%s}", record);
    assert_contains(fitted(model, record, NULL), "nested too deeply");
}

TEST(targets_are_checked_against_the_model)
{
    static const char *const cases[][2] = {
        {"lines[1].total.net", NULL},
        {"custom.anything", NULL},
        {"lines[1].totl", "lines[1].totl: the model has no such field; did you mean \"total\"?"},
        {"lines.sku", "has an array where this needs an object"},
        {"email[1]", "has a string where this needs an array"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(model_check_path(load("order"), path_parse(&test_arena, text_of(cases[i][0]), &error), &error),
                         !cases[i][1]);
        if (cases[i][1])
            assert_contains(error.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_has_avros_bytes),
        cmocka_unit_test(a_value_that_would_change_is_a_misfit),
        cmocka_unit_test(every_misfit_is_reported),
        cmocka_unit_test(defaults_fill_the_message_and_not_the_record),
        cmocka_unit_test(prices_are_completed),
        cmocka_unit_test(names_are_completed),
        cmocka_unit_test(addresses_and_countries_are_completed),
        cmocka_unit_test(a_wrong_schema_is_refused_with_its_line),
        cmocka_unit_test(unions_that_fail_late_cannot_take_for_ever),
        cmocka_unit_test(targets_are_checked_against_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
