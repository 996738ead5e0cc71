#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "io/csv.h"
#include "tests/arrays.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

static const char clean_numbers[] = "(2, 2) 1.5 -2 3 4000.25";

/* Each holds the columns x and y and nothing else, so it reads alike with and without names. */
static const char *const headed[] = {
    "x,y\n1.5,-2\n3,4000.25\n",
    "x,y\n1.5,-2\n3,4000.25",
    "\xef\xbb\xbfx,y\r\n1.5,-2\r\n3,4000.25\r\n",
    "x,y\r1.5,-2\r3,4000.25\r",
    "\"x\",\"y\"\n\"1.5\",\" -2 \"\n\"3\",\"4000.25\"\n",
    "x;y\n1,5;-2\n3;4000,25\n",
    "x;y\n1.5;-2\n3;4000.25\n",
    "x;y\n1,5;-2\n3;4.000,25\n",
    "x,y\n1.5,\u22122\n3,\"4,000.25\"\n",
    "x,y\n\"1,5\",-2\n3,\"4000,25\"\n",
    "x\ty\n1.5\t-2\n3\t4000.25\n",
    "x\ty\n1,5\t-2\n3\t4000,25\n",
    "x|y\n1.5|-2\n3|4000.25\n",
    " x , y \n 1.5 ,\t-2\n+3,\t4.00025e3\xc2\xa0\n",
    "\n\nx,y\n\n1.5,-2\n,\n  \n3,4000.25\n\n\n",
    "Survey of 2024\nx,y\n1.5,-2\n3,4000.25\n",
    "Survey,\n,\nx,y\n1.5,-2\n3,4000.25\n",
    "Survey, north\n\nx,y\n1.5,-2\n3,4000.25\n",
    "Survey, north, by hand\nx;y\n1,5;-2\n3;4000,25\n",
    "sep=;\nx;y\n1,5;-2\n3;4000,25\n",
    "# made by numpy\n# x,y\n1.5,-2\n3,4000.25\n",
    "X,Y\n1.5,-2\n3,4000.25\n",
    "x,y,\n1.5,-2,\n3,4000.25,\n",
};

static const char *const with_other_columns[] = {
    "y,name,x\n-2,Ann,1.5\n4000.25,\"Doe, \"\"J\"\"\nsecond line\",3\n",
    "x,size,y\n1.5,5\" pipe,-2\n3,,4000.25\n",
    "x,y,tags\n1.5,-2,a;b;c\n3,4000.25,d;e;f\n",
    "x,y,ids\n1.5,-2,1;2;3\n3,4000.25,4;5;6\n",
    "x;y;place\n1,5;-2;K\xf6ln, Altstadt\n3;4000,25;Bonn, Beuel\n",
    ",x,y\n0,1.5,-2\n1,3,4000.25\n",
    "Year:,2024,\nx,y,X\n1.5,-2,7\n3,4000.25,8\n",
};

