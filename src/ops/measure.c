/* The sizes of a matrix's rows and columns: each tile gives its own, and one chain folds them. */
#include "ops/measure.h"

#include "ops/condition.h"
#include "ops/family.h"
#include "ops/matrix.h"

/* Gives the row's largest magnitude, or NaN if an entry is not finite. */
HD_FORMULA double take_largest(bool single, const void *row, double *columns, int64_t length)
{
    double largest = 0, zero = 0;
#pragma omp simd reduction(max : largest) reduction(+ : zero)
    for (int64_t j = 0; j < length; j++) {
        const double size = fabs(hd_load(single, row, j)), before = columns[j];
        largest = size > largest ? size : largest;
        columns[j] = size > before ? size : before;
        zero += 0 * size;
    }
    return largest + zero;
}

HD_FORMULA double add_squares(bool single, const void *row, double *columns, int64_t length,
                              double row_factor, const double *column_factors)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t j = 0; j < length; j++) {
        const double entry = hd_load(single, row, j);
        const double across = entry * column_factors[j], down = entry * row_factor;
        sum += across * across;
        columns[j] += down * down;
    }
    return sum;
}

HD_VECTORISED static bool measure(const hd_call *call, hd_error *error)
{
    const hd_matrix a = hd_matrix_of(call->in);
    const int64_t *origin = call->in->origin;
    double *rows = call->out[0].data, *columns = call->out[1].data;
    hd_matrix_zero(hd_matrix_of(&call->out[1]));
    for (int64_t i = 0; i < a.rows; i++) {
        int64_t j = call->flags & HD_MEASURE_UPPER ? i : 0;
        const int64_t length = (call->flags & HD_MEASURE_LOWER ? i + 1 : a.columns) - j;
        const void *row = hd_matrix_at(a, i, j);
        if (call->flags & HD_MEASURE_SCALED) {
            const hd_matrix factors = hd_matrix_of(&call->in[1]);
            rows[i] = HD_FOR_DTYPE(a.dtype, add_squares, row, columns + j, length,
                                   hd_matrix_entry(factors, 0, origin[0] + i),
                                   hd_matrix_at(factors, 1, origin[1] + j));
            continue;
        }
        rows[i] = HD_FOR_DTYPE(a.dtype, take_largest, row, columns + j, length);
        if (hd_is_finite(rows[i]))
            continue;
        while (hd_is_finite(hd_matrix_entry(a, i, j)))
            j++;
        return hd_fail_not_finite(origin[0] + i, origin[1] + j, error);
    }
    return true;
}

const hd_routine hd_measure_routine = {
    .name = "measure", .cpu = measure, .streams = true, .can_be_timed = true};

/* The flags of "fold_sizes", beside HD_MEASURE_SCALED. */
enum { FIRST = 8, LAST = 16, ROOT = 32 };

/* The inputs are the results of "measure", in pairs. A line of zeros gets the factor 0. */
static bool fold_sizes(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_matrix all = hd_matrix_of(call->out);
    if (call->flags & FIRST)
        hd_matrix_zero(all);
    for (uint32_t i = 0; i < call->in_count; i++) {
        const double *part = call->in[i].data;
        double *sizes = hd_matrix_at(all, i % 2, call->in[i].origin[1]);
        for (int64_t j = 0; j < call->in[i].shape.dim[1]; j++)
            sizes[j] =
                call->flags & HD_MEASURE_SCALED ? sizes[j] + part[j] : HD_MAX(sizes[j], part[j]);
    }
    double *sizes = all.data;
    for (int64_t j = 0; call->flags & LAST && j < 2 * all.columns; j++)
        if (sizes[j] > 0)
            sizes[j] = 1 / fmax(call->flags & ROOT ? sqrt(sizes[j]) : sizes[j], DBL_MIN);
    return true;
}

static const hd_routine fold_routine = {.name = "fold_sizes", .cpu = fold_sizes};

typedef struct measuring {
    hd_grid a, earlier; /* the factors, or with no layout */
    uint32_t part;
    hd_grid rows, columns, factors;
} measuring;

