#include "run/audition.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/pages.h"
#include "base/thread.h"
#include "ops/blas_library.h"
#include "ops/matrix.h"
#include "run/trial.h"

#define BUDGET_SECONDS 1.0
/* A longer launch is nearly all gemm, which the calibration knows. */
#define LONGEST_SECONDS 0.15
/* Launches of a kind are timed for about this long, within these counts. */
#define KIND_SECONDS 20e-3
enum { FEW_SAMPLES = 3, MANY_SAMPLES = 8, MOST_DRAWS = 256 };
/* More than a core's share of the last cache, and room for a product of the largest usual tiles. */
enum { MOST_RING_BYTES = 32 << 20 };

/* One thread's. All do the same, since cores that work together are slower than one alone. */
typedef struct audition {
    hd_machine machine; /* with no GPUs, and a pool of its own for scratch */
    const hd_program *program;
    const hd_rates *rates;
    double deadline_s;
    uint32_t index;
    pthread_t thread;
    hd_predictor *timed;
    hd_cpu_executor cpu;
    hd_dispatch dispatch;
    hd_buffer *tiles; /* for the launch's inputs and then its outputs */
    /* Tiles take turns in it, so that they have left the caches about as far as the job's would. */
    char *ring;
    size_t ring_bytes, turn;
} audition;

/* Positive numbers, whether they are read as f32 or as f64. */
HD_VECTORISED static void make_up(void *memory, size_t bytes)
{
    uint32_t *words = memory;
#pragma omp simd
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = 0x3f000000 | (uint32_t)(hd_random_bits(0, i) >> 41);
}

static void weigh_diagonal(const hd_view *tile)
{
    if (tile->shape.ndim != 2 || hd_dtype_is_narrow(tile->dtype))
        return;
    const hd_matrix m = hd_matrix_of(tile);
    const int64_t length = HD_MIN(m.rows, m.columns);
    for (int64_t i = 0; i < length; i++)
        hd_store(m.dtype == HEDDLE_F32, hd_matrix_at(m, i, i), 0, (double)length);
}

static size_t room_for(const hd_launch *launch, uint32_t operand)
{
    return hd_round_up(hd_tile_bytes(hd_operand_tile(launch, operand)), HD_CACHE_LINE);
}

static size_t room_for_all(const hd_launch *launch)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < hd_launch_input_count(launch) + launch->write_count; i++)
        bytes += room_for(launch, i);
    return bytes;
}

static void lay_out_tiles(audition *a, char *memory)
{
    const hd_work *work = &a->dispatch.work;
    for (uint32_t i = 0; i < work->call.in_count + work->call.out_count; i++) {
        a->tiles[i].block.host = work->call.in[i].data = memory;
        work->in[i] = &a->tiles[i].block;
        weigh_diagonal(&work->call.in[i]);
        memory += room_for(&a->dispatch.launch, i);
    }
}

static bool is_wanted(const audition *a, const hd_stage *stage, hd_cost *cost)
{
    const hd_launch *launch = &a->dispatch.launch;
    if (!launch->routine->can_be_timed || launch->cores > 1 || launch->guard != HD_NONE ||
        !hd_classify_timed(a->timed, a->program, stage, launch, a->rates, cost))
        return false;
    const uint32_t samples = hd_predictor_samples(a->timed, cost, 0);
    const double seconds = hd_predict(a->timed, cost, 0);
    return seconds < LONGEST_SECONDS && samples < MANY_SAMPLES &&
           (samples < FEW_SAMPLES || samples * seconds < KIND_SECONDS) &&
           HD_MAX(room_for_all(launch), launch->scratch_bytes) <= a->ring_bytes;
}

/* A launch that fails leaves its kind to the model. */
static void try_launch(audition *a, const hd_stage *stage, uint32_t chain, uint32_t step)
{
    hd_work *work = &a->dispatch.work;
    hd_cost cost;
    hd_trial_describe(&a->dispatch, stage, chain, step);
    if (!is_wanted(a, stage, &cost))
        return;
    /* In a run, it mostly takes over the memory of the tile that it starts from. */
    work->preload = HD_NONE;
    const size_t bytes = room_for_all(&a->dispatch.launch);
    a->turn = a->turn + bytes > a->ring_bytes ? 0 : a->turn;
    lay_out_tiles(a, a->ring + a->turn);
    if (hd_run_and_wait(&a->cpu.executor, work, &(hd_error){0}))
        hd_predictor_learn(a->timed, &cost, 0, work->end_s - work->start_s);
    make_up(a->ring + a->turn, bytes);
    a->turn += bytes;
}

static void try_stage(audition *a, const hd_stage *stage)
{
    const uint64_t draws = HD_MIN((uint64_t)MANY_SAMPLES * stage->chain_count, MOST_DRAWS);
    for (uint64_t draw = 0; draw < draws && hd_now() < a->deadline_s; draw++) {
        const uint64_t bits = hd_random_bits(0, draw);
        const uint32_t chain = (uint32_t)bits % stage->chain_count;
        hd_stage_describe(stage, chain, 0, &a->dispatch.launch);
        if (a->dispatch.launch.routine->ignores_inputs)
            return;
        try_launch(a, stage, chain, (uint32_t)(bits >> 32) % a->dispatch.launch.steps);
    }
}

static void *try_program(void *argument)
{
    audition *a = argument;
    const hd_share *share = hd_own_share(&a->machine);
    const hd_program *program = a->program;
    hd_topology_bind(a->machine.topology, share->cpus[a->index]);
    a->cpu = hd_cpu_executor_make(&a->machine, 0);
    a->machine.pool = hd_pool_create(1, share->memory / share->thread_count);
    a->timed = hd_predictor_create(1);
    a->tiles = hd_zeroed_lines((2 * (size_t)program->most_tiles + 1) * sizeof *a->tiles);
    a->ring_bytes =
        HD_MIN(HD_MIN(hd_round_up(program->total_bytes + 1, HD_HUGE_PAGE), MOST_RING_BYTES),
               share->memory / 2 / share->thread_count);
    if ((a->ring = hd_huge_alloc(a->ring_bytes)))
        make_up(a->ring, a->ring_bytes);
    const bool ok = a->ring && a->machine.pool && a->timed && a->tiles &&
                    hd_dispatch_reserve(&a->dispatch, program->most_tiles);
    for (size_t i = 0; ok && i < program->stages.count && hd_now() < a->deadline_s; i++)
        try_stage(a, &program->stages.items[i]);
    hd_dispatch_clear(&a->dispatch);
    hd_cpu_executor_clear(&a->cpu);
    hd_pool_destroy(a->machine.pool);
    free(a->ring);
    free(a->tiles);
    return NULL;
}

hd_predictor *hd_audition(const hd_machine *machine, const hd_program *program,
                          const hd_rates *rates)
{
    const size_t threads = hd_own_share(machine)->thread_count;
    audition *all = calloc(threads, sizeof *all);
    const double deadline_s = hd_now() + BUDGET_SECONDS;
    uint32_t started = 0;
    hd_blas_hold();
    for (; all && started < threads; started++) {
        all[started] = (audition){
            {.rank = machine->rank, .topology = machine->topology, .shares = machine->shares},
            program,
            rates,
            deadline_s,
            .index = started};
        if (hd_thread_start(&all[started].thread, try_program, &all[started]) != 0)
            break;
    }
    for (uint32_t i = 0; i < started; i++) {
        pthread_join(all[i].thread, NULL);
        if (i > 0)
            hd_predictor_destroy(all[i].timed);
    }
    hd_blas_release();
    hd_predictor *timed = started ? all->timed : NULL;
    free(all);
    return timed;
}
