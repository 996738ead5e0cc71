/* Whatever fails, each launch ends once, with a reason, and nothing is left behind. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "ops/cholesky.h"
#include "tests/gpu/rig.h"

enum { MEMORY = 1 << 20, LENGTH = 1000, MANY = 30 };

START_TEST(a_launch_that_can_never_fit_fails_alone)
{
    open_rig(1, MEMORY, SEED);
    tile *small = ramp(LENGTH, 1), *kept = added(0, small, small), *large = ramp(MEMORY / 12, 1);
    launch *hopeless = submit(0, sum(blank_like(large), large, large));
    tile *after = added(0, kept, small);
    expect_failure(hopeless, "one launch needs at least 1.3 MiB on GPU 0");
    expect_ramp(after, 3);
}
END_TEST

/* The tile only claims to be that large, so the launch must end before anything runs. */
START_TEST(a_matrix_that_cusolver_cannot_count_is_left_to_the_cpu)
{
    open_rig(1, MEMORY, 1);
    tile *matrix = ramp(LENGTH, 1);
    matrix->view = hd_view_dense(NULL, HEDDLE_F64, &(hd_shape){2, {46341, 46341}});
    launch *refused = submit(0, describe(&hd_cholesky_routine, matrix, 0, NULL));
    expect_failure(refused, "too large for cuSOLVER");
    ck_assert(refused->work.lacks_room);
}
END_TEST

START_TEST(a_full_host_fails_the_fetch_or_the_eviction)
{
    open_rig(1, MEMORY, SEED);
    tile *a = ramp(MEMORY / 20, 1), *stranded = added(0, a, a);
    hd_error error;
    host_is_full = true;
    ck_assert(!module->fetch(gpus, &stranded->block, &error));
    ck_assert_str_eq(error.message, "the host is full");
    expect_failure(submit(0, sum(blank_like(a), a, a)), "the host is full");
    host_is_full = false;
    expect_ramp(added(0, a, a), 2);
    expect_ramp(stranded, 2);
}
END_TEST

static void submit_many(launch **launches, tile *a, size_t devices)
{
    for (size_t i = 0; i < MANY; i++)
        launches[i] = submit(i % devices, sum(blank_like(a), a, a));
}

START_TEST(a_sticky_error_fails_everything_on_every_gpu)
{
    open_rig(2, MEMORY, SEED);
    tile *a = ramp(LENGTH, 1), *stranded = added(1, a, a);
    launch *launches[MANY];
    cuda_double_fault("hd_sweep_kernel:1");
    submit_many(launches, a, 2);
    for (int i = 0; i < MANY; i++)
        expect_failure(launches[i], "(CUDA double) failed: an illegal memory access");
    expect_failure(submit(0, sum(blank_like(a), stranded, a)), "illegal memory access");
    hd_error error;
    ck_assert(!module->fetch(gpus, &stranded->block, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "illegal memory access"));
}
END_TEST

/* The device still works after this failure, so the launches run on while they are reported. */
START_TEST(closing_waits_for_launches_that_were_given_up)
{
    open_rig(1, MEMORY, SEED);
    launch *launches[MANY];
    cuda_double_pause(true);
    submit_many(launches, ramp(LENGTH, 1), 1);
    while (SINCE_OPEN(kernels_on[0]) < 3)
        hd_sleep(1e-3);
    cuda_double_fail_call("cudaEventQuery:1");
    expect_failure(launches[MANY - 1], "an injected failure (CUDA error 304 in cudaEventQuery)");
    for (int i = 0; i < MANY; i++)
        await(launches[i]);
}
END_TEST

/* Of a 2 by 2 matrix, at row 10 of the whole, with this in its last place. */
static launch *factorisation(double corner)
{
    tile *matrix = ramp(4, 1);
    memcpy(matrix->block.host, (double[]){4, NAN, 2, corner}, matrix->block.bytes);
    matrix->view = hd_view_dense(NULL, HEDDLE_F64, &(hd_shape){2, {2, 2}});
    matrix->view.origin[0] = 10;
    launch *made = describe(&hd_cholesky_routine, matrix, 0, NULL);
    made->work.fresh = false;
    return made;
}

START_TEST(each_launch_gets_its_own_verdict)
{
    open_rig(1, MEMORY, SEED);
    const double corners[] = {5, -1, 2, NAN, 3, INFINITY, 10, 1};
    launch *launches[HD_COUNT(corners)];
    for (size_t i = 0; i < HD_COUNT(corners); i++)
        launches[i] = submit(0, factorisation(corners[i]));
    for (size_t i = 0; i < HD_COUNT(corners); i += 2) {
        expect_success(launches[i]);
        expect_failure(launches[i + 1], "not positive definite: the pivot in row 12");
    }
}
END_TEST

START_TEST(a_routine_with_no_gpu_code_is_refused)
{
    open_rig(1, MEMORY, 1);
    const hd_routine unknown = {.name = "unknown"};
    const hd_executor *executor = module->executor(gpus, 0);
    ck_assert(executor->supports(executor, &hd_cholesky_routine, HEDDLE_F32));
    ck_assert(!executor->supports(executor, &unknown, HEDDLE_F32));
    expect_failure(submit(0, describe(&unknown, ramp(1, 1), 0, NULL)), "no GPU code");
}
END_TEST

/* True if nothing failed. Whatever succeeds must be right. */
static bool run_small_job(void)
{
    hd_error error;
    if (!try_to_open(&error))
        return false;
    tile *a = ramp(LENGTH, 1), *out = blank_like(a);
    launch *adding = submit(0, sum(out, a, a)), *factorising = submit(0, factorisation(5));
    const bool has_sum = await(adding) && module->fetch(gpus, &out->block, &error);
    if (has_sum)
        expect_ramp(out, 2);
    return await(factorising) && has_sum;
}

START_TEST(each_call_may_fail_in_turn)
{
    int failures = 0;
    for (uint64_t call = 1, calls = 1; call <= calls; call++) {
        char which[24];
        snprintf(which, sizeof which, "*:%llu", (unsigned long long)call);
        set_up_double(1, MEMORY, (int)call);
        cuda_double_fail_call(which);
        const bool succeeded = run_small_job();
        failures += !succeeded;
        calls = succeeded ? cuda_double_count().calls : call + 1;
        cuda_double_fail_call(NULL);
        close_rig();
    }
    ck_assert_int_gt(failures, 100);
}
END_TEST

void add_failure_tests(Suite *suite)
{
    TCase *group = add_group(suite, "failures");
    add_for_seeds(group, a_launch_that_can_never_fit_fails_alone);
    add_for_seeds(group, a_full_host_fails_the_fetch_or_the_eviction);
    add_for_seeds(group, a_sticky_error_fails_everything_on_every_gpu);
    add_for_seeds(group, closing_waits_for_launches_that_were_given_up);
    add_for_seeds(group, each_launch_gets_its_own_verdict);
    tcase_add_test(group, a_routine_with_no_gpu_code_is_refused);
    tcase_add_test(group, a_matrix_that_cusolver_cannot_count_is_left_to_the_cpu);
    tcase_add_test(group, each_call_may_fail_in_turn);
}