static const struct {
    const char *text, *expected;
} whole_files[] =
    {
        {"1.5,-2\n3,4000.25\n", clean_numbers},
        {"1,5;-2\n3;4000,25\n", clean_numbers},
        {"A title\n1.5,-2\n3,4000.25\n", clean_numbers},
        {"0,1,2\n3,4,5\n", "(2, 3) 0 1 2 3 4 5"},
        {"1,5\n2,5\n", "(2, 2) 1 5 2 5"},
        {"7\n", "(1, 1) 7"},
        {"x\n1\n\n2\n", "(2, 1) 1 2"},
        {"Title\n\nx\n1\n2\n", "(2, 1) 1 2"},
        {"a,b\nTRUE,inf\nfalse,1.234\n", "(2, 2) 1 inf 0 1.234"},
        {"a;b\n1,234;1\n5,678;2\n", "(2, 2) 1.234 1 5.678 2"},
        {"a;b\n1.234;1\n2.345,5;2\n", "(2, 2) 1234 1 2345.5 2"},
        {"a;b\n1.234;0.5\n5.678;2\n", "(2, 2) 1.234 0.5 5.678 2"},
},
  refusals[] = {
      {"", "no rows of data"},
      {"x,y\n", "no rows of data"},
      {"x,y\n1,2\n3,\n", "line 3, column 2 (\"y\"): the cell is empty; say \"missing\""},
      {"x,y\r\n\r\n1,NA\r\n", "line 3, column 2 (\"y\"): the cell is NA"},
      {"x,y\n1,2\nnan,4\n", "line 3, column 1"},
      {"x\n1\n\"\"\n2\n", "line 3, column 1"},
      {"x,y\n1,2\n3,4 kg\n", "line 3, column 2 (\"y\"): \"4 kg\" is not a number (\"missing\""},
      {"x,\"y\nz\"\n1,2\n3,1e999\n", "line 4, column 2"},
      {"1,abc\n3,4\n5,6\n", "line 1, column 2"},
      {",2\n3,4\n5,6\n", "line 1, column 1"},
      {"#DIV/0!,2\n3,4\n5,6\n", "line 1, column 1"},
      {"x,y\nm,kg\n1,2\n3,4\n", "line 2, column 1"},
      {"x\nabc\n1\n2\n", "line 2, column 1"},
      {"x,y\n1,2\n3\n5,6\n", "line 3: this row has 1 cell, but the header has 2"},
      {"x,y\n1,5,2,5\n3,5,4,5\n", "line 2: this row has 4 cells"},
      {"1,2\n3,4,5\n", "line 2: this row has 3 cells, but the first row has 2"},
      {"x,y\n1,2\n3,\"4\n5,6\n", "line 3: a quoted cell is not closed"},
      {"x;y\n1.234;1\n5.678;2\n", "line 2, column 1 (\"x\"): \"1.234\" is ambiguous"},
      {"x,y\n\"1,234\",1\n5,2\n", "line 2, column 1 (\"x\"): \"1,234\" is ambiguous"},
      {"x;y\n1,5;1\n2.5;2\n", "line 3, column 1 (\"x\"): \"2.5\" is not a number where"},
      {"x\n1,5\n2,5\n", "line 1: this is either a title"},
};

static hd_error error;

/* Reads the named columns, or with no `first` all of them. NULL after a failure. */
static hd_source *read_table(const char *text, hd_dialect dialect, const char *first,
                             const char *second)
{
    scratch_write("t.csv", text);
    const hd_column columns[] = {{.name = first}, {.name = second}};
    hd_csv_input input = {.columns = columns, .column_count = second ? 2 : first != NULL};
    hd_csv_request request = {"t.csv", dialect, &input, .input_count = 1};
    return hd_csv_read(&request, &error) ? input.source : NULL;
}

static void expect_table(hd_source *source, const char *expected)
{
    ck_assert_msg(source, "%s", error.message);
    expect_array(source, expected);
    source->destroy(source);
}

static void expect_no_table(const hd_source *source, const char *part)
{
    ck_assert_ptr_null(source);
    expect_error(&error, HEDDLE_INVALID, part);
}

static const hd_dialect unsaid = {0};

START_TEST(every_spelling_gives_the_same_numbers)
{
    expect_table(read_table(headed[_i], unsaid, "x", "y"), clean_numbers);
    expect_table(read_table(headed[_i], unsaid, "#1", "#2"), clean_numbers);
    expect_file("t.csv", clean_numbers);
}
END_TEST

START_TEST(unused_columns_may_hold_anything)
{
    expect_table(read_table(with_other_columns[_i], unsaid, "x", "y"), clean_numbers);
}
END_TEST

START_TEST(reads_whole_files)
{
    scratch_write("t.csv", whole_files[_i].text);
    expect_file("t.csv", whole_files[_i].expected);
}
END_TEST

START_TEST(refuses_with_the_place)
{
    scratch_write("t.csv", refusals[_i].text);
    expect_refusal("t.csv", refusals[_i].expected);
}
END_TEST

START_TEST(refuses_utf16_by_name)
{
    write_bytes("t.csv", "\xff\xfex\0\n\0", 6);
    expect_refusal("t.csv", "UTF-16");
}
END_TEST

