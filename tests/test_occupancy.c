#include <string.h>

#include "base/numbers.h"
#include "base/occupancy.h"
#include "tests/support/suite.h"

static const struct {
    hd_warp_limits limits;
    uint32_t groups, threads;
    uint64_t active, stalled;
    double utilization, occupancy;
} cases[] = {{{1, 64}, 8, 256, 64, 0, 1, 1},           {{1, 64}, 4, 128, 16, 0, 1, 0.25},
             {{1, 64}, 1000, 256, 64, 7936, 0.008, 1}, {{1, 32}, 2, 64, 4, 0, 1, 0.125},
             {{4, 64}, 8, 33, 16, 0, 1, 0.0625},       {{1, 64}, 0, 256, 0, 0, 0, 0}};

START_TEST(warps_fill_the_sms_and_the_rest_stall)
{
    hd_warps warps;
    hd_error error;
    ck_assert(
        hd_model_warps(cases[_i].limits, cases[_i].groups, cases[_i].threads, &warps, &error));
    const hd_occupancy got = hd_occupancy_of(cases[_i].limits, warps);
    ck_assert_uint_eq(got.active_warps, cases[_i].active);
    ck_assert_uint_eq(got.stalled_warps, cases[_i].stalled);
    ck_assert_uint_eq(got.warps, cases[_i].active + cases[_i].stalled);
    ck_assert_double_eq(got.warp_utilization, cases[_i].utilization);
    ck_assert_double_eq(got.occupancy, cases[_i].occupancy);
}
END_TEST

START_TEST(a_group_larger_than_an_sm_is_refused)
{
    hd_warps warps;
    hd_error error;
    ck_assert(hd_model_warps((hd_warp_limits){8, 32}, 1, 1024, &warps, &error));
    ck_assert(!hd_model_warps((hd_warp_limits){8, 32}, 1, 1025, &warps, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "needs 33 warps, but an SM has 32"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("occupancy");
    TCase *group = tcase_create("model");
    tcase_add_loop_test(group, warps_fill_the_sms_and_the_rest_stall, 0, HD_COUNT(cases));
    tcase_add_test(group, a_group_larger_than_an_sm_is_refused);
    suite_add_tcase(suite, group);
    return suite;
}
