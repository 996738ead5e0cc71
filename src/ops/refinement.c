/* A large f64 system with few right-hand sides is factored in f32, which takes half the time, and
 * its solution is corrected from f64 residuals until it is as good as f64 allows. Each round is
 * guarded by the verdict of the one before, and the plain f64 solve by that of the last. */
#include "ops/refinement.h"

#include "ops/cholesky.h"
#include "ops/condition.h"
#include "ops/family.h"
#include "ops/matrix.h"
#include "ops/measure.h"
#include "ops/product.h"
#include "ops/triangular.h"

/* With fewer rows, or more right-hand sides, the rounds cost what f32 saves. */
enum { LEAST_ROWS = 1536, ROWS_PER_SIDE = 256, USUAL_ROUNDS = 3, MOST_ROUNDS = 10 };

typedef enum outcome { GOES_ON, CONVERGED, GAVE_UP } outcome;

/* How a round went: a vector of two f64. */
typedef struct progress {
    double backward_error, outcome;
} progress;

/* The worst over the columns, in the 2-norm, for the system scaled to a unit diagonal. */
static double backward_error(hd_matrix x, hd_matrix residual, const double *factors)
{
    double worst = 0;
    for (int64_t j = 0; j < x.columns; j++) {
        double x_squares = 0, residual_squares = 0;
        for (int64_t i = 0; i < x.rows; i++) {
            const double value = hd_matrix_entry(x, i, j) / factors[i];
            const double left = hd_matrix_entry(residual, i, j) * factors[i];
            x_squares += value * value;
            /* What is too small to be squared must not pass for zero. */
            residual_squares += left * left + (left != 0 ? DBL_MIN : 0);
        }
        if (!hd_is_finite(x_squares + residual_squares))
            return INFINITY;
        if (residual_squares > 0)
            worst = fmax(worst, sqrt(residual_squares / x_squares));
    }
    return worst;
}

/* The flags are the round's number. The inputs are X, its residual, the scales, and the progress
 * before; or in the first round whether f32 found the matrix regular. */
static bool assess(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_matrix x = hd_matrix_of(&call->in[0]);
    const double now = backward_error(x, hd_matrix_of(&call->in[1]), call->in[2].data);
    const bool is_first = call->flags == 0;
    const double before = is_first ? INFINITY : ((progress *)call->in[3].data)->backward_error;
    const bool has_stalled = !(now < before / 4) || call->flags + 1 == MOST_ROUNDS;
    /* The residual's own rounding grows with the length of a scaled row, at most to this. */
    const double enough = 2 * DBL_EPSILON * (has_stalled ? sqrt((double)x.rows) : 1);
    outcome result = now <= enough ? CONVERGED : has_stalled ? GAVE_UP : GOES_ON;
    if (is_first && *(float *)call->in[3].data == 0)
        result = GAVE_UP;
    *(progress *)call->out->data = (progress){now, result};
    return true;
}

static const hd_routine assess_routine = {.name = "assess_round", .cpu = assess};

static bool has_outcome(const hd_call *call, hd_error *error)
{
    (void)error;
    const progress *state = call->in->data;
    *(float *)call->out->data = state->outcome == call->flags ? 1.0F : 0.0F;
    return true;
}

static const hd_routine outcome_routine = {.name = "has_outcome", .cpu = has_outcome};

static bool decide(const hd_lowering *lowering, hd_tile state, outcome wanted, bool is_likely,
                   uint32_t *guard)
{
    hd_tile verdict;
    if (!hd_add_small_launch(
            lowering,
            &(hd_small_launch){&outcome_routine, wanted,
                               HD_STAGE_DECIDES | (is_likely ? HD_STAGE_LIKELY : 0U),
                               .dtype = HEDDLE_F32, .reads = {state}},
            &verdict))
        return false;
    *guard = verdict.id;
    return true;
}

