#include <math.h>

#include "base/numbers.h"
#include "plan/calibration.h"
#include "tests/support/suite.h"

/* From size 64 in doublings. The GPU takes these shares of the CPU's time; 0 ends the list. */
static hd_crossover crossover_of(hd_probe probe, const double *shares)
{
    static hd_speeds cpu, gpu;
    hd_curve *host = &cpu.curves[probe][HEDDLE_F64], *device = &gpu.curves[probe][HEDDLE_F64];
    host->count = device->count = 0;
    for (int i = 0; i < 8 && shares[i] > 0; i++) {
        const double size = 64 << i, seconds = 1 << 3 * i;
        host->samples[host->count++] = (hd_sample){size, seconds};
        device->samples[device->count++] = (hd_sample){size, seconds * shares[i]};
    }
    return hd_find_crossover(&cpu, &gpu, probe, HEDDLE_F64);
}

static const struct {
    double shares[6];
    bool is_won;
    double flops;
} cases[] = {{{2, 2, 2}, false, 1e8},
             {{2, 2, 2, 2}, false, 536870912},
             {{2, 0.96, 0.96}, false, 1e8},
             {{0.95}, true, 2.0 * 64 * 64 * 64},
             {{2, 0.94, 0.5}, true, 2.0 * 128 * 128 * 128},
             {{0.5, 2, 0.9, 0.5}, true, 2.0 * 256 * 256 * 256},
             {{0.5, 0.5, 2}, false, 1e8}};

START_TEST(the_crossover_is_the_first_win_that_larger_sizes_confirm)
{
    const hd_crossover found = crossover_of(HD_PROBE_GEMM, cases[_i].shares);
    ck_assert_int_eq(found.is_won, cases[_i].is_won);
    ck_assert_double_eq(found.work, cases[_i].flops);
}
END_TEST

START_TEST(crossovers_are_given_in_rows_too)
{
    ck_assert_double_eq(crossover_of(HD_PROBE_POTRF, (double[8]){2, 0.5, 0}).size, 128);
    ck_assert_double_eq(crossover_of(HD_PROBE_POTRF, (double[8]){2, 0}).size, 670);
    ck_assert_double_eq(crossover_of(HD_PROBE_XTWX, (double[8]){2, 0}).size, 97657);
}
END_TEST

START_TEST(a_stopped_device_is_extrapolated_and_copies_count)
{
    static hd_speeds cpu = {.curves[HD_PROBE_GEMM][HEDDLE_F64] = {2, {{64, 0.01}, {128, 0.08}}}};
    static hd_speeds gpu = {
        .curves[HD_PROBE_GEMM][HEDDLE_F64] = {3, {{64, 0.1}, {128, 0.1}, {256, 0.2}}}};
    const double work = hd_probe_work(HD_PROBE_GEMM, 256);
    ck_assert_double_eq_tol(hd_probe_seconds(&cpu, HD_PROBE_GEMM, HEDDLE_F64, work), 0.64, 1e-12);
    ck_assert_double_eq(hd_find_crossover(&cpu, &gpu, HD_PROBE_GEMM, HEDDLE_F64).work, work);
    gpu.upload = (hd_curve){1, {{1 << 20, 0.5}}};
    ck_assert(!hd_find_crossover(&cpu, &gpu, HD_PROBE_GEMM, HEDDLE_F64).is_won);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("calibration");
    TCase *group = tcase_create("crossovers");
    tcase_add_loop_test(group, the_crossover_is_the_first_win_that_larger_sizes_confirm, 0,
                        HD_COUNT(cases));
    tcase_add_test(group, crossovers_are_given_in_rows_too);
    tcase_add_test(group, a_stopped_device_is_extrapolated_and_copies_count);
    suite_add_tcase(suite, group);
    return suite;
}
