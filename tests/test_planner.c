/* The planner on modelled clusters. Times here are the model's, so nothing depends on a clock. */
#include <stdlib.h>

#include "tests/model_cluster.h"
#include "tests/support/graphs.h"
#include "tests/support/suite.h"

static uint64_t total(const uint64_t *counts)
{
    uint64_t sum = 0;
    for (int node = 0; node < MODEL_MOST_NODES; node++)
        sum += counts[node];
    return sum;
}

START_TEST(cholesky_runs_each_launch_once_and_sends_each_tile_once)
{
    const uint32_t nodes = (uint32_t)_i;
    KERNEL("L", "cholesky", add_spd("A", 24 * 512));
    const model_result run = model_run(graph, (model_setup){nodes, 2, .tile = 512});
    /* The lower tiles are generated, and tile (i, j) then takes j + 1 steps. */
    ck_assert_uint_eq(total(run.launches), 24 * 25 / 2 + 24 * 25 * 26 / 6);
    ck_assert_uint_eq(run.repeated_receives, 0);
    ck_assert_uint_le(run.most_in_flight, (uint64_t)32 * nodes);
    const double ideal_s = 12288.0 * 12288 * 12288 / 3 / 40e9 / (2 * nodes);
    ck_assert_double_lt(run.makespan_s, 1.25 * ideal_s);
}
END_TEST

START_TEST(a_slow_node_gets_less_work)
{
    for (int i = 0; i < 2000; i++)
        add_spin(NULL, 1000, -1);
    const model_result run = model_run(graph, (model_setup){2, 1, .slowness = {1, 4}});
    ck_assert_double_eq_tol((double)run.launches[1], 400, 20);
    ck_assert_double_lt(run.makespan_s, 1.6 * 1.03);
}
END_TEST

START_TEST(a_slow_node_loses_its_tiles_of_a_factorisation)
{
    KERNEL("L", "cholesky", add_spd("A", 6144));
    const double even_s = model_run(graph, (model_setup){2, 1, .tile = 384}).makespan_s;
    const double uneven_s =
        model_run(graph, (model_setup){2, 1, .tile = 384, .slowness = {1, 4}}).makespan_s;
    /* 1.25 cores instead of 2; a fixed distribution would take 4 times as long. */
    ck_assert_double_lt(uneven_s, 1.6 * 1.1 * even_s);
}
END_TEST

START_TEST(the_only_node_with_a_gpu_gets_most_of_a_product)
{
    KERNEL("C", "matmul", add_random("A", 16384, 16384, 1), add_random("B", 16384, 16384, 2));
    model_setup setup = {_i ? 16 : 4, 2, .tile = 2048};
    setup.gain[3] = 100;
    const model_result run = model_run(graph, setup);
    const double ideal_s = 2 * 16384.0 * 16384 * 16384 / 40e9 / (2 * (100 + setup.nodes - 1));
    ck_assert_uint_gt(run.launches[3], total(run.launches) * 9 / 10);
    ck_assert_double_lt(run.makespan_s, 1.3 * ideal_s);
}
END_TEST

START_TEST(a_gpu_attracts_no_work_that_needs_a_core)
{
    const heddle_array a = add_random("A", 4096, 4096, 1);
    heddle_set_text(graph, KERNEL("C", "matmul", a, a), "device", "cpu");
    const model_result run = model_run(graph, (model_setup){4, 2, .tile = 512, .gain = {100}});
    ck_assert_uint_lt(run.launches[0], total(run.launches) / 3);
}
END_TEST

START_TEST(a_chain_stays_where_its_data_is)
{
    heddle_array last = -1;
    for (int i = 0; i < 500; i++)
        heddle_set_number(graph, last = add_spin(NULL, 100, last), "bytes", 1e6);
    const model_result run = model_run(graph, (model_setup){.nodes = 4, .cores = 2});
    ck_assert_uint_eq(total(run.sends), 0);
}
END_TEST

START_TEST(substitution_sends_no_tile_of_the_matrix)
{
    const heddle_array matrix = KERNEL("T", "abs", add_spd("A", 8192));
    heddle_array x = add_random("b", 8192, 1, 1);
    for (int i = 0; i < 4; i++)
        heddle_set_number(graph, x = KERNEL(NULL, "solve_triangular", matrix, x), "trans", i % 2);
    const model_result run = model_run(graph, (model_setup){4, 2, .tile = 512});
    ck_assert_uint_gt(total(run.sends), 100);
    ck_assert_uint_eq(run.large_sends, 0);
}
END_TEST