static void measure_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const measuring *stage = params;
    const hd_layout *layout = stage->a.layout;
    const int64_t i = chain / layout->tiles.dim[1], j = chain % layout->tiles.dim[1];
    launch->routine = &hd_measure_routine;
    launch->flags = i == j ? stage->part : 0;
    launch->flops = 4 * hd_tile_area(layout, i, j);
    hd_launch_read(launch, hd_tile_2d(stage->a, i, j));
    if (stage->earlier.layout) {
        launch->flags |= HD_MEASURE_SCALED;
        hd_launch_read(launch, hd_tile_of(stage->earlier, 0));
    }
    hd_launch_write(launch, hd_tile_2d(stage->rows, j, i));
    hd_launch_write(launch, hd_tile_2d(stage->columns, i, j));
    if (stage->part)
        hd_launch_home(launch, layout, (hd_place){i, j});
    else
        launch->home_row = (uint32_t)j; /* where LU wants the tile */
}

static void fold_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const measuring *stage = params;
    const hd_shape *tiles = &stage->a.layout->tiles;
    const int64_t end = stage->part & HD_MEASURE_LOWER ? step + 1 : tiles->dim[1];
    const bool is_diagonal = stage->part == (HD_MEASURE_LOWER | HD_MEASURE_UPPER);
    launch->routine = &fold_routine;
    launch->steps = (uint32_t)tiles->dim[0];
    launch->flags = (step == 0 ? FIRST : 0U) | (step + 1 == launch->steps ? LAST : 0U) |
                    (stage->earlier.layout ? HD_MEASURE_SCALED | ROOT : 0U) |
                    (is_diagonal ? ROOT : 0U);
    for (int64_t j = stage->part & HD_MEASURE_UPPER ? step : 0; j < end; j++) {
        hd_launch_read(launch, hd_tile_2d(stage->rows, j, step));
        hd_launch_read(launch, hd_tile_2d(stage->columns, step, j));
    }
    hd_launch_write(launch, hd_tile_of(stage->factors, chain));
}

static bool add_pass(const hd_lowering *lowering, measuring stage, hd_grid *factors)
{
    const hd_layout *a = stage.a.layout;
    const int64_t longer = HD_MAX(a->shape.dim[0], a->shape.dim[1]);
    if (!hd_new_grid(lowering, &(hd_shape){2, {a->tiles.dim[1], a->shape.dim[0]}}, HEDDLE_F64,
                     &(hd_extents){{1, a->extent.of[0]}}, &stage.rows) ||
        !hd_new_grid(lowering, &(hd_shape){2, {a->tiles.dim[0], a->shape.dim[1]}}, HEDDLE_F64,
                     &(hd_extents){{1, a->extent.of[1]}}, &stage.columns) ||
        !hd_new_grid(lowering, &(hd_shape){2, {2, longer}}, HEDDLE_F64, &(hd_extents){{2, longer}},
                     &stage.factors))
        return false;
    *factors = stage.factors;
    return HD_ADD_STAGE(lowering, stage, .rule = measure_rule, .chains = a->tile_count,
                        .most_tiles = 2, .flags = HD_STAGE_ON_DEMAND) &&
           HD_ADD_STAGE(lowering, stage, .rule = fold_rule, .chains = 1,
                        .most_tiles = 2 * (uint32_t)a->tiles.dim[1], .flags = HD_STAGE_PLUMBING);
}

bool hd_find_scales(const hd_lowering *lowering, hd_grid a, uint32_t part, hd_scaling scaling,
                    hd_scales *scales)
{
    measuring stage = {.a = a, .part = part};
    if (!add_pass(lowering, stage, &stage.earlier))
        return false;
    *scales = (hd_scales){scaling, stage.earlier, stage.earlier};
    return (scaling != HD_SCALE_EITHER_WAY || add_pass(lowering, stage, &scales->second)) &&
           hd_wait_for(lowering, scales->second);
}
