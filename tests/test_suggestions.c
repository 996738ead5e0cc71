/* Each suggestion on constructed figures: a healthy run gets none, and each flaw gets its own. */
#include <string.h>

#include "ops/blas_library.h"
#include "report/report.h"
#include "tests/support/suite.h"

enum { RANKS = 2, THREADS = 4, GIB = 1 << 30 };

static const hd_signature matmul = {.name = "matmul"};
static hd_share shares[RANKS];
static hd_rank_figures ranks[RANKS];
static hd_worker_figures workers[RANKS];
static hd_op_figures op;
static hd_figures figures;
static hd_machine machine;
static hd_report report;

/* Of 10 s on each thread, this many go into launches. */
static void keep_busy(double seconds)
{
    for (int rank = 0; rank < RANKS; rank++) {
        ranks[rank].busy_s = THREADS * seconds;
        workers[rank].working_s = THREADS * (seconds + 0.05);
    }
}

static void make_healthy(void)
{
    for (int rank = 0; rank < RANKS; rank++) {
        shares[rank] = (hd_share){.thread_count = THREADS, .memory = 8ULL * GIB};
        (void)snprintf(shares[rank].host, sizeof shares[rank].host, "node%d", rank);
        ranks[rank] = (hd_rank_figures){.launches = 4000, .work_share = 0.5};
        workers[rank] = (hd_worker_figures){
            .peak_bytes = GIB, .sent_bytes = GIB, .awaiting_s = 1, .sending_s = 0.5};
    }
    keep_busy(9.5);
    op = (hd_op_figures){
        &matmul,
        .cpu = {.launches = 8000, .busy_s = 76, .first_s = 0.02, .first_predicted_s = 0.01}};
    figures = (hd_figures){.run_s = 10,
                           .flops = 3e12,
                           .tile = 512,
                           .launches = 8000,
                           .ops = {&op, 1, 1},
                           .ranks = ranks,
                           .workers = workers,
                           .critical_path_s = 1};
    machine = (hd_machine){.size = RANKS, .is_shared = true, .shares = shares};
    report = (hd_report){.machine = &machine, .figures = &figures, .blas_kernels = "Haswell"};
}

typedef struct heard {
    int count;
    char last[HD_MESSAGE_SIZE];
} heard;

static void hear(void *context, const char *sentence)
{
    heard *all = context;
    all->count++;
    (void)snprintf(all->last, sizeof all->last, "%s", sentence);
}

static void expect_none(void)
{
    heard all = {0};
    hd_suggest(&report, hear, &all);
    ck_assert_msg(all.count == 0, "%s", all.last);
}

static void expect_only(const char *finding, const char *change)
{
    heard all = {0};
    hd_suggest(&report, hear, &all);
    ck_assert_msg(all.count == 1 && strstr(all.last, finding) && strstr(all.last, change),
                  "%d suggestions, the last being: %s", all.count, all.last);
}

START_TEST(a_healthy_run_gets_none)
{
    expect_none();
}
END_TEST

START_TEST(small_launches)
{
    figures.launches = 20000000;
    expect_none();
    keep_busy(4);
    workers[0].working_s = workers[1].working_s = THREADS * 10;
    expect_only("too small: they average 1.6 us", "--tile above 512");
}
END_TEST

START_TEST(few_launches)
{
    figures.launches = 8;
    expect_none();
    figures.launches = 3;
    keep_busy(3);
    expect_only("too few launches (3) for 8 threads", "--tile below 512");
    figures.run_s = 0.01;
    keep_busy(0.003);
    expect_none();
}
END_TEST

START_TEST(slow_node)
{
    ranks[0].work_share = 0.55;
    ranks[1].work_share = 0.45;
    expect_none();
    ranks[0].work_share = 0.75;
    ranks[1].work_share = 0.25;
    expect_only("Rank 1 on node1 is slow: it works at 33%", "--exclude");
    shares[1].crowded = true;
    expect_only("shares its cores", "--threads");
}
END_TEST

START_TEST(critical_path)
{
    figures.critical_path_s = 9;
    expect_none();
    keep_busy(2);
    expect_only("critical path, 9 s of 10 s (modelled)", "--tile below 512");
    report.failure = &(hd_error){HEDDLE_FAILED, "stopped short"};
    expect_none();
}
END_TEST

