#include "tests/gpu/rig.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "graph/graph.h"
#include "ops/elementwise.h"
#include "run/gpu_loader.h"

const hd_gpu_module *module;
hd_gpus *gpus;
atomic_bool host_is_full;
void (*before_providing_host)(void);
atomic_int bound_threads;
cuda_double_counts at_open;

static hd_arena arena;
static tile *tiles;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static int ended_count;

static bool provide_host(void *context, hd_block *block, hd_error *error)
{
    (void)context;
    if (before_providing_host)
        before_providing_host();
    if (!block->host && !host_is_full)
        block->host = malloc(block->bytes);
    return block->host || hd_fail(error, "the host is full");
}

static void bind_near(void *context, const hd_gpu_info *gpu)
{
    (void)context;
    bound_threads += gpu != NULL;
}

const hd_gpu_host host = {NULL, provide_host, bind_near};

static void set_number(const char *variable, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%llu", (unsigned long long)value);
    setenv(variable, text, 1);
}

void load_module(const char *file)
{
    const char *build = getenv("BUILD_DIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", build ? build : ".", file);
    setenv("HEDDLE_GPU_MODULE", path, 1);
    hd_error error;
    ck_assert_msg(hd_gpu_module_load(&module, &error), "%s", error.message);
}

void set_up_double(int devices, uint64_t memory, int seed)
{
    set_number("CUDA_DOUBLE_DEVICES", (uint64_t)devices);
    set_number("CUDA_DOUBLE_MEMORY", memory);
    set_number("CUDA_DOUBLE_SEED", (uint64_t)seed);
    cuda_double_restart();
    load_module("tests/cuda_double/.libs/heddle-double.so");
}

bool try_to_open(hd_error *error)
{
    hd_gpu_info infos[HD_MAX_GPUS];
    size_t count = 0;
    return module->list(infos, &count, error) && module->open(infos, count, &host, &gpus, error);
}

void open_rig(int devices, uint64_t memory, int seed)
{
    hd_error error;
    set_up_double(devices, memory, seed);
    ck_assert_msg(try_to_open(&error), "%s", error.message);
    at_open = cuda_double_count();
}

void close_rig(void)
{
    for (; tiles; tiles = tiles->next) {
        module->forget(gpus, &tiles->block);
        ck_assert(!tiles->block.resident);
        free(tiles->block.host);
    }
    module->close(gpus);
    gpus = NULL;
    hd_arena_clear(&arena);
    ck_assert_int_eq(cuda_double_count().live_objects, 0);
}

TCase *add_group(Suite *suite, const char *name)
{
    TCase *group = tcase_create(name);
    tcase_add_checked_fixture(group, NULL, close_rig);
    suite_add_tcase(suite, group);
    return group;
}

static void *allocate(size_t bytes)
{
    void *memory = hd_arena_alloc(&arena, bytes);
    ck_assert_ptr_nonnull(memory);
    return memory;
}

tile *blank(heddle_dtype dtype, hd_shape shape)
{
    tile *made = allocate(sizeof *made);
    made->block.bytes = (size_t)hd_shape_size(&shape) * hd_dtype_size(dtype);
    made->view = hd_view_dense(NULL, dtype, &shape);
    made->next = tiles;
    return tiles = made;
}

tile *blank_like(const tile *other)
{
    return blank(other->view.dtype, other->view.shape);
}

tile *ramp(int64_t length, double factor)
{
    tile *made = blank(HEDDLE_F64, (hd_shape){1, {length}});
    double *values = made->block.host = malloc(made->block.bytes);
    ck_assert_ptr_nonnull(values);
    for (int64_t i = 0; i < length; i++)
        values[i] = factor * (double)(i + 1);
    return made;
}

void *fetched(tile *wanted)
{
    hd_error error;
    ck_assert_msg(module->fetch(gpus, &wanted->block, &error), "%s", error.message);
    ck_assert(!wanted->block.host_stale);
    return wanted->block.host;
}

void expect_ramp(tile *vector, double factor)
{
    const double *values = fetched(vector);
    for (int64_t i = 0; i < vector->view.shape.dim[0]; i++)
        if (values[i] != factor * (double)(i + 1))
            ck_abort_msg("element %lld of a ramp of %g is %g", (long long)i, factor, values[i]);
}

static void done(hd_work *work, const hd_error *error)
{
    launch *own = (launch *)work;
    if (own->then)
        own->then();
    pthread_mutex_lock(&lock);
    if (own->place)
        abort();
    own->place = ++ended_count;
    own->failed = error != NULL;
    if (error)
        own->error = *error;
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&lock);
}

launch *describe(const hd_routine *routine, tile *out, uint32_t in_count, tile *const *in)
{
    launch *made = allocate(sizeof *made);
    for (uint32_t i = 0; i < in_count; i++) {
        made->in[i] = in[i]->view;
        made->in_blocks[i] = &in[i]->block;
    }
    made->out = out->view;
    made->out_block = &out->block;
    made->work = (hd_work){.call = {.routine = routine,
                                    .in_count = in_count,
                                    .out_count = 1,
                                    .in = made->in,
                                    .out = &made->out},
                           .in = made->in_blocks,
                           .out = &made->out_block,
                           .fresh = true,
                           .preload = HD_NONE,
                           .donor = HD_NONE,
                           .priority = HD_NORMAL,
                           .done = done};
    return made;
}

launch *sum(tile *out, tile *a, tile *b)
{
    launch *made = describe(&hd_binary_routine, out, 2, (tile *[]){a, b});
    made->work.call.flags = HD_BINARY_ADD;
    return made;
}

launch *submit(size_t gpu, launch *described)
{
    hd_executor *executor = module->executor(gpus, gpu);
    executor->submit(executor, &described->work);
    return described;
}

bool await(launch *submitted)
{
    pthread_mutex_lock(&lock);
    while (!submitted->place)
        pthread_cond_wait(&ended, &lock);
    pthread_mutex_unlock(&lock);
    return !submitted->failed;
}

void expect_success(launch *submitted)
{
    ck_assert_msg(await(submitted), "%s", submitted->error.message);
}

void expect_failure(launch *submitted, const char *message_part)
{
    ck_assert_msg(!await(submitted), "it did not fail with \"%s\"", message_part);
    ck_assert_msg(strstr(submitted->error.message, message_part), "\"%s\" lacks \"%s\"",
                  submitted->error.message, message_part);
}

tile *added(size_t gpu, tile *a, tile *b)
{
    tile *out = blank_like(a);
    expect_success(submit(gpu, sum(out, a, b)));
    return out;
}
