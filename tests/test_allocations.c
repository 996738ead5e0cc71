/* Fails each of the library's allocations in turn. The linker sends them here. */
#include <cJSON.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "heddle.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

static struct {
    pthread_mutex_t lock;
    size_t made, first_failure, last_failure;
    void *live[1 << 14];
    size_t live_count;
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool fails(void)
{
    pthread_mutex_lock(&heap.lock);
    const bool failing = ++heap.made >= heap.first_failure && heap.made <= heap.last_failure;
    pthread_mutex_unlock(&heap.lock);
    if (failing)
        errno = ENOMEM;
    return failing;
}

static void *remember(void *memory)
{
    pthread_mutex_lock(&heap.lock);
    if (heap.live_count == sizeof heap.live / sizeof heap.live[0])
        abort();
    if (memory && memory != MAP_FAILED)
        heap.live[heap.live_count++] = memory;
    pthread_mutex_unlock(&heap.lock);
    return memory;
}

/* What libc has allocated by itself is unknown here. */
static void *forget(void *memory)
{
    pthread_mutex_lock(&heap.lock);
    for (size_t i = heap.live_count; memory && i-- > 0;)
        if (heap.live[i] == memory) {
            heap.live[i] = heap.live[--heap.live_count];
            break;
        }
    pthread_mutex_unlock(&heap.lock);
    return memory;
}

#define WRAP(type, name, parameters, ...)                                                          \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }
#define WRAP_ALLOCATOR(name, parameters, ...)                                                      \
    WRAP(void *, name, parameters, return fails() ? NULL : remember(__real_##name(__VA_ARGS__)))

WRAP_ALLOCATOR(malloc, (size_t bytes), bytes)
WRAP_ALLOCATOR(calloc, (size_t count, size_t bytes), count, bytes)
WRAP_ALLOCATOR(aligned_alloc, (size_t alignment, size_t bytes), alignment, bytes)
WRAP_ALLOCATOR(realloc, (void *old, size_t bytes), forget(old), bytes)
WRAP_ALLOCATOR(reallocarray, (void *old, size_t count, size_t bytes), forget(old), count, bytes)
WRAP_ALLOCATOR(strdup, (const char *text), text)
WRAP_ALLOCATOR(strndup, (const char *text, size_t most), text, most)
WRAP(void, free, (void *memory), __real_free(forget(memory)))
WRAP(void *, mmap, (void *at, size_t bytes, int access, int flags, int file, off_t offset),
     return fails() ? MAP_FAILED : remember(__real_mmap(at, bytes, access, flags, file, offset)))
WRAP(int, munmap, (void *at, size_t bytes), return __real_munmap(forget(at), bytes))
WRAP(FILE *, open_memstream, (char **text, size_t *bytes),
     return fails() ? NULL : __real_open_memstream(text, bytes))

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    const int length = fails() ? -1 : vasprintf(text, format, rest);
    va_end(rest);
    if (length >= 0)
        remember(*text);
    return length;
}

static bool negate(heddle_call *call)
{
    for (int64_t i = 0; i < call->out->size; i++)
        ((double *)call->out->data)[i] *= -1;
    return true;
}

enum { N = 80 };

/* Builds, asks, runs and replays. An answer that it does get must be right. */
static heddle_status use_the_api(heddle *context, heddle_graph *graph)
{
    static double b[N], x[N];
    for (int i = 0; i < N; i++)
        b[i] = i, x[i] = NAN;
    heddle_configure(context, "tile", "64");
    heddle_configure(context, "device", "cpu");
    const heddle_status defined = heddle_define(
        context, &(heddle_op){"negate", NULL, 1, .mapped = true, .updates = true, .cpu = negate});
    if (defined != HEDDLE_OK)
        return defined;
    heddle_array in[] = {heddle_kernel(graph, "A", "spd", 0, NULL),
                         heddle_input(graph, "b", b, HEDDLE_F64, 1, (int64_t[]){N})};
    heddle_set_number(graph, in[0], "n", N);
    const heddle_array noise = heddle_kernel(graph, "noise", "random", 0, NULL);
    heddle_set_list(graph, noise, "shape", 2, (int64_t[]){3, 2});
    in[1] = heddle_kernel(graph, "Ab", "matmul", 2, in);
    const heddle_array solution = heddle_kernel(graph, "x", "solve", 2, in);
    heddle_set_text(graph, solution, "assume", "spd");
    heddle_after(graph, noise, solution);
    heddle_output(graph, heddle_kernel(graph, NULL, "negate", 1, &solution), x, sizeof x);
    heddle_future_of(graph, solution);
    heddle_keep_plan(graph, 0, NULL);
    heddle_describe_array(graph, 0, &(heddle_array_info){0});
    heddle_describe_kernel(graph, solution, 0, 0, &(heddle_kernel_info){0});
    heddle_status status = HEDDLE_OK;
    for (int run = 0; run < 2 && (status = heddle_run(graph)) == HEDDLE_OK; run++)
        for (int i = 0; i < N; i++)
            if (!(fabs(x[i] + i) < 1e-9))
                abort();
    const char *text = heddle_summary(graph);
    status = status ? status : heddle_ops(context, NULL, &text);
    return status ? status : heddle_topology(context, true, &text);
}

static heddle_status run_a_job(heddle *context, heddle_graph *graph)
{
    heddle_configure(context, "keep-going", "true");
    heddle_report(graph, "report.json");
    heddle_load(graph, "job.json",
                &(heddle_job_options){.params = (const char *[]){"c=3"}, .param_count = 1});
    return heddle_run(graph);
}

static void write_job(void)
{
    scratch_write("t.csv", "a,b\n1,2\n,4\n5,\"7\"\n");
    scratch_write("m.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3\n");
    scratch_write(
        "job.json",
        "{\"heddle\": 1, \"params\": {\"c\": 2}, \"inputs\": {\"m\": \"m.mtx\","
        " \"t\": {\"file\": \"t.csv\", \"columns\": [\"a\", \"b\"], \"missing\": \"drop\"},"
        " \"v\": {\"values\": [1, 2]}}, \"kernels\": ["
        " {\"id\": \"q\", \"op\": \"mul\", \"in\": [\"p\", \"$c\"], \"after\": [\"e\"]},"
        " {\"id\": \"e\", \"op\": \"exec\", \"argv\": [\"true\"], \"memory\": \"1M\"},"
        " {\"id\": \"p\", \"op\": \"matmul\", \"in\": [\"t\", \"m\"]}],"
        " \"outputs\": {\"q\": \"q.csv\", \"p\": \"p.npy\", \"v\": \"v.mtx\"}}");
}

/* Even cases fail one allocation, and odd ones all from there on. */
START_TEST(no_failed_allocation_crashes_or_leaks)
{
    write_job();
    ck_assert_int_eq(chdir(scratch_folder()), 0);
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, __wrap_free});
    setenv("HEDDLE_THREADS", "2", 1);
    size_t failing = 0, refusals = 0;
    do {
        heap.made = heap.live_count = 0;
        heap.first_failure = ++failing;
        heap.last_failure = _i % 2 ? SIZE_MAX : failing;
        heddle *context = heddle_create();
        heddle_graph *graph = heddle_graph_create(context);
        const heddle_status status =
            graph ? (_i < 2 ? use_the_api : run_a_job)(context, graph) : HEDDLE_FAILED;
        char reason[200];
        snprintf(reason, sizeof reason, "%s", graph ? heddle_error(context) : "no memory");
        heddle_graph_destroy(graph);
        heddle_destroy(context);
        heap.last_failure = 0;
        ck_assert_msg(heap.live_count == 0, "allocation %zu leaks: %s", failing, reason);
        ck_assert_msg(status == HEDDLE_OK || (heap.made >= failing && strstr(reason, "memory")),
                      "allocation %zu gives %d: %s", failing, status, reason);
        refusals += status != HEDDLE_OK;
    } while (heap.made >= failing);
    printf("failed each of %zu allocations\n", failing - 1);
    ck_assert_uint_gt(refusals, 50);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("allocations");
    TCase *tests = tcase_create("each");
    tcase_add_checked_fixture(tests, NULL, scratch_remove);
    tcase_add_loop_test(tests, no_failed_allocation_crashes_or_leaks, 0, 4);
    suite_add_tcase(suite, tests);
    return suite;
}
