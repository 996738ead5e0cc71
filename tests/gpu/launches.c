/* The order and the times of launches, and the routines that no op's test reaches on a GPU. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "graph/graph.h"
#include "ops/op.h"
#include "ops/spin.h"
#include "tests/gpu/rig.h"

/* So little that each priority has one lane, on which launches end in the order they start. */
enum { MEMORY = 16 << 20, QUEUED = 40 };

static launch *queued[QUEUED];

/* The driver is within `done`, so it finds them all queued at once. */
static void submit_all(void)
{
    for (int i = 0; i < QUEUED; i++)
        submit(0, queued[i]);
}

START_TEST(a_critical_launch_overtakes_on_an_urgent_stream)
{
    open_rig(1, MEMORY, SEED);
    tile *a = ramp(100, 1);
    for (int i = 0; i < QUEUED; i++) {
        queued[i] = sum(blank_like(a), a, a);
        queued[i]->work.priority = HD_LOW;
        queued[i]->work.order = (uint64_t)(QUEUED - i);
    }
    launch *critical = queued[QUEUED - 1], *first = sum(blank_like(a), a, a);
    critical->work.priority = HD_CRITICAL;
    critical->work.order = UINT64_MAX;
    first->then = submit_all;
    expect_success(submit(0, first));
    for (int i = 0; i < QUEUED; i++)
        expect_success(queued[i]);

    for (int i = 1; i < QUEUED - 1; i++)
        ck_assert_int_lt(queued[i]->place, queued[i - 1]->place);
    ck_assert_int_lt(critical->place, queued[0]->place);
    ck_assert_uint_eq(SINCE_OPEN(kernels_at[HD_LOW]), QUEUED - 1);
    ck_assert_uint_eq(SINCE_OPEN(kernels_at[HD_NORMAL]), 1);
    ck_assert_uint_eq(SINCE_OPEN(kernels_at[HD_CRITICAL]), 1);
}
END_TEST

START_TEST(idle_threads_are_bound_and_make_no_calls)
{
    open_rig(2, MEMORY, 1);
    tile *a = ramp(100, 1);
    expect_ramp(added(1, added(0, a, a), a), 3);
    ck_assert_int_eq(bound_threads, 4);
    const uint64_t calls = cuda_double_count().calls;
    hd_sleep(0.02);
    ck_assert_uint_eq(cuda_double_count().calls, calls);
}
END_TEST

static launch *spin(tile *out, const hd_spin_params *params)
{
    launch *made = describe(&hd_spin_routine, out, 0, NULL);
    made->work.call.params = params;
    return made;
}

START_TEST(a_spin_runs_its_work_groups_in_passes)
{
    open_rig(1, MEMORY, SEED);
    const hd_spin_params params = {0.05};
    tile *out = blank(HEDDLE_F64, (hd_shape){1, {3}});
    launch *busy = spin(out, &params);
    busy->work.work_groups = 7;
    busy->work.threads_per_group = 96;
    const double submitted_s = hd_now();
    expect_success(submit(0, busy));
    ck_assert(submitted_s <= busy->work.start_s && busy->work.start_s < busy->work.end_s &&
              busy->work.end_s <= hd_now());
    expect_ramp(out, 0);
    ck_assert_uint_eq(SINCE_OPEN(kernels_on[0]), 3);
    ck_assert_uint_eq(cuda_double_count().last_groups, 7);
    ck_assert_uint_eq(cuda_double_count().last_group_threads, 96);

    launch *too_wide = spin(out, &params);
    too_wide->work.threads_per_group = 1025;
    expect_failure(submit(0, too_wide), "is 1025, but a work group has at most 1024");
}
END_TEST

static bool always(const hd_call *call)
{
    return call != NULL;
}

START_TEST(an_abandoned_spin_ends)
{
    open_rig(1, MEMORY, 1);
    const hd_spin_params params = {1e6};
    launch *endless = spin(blank(HEDDLE_F64, (hd_shape){1, {1}}), &params);
    endless->work.call.abandoned = always;
    expect_success(submit(0, endless));
    ck_assert_uint_eq(SINCE_OPEN(kernels_on[0]), 1);
}
END_TEST

/* A tile on the host, at `origin` on every axis, whose elements differ and need an f64. */
static tile *box(heddle_dtype dtype, hd_shape shape, int64_t origin)
{
    tile *made = blank(dtype, shape);
    const tile *values = ramp(hd_shape_size(&shape), (double)origin + 0.1);
    const hd_view from = hd_view_dense(values->block.host, HEDDLE_F64, &shape);
    made->view.data = made->block.host = malloc(made->block.bytes);
    ck_assert_ptr_nonnull(made->block.host);
    hd_view_copy(&made->view, &from);
    for (int axis = 0; axis < shape.ndim; axis++)
        made->view.origin[axis] = origin;
    return made;
}

START_TEST(copy_takes_each_overlap_and_converts_it)
{
    open_rig(1, MEMORY, 1);
    const heddle_dtype to = (heddle_dtype)(_i % 2), from = (heddle_dtype)(_i / 2);
    for (int ndim = 0; ndim <= HEDDLE_MAX_DIMS; ndim++) {
        const hd_shape large = {ndim, {5, 4, 6, 4, 5, 7}}, small = {ndim, {3, 4, 3, 3, 4, 3}};
        tile *in[] = {box(from, small, 1), box(from, small, 4), box(from, small, 20)};
        tile *out = box(to, large, 2), *expected = box(to, large, 2);
        for (size_t i = 0; i < HD_COUNT(in); i++)
            hd_view_copy(&expected->view, &in[i]->view);
        launch *copy = describe(&hd_copy_routine, out, HD_COUNT(in), in);
        copy->work.fresh = false;
        expect_success(submit(0, copy));
        ck_assert_int_eq(memcmp(fetched(out), expected->block.host, out->block.bytes), 0);
    }
}
END_TEST

void add_launch_tests(Suite *suite)
{
    TCase *group = add_group(suite, "launches");
    add_for_seeds(group, a_critical_launch_overtakes_on_an_urgent_stream);
    tcase_add_test(group, idle_threads_are_bound_and_make_no_calls);
    add_for_seeds(group, a_spin_runs_its_work_groups_in_passes);
    tcase_add_test(group, an_abandoned_spin_ends);
    tcase_add_loop_test(group, copy_takes_each_overlap_and_converts_it, 0, 4);
}
