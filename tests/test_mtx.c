#include <stdlib.h>

#include "base/numbers.h"
#include "io/files.h"
#include "tests/arrays.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#define BANNER(kind) "%%MatrixMarket matrix " kind "\n"
#define GENERAL BANNER("coordinate real general")

static const struct {
    const char *text, *expected;
} files[] =
    {
        {GENERAL "% note\n\n2 3 3\n2 3 -1.5\n1 1 2\n  1\t2  1D2\n", "(2, 3) 2 100 0 0 0 -1.5"},
        {GENERAL "1 2 3\n1 2 1\n1 1 5\n1 2 0.5", "(1, 2) 5 1.5"},
        {GENERAL "2 1 0\n", "(2, 1) 0 0"},
        {"%%matrixmarket MATRIX Coordinate Integer General\r\n1 1 1\r\n1 1 7\r\n", "(1, 1) 7"},
        {BANNER("coordinate real symmetric") "2 2 2\n1 1 1\n2 1 3\n", "(2, 2) 1 3 3 0"},
        {BANNER("coordinate real symmetric") "2 2 1\n1 2 3\n", "(2, 2) 0 3 3 0"},
        {BANNER("coordinate real skew-symmetric") "2 2 1\n2 1 3\n", "(2, 2) 0 -3 3 0"},
        {BANNER("coordinate pattern symmetric") "2 2 2\n2 1\n2 2\n", "(2, 2) 0 1 1 1"},
        {BANNER("array real general") "2 3\n1\n2\n3\n4\n5\n6\n", "(2, 3) 1 3 5 2 4 6"},
        {BANNER("array real symmetric") "2 2\n1\n2\n3\n", "(2, 2) 1 2 2 3"},
        {BANNER("array integer skew-symmetric") "3 3\n1\n2\n3\n", "(3, 3) 0 -1 -2 1 0 -3 2 3 0"},
},
  refusals[] = {
      {"", "line 1: expected the banner"},
      {"2 2 1\n1 1 1\n", "line 1: expected the banner"},
      {BANNER("coordinate complex general") "1 1 1\n1 1 1 0\n", "not \"complex\""},
      {BANNER("array pattern general") "1 1\n", "line 1: a pattern needs"},
      {GENERAL, "before the line with the sizes"},
      {GENERAL "2 -2 1\n", "line 2: expected the number of columns"},
      {GENERAL "99999999999 99999999999 1\n", "line 2: shape"},
      {GENERAL "2 2 1\n3 1 1\n", "line 3: row index 3 is out of range (1 to 2)"},
      {GENERAL "2 2 1\n1 0 1\n", "line 3: column index 0 is out of range"},
      {GENERAL "2 2 2\n1 1\n2 2 1\n", "line 3: expected a number, but the line ends"},
      {GENERAL "2 2 1\n1 1 1,5\n", "line 3: expected a number, not \"1,5\""},
      {GENERAL "2 2 1\n1 1 1 0\n", "line 3: expected the end of the line"},
      {GENERAL "2 2 999999999999\n1 1 1\n", "line 3: too few entries: the file ends after 1 of"},
      {GENERAL "2 2 1\n1 1 1\n2 2 1\n", "line 4: too many entries"},
      {BANNER("array real general") "9999999 9999999\n1\n", "too few entries"},
      {BANNER("array real symmetric") "2 3\n", "line 2: a symmetric or skew-symmetric matrix must"},
      {BANNER("coordinate real symmetric") "2 2 2\n2 1 3\n1 2 3\n", "line 4: entries lie on both"},
      {BANNER("coordinate real skew-symmetric") "2 2 1\n1 1 3\n", "line 3: a skew-symmetric"},
};

START_TEST(reads_every_kind)
{
    scratch_write("m.mtx", files[_i].text);
    expect_file("m.mtx", files[_i].expected);
}
END_TEST

START_TEST(refuses_with_the_line)
{
    scratch_write("m.mtx", refusals[_i].text);
    expect_refusal("m.mtx", refusals[_i].expected);
}
END_TEST

START_TEST(a_huge_matrix_stays_sparse)
{
    scratch_write(
        "m.mtx",
        BANNER(
            "coordinate real symmetric") "9000000 9000000 4\n"
                                         "9000000 5001 1\n8999999 5002 2\n9000000 5003 3\n1 1 4\n");
    hd_source *source = NULL;
    hd_error error;
    ck_assert(hd_file_source("m.mtx", &source, &error));
    ck_assert(source->symmetric);
    const hd_view box = read_box(source, (int64_t[]){5000, 8999998}, &(hd_shape){2, {2, 2}});
    ck_assert_mem_eq(box.data, ((double[]){0, 1, 2, 0}), 4 * sizeof(double));
    free(box.data);
    source->destroy(source);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mtx");
    TCase *tests = case_in_scratch(suite, "mtx");
    tcase_add_loop_test(tests, reads_every_kind, 0, HD_COUNT(files));
    tcase_add_loop_test(tests, refuses_with_the_line, 0, HD_COUNT(refusals));
    tcase_add_test(tests, a_huge_matrix_stays_sparse);
    return suite;
}
