#include "run/trial.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "graph/check.h"
#include "ops/registry.h"
#include "ops/tiler.h"

enum { MOST_KERNELS = 3, UNCUT = 1 << 24 };

static bool add_kernel(hd_graph *graph, const char *name, uint32_t *kernel, hd_error *error)
{
    const hd_op *op = NULL;
    return hd_op_find(NULL, name, &op, error) &&
           hd_graph_add(graph, &op->signature, NULL, kernel, error);
}

/* A matrix that is positive definite where `shape` has no axes. */
static bool add_input(hd_graph *graph, heddle_dtype dtype, const double *shape, size_t axes,
                      hd_error *error)
{
    const hd_given list = {HD_GIVEN_LIST, .items = shape, .count = axes};
    const hd_given edge = {HD_GIVEN_NUMBER, .number = shape[0]};
    const hd_given seed = {HD_GIVEN_NUMBER, .number = (double)graph->kernels.count};
    const hd_given type = {HD_GIVEN_TEXT, .text = hd_dtype_names[dtype]};
    uint32_t kernel = 0;
    return add_kernel(graph, axes ? "random" : "spd", &kernel, error) &&
           hd_graph_set(graph, kernel, axes ? "shape" : "n", axes ? &list : &edge, error) &&
           hd_graph_set(graph, kernel, "seed", &seed, error) &&
           hd_graph_set(graph, kernel, "dtype", &type, error);
}

static bool build(hd_graph *graph, hd_probe probe, heddle_dtype dtype, double size, hd_error *error)
{
    static const struct {
        const char *op;
        size_t inputs, axes[2];
    } recipes[] = {{"matmul", 2, {2, 2}},
                   {"cholesky", 1, {0}},
                   {"xtwx", 2, {2, 1}},
                   {"add", 2, {1, 1}},
                   {"sum", 1, {1}}};
    const double shape[] = {size, probe == HD_PROBE_XTWX ? HD_XTWX_COLUMNS : size};
    uint32_t kernel = 0;
    for (size_t i = 0; i < recipes[probe].inputs; i++)
        if (!add_input(graph, dtype, shape, recipes[probe].axes[i], error))
            return false;
    return add_kernel(graph, recipes[probe].op, &kernel, error) &&
           hd_graph_connect(graph, kernel, (uint32_t[]){0, 1}, recipes[probe].inputs, error);
}

typedef struct waiter {
    sem_t ended;
    hd_error *error;
    bool ok;
} waiter;

static void wake(hd_work *work, const hd_error *error)
{
    waiter *waiting = (waiter *)work->call.owner;
    waiting->ok = !error;
    if (error)
        *waiting->error = *error;
    sem_post(&waiting->ended);
}

bool hd_run_and_wait(hd_executor *gpu, hd_work *work, hd_error *error)
{
    waiter waiting = {.error = error};
    sem_init(&waiting.ended, 0, 0);
    work->call.owner = &waiting;
    work->done = wake;
    gpu->submit(gpu, work);
    while (sem_wait(&waiting.ended) != 0)
        continue;
    sem_destroy(&waiting.ended);
    work->call.owner = NULL;
    return waiting.ok;
}

static bool never(const hd_call *call)
{
    (void)call;
    return false;
}

void hd_trial_describe(hd_dispatch *dispatch, const hd_stage *stage, uint32_t chain, uint32_t step)
{
    hd_stage_describe(stage, chain, step, &dispatch->launch);
    hd_dispatch_reset(dispatch, stage, step == 0);
    dispatch->work.call.abandoned = never;
    dispatch->work.donor = HD_NONE;
    dispatch->work.priority = HD_NORMAL;
}

static bool run_stage(hd_trial *trial, const hd_stage *stage, hd_executor *device, double *seconds,
                      hd_error *error)
{
    hd_work *work = &trial->dispatch.work;
    const hd_launch *launch = &trial->dispatch.launch;
    for (uint32_t chain = 0; chain < stage->chain_count; chain++)
        for (uint32_t step = 0; step == 0 || step < launch->steps; step++) {
            hd_trial_describe(&trial->dispatch, stage, chain, step);
            for (uint32_t i = 0; i < work->call.in_count + work->call.out_count; i++)
                work->in[i] = &trial->tiles[hd_operand_tile(launch, i).id].block;
            work->lacks_room = !device->supports(device, launch->routine, hd_launch_dtype(launch));
            if (work->lacks_room || !hd_run_and_wait(device, work, error))
                return false;
            *seconds += work->end_s - work->start_s;
            trial->result = work->call.out[0];
            trial->result_block = work->out[0];
        }
    return true;
}

static bool run_stages(hd_trial *trial, bool of_inputs, hd_executor *gpu, double *seconds,
                       hd_error *error)
{
    hd_cpu_executor cpu = hd_cpu_executor_make(trial->machine, trial->numa);
    bool ok = true;
    *seconds = 0;
    for (size_t i = 0; ok && i < trial->program.stages.count; i++) {
        const hd_stage *stage = &trial->program.stages.items[i];
        if ((stage->kernel + 1 < trial->graph.kernels.count) == of_inputs)
            ok = run_stage(trial, stage, gpu ? gpu : &cpu.executor, seconds, error);
    }
    hd_cpu_executor_clear(&cpu);
    if (!ok)
        *seconds = 0;
    return ok || trial->dispatch.work.lacks_room;
}

bool hd_trial_run(hd_trial *trial, hd_executor *gpu, double *seconds, hd_error *error)
{
    return run_stages(trial, false, gpu, seconds, error);
}

bool hd_trial_init(hd_trial *trial, hd_machine *machine, hd_probe probe, heddle_dtype dtype,
                   int64_t size, hd_error *error)
{
    static const hd_settings defaults = {0};
    const hd_setup setup = {&defaults, UNCUT, .ranks = 1, .most_cores = 1};
    uint32_t order[MOST_KERNELS];
    trial->machine = machine;
    trial->numa = (uint32_t)hd_own_share(machine)->numa[0];
    if (!build(&trial->graph, probe, dtype, (double)size, error) ||
        !hd_graph_check(&trial->graph, order, error) ||
        !hd_tile_graph(&trial->graph, order, &setup, &trial->program, error))
        return false;
    const size_t count = trial->program.tile_bytes.count;
    trial->tiles = hd_zeroed_lines(count * sizeof *trial->tiles);
    if (!trial->tiles)
        return hd_out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        trial->tiles[i].block.bytes = trial->program.tile_bytes.items[i];
    double seconds = 0;
    return (hd_dispatch_reserve(&trial->dispatch, trial->program.most_tiles) ||
            hd_out_of_memory(error)) &&
           run_stages(trial, true, NULL, &seconds, error);
}

void hd_trial_clear(hd_trial *trial)
{
    for (size_t i = 0; trial->tiles && i < trial->program.tile_bytes.count; i++)
        hd_buffer_clear(trial->machine, &trial->tiles[i]);
    free(trial->tiles);
    hd_dispatch_clear(&trial->dispatch);
    hd_program_clear(&trial->program);
    hd_graph_clear(&trial->graph);
    *trial = (hd_trial){0};
}

void hd_buffer_clear(const hd_machine *machine, hd_buffer *buffer)
{
    hd_forget(machine, &buffer->block);
    if (buffer->block.host && !hd_buffer_is_small(buffer) && !buffer->borrowed)
        hd_pool_give(machine->pool, buffer->block.host, buffer->block.bytes, buffer->numa);
    buffer->block.host = NULL;
}
