#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/numbers.h"
#include "base/text.h"
#include "io/decimal.h"
#include "tests/support/suite.h"

enum { TRIALS = 200000 };

static uint64_t random_bits(int trial)
{
    return hd_hash(1, &trial, sizeof trial);
}

/* Every other one has an everyday magnitude, where the fast paths are. */
static double random_double(int trial)
{
    const double fraction = (double)(int64_t)random_bits(trial) * 0x1p-63;
    const int spread = trial % 2 ? 1070 : 100;
    return ldexp(fraction, (int)(random_bits(-trial) % (uint64_t)(2 * spread - 46)) - spread);
}

static void expect_like_strtod(const char *text)
{
    double value = 0;
    const double expected = strtod(text, NULL);
    if (!hd_decimal_parse(text, '.', &value) || value != expected ||
        !signbit(value) != !signbit(expected))
        ck_abort_msg("%s gave %a, not %a", text, value, expected);
}

static hd_text printed(double value, heddle_dtype dtype)
{
    hd_text text = {""};
    *hd_decimal_print(text.text, value, dtype) = '\0';
    return text;
}

static const char *const hard_cases[] = {"0",
                                         "-0",
                                         "-0.0e5",
                                         "+1.",
                                         ".5",
                                         "1E3",
                                         "9007199254740993",
                                         "9007199254740992.5",
                                         "4503599627370496.5",
                                         "4503599627370497.5",
                                         "18446744073709551616",
                                         "1e23",
                                         "1e-400",
                                         "2.2250738585072011e-308",
                                         "4.9e-324",
                                         "2.4703282292062328e-324",
                                         "1.7976931348623157e308",
                                         "0.000000000000000000000000000001",
                                         "000000000000000000000000012.5",
                                         "0e99999999999999",
                                         "1.00000000000000011102230246251565404236316680908203125",
                                         "-inf",
                                         "Infinity"};

START_TEST(rounds_hard_cases_correctly)
{
    expect_like_strtod(hard_cases[_i]);
}
END_TEST

START_TEST(a_distant_digit_breaks_a_tie)
{
    char text[2000];
    snprintf(text, sizeof text, "9007199254740993.%01500d", 1);
    double value = 0;
    ck_assert(hd_decimal_parse(text, '.', &value));
    ck_assert_double_eq(value, 9007199254740994.0);
}
END_TEST

START_TEST(rounds_random_numbers_correctly)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        char text[64];
        snprintf(text, sizeof text, "%.*g", 1 + trial / 2 % 22, random_double(trial));
        expect_like_strtod(text);
    }
}
END_TEST

START_TEST(refuses_what_is_no_number)
{
    static const char *const texts[] = {"",     "-",   ".",     "e5",  "1e",  "1e+", "1.2.3",
                                        "0x10", "1,5", "1e999", "--1", "1 2", "in",  "nano"};
    double value = 0;
    for (size_t i = 0; i < HD_COUNT(texts); i++)
        ck_assert_msg(!hd_decimal_parse(texts[i], '.', &value), "%s", texts[i]);
    ck_assert(hd_decimal_parse("-1,5e1", ',', &value));
    ck_assert_double_eq(value, -15);
}
END_TEST

START_TEST(prints_few_digits)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0.1, "0.1"},          {0.1 + 0.2, "0.30000000000000004"},
                 {-0.0, "-0"},          {1500, "1500"},
                 {-2.5e-7, "-2.5e-07"}, {1e100, "1e+100"},
                 {0.00012, "0.00012"},  {-INFINITY, "-inf"},
                 {NAN, "nan"},          {0x1p53, "9007199254740992"}};
    for (size_t i = 0; i < HD_COUNT(cases); i++) {
        const hd_text text = printed(cases[i].value, HEDDLE_F64);
        ck_assert_str_eq(text.text, cases[i].text);
    }
    const hd_text narrow = printed(0.1F, HEDDLE_F32);
    ck_assert_str_eq(narrow.text, "0.1");
}
END_TEST

START_TEST(printed_digits_round_trip)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        const double value = random_double(trial);
        const hd_text wide = printed(value, HEDDLE_F64);
        const hd_text narrow = printed((float)value, HEDDLE_F32);
        if (strtod(wide.text, NULL) != value || strtof(narrow.text, NULL) != (float)value ||
            strlen(wide.text) > HD_DECIMAL_SIZE)
            ck_abort_msg("%a came out as %s and %s", value, wide.text, narrow.text);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("decimal");
    TCase *tests = tcase_create("decimal");
    tcase_add_loop_test(tests, rounds_hard_cases_correctly, 0, HD_COUNT(hard_cases));
    tcase_add_test(tests, a_distant_digit_breaks_a_tie);
    tcase_add_test(tests, rounds_random_numbers_correctly);
    tcase_add_test(tests, refuses_what_is_no_number);
    tcase_add_test(tests, prints_few_digits);
    tcase_add_test(tests, printed_digits_round_trip);
    suite_add_tcase(suite, tests);
    return suite;
}
