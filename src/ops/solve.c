/* Square systems: solve_triangular, and solve, which factors its matrix first. */
#include "ops/condition.h"
#include "ops/factors.h"
#include "ops/lu.h"
#include "ops/measure.h"
#include "ops/refinement.h"
#include "ops/triangular.h"

static bool infer_system(const hd_graph *graph, const hd_kernel *kernel, const char *name,
                         hd_array *result, hd_error *error)
{
    const hd_array *matrix = hd_input(graph, kernel, 0);
    const hd_shape *b = &hd_input(graph, kernel, 1)->shape;
    if (!hd_require_square(matrix, name, error))
        return false;
    if (b->ndim < 1 || b->ndim > 2 || b->dim[0] != matrix->shape.dim[0])
        return hd_invalid(error,
                          "B must be a vector or a matrix with as many rows as %s, but their "
                          "shapes are %s and %s",
                          name, hd_shape_text(b).text, hd_shape_text(&matrix->shape).text);
    result->shape = *b;
    result->dtype = hd_wide_dtype(graph, kernel);
    return true;
}

static double substitution_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    const hd_shape *b = &hd_input(graph, kernel, 1)->shape;
    return (double)b->dim[0] * (double)hd_shape_size(b);
}

static void need_system_tiles(const hd_lowering *lowering, int64_t tile, hd_need *needs)
{
    const hd_shape *b = &hd_lowered_input(lowering, 1)->shape;
    needs[0] = hd_need_tiles(lowering, tile, tile);
    needs[1] = hd_need_tiles(lowering, tile, b->ndim == 2 ? hd_default_extents(b, tile).of[1] : 1);
}

enum { LOWER, TRANS };

static const hd_attribute triangular_attributes[] = {
    [LOWER] = {"lower", HD_FLAG, .fallback = true,
               .help = "read the lower triangle of T, not the upper"},
    [TRANS] = {"trans", HD_FLAG, .help = "solve with the transpose of that triangle"},
};

static bool infer_triangular(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                             hd_error *error)
{
    return infer_system(graph, kernel, "T", results, error);
}

static void need_triangular_tiles(const hd_lowering *lowering, hd_need *needs)
{
    need_system_tiles(lowering, lowering->tile, needs);
}

static bool lower_triangular(const hd_lowering *lowering)
{
    const hd_value *values = lowering->kernel->values;
    const uint32_t flags = HD_TRIANGLE_CHECK | (values[LOWER].integer ? 0U : HD_TRIANGLE_UPPER) |
                           (values[TRANS].integer ? HD_TRIANGLE_TRANS : 0U);
    const hd_factors t = {.triangles = {{lowering->inputs[0], flags}}};
    hd_scales scales;
    return hd_find_scales(lowering, lowering->inputs[0],
                          values[LOWER].integer ? HD_MEASURE_LOWER : HD_MEASURE_UPPER,
                          HD_SCALE_EITHER_WAY, &scales) &&
           hd_solve_if_regular(lowering, &t, &scales, lowering->inputs[1], lowering->results);
}

const hd_op hd_solve_triangular_op = {
    .signature = {"solve_triangular", "T, B", "the X with T X = B, for a triangular T", 2, 2,
                  HD_ATTRIBUTES(triangular_attributes), .infer = infer_triangular},
    .flops = substitution_flops,
    .needs = need_triangular_tiles,
    .lower = lower_triangular,
};

enum { ASSUME };
enum { GENERAL, SPD };

static const char *const assumptions[] = {[GENERAL] = "general", [SPD] = "spd", NULL};

static const hd_attribute solve_attributes[] = {
    [ASSUME] = {"assume", HD_CHOICE, .fallback = GENERAL, .choices = assumptions,
                .help = "spd for a symmetric positive definite A, which is faster"},
};

static bool infer_solve(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                        hd_error *error)
{
    return infer_system(graph, kernel, "A", results, error);
}

static bool is_definite(const hd_kernel *kernel)
{
    return kernel->values[ASSUME].integer == SPD;
}

static double solve_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    return (is_definite(kernel) ? hd_cholesky_op : hd_lu_op).flops(graph, kernel) +
           2 * substitution_flops(graph, kernel);
}

static void need_solve_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const int64_t lu_edge = hd_lu_edge(&hd_lowered_input(lowering, 0)->shape, lowering->tile);
    need_system_tiles(lowering, is_definite(lowering->kernel) ? lowering->tile : lu_edge, needs);
}

static bool lower_solve(const hd_lowering *lowering)
{
    const hd_grid a = lowering->inputs[0], b = lowering->inputs[1];
    if (is_definite(lowering->kernel))
        return hd_require_symmetry(lowering) &&
               hd_solve_definite(lowering, a, b, lowering->results);
    hd_scales scales;
    hd_lu lu;
    return hd_find_scales(lowering, a, 0, HD_SCALE_EITHER_WAY, &scales) &&
           hd_factor_lu(lowering, a, &lu) &&
           hd_solve_if_regular(lowering,
                               &(hd_factors){lu.order, {{lu.l, 0}, {lu.u, HD_TRIANGLE_UPPER}}},
                               &scales, b, lowering->results);
}

const hd_op hd_solve_op = {
    .signature = {"solve", "A, B", "the X with A X = B", 2, 2, HD_ATTRIBUTES(solve_attributes),
                  .infer = infer_solve},
    .flops = solve_flops,
    .needs = need_solve_tiles,
    .lower = lower_solve,
};