START_TEST(a_stray_quote_swallows_no_rows)
{
    expect_no_table(read_table("n,x\n\"Big\" Jo,1\nAl,2\n\"Bo\",3\nCy,4\n", unsaid, "x", NULL),
                    "line 2: a quoted cell");
}
END_TEST

START_TEST(names_must_be_there_once)
{
    expect_no_table(read_table("height,age\n1,2\n", unsaid, "hieght", NULL),
                    "did you mean \"height\"?");
    expect_no_table(read_table("a,b,a\n1,2,3\n", unsaid, "a", NULL), "columns 1 and 3");
    expect_no_table(read_table("a,b\n1,2\n", unsaid, "#3", NULL), "#1 to #2");
    expect_no_table(read_table("a,b\n1,2\n", unsaid, "#0", NULL), "#1 to #2");
    expect_no_table(read_table("1,2\n3,4\n", unsaid, "2", NULL), "there is no header");
    expect_no_table(read_table("a,b\n1,2\n3,4\n", unsaid, "2", NULL), "no column \"2\"");
    expect_table(read_table("name,2023,2024\nA,1,2\n", unsaid, "2024", NULL), "(1, 1) 2");
}
END_TEST

START_TEST(the_dialect_settles_what_is_ambiguous)
{
    const char *commas = "x\n1,5\n2,5\n";
    expect_table(read_table(commas, unsaid, "x", NULL), "(2, 1) 1.5 2.5");
    expect_table(read_table(commas, (hd_dialect){.decimal = ','}, NULL, NULL), "(2, 1) 1.5 2.5");
    expect_table(read_table(commas, (hd_dialect){.delimiter = ','}, NULL, NULL), "(2, 2) 1 5 2 5");
    const char *points = "x;y\n1.234;1\n";
    expect_table(read_table(points, (hd_dialect){.decimal = '.'}, "x", NULL), "(1, 1) 1.234");
    expect_table(read_table(points, (hd_dialect){.decimal = ','}, "x", NULL), "(1, 1) 1234");
    expect_table(read_table("0,1\n5,6\n", (hd_dialect){.header = HD_HEADER_PRESENT}, "1", NULL),
                 "(1, 1) 6");
    expect_no_table(read_table("a,b\n5,6\n", (hd_dialect){.header = HD_HEADER_ABSENT}, NULL, NULL),
                    "line 1, column 1");
    expect_table(read_table("x,y\nm,kg\n5,6\n", (hd_dialect){.skip = 2}, NULL, NULL), "(1, 2) 5 6");
}
END_TEST

START_TEST(reads_any_box_of_a_long_table)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    for (int row = 0; row < 5000; row++)
        fprintf(stream, "%d,%d.5,-%d\n", row, row, row);
    fclose(stream);
    hd_source *source = read_table(text, unsaid, NULL, NULL);
    ck_assert_ptr_nonnull(source);
    ck_assert_int_eq(source->shape.dim[0], 5000);
    const hd_view box = read_box(source, (int64_t[]){4998, 1}, &(hd_shape){2, {2, 2}});
    ck_assert_mem_eq(box.data, ((double[]){4998.5, -4998, 4999.5, -4999}), 4 * sizeof(double));
    free(box.data);
    free(text);
    source->destroy(source);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("csv");
    TCase *tests = case_in_scratch(suite, "csv");
    tcase_add_loop_test(tests, every_spelling_gives_the_same_numbers, 0, HD_COUNT(headed));
    tcase_add_loop_test(tests, unused_columns_may_hold_anything, 0, HD_COUNT(with_other_columns));
    tcase_add_loop_test(tests, reads_whole_files, 0, HD_COUNT(whole_files));
    tcase_add_loop_test(tests, refuses_with_the_place, 0, HD_COUNT(refusals));
    tcase_add_test(tests, refuses_utf16_by_name);
    tcase_add_test(tests, a_stray_quote_swallows_no_rows);
    tcase_add_test(tests, names_must_be_there_once);
    tcase_add_test(tests, the_dialect_settles_what_is_ambiguous);
    tcase_add_test(tests, reads_any_box_of_a_long_table);
    return suite;
}
