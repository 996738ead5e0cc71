/* Triangular systems, by substitution. */
#include "ops/triangular.h"

#include "ops/family.h"
#include "ops/matrix.h"
#include "ops/product.h"
#include "ops/substitution.h"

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

const hd_routine hd_solve_triangle_routine = {
    .name = "solve_triangle", .cpu = solve_triangle, .can_be_timed = true};

typedef struct substitution {
    hd_grid t, b, x;
    uint32_t flags;
    hd_tile after;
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
    if (step == 0 && stage->after.layout)
        hd_launch_wait(launch, stage->after);
    hd_launch_write(launch, hd_tile_2d(stage->x, i, j));
    hd_launch_home(launch, layout, (hd_place){i, j});
}

bool hd_substitute(const hd_lowering *lowering, hd_grid t, uint32_t flags, hd_grid b, hd_tile after,
                   hd_grid *x)
{
    substitution stage = {.t = t, .flags = flags, .after = after};
    return hd_new_grid_like(lowering, b, x) && hd_as_matrix(lowering, b, true, &stage.b) &&
           hd_as_matrix(lowering, *x, true, &stage.x) &&
           HD_ADD_STAGE(lowering, stage, .rule = substitution_rule, .chains = b.layout->tile_count,
                        .most_tiles = 4);
}
