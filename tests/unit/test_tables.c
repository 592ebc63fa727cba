#include "common/base/memory.h"
#include "common/tables/decision.h"
#include "common/tables/lookup.h"
#include "common/tables/sheet.h"
#include "tests/unit/scratch.h"

#include <stdlib.h>

static struct loader loader;
static struct error error;

static struct sheet *sheet_of(const char *content)
{
    return sheet_parse(&test_arena, "t.csv", text_of(content), &error);
}

static struct decision_outcome decide(const struct decision *decision, const char *inputs)
{
    assert_non_null(decision);
    return decision_make(decision, parsed(inputs)->items);
}

TEST(a_sheet_is_the_same_however_it_was_saved)
{
    static const char *const forms[] = {
        "code,fee\n007,\"4,95\"\nB,\"two\nlines\"\n",
        "\uFEFFcode;fee\r\n007;4,95\r\nB;\"two\r\nlines\"",
        "code\tfee\r007\t4,95\rB\t\"two\rlines\"\r",
        "Fees, 2025;\n;\ncode;fee\n\n007;4,95\n;\nB;\"two\nlines\"\n;\n",
        "sep=;\n;code ; fee;;\n; 007\xC2\xA0;4,95;;\n;\"B\"; \"two\nlines\" ;;\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const struct sheet *sheet = sheet_of(forms[i]);
        size_t column;
        assert_true(sheet && sheet->width == 2 && sheet->rows.count == 2);
        assert_true(sheet_find_column(sheet, "FEE", &column) && column == 1);
        assert_text(sheet->rows.items[0].cells[0], "007");
        assert_text(sheet->rows.items[0].cells[1], "4,95");
        assert_text(sheet->rows.items[1].cells[1], "two\nlines");
        assert_int_equal(sheet->fingerprint, sheet_of(forms[0])->fingerprint);
    }
    assert_int_not_equal(sheet_of("a,b\n1,2\n")->fingerprint, sheet_of("a,b\n12,\n")->fingerprint);
}

TEST(a_wrong_table_is_refused_with_its_line)
{
    static const char *const cases[][2] = {
        {"", "no header"},
        {"a|b\n1|2\n", "no header"},
        {"\xFF\xFE"
         "a",
         "UTF-16"},
        {"a,b\n1,2\nK\xF6ln,3\n", ":3: this is not in the UTF-8"},
        {"a,b\n\"1\n\",2\n3,4,95\n", ":4: this row has a cell in a column"},
        {"a,b\n1,\"2\n3,4\n", ":2: a double quote opens"},
        {"a,b\n1,3\" wide\n", ":2: a double quote is out of place"},
        {"a,b\nx,1\n\nx,2\n", ":4: the key \"x\" is repeated; it is also on line 2"},
        {"a;b\n4,2E+11;1\n", ":2: a spreadsheet has dropped the digits"},
        {"a,b,c\n", ":1: a lookup table has two columns"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(lookup_load(&loader, scratch_file(cases[i][0]), NULL));
        assert_contains(loader.problems.items[loader.problems.count - 1], cases[i][1]);
    }
    static const char *const conditions[][2] = {
        {">=19,95", "decimal point"}, {"<>NL", "write !="}, {"<", "nothing to compare"}};
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        assert_null(
            decision_load(&loader, scratch_file(arena_format(&test_arena, "a;b\n%s;1", conditions[i][0])), NULL));
        assert_contains(loader.problems.items[loader.problems.count - 1], conditions[i][1]);
    }
}

TEST(keys_are_text)
{
    const struct lookup *lookup = lookup_load(&loader, scratch_file("a,b\n0042,x\n42,y\nnl\n"), NULL);
    assert_json(lookup_get(lookup, TEXT("0042")), "\"x\"");
    assert_json(lookup_get(lookup, TEXT("42")), "\"y\"");
    assert_json(lookup_get(lookup, TEXT("nl")), "\"\"");
    assert_null(lookup_get(lookup, TEXT("NL")));
    assert_null(lookup_get(lookup_load(&loader, scratch_file("a,b"), NULL), TEXT("")));
}

TEST(cells_hold_by_number_or_by_text)
{
    static const char *const cases[][3] = {
        /* a cell, an input for which it holds, and one for which it does not */
        {"20", "\"20.00\"", "\"020\""},
        {"007", "\"007\"", "7"},
        {"<20", "3", "100"},
        {">= 01000", "\"10000\"", "999"},
        {"<M", "\"L\"", "null"},
        {"<=0.3", "0.30", "0.30000000000000001"},
        {"!=DK", "null", "\"DK\""},
        {"!=1", "[1]", "1.0"},
        {"*", "0", "\"\""},
        {"*", "false", "[]"},
        {"TRUE", "true", "false"},
        {">2025-01-31", "\"2025-02-01\"", "\"2024-12-31\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = scratch_file(arena_format(&test_arena, "a,b\n%s,yes", cases[i][0]));
        const struct decision *decision = decision_load(&loader, path, NULL);
        assert_json(decide(decision, arena_format(&test_arena, "[%s]", cases[i][1])).result, "\"yes\"");
        assert_null(decide(decision, arena_format(&test_arena, "[%s]", cases[i][2])).result);
    }
}

/* A cell is empty, a digit, or a digit after <. */
static bool cell_holds(const char *cell, int input)
{
    return !cell[0] || (cell[0] == '<' ? input < cell[1] - '0' : input == cell[0] - '0');
}

TEST(the_index_finds_the_first_row_that_holds)
{
    enum { ROWS = 200, INPUTS = 3 };
    static const char *const cells[] = {"", "0", "1", "2", "3", "4", "5", "6", "7", "8", "<1", "<2"};
    const char *rows[ROWS][INPUTS], *content = "a,b,c,result\n";
    srandom(1);
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t i = 0; i < INPUTS; i++)
            rows[row][i] = cells[random() % COUNT_OF(cells)];
        content = arena_format(&test_arena, "%s%s,%s,%s,x\n", content, rows[row][0], rows[row][1], rows[row][2]);
    }
    const struct decision *decision = decision_load(&loader, scratch_file(content), NULL);
    for (int digits = 0; digits < 1000; digits++) {
        int a = digits / 100, b = digits / 10 % 10, c = digits % 10;
        size_t row = 0;
        while (row < ROWS &&
               !(cell_holds(rows[row][0], a) && cell_holds(rows[row][1], b) && cell_holds(rows[row][2], c)))
            row++;
        assert_int_equal(decide(decision, arena_format(&test_arena, "[%d,%d,%d]", a, b, c)).line,
                         row < ROWS ? row + 2 : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sheet_is_the_same_however_it_was_saved),
        cmocka_unit_test(a_wrong_table_is_refused_with_its_line),
        cmocka_unit_test(keys_are_text),
        cmocka_unit_test(cells_hold_by_number_or_by_text),
        cmocka_unit_test(the_index_finds_the_first_row_that_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
