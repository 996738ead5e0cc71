/* Linear systems by substitution: solve_triangular, and solve, which factors its matrix first. */
#include "ops/triangular.h"

#include "ops/family.h"
#include "ops/matrix.h"
#include "ops/product.h"

/* Whether the system is lower triangular once T is transposed as the flags say. */
static bool runs_forward(uint32_t flags)
{
    return !(flags & HD_TRIANGLE_UPPER) == !(flags & HD_TRIANGLE_TRANS);
}

static bool solve_triangle(const hd_call *call, hd_error *error)
{
    const hd_matrix t = hd_matrix_of(call->in);
    for (int64_t row = 0; (call->flags & HD_TRIANGLE_CHECK) && row < t.rows; row++)
        if (hd_matrix_entry(t, row, row) == 0)
            return hd_fail_singular(call->in, row, error);
    /* X T = B is the transpose of a system with T on the left. */
    const bool right = call->flags & HD_TRIANGLE_RIGHT;
    const uint32_t flags = right ? call->flags ^ HD_TRIANGLE_TRANS : call->flags;
    hd_matrix_solve(hd_transposed_if(flags & HD_TRIANGLE_TRANS, t), runs_forward(flags),
                    hd_transposed_if(right, hd_matrix_of(call->out)));
    return true;
}

const hd_routine hd_solve_triangle_routine = {.name = "solve_triangle", .cpu = solve_triangle};

typedef struct substitution {
    hd_grid t, b, x;
    uint32_t flags;
} substitution;

/* The row of tiles that is solved after `count` others. */
static int64_t row_after(const substitution *stage, int64_t count)
{
    return runs_forward(stage->flags) ? count : stage->x.layout->tiles.dim[0] - 1 - count;
}

/* A tile of X starts as B's, loses a product for each row solved before it, and is then solved. */
static void substitution_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const substitution *stage = params;
    const hd_layout *layout = stage->x.layout;
    const int64_t solved = chain / layout->tiles.dim[1], j = chain % layout->tiles.dim[1];
    const int64_t i = row_after(stage, solved), k = row_after(stage, step);
    const bool transposed = stage->flags & HD_TRIANGLE_TRANS;
    launch->steps = (uint32_t)solved + 1;
    launch->flops = hd_tile_area(layout, i, j) * (double)hd_tile_length(layout, 0, k);
    hd_launch_read(launch, transposed ? hd_tile_2d(stage->t, k, i) : hd_tile_2d(stage->t, i, k));
    if (step < solved) {
        launch->routine = &hd_product_routine;
        launch->flags = HD_PRODUCT_SUBTRACT | (transposed ? HD_PRODUCT_TRANS_A : 0);
        launch->flops *= 2;
        hd_launch_read(launch, hd_tile_2d(stage->x, k, j));
    } else {
        launch->routine = &hd_solve_triangle_routine;
        launch->flags = stage->flags;
    }
    if (step == 0)
        hd_launch_start_from(launch, hd_tile_2d(stage->b, i, j));
    hd_launch_write(launch, hd_tile_2d(stage->x, i, j));
    hd_launch_home(launch, layout, (hd_place){i, j});
}

/* Solves T X = B, for a vector or a matrix B, into a new grid. */
static bool substitute(const hd_lowering *lowering, hd_grid t, uint32_t flags, hd_grid b,
                       hd_grid *x)
{
    substitution stage = {.t = t, .flags = flags};
    return hd_new_grid_like(lowering, b, x) && hd_as_matrix(lowering, b, true, &stage.b) &&
           hd_as_matrix(lowering, *x, true, &stage.x) &&
           HD_ADD_STAGE(lowering, stage, .rule = substitution_rule, .chains = b.layout->tile_count,
                        .most_tiles = 3);
}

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

static void need_system_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const hd_shape *b = &hd_lowered_input(lowering, 1)->shape;
    const int64_t tile = lowering->tile;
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

static bool lower_triangular(const hd_lowering *lowering)
{
    const hd_value *values = lowering->kernel->values;
    const uint32_t flags = HD_TRIANGLE_CHECK | (values[LOWER].integer ? 0U : HD_TRIANGLE_UPPER) |
                           (values[TRANS].integer ? HD_TRIANGLE_TRANS : 0U);
    return substitute(lowering, lowering->inputs[0], flags, lowering->inputs[1], lowering->results);
}

const hd_op hd_solve_triangular_op = {
    .signature = {"solve_triangular", "T, B", "the X with T X = B, for a triangular T", 2, 2,
                  HD_ATTRIBUTES(triangular_attributes), .infer = infer_triangular},
    .flops = substitution_flops,
    .needs = need_system_tiles,
    .lower = lower_triangular,
};

enum { ASSUME };
enum { GENERAL, SPD };

static const char *const assumptions[] = {[GENERAL] = "general", [SPD] = "spd", NULL};

static const hd_attribute solve_attributes[] = {
    [ASSUME] = {"assume", HD_CHOICE, .fallback = GENERAL, .choices = assumptions,
                .help = "spd for a symmetric positive definite A; general is not available yet"},
};

static bool infer_solve(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                        hd_error *error)
{
    if (!infer_system(graph, kernel, "A", results, error))
        return false;
    if (kernel->values[ASSUME].integer != SPD)
        return hd_invalid(error, "general systems cannot be solved yet; if A is symmetric positive "
                                 "definite, set \"assume\" to \"spd\"");
    return true;
}

static double solve_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    return hd_cholesky_op.flops(graph, kernel) + 2 * substitution_flops(graph, kernel);
}

static bool lower_solve(const hd_lowering *lowering)
{
    hd_grid factor, halfway;
    return hd_new_grid_like(lowering, lowering->inputs[0], &factor) &&
           hd_factor_cholesky(lowering, factor) &&
           substitute(lowering, factor, 0, lowering->inputs[1], &halfway) &&
           substitute(lowering, factor, HD_TRIANGLE_TRANS, halfway, lowering->results);
}

const hd_op hd_solve_op = {
    .signature = {"solve", "A, B", "the X with A X = B", 2, 2, HD_ATTRIBUTES(solve_attributes),
                  .infer = infer_solve},
    .flops = solve_flops,
    .needs = need_system_tiles,
    .lower = lower_solve,
};
