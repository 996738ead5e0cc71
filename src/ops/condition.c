#include "ops/condition.h"

#include "ops/family.h"
#include "ops/lu.h"
#include "ops/matrix.h"
#include "ops/substitution.h"

/* With this many, one estimate in 2,000 is eight times too low. */
enum { PROBES = 4 };
enum { ROWS, COLUMNS };
/* Flags of the probes' routines, beside the scaling. TURNED: the measured matrix is transposed. */
enum { SCALING = 3, ONLY_ANSWERS = 4, TURNED = 8 };

typedef struct small_stage {
    hd_small_launch launch;
    hd_grid written;
} small_stage;

static void small_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const small_stage *stage = params;
    const hd_tile *reads = stage->launch.reads;
    launch->routine = stage->launch.routine;
    launch->flags = stage->launch.flags;
    for (size_t i = 0; i < HD_COUNT(stage->launch.reads) && reads[i].layout; i++)
        hd_launch_read(launch, reads[i]);
    hd_launch_write(launch, hd_tile_of(stage->written, chain));
}

static hd_extents whole(const hd_shape *shape)
{
    return (hd_extents){{shape->dim[0], shape->dim[1]}};
}

bool hd_add_small_launch(const hd_lowering *lowering, const hd_small_launch *small,
                         hd_tile *written)
{
    small_stage stage = {.launch = *small};
    const hd_extents extents = whole(&small->shape);
    if (!hd_new_grid(lowering, &small->shape, small->dtype, &extents, &stage.written))
        return false;
    *written = hd_tile_of(stage.written, 0);
    return HD_ADD_STAGE(lowering, stage, .rule = small_rule, .chains = 1,
                        .most_tiles = HD_COUNT(small->reads),
                        .flags = HD_STAGE_PLUMBING | small->stage_flags);
}

bool hd_as_one_tile(const hd_lowering *lowering, hd_grid grid, hd_tile *tile)
{
    const hd_extents extents = whole(&grid.layout->shape);
    if (!hd_retile(lowering, grid, &extents, grid.layout->dtype, &grid))
        return false;
    *tile = hd_tile_of(grid, 0);
    return true;
}

bool hd_apply_inverse(const hd_lowering *lowering, const hd_factors *factors, hd_grid b,
                      hd_tile after, hd_grid *x)
{
    const int last = factors->triangles[1].grid.layout ? 1 : 0;
    *x = b;
    if (factors->order.layout && !hd_permute_rows(lowering, factors->order, b, x))
        return false;
    for (int i = 0; i <= last; i++)
        if (!hd_substitute(lowering, factors->triangles[i].grid, factors->triangles[i].flags, *x,
                           i == last ? after : (hd_tile){0}, x))
            return false;
    return true;
}

/* The factor of a row or column for a probe: the first PROBES have the columns scaled first. */
static double factor_for(const hd_call *call, int64_t probe, int side, int64_t index)
{
    if ((call->flags & SCALING) == HD_SCALE_COLUMNS && side == ROWS)
        return 1;
    const bool is_first = (probe < PROBES) == (side == COLUMNS);
    return hd_matrix_entry(hd_matrix_of(&call->in[is_first ? 0 : 1]),
                           call->flags & TURNED ? 1 - side : side, index);
}

static bool make_probes(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_matrix b = hd_matrix_of(call->out);
    for (int64_t i = 0; i < b.rows; i++) {
        const int64_t row = call->out->origin[0] + i;
        for (int64_t probe = 0; probe < b.columns; probe++)
            hd_store(b.dtype == HEDDLE_F32, hd_matrix_at(b, i, probe), 0,
                     hd_normal(0x70726f6265, (uint64_t)(row * b.columns + probe)) /
                         factor_for(call, probe, ROWS, row));
    }
    return true;
}

static const hd_routine probe_routine = {.name = "make_probes", .cpu = make_probes};

/* Rounding moves a singular matrix by a few units. f64 can afford a wider margin, which the sums
 * behind a Gram matrix may need. */