START_TEST(lu_sends_little_more_than_its_panels)
{
    KERNEL("F", "lu", add_random("A", 16384, 16384, 1));
    const model_result run = model_run(graph, (model_setup){4, 4, .tile = 1024});
    ck_assert_uint_lt(run.large_sends, 2 * 3 * 32 * 33 / 2);
}
END_TEST

START_TEST(many_products_with_one_tile_spread_over_the_nodes)
{
    const heddle_array matrix = KERNEL("M", "abs", add_random("A", 500, 500, 1));
    for (int i = 0; i < 1000; i++)
        KERNEL(NULL, "matmul", matrix, add_random(NULL, 500, 1, i));
    const model_result run = model_run(graph, (model_setup){4, 1, .tile = 512});
    for (int node = 0; node < 4; node++)
        ck_assert_uint_gt(run.launches[node], total(run.launches) / 5);
}
END_TEST

START_TEST(two_products_share_one_pass_over_a_source)
{
    const heddle_array x = add_random("X", 1 << 20, 64, 1);
    KERNEL("G", "xtwx", x);
    heddle_set_number(graph, KERNEL("b", "matmul", x, add_random("y", 1 << 20, 1, 2)), "trans_a",
                      1);
    const model_result run = model_run(graph, (model_setup){1, 2, .tile = 512});
    ck_assert_uint_lt(run.peak_bytes, 128 << 20);
}
END_TEST

START_TEST(a_wide_fan_out_forms_a_tree)
{
    const heddle_array root = add_spin(NULL, 1e5, -1);
    heddle_set_number(graph, root, "bytes", 8e6);
    for (int i = 0; i < 16; i++)
        add_spin(NULL, 1e5, root);
    const model_result run = model_run(graph, (model_setup){.nodes = 16, .cores = 1});
    ck_assert_uint_eq(total(run.sends), 15);
    for (int node = 0; node < 16; node++)
        ck_assert_uint_le(run.sends[node], 4);
}
END_TEST

START_TEST(a_long_chain_does_not_keep_side_work_waiting)
{
    heddle_array last = -1;
    for (int i = 0; i < 300; i++) {
        last = add_spin(NULL, 1000, last);
        add_spin(NULL, 1000, -1);
    }
    const model_setup setup = {.nodes = _i ? 2 : 1, .cores = _i ? 1 : 2};
    ck_assert_double_lt(model_run(graph, setup).makespan_s, 0.3 * 1.05);
}
END_TEST

START_TEST(an_overrunning_launch_does_not_starve_other_work)
{
    for (int i = 0; i < 900; i++)
        add_spin(NULL, 1000, -1);
    const heddle_array slow = add_spin(NULL, 1000, -1);
    for (heddle_array i = 0, last = slow; i < 50; i++)
        last = add_spin(NULL, 1000, last);
    const model_result run = model_run(graph, (model_setup){1, 2, .overrunning = slow});
    ck_assert_double_lt(run.makespan_s, 1.05 * 1.02);
}
END_TEST

START_TEST(streaming_kernels_hold_few_tiles)
{
    const heddle_array a = add_random("a", 16384, 16384, 1);
    KERNEL("c", "mul", KERNEL("b", "add", a, add_random("r", 16384, 16384, 2)), a);
    const model_result run = model_run(graph, (model_setup){2, 2, .tile = 256});
    ck_assert_uint_le(run.peak_bytes, (uint64_t)16 * 256 * 256 * 8);
}
END_TEST

START_TEST(copies_and_sources_are_evicted_when_memory_is_tight)
{
    /* The second pass over the matrix can start only after the first. */
    const heddle_array a = add_random("A", 65536, 64, 1);
    KERNEL("C", "matmul", a, KERNEL("G", "xtwx", a));
    model_setup setup = {2, 2, .tile = 256};
    const uint64_t ample_peak = model_run(graph, setup).peak_bytes;
    setup.memory = ample_peak / 4;
    ck_assert(model_run(graph, setup).fitted);
    setup.memory = 256 << 10;
    ck_assert(!model_run(graph, setup).fitted);
}
END_TEST

