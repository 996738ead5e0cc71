/* Where tiles lie, and when they move. */
#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "ops/op.h"
#include "tests/gpu/rig.h"

enum { LENGTH = 8192 };

#define TILE (LENGTH * sizeof(double))
#define PLENTY ((uint64_t)8 << 30)

/* The pool leaves an eighth of the memory alone. */
static uint64_t room_for(uint64_t tiles)
{
    return tiles * TILE * 8 / 7 + TILE / 4;
}

START_TEST(tiles_stay_on_the_device)
{
    open_rig(1, PLENTY, SEED);
    tile *a = ramp(LENGTH, 1), *twice = added(0, a, a), *thrice = added(0, twice, a);
    ck_assert(thrice->block.host_stale && !thrice->block.host && !a->block.host_stale);
    expect_ramp(thrice, 3);
    expect_ramp(thrice, 3);
    ck_assert_uint_eq(SINCE_OPEN(uploaded_bytes), TILE);
    ck_assert_uint_eq(SINCE_OPEN(downloaded_bytes), TILE);

    module->forget(gpus, &a->block);
    ((double *)a->block.host)[0] = 10;
    ck_assert_double_eq(*(double *)fetched(added(0, a, thrice)), 13);
}
END_TEST

START_TEST(a_tile_may_be_larger_than_all_staging_buffers)
{
    open_rig(1, PLENTY, SEED);
    tile *a = ramp(1300001, 1);
    expect_ramp(added(0, a, a), 2);
}
END_TEST

START_TEST(launches_on_other_lanes_wait_for_one_upload)
{
    open_rig(1, PLENTY, SEED);
    tile *a = ramp(LENGTH, 1), *out[4];
    launch *launches[4];
    for (int i = 0; i < 4; i++) {
        launches[i] = sum(out[i] = blank_like(a), a, a);
        launches[i]->work.priority = i;
        submit(0, launches[i]);
    }
    for (int i = 0; i < 4; i++) {
        expect_success(launches[i]);
        expect_ramp(out[i], 2);
    }
    ck_assert_uint_eq(SINCE_OPEN(uploaded_bytes), TILE);
}
END_TEST

START_TEST(a_donor_gives_its_memory)
{
    open_rig(1, TILE * 3 / 2, SEED);
    tile *a = ramp(LENGTH, 1);
    for (int i = 0; i < 3; i++) {
        tile *out = blank_like(a);
        launch *doubling = sum(out, a, a);
        doubling->work.donor = (uint32_t)i % 2;
        expect_success(submit(0, doubling));
        a = out;
    }
    ck_assert_uint_eq(SINCE_OPEN(downloaded_bytes), 0);
    expect_ramp(a, 8);
}
END_TEST

/* The input's box lies beside the output's, so the routine itself copies nothing. */
START_TEST(a_preloaded_input_is_copied_unless_it_donates)
{
    open_rig(1, PLENTY, SEED);
    tile *a = ramp(LENGTH, 5);
    for (int donates = 0; donates <= 1; donates++) {
        tile *out = blank_like(a);
        launch *start = describe(&hd_copy_routine, out, 1, &a);
        start->in[0].origin[0] = LENGTH;
        start->work.preload = 0;
        start->work.donor = donates ? 0 : HD_NONE;
        expect_success(submit(0, start));
        expect_ramp(out, 5);
        ck_assert_uint_eq(SINCE_OPEN(copied_bytes), TILE);
    }
}
END_TEST

START_TEST(the_least_recently_used_tile_leaves_first)
{
    open_rig(1, room_for(3), SEED);
    tile *a = ramp(LENGTH, 1), *first = added(0, a, a), *second = added(0, a, a);
    ck_assert(first->block.host_stale && second->block.host_stale);
    added(0, a, a);
    ck_assert(!first->block.host_stale && second->block.host_stale);
    ck_assert_uint_eq(SINCE_OPEN(uploaded_bytes), TILE);
    expect_ramp(added(0, first, second), 4);
}
END_TEST

static atomic_int saves_begun, saves_past_their_delay;

static void delay_the_save(void)
{
    saves_begun++;
    hd_sleep(0.03);
    saves_past_their_delay++;
}

START_TEST(forgetting_or_writing_a_tile_waits_for_its_eviction)
{
    open_rig(2, room_for(2), SEED);
    tile *a = ramp(LENGTH, 1), *b = ramp(LENGTH, 4), *leaving = added(0, a, a);
    before_providing_host = delay_the_save;
    launch *evicting = submit(0, sum(blank_like(a), a, a));
    while (saves_begun == 0)
        hd_sleep(1e-4);
    const bool writes = SEED % 2;
    if (writes)
        expect_success(submit(1, sum(leaving, b, b)));
    else
        module->forget(gpus, &leaving->block);
    ck_assert_int_eq(saves_past_their_delay, 1);
    expect_success(evicting);
    expect_ramp(leaving, writes ? 8 : 2);
}
END_TEST

START_TEST(it_makes_do_when_another_program_takes_the_memory)
{
    open_rig(1, PLENTY, SEED);
    tile *a = ramp(LENGTH, 1), *total = added(0, a, a);
    cuda_double_crowd(0, TILE);
    for (int i = 0; i < 20; i++)
        total = added(0, total, a);
    expect_ramp(total, 22);
}
END_TEST