static double least_distance(heddle_dtype dtype, int64_t n)
{
    return (16 + sqrt((double)n) / 4) * (dtype == HEDDLE_F32 ? FLT_EPSILON : 4 * DBL_EPSILON);
}

static bool judge_probes(const hd_call *call, hd_error *error)
{
    const hd_matrix x = hd_matrix_of(&call->in[2]);
    bool is_regular = false;
    for (int64_t first = 0; first < x.columns; first += PROBES) {
        double squares = 0;
        for (int64_t i = 0; i < x.rows; i++)
            for (int64_t probe = first; probe < first + PROBES; probe++) {
                const double scaled =
                    hd_matrix_entry(x, i, probe) / factor_for(call, probe, COLUMNS, i);
                squares += scaled * scaled;
            }
        is_regular |= sqrt(squares / PROBES) * least_distance(x.dtype, x.rows) < 1;
    }
    *(float *)call->out->data = is_regular;
    if (is_regular || call->flags & ONLY_ANSWERS)
        return true;
    if (call->flags == HD_SCALE_COLUMNS)
        return hd_fail(error, "X is rank-deficient to working precision, so the system is "
                              "singular: some column is a combination of the others");
    return hd_fail(error,
                   "the matrix is singular to working precision (%s), also with its rows and "
                   "columns scaled",
                   hd_dtype_names[x.dtype]);
}

static const hd_routine judge_routine = {.name = "judge_probes", .cpu = judge_probes};

typedef struct probe_stage {
    hd_scales scales;
    uint32_t flags;
    hd_grid probes;
} probe_stage;

static void probe_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const probe_stage *stage = params;
    launch->routine = &probe_routine;
    launch->flags = stage->flags;
    hd_launch_read(launch, hd_tile_of(stage->scales.first, 0));
    hd_launch_read(launch, hd_tile_of(stage->scales.second, 0));
    hd_launch_write(launch, hd_tile_of(stage->probes, chain));
}

static bool judge(const hd_lowering *lowering, const hd_factors *factors, const hd_scales *scales,
                  uint32_t flags, hd_tile *answer)
{
    const hd_layout *triangle = factors->triangles[0].grid.layout;
    const int64_t count = scales->scaling == HD_SCALE_EITHER_WAY ? 2 * PROBES : PROBES;
    flags |= scales->scaling | (factors->triangles[0].flags & HD_TRIANGLE_TRANS ? TURNED : 0U);
    probe_stage stage = {*scales, .flags = flags};
    hd_small_launch judging = {
        &judge_routine, flags, .dtype = HEDDLE_F32,
        .reads = {hd_tile_of(scales->first, 0), hd_tile_of(scales->second, 0)}};
    hd_grid x;
    return hd_new_grid(lowering, &(hd_shape){2, {triangle->shape.dim[0], count}}, triangle->dtype,
                       &(hd_extents){{triangle->extent.of[0], count}}, &stage.probes) &&
           HD_ADD_STAGE(lowering, stage, .rule = probe_rule,
                        .chains = stage.probes.layout->tile_count, .most_tiles = 2,
                        .flags = HD_STAGE_PLUMBING) &&
           hd_apply_inverse(lowering, factors, stage.probes, (hd_tile){0}, &x) &&
           hd_as_one_tile(lowering, x, &judging.reads[2]) &&
           hd_add_small_launch(lowering, &judging, answer);
}

bool hd_solve_if_regular(const hd_lowering *lowering, const hd_factors *factors,
                         const hd_scales *scales, hd_grid b, hd_grid *x)
{
    hd_tile passed;
    return judge(lowering, factors, scales, 0, &passed) &&
           hd_apply_inverse(lowering, factors, b, passed, x);
}

bool hd_ask_if_regular(const hd_lowering *lowering, const hd_factors *factors,
                       const hd_scales *scales, hd_tile *answer)
{
    return judge(lowering, factors, scales, ONLY_ANSWERS, answer);
}
