/* The crossover policy on made-up devices, with no clock. */
#include <math.h>

#include "ops/elementwise.h"
#include "ops/product.h"
#include "run/policy.h"
#include "tests/support/suite.h"

#define CORE_FLOPS 1e9

static hd_policy *policy;

static void destroy(void)
{
    hd_policy_destroy(policy);
    policy = NULL;
}

static void make(uint32_t threads, uint32_t gpus, hd_settings settings)
{
    destroy();
    policy = hd_policy_create(threads, gpus);
    hd_policy_configure(policy, &settings);
}

/* Each GPU is as fast as `cores` cores. */
static void calibrate(double cores, double link_bytes_per_s)
{
    static hd_calibration made;
    made.cpu.curves[HD_PROBE_GEMM][HEDDLE_F64] = (hd_curve){1, {{1, 2 / CORE_FLOPS}}};
    for (hd_speeds *gpu = made.gpus; gpu < made.gpus + HD_MAX_GPUS; gpu++) {
        gpu->curves[HD_PROBE_GEMM][HEDDLE_F64] = (hd_curve){1, {{1, 2 / CORE_FLOPS / cores}}};
        gpu->upload = gpu->download = (hd_curve){1, {{link_bytes_per_s, 1}}};
    }
    hd_policy_calibrate(policy, &made);
}

/* A product whose inputs are on the host. */
static hd_demand product(double m_n_k, uint64_t bytes)
{
    hd_demand demand = {.routine = &hd_product_routine, .flops = 2 * m_n_k, .bytes = bytes};
    for (int i = 0; i < HD_MAX_GPUS; i++) {
        demand.gpus[i].fits = true;
        demand.gpus[i].missing_bytes = bytes;
    }
    return demand;
}

static const double second = CORE_FLOPS / 2;

static uint32_t place(hd_demand demand)
{
    return hd_policy_place(policy, &demand).device;
}

static int count_on_cpu(hd_demand demand, int launches)
{
    int count = 0;
    while (launches-- > 0)
        count += place(demand) == HD_THE_CPU;
    return count;
}

START_TEST(uncalibrated_small_work_stays_on_the_cpu)
{
    make(8, 1, (hd_settings){0});
    hd_demand sum = product(0, 0);
    sum.routine = &hd_binary_routine;
    sum.largest_tile_bytes = 1023 * sizeof(double);
    ck_assert_uint_eq(place(sum), HD_THE_CPU);
    sum.largest_tile_bytes = 1024 * sizeof(double);
    ck_assert_uint_eq(place(sum), 0);
    ck_assert_uint_eq(place(product(102399, 0)), HD_THE_CPU);
    ck_assert_uint_eq(place(product(102400, 0)), 0);
    make(8, 1, (hd_settings){.gpu_min_elements = 1025, .gpu_min_product = 10});
    ck_assert_uint_eq(place(sum), HD_THE_CPU);
    ck_assert_uint_eq(place(product(10, 0)), 0);
}
END_TEST

START_TEST(uncalibrated_work_spills_from_a_busy_side)
{
    make(10, 1, (hd_settings){0});
    ck_assert_int_eq(count_on_cpu(product(1e6, 0), 5), 0); /* the fifth finds 4 of 6 slots taken */
    ck_assert_uint_eq(place(product(1e11, 0)), 0);         /* a core would hold the GPU up */
    ck_assert_int_eq(count_on_cpu(product(1e6, 0), 20), 9);
    make(10, 1, (hd_settings){.spill_percent = 50});
    ck_assert_int_eq(count_on_cpu(product(1e6, 0), 20), 6);
}
END_TEST

START_TEST(cores_and_gpu_finish_together)
{
    make(4, 1, (hd_settings){0});
    calibrate(4, 1e9);
    const int on_cpu = count_on_cpu(product(second, 0), 400);
    ck_assert_int_le(on_cpu, 200);
    ck_assert_int_ge(on_cpu, 170);
    make(4, 1, (hd_settings){.strategy = HD_PERFORMANCE});
    calibrate(4, 1e9);
    ck_assert_int_lt(count_on_cpu(product(second, 0), 400), 140);
}
END_TEST

START_TEST(the_cpu_never_makes_a_fast_gpu_wait)
{
    enum { THREADS = 4, SPEED = 100 * THREADS };
    make(THREADS, 1, (hd_settings){0});
    calibrate(SPEED, 1e9);
    int on_cpu = 0;
    for (int launches = 1; launches <= 3000; launches++) {
        on_cpu += place(product(second, 0)) == HD_THE_CPU;
        ck_assert_double_le(ceil((double)on_cpu / THREADS), (double)(launches - on_cpu) / SPEED);
    }
    ck_assert_int_gt(on_cpu, 0);
}
END_TEST

START_TEST(a_launch_follows_its_tiles_over_a_slow_link)
{
    make(1, 3, (hd_settings){0});
    calibrate(100, 1e3);
    hd_demand demand = product(second, 10000);
    ck_assert_uint_eq(place(demand), HD_THE_CPU);
    demand.gpus[2].missing_bytes = 0;
    ck_assert_uint_eq(place(demand), 2);
    demand.gpus[2].fits = false;
    ck_assert_uint_eq(place(demand), HD_THE_CPU);
}
END_TEST

START_TEST(gpus_share_by_time_and_not_by_count)
{
    make(1, 2, (hd_settings){0});
    calibrate(100, 1e9);
    ck_assert_uint_eq(place(product(10 * second, 0)), 0);
    for (int i = 0; i < 9; i++)
        ck_assert_uint_eq(place(product(second, 0)), 1);
}
END_TEST

START_TEST(live_timings_correct_the_model_unless_it_is_fixed)
{
    make(1, 1, (hd_settings){.fixed_model = _i});
    calibrate(100, 1e9);
    const hd_demand demand = product(second, 0);
    for (int i = 0; i < 8; i++) {
        const hd_placement placement = hd_policy_place(policy, &demand);
        hd_policy_settle(policy, &placement, true, 10 * i, 10 * i + (placement.device ? 1 : 5));
    }
    ck_assert_uint_eq(place(demand), _i ? 0 : HD_THE_CPU);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("policy");
    TCase *group = tcase_create("placement");
    tcase_add_checked_fixture(group, NULL, destroy);
    tcase_add_test(group, uncalibrated_small_work_stays_on_the_cpu);
    tcase_add_test(group, uncalibrated_work_spills_from_a_busy_side);
    tcase_add_test(group, cores_and_gpu_finish_together);
    tcase_add_test(group, the_cpu_never_makes_a_fast_gpu_wait);
    tcase_add_test(group, a_launch_follows_its_tiles_over_a_slow_link);
    tcase_add_test(group, gpus_share_by_time_and_not_by_count);
    tcase_add_loop_test(group, live_timings_correct_the_model_unless_it_is_fixed, 0, 2);
    suite_add_tcase(suite, group);
    return suite;
}
