#include "gpu/ops/elementwise_kernels.h"
#include "gpu/routines.h"
#include "ops/sweep.h"

/* The rows that one thread combines in turn. A reduction takes passes until one row is left. */
enum { ROWS_PER_THREAD = 16 };

static int64_t count_parts(int64_t rows)
{
    return HD_MAX(hd_ceil_div(rows, ROWS_PER_THREAD), 1);
}

static size_t bytes_of_parts(const hd_sweep *sweep, int64_t parts)
{
    return (size_t)(sweep->slabs * parts * sweep->columns) * (sweep->single ? 4 : 8);
}

static bool enqueue_as(void (*describe)(const hd_call *, hd_sweep *), const hd_gpu_call *on,
                       hd_error *error)
{
    hd_sweep_args args = {0};
    hd_sweep *sweep = &args.sweep;
    describe(on->call, sweep);
    void *const out = sweep->out;
    for (char *room = on->call->scratch;; room += bytes_of_parts(sweep, args.parts)) {
        args.parts = count_parts(sweep->rows);
        sweep->out = args.parts == 1 ? out : room;
        const int64_t items = sweep->slabs * args.parts * sweep->columns;
        if (!hd_gpu_lane_launch(on->lane, hd_sweep_kernel, &args, items, error))
            return false;
        if (args.parts == 1)
            return true;
        sweep->recipe = (hd_recipe){0};
        sweep->in[0] = (hd_operand){room, {1, {items}}, {1}};
        sweep->in_count = 1;
        sweep->rows = args.parts;
    }
}

static bool binary(hd_gpu_call *on, hd_error *error)
{
    return enqueue_as(hd_sweep_of_binary, on, error);
}

static bool map(hd_gpu_call *on, hd_error *error)
{
    return enqueue_as(hd_sweep_of_map, on, error);
}

static bool reduce(hd_gpu_call *on, hd_error *error)
{
    return enqueue_as(hd_sweep_of_reduction, on, error);
}

static bool size_passes(hd_gpu_call *on, hd_error *error)
{
    (void)error;
    hd_sweep sweep;
    hd_sweep_of_reduction(on->call, &sweep);
    on->scratch_bytes = 0;
    for (int64_t parts = count_parts(sweep.rows); parts > 1; parts = count_parts(parts))
        on->scratch_bytes += bytes_of_parts(&sweep, parts);
    return true;
}

bool hd_gpu_perform(const hd_gpu_routine *routine, hd_gpu_call *on, hd_error *error)
{
    const hd_call *whole = on->call, own = hd_before_epilogue(whole);
    on->call = &own;
    const bool ok = routine->enqueue(on, error);
    on->call = whole;
    return ok && (!whole->epilogue || on->again || enqueue_as(hd_sweep_of_epilogue, on, error));
}

const hd_gpu_routine hd_gpu_binary = {.name = "binary", .enqueue = binary};
const hd_gpu_routine hd_gpu_map = {.name = "map", .enqueue = map};
const hd_gpu_routine hd_gpu_reduce = {
    .name = "reduce", .enqueue = reduce, .size_scratch = size_passes};