/* The model asserts that the streams are sound. */
START_TEST(random_graphs_give_sound_streams)
{
    static const char *const priorities[] = {"low", "normal", "high", "critical"};
    static const char *const ops[] = {"add", "mul", "matmul", "solve_triangular"};
    unsigned seed = (unsigned)_i;
    uint64_t overtaken = 0;
    for (int round = 0; round < 50; round++) {
        new_graph();
        heddle_array arrays[16] = {add_spd(NULL, 40), add_random(NULL, 40, 40, 1)};
        for (int i = 2; i < 16; i++) {
            const heddle_array a = arrays[rand_r(&seed) % i];
            const heddle_array b = arrays[rand_r(&seed) % i];
            const int kind = rand_r(&seed) % 6;
            arrays[i] = kind < 4 ? KERNEL(NULL, ops[kind], a, b)
                                 : KERNEL(NULL, kind == 4 ? "cholesky" : "xtwx", a);
            heddle_set_text(graph, arrays[i], "priority", priorities[rand_r(&seed) % 4]);
            if (rand_r(&seed) % 4 == 0)
                heddle_after(graph, arrays[i], add_spin(NULL, 50, arrays[rand_r(&seed) % i]));
            if (rand_r(&seed) % 4 == 0)
                heddle_after(graph, arrays[i], arrays[rand_r(&seed) % i]);
        }
        model_setup setup = {.jitter_seed = seed};
        setup.nodes = 1 + (uint32_t)rand_r(&seed) % 6;
        setup.cores = 1 + (uint32_t)rand_r(&seed) % 3;
        setup.tile = 9 + rand_r(&seed) % 20;
        const model_result run = model_run(graph, setup);
        ck_assert(run.fitted && run.repeated_receives == 0);
        /* And with about the least memory that is not refused, */
        for (setup.memory = 8000; !model_run(graph, setup).fitted;
             setup.memory += setup.memory / 16)
            ck_assert_uint_lt(setup.memory, 1 << 20);
        /* also with slow nodes and delays from below a launch's time to far above it. */
        for (int schedule = 0; schedule < 4; schedule++) {
            setup.jitter_seed = 1 + (unsigned)rand_r(&seed);
            setup.longest_delay_s = 1e-5 * (1 << 3 * schedule);
            setup.slowness[(uint32_t)rand_r(&seed) % setup.nodes] = 1 + rand_r(&seed) % 30;
            const model_result late = model_run(graph, setup);
            ck_assert(late.fitted);
            overtaken += late.overtaken;
        }
    }
    ck_assert_uint_gt(overtaken, 1000);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("planner");
    TCase *tests = graph_case(suite, "model");
    tcase_add_loop_test(tests, cholesky_runs_each_launch_once_and_sends_each_tile_once, 1, 7);
    tcase_add_test(tests, a_slow_node_gets_less_work);
    tcase_add_test(tests, a_slow_node_loses_its_tiles_of_a_factorisation);
    tcase_add_loop_test(tests, the_only_node_with_a_gpu_gets_most_of_a_product, 0, 2);
    tcase_add_test(tests, a_gpu_attracts_no_work_that_needs_a_core);
    tcase_add_test(tests, a_chain_stays_where_its_data_is);
    tcase_add_test(tests, substitution_sends_no_tile_of_the_matrix);
    tcase_add_test(tests, lu_sends_little_more_than_its_panels);
    tcase_add_test(tests, many_products_with_one_tile_spread_over_the_nodes);
    tcase_add_test(tests, two_products_share_one_pass_over_a_source);
    tcase_add_test(tests, a_wide_fan_out_forms_a_tree);
    tcase_add_loop_test(tests, a_long_chain_does_not_keep_side_work_waiting, 0, 2);
    tcase_add_test(tests, an_overrunning_launch_does_not_starve_other_work);
    tcase_add_test(tests, streaming_kernels_hold_few_tiles);
    tcase_add_test(tests, copies_and_sources_are_evicted_when_memory_is_tight);
    tcase_add_loop_test(tests, random_graphs_give_sound_streams, 1, 11);
    return suite;
}