START_TEST(the_memory_strategy_keeps_only_what_the_host_lacks)
{
    open_rig(3, PLENTY, SEED);
    tile *kept = ramp(LENGTH, 1), *dropped = ramp(LENGTH, 1);
    added(2, kept, kept);
    module->configure(gpus, HD_LEAST_MEMORY, false);
    tile *result = added(1, dropped, dropped);
    ck_assert_uint_eq(module->holders(gpus, &kept->block), 4);
    ck_assert_uint_eq(module->holders(gpus, &dropped->block), 0);
    ck_assert_uint_eq(module->holders(gpus, &result->block), 2);
    expect_ramp(result, 2);
}
END_TEST

START_TEST(the_performance_strategy_fills_the_memory)
{
    for (int fills = 0; fills < 2; fills++) {
        open_rig(1, 1 << 20, SEED);
        module->configure(gpus, fills ? HD_PERFORMANCE : HD_BALANCED, false);
        const int64_t length = (int64_t)(module->room(gpus, 0) * 19 / 20 / 3 / sizeof(double));
        tile *first = ramp(length, 1), *result = added(0, first, first);
        added(0, result, result);
        ck_assert_uint_eq(module->holders(gpus, &first->block), (unsigned)fills);
        close_rig();
    }
}
END_TEST

enum { WIDTH = 12, ROUNDS = 12, FETCHERS = 3 };

typedef struct row {
    tile *tiles[WIDTH];
    double factors[WIDTH];
} row;

/* Gives NULL if all is well: Check's assertions are for the main thread. */
static void *fetch_all(void *argument)
{
    const row *wanted = argument;
    hd_error error;
    for (int i = 0; i < WIDTH; i++) {
        hd_block *block = &wanted->tiles[i]->block;
        if (!module->fetch(gpus, block, &error) ||
            ((double *)block->host)[LENGTH - 1] != wanted->factors[i] * LENGTH)
            return argument;
    }
    return NULL;
}

/* Overwrites each tile of `to` with a sum of two of `from`, on any GPU and at any priority. */
static void run_round(row *to, const row *from, int devices, unsigned short *state)
{
    launch *launches[WIDTH];
    for (int i = 0; i < WIDTH; i++) {
        const long a = nrand48(state) % WIDTH, b = nrand48(state) % WIDTH;
        if (nrand48(state) % 4 == 0)
            module->forget(gpus, &to->tiles[i]->block);
        launches[i] = sum(to->tiles[i], from->tiles[a], from->tiles[b]);
        launches[i]->work.fresh = !to->tiles[i]->block.resident || nrand48(state) % 2;
        launches[i]->work.priority = (int)(nrand48(state) % 4);
        to->factors[i] = from->factors[a] + from->factors[b];
        submit((size_t)(nrand48(state) % devices), launches[i]);
    }
    for (int i = 0; i < WIDTH; i++)
        expect_success(launches[i]);
}

START_TEST(random_work_on_small_gpus_is_right_while_threads_fetch)
{
    const int devices = 1 + SEED % 3;
    unsigned short state[3] = {(unsigned short)SEED};
    open_rig(devices, room_for(3 + 2 * (uint64_t)(SEED % 4)), SEED);
    row rows[2];
    for (int i = 0; i < WIDTH; i++) {
        rows[0].tiles[i] = ramp(LENGTH, rows[0].factors[i] = i + 1);
        rows[1].tiles[i] = blank_like(rows[0].tiles[i]);
    }
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t fetchers[FETCHERS];
        const int fetcher_count = round % 2 * FETCHERS;
        for (int i = 0; i < fetcher_count; i++)
            ck_assert_int_eq(pthread_create(&fetchers[i], NULL, fetch_all, &rows[round % 2]), 0);
        run_round(&rows[1 - round % 2], &rows[round % 2], devices, state);
        for (int i = 0; i < fetcher_count; i++) {
            void *wrong = NULL;
            pthread_join(fetchers[i], &wrong);
            ck_assert_ptr_null(wrong);
        }
    }
    for (int i = 0; i < WIDTH; i++)
        expect_ramp(rows[0].tiles[i], rows[0].factors[i]);
}
END_TEST

void add_residency_tests(Suite *suite)
{
    TCase *group = add_group(suite, "residency");
    add_for_seeds(group, tiles_stay_on_the_device);
    add_for_seeds(group, a_tile_may_be_larger_than_all_staging_buffers);
    add_for_seeds(group, launches_on_other_lanes_wait_for_one_upload);
    add_for_seeds(group, a_donor_gives_its_memory);
    add_for_seeds(group, a_preloaded_input_is_copied_unless_it_donates);
    add_for_seeds(group, the_least_recently_used_tile_leaves_first);
    add_for_seeds(group, forgetting_or_writing_a_tile_waits_for_its_eviction);
    add_for_seeds(group, it_makes_do_when_another_program_takes_the_memory);
    add_for_seeds(group, the_memory_strategy_keeps_only_what_the_host_lacks);
    add_for_seeds(group, the_performance_strategy_fills_the_memory);
    tcase_add_loop_test(group, random_work_on_small_gpus_is_right_while_threads_fetch, 0, 12);
}