START_TEST(transfers)
{
    workers[0].sending_s = 8;
    expect_none();
    keep_busy(4);
    workers[0].awaiting_s = workers[1].awaiting_s = THREADS * 5;
    expect_only("wait for data 50% of the time, while 2", "fewer ranks");
    for (int rank = 0; rank < RANKS; rank++) { /* the same time, but within MPI's calls */
        workers[rank].awaiting_s = 0;
        workers[rank].moving_s = THREADS * 5;
        workers[rank].working_s += THREADS * 5;
    }
    expect_only("wait for data 50% of the time", "fewer ranks");
    workers[0].sending_s = 0.1; /* the data is late, and not slow */
    figures.critical_path_s = 9;
    expect_only("critical path", "--tile");
}
END_TEST

START_TEST(memory)
{
    workers[1].peak_bytes = shares[1].memory;
    expect_none();
    keep_busy(4);
    expect_only("bound by memory: rank 1", "--memory");
}
END_TEST

START_TEST(fallback)
{
    op.fallbacks = 12;
    expect_only("matmul fell back to the CPU in 12 launches", "--gpus");
    shares[0].gpu_count = 1;
    expect_only("matmul fell back", "dtype");
}
END_TEST

START_TEST(long_launches_beside_an_idle_gpu)
{
    op.cpu.launches = 380;
    expect_none();
    shares[0].gpu_count = 1;
    expect_only("matmul averages 200 ms", "--device gpu");
    ranks[0].gpu_busy_s = 9;
    ranks[0].busy_s += 9;
    expect_none();
}
END_TEST

START_TEST(repeated_failures)
{
    op.gpu = (hd_device_figures){.launches = 10, .failed = 1};
    report.failure = &(hd_error){HEDDLE_FAILED, "a kernel failed"};
    expect_none();
    op.gpu.failed = 6;
    expect_only("matmul keeps failing on the GPU: 6 of 10", "\"device\": \"cpu\"");
}
END_TEST

START_TEST(first_launch)
{
    op.cpu.first_s = 2;
    expect_only("first launch of matmul on the CPU took 2 s", "Warm it up");
    op.cpu.first_predicted_s = 1.5; /* it is simply a larger one */
    expect_none();
}
END_TEST

START_TEST(old_blas_kernels)
{
    report.better_blas_kernels = "SkylakeX";
    expect_only("its Haswell kernels", "OPENBLAS_CORETYPE=SkylakeX");
    figures.flops = 1e9;
    expect_none();
    ck_assert_ptr_null(hd_better_blas_kernels("SapphireRapids"));
#ifdef __x86_64__
    ck_assert(!hd_better_blas_kernels("Prescott") == !__builtin_cpu_supports("avx2"));
#endif
}
END_TEST

START_TEST(low_occupancy)
{
    hd_kernel kernel = {.signature = &matmul, .id = "C"};
    hd_kernel_occupancy known = {{.warps = 8000, .active_warps = 8000, .occupancy = 0.95}, 0.5};
    report.graph = &(hd_graph){.kernels = {&kernel, 1, 1}};
    figures.kernels = &(hd_kernel_figures){.launches = 10, .gpu_launches = 10};
    figures.occupancy = &known;
    expect_none();
    known.figures = (hd_occupancy){.warps = 400, .active_warps = 400, .occupancy = 0.05};
    expect_only("kernel \"C\" (matmul) is low: 5% (modelled)", "work_groups");
    known.figures.stalled_warps = 1000;
    expect_only("is low", "registers");
    known.seconds = 1e-4;
    expect_none();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("suggestions");
    TCase *tests = tcase_create("constructed figures");
    tcase_add_checked_fixture(tests, make_healthy, NULL);
    tcase_add_test(tests, a_healthy_run_gets_none);
    tcase_add_test(tests, small_launches);
    tcase_add_test(tests, few_launches);
    tcase_add_test(tests, slow_node);
    tcase_add_test(tests, critical_path);
    tcase_add_test(tests, transfers);
    tcase_add_test(tests, memory);
    tcase_add_test(tests, fallback);
    tcase_add_test(tests, long_launches_beside_an_idle_gpu);
    tcase_add_test(tests, repeated_failures);
    tcase_add_test(tests, first_launch);
    tcase_add_test(tests, old_blas_kernels);
    tcase_add_test(tests, low_occupancy);
    suite_add_tcase(suite, tests);
    return suite;
}