/* The f32 in[0], plus in[1] if there is one. */
static bool correct(const hd_call *call, hd_error *error)
{
    (void)error;
    const float *correction = call->in[0].data;
    double *x = call->out->data;
    for (int64_t i = 0; i < hd_shape_size(&call->out->shape); i++)
        x[i] = correction[i] + (call->in_count > 1 ? ((const double *)call->in[1].data)[i] : 0);
    return true;
}

static const hd_routine correct_routine = {.name = "correct", .cpu = correct, .streams = true};

typedef struct refining {
    hd_grid a, b;
    hd_grid correction, earlier, x, residual;
} refining;

static void correct_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const refining *round = params;
    launch->routine = &correct_routine;
    hd_launch_read(launch, hd_tile_of(round->correction, chain));
    if (round->earlier.layout)
        hd_launch_read(launch, hd_tile_of(round->earlier, chain));
    hd_launch_write(launch, hd_tile_of(round->x, chain));
}

/* From the tiles that the factorisation reads, so that the others need not be kept. The diagonal
 * one comes first: it tends to cancel most of B, which the other terms would be rounded to. */
static void residual_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const refining *round = params;
    const hd_layout *layout = round->x.layout;
    const int64_t i = chain / layout->tiles.dim[1], j = chain % layout->tiles.dim[1];
    const int64_t k = (i + step) % layout->tiles.dim[0];
    launch->routine = &hd_product_routine;
    launch->flags = HD_PRODUCT_SUBTRACT | (k > i ? HD_PRODUCT_TRANS_A : 0);
    launch->steps = (uint32_t)layout->tiles.dim[0];
    launch->flops = 2 * hd_tile_area(layout, i, j) * (double)hd_tile_length(layout, 0, k);
    hd_launch_read(launch, hd_tile_2d(round->a, HD_MAX(i, k), HD_MIN(i, k)));
    hd_launch_read(launch, hd_tile_2d(round->x, k, j));
    if (step == 0)
        hd_launch_start_from(launch, hd_tile_2d(round->b, i, j));
    hd_launch_write(launch, hd_tile_2d(round->residual, i, j));
}

/* Moves `round` on from its x and residual to the next ones. */
static bool add_round(const hd_lowering *lowering, const hd_factors *factors, refining *round)
{
    const hd_layout *layout = round->b.layout;
    hd_grid narrow;
    round->earlier = round->x;
    return hd_retile(lowering, round->residual, &layout->extent, HEDDLE_F32, &narrow) &&
           hd_apply_inverse(lowering, factors, narrow, (hd_tile){0}, &round->correction) &&
           hd_new_grid_like(lowering, round->b, &round->x) &&
           hd_new_grid_like(lowering, round->b, &round->residual) &&
           HD_ADD_STAGE(lowering, *round, .rule = correct_rule, .chains = layout->tile_count,
                        .most_tiles = 2, .flags = HD_STAGE_PLUMBING) &&
           HD_ADD_STAGE(lowering, *round, .rule = residual_rule, .chains = layout->tile_count,
                        .most_tiles = 3);
}

/* Versions of an array, of which the last that its guard lets through counts. */
typedef struct versions {
    uint32_t count;
    hd_grid grids[MOST_ROUNDS + 1], latest;
    uint32_t guards[MOST_ROUNDS + 1];
} versions;

static void add_version(versions *list, hd_grid grid, uint32_t guard)
{
    list->grids[list->count] = grid;
    list->guards[list->count++] = guard;
}

static void latest_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const versions *list = params;
    launch->routine = &hd_copy_routine;
    launch->steps = list->count;
    launch->guard = list->guards[step];
    hd_launch_read(launch, hd_tile_of(list->grids[step], chain));
    hd_launch_write(launch, hd_tile_of(list->latest, chain));
}

static bool pick_latest(const hd_lowering *lowering, versions *list, hd_grid latest)
{
    list->latest = latest;
    hd_only_if(lowering, HD_NONE);
    return HD_ADD_STAGE(lowering, *list, .rule = latest_rule, .chains = latest.layout->tile_count,
                        .most_tiles = 1, .flags = HD_STAGE_PLUMBING);
}

/* Adds each round's solution to the list, and gives the verdict that none will do. */
static bool refine(const hd_lowering *lowering, const hd_factors *factors, const hd_scales *scales,
                   refining round, versions *solutions, uint32_t *gave_up)
{
    versions states = {0};
    hd_small_launch assessing = {&assess_routine, .shape = {1, {2}}, .dtype = HEDDLE_F64};
    hd_tile state;
    uint32_t guard = HD_NONE;
    if (!hd_ask_if_regular(lowering, factors, scales, &state))
        return false;
    assessing.reads[2] = hd_tile_of(scales->first, 0);
    for (; assessing.flags < MOST_ROUNDS; assessing.flags++) {
        assessing.reads[3] = state;
        if (!add_round(lowering, factors, &round) ||
            !hd_as_one_tile(lowering, round.x, &assessing.reads[0]) ||
            !hd_as_one_tile(lowering, round.residual, &assessing.reads[1]) ||
            !hd_add_small_launch(lowering, &assessing, &state))
            return false;
        add_version(solutions, round.x, guard);
        add_version(&states, (hd_grid){state.layout, state.id}, guard);
        if (!decide(lowering, state, GOES_ON, assessing.flags + 1 < USUAL_ROUNDS, &guard))
            return false;
        hd_only_if(lowering, guard);
    }
    hd_grid last;
    return hd_new_grid_like(lowering, states.grids[0], &last) &&
           pick_latest(lowering, &states, last) &&
           decide(lowering, hd_tile_of(last, 0), GAVE_UP, false, gave_up);
}

static bool factorise(const hd_lowering *lowering, hd_grid a, uint32_t flags, hd_factors *factors)
{
    hd_grid l;
    if (!hd_new_grid_like(lowering, a, &l))
        return false;
    *factors = (hd_factors){.triangles = {{l, 0}, {l, HD_TRIANGLE_TRANS}}};
    return hd_factor_cholesky(lowering, a, flags, l);
}

static bool solve_plainly(const hd_lowering *lowering, hd_grid a, const hd_scales *scales,
                          hd_grid b, hd_grid *x)
{
    hd_factors factors;
    return factorise(lowering, a, 0, &factors) &&
           hd_solve_if_regular(lowering, &factors, scales, b, x);
}

static bool solve_in_two_precisions(const hd_lowering *lowering, hd_grid a, const hd_scales *scales,
                                    hd_grid b, hd_grid x)
{
    versions solutions = {0};
    hd_factors factors;
    hd_grid narrow, plain;
    uint32_t gave_up = HD_NONE;
    if (!hd_retile(lowering, a, &a.layout->extent, HEDDLE_F32, &narrow) ||
        !factorise(lowering, narrow, HD_CHOLESKY_NEVER_FAILS, &factors) ||
        !refine(lowering, &factors, scales, (refining){a, b, .residual = b}, &solutions, &gave_up))
        return false;
    hd_only_if(lowering, gave_up);
    if (!solve_plainly(lowering, a, scales, b, &plain))
        return false;
    add_version(&solutions, plain, gave_up);
    return pick_latest(lowering, &solutions, x);
}

bool hd_solve_definite(const hd_lowering *lowering, hd_grid a, hd_grid b, hd_grid *x)
{
    const int64_t n = a.layout->shape.dim[0];
    hd_scales scales;
    hd_grid sides, solution;
    if (!hd_find_scales(lowering, a, HD_MEASURE_LOWER | HD_MEASURE_UPPER, HD_SCALE_DIAGONAL,
                        &scales) ||
        !hd_as_matrix(lowering, b, true, &sides))
        return false;
    if (a.layout->dtype != HEDDLE_F64 || n < LEAST_ROWS ||
        sides.layout->shape.dim[1] > n / ROWS_PER_SIDE)
        return solve_plainly(lowering, a, &scales, b, x);
    return hd_new_grid_like(lowering, b, x) && hd_as_matrix(lowering, *x, true, &solution) &&
           solve_in_two_precisions(lowering, a, &scales, sides, solution);
}
