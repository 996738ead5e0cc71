/* LU with partial pivoting. Each round factors a column of tiles in one launch, gathers the pivot
 * rows into U, and updates each tile of the rest by itself, into that tile's next version. So the
 * next panel starts as soon as its own column is up to date.
 *
 * Rows move between all the tiles of a column, which therefore share a home. */
#include "ops/lu.h"

#include "ops/condition.h"
#include "ops/factors.h"
#include "ops/pivoting.h"

/* The versions of the tiles grow with the cube of this. */
enum { MOST_ROUNDS = 128 };

int64_t hd_lu_edge(const hd_shape *shape, int64_t tile)
{
    /* Nodes share the work by columns, so there must be more of those. */
    const int64_t edge = HD_MIN(tile, HD_MAX(tile / 2, 256));
    return HD_MAX(edge, hd_ceil_div(HD_MIN(shape->dim[0], shape->dim[1]), MOST_ROUNDS));
}

static void live_with_column(hd_launch *launch, int64_t column)
{
    launch->home_row = (uint32_t)column;
    launch->clings = true;
}

/* Has the launch gather from column j of `from`, from row `first` of its tiles on. */
static void gather(hd_grid order, hd_grid from, hd_place first, int64_t end, hd_launch *launch)
{
    launch->routine = &hd_gather_rows_routine;
    launch->flags = (uint32_t)(end - first.row);
    hd_launch_read(launch, hd_tile_of(order, 0));
    for (int64_t i = first.row; i < end; i++)
        hd_launch_read(launch, hd_tile_2d(from, i, first.column));
}

typedef struct permuting {
    hd_grid order, from, to;
    hd_place first; /* the tiles above it and to its left are left out */
    int64_t columns;
} permuting;

static void permute_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const permuting *stage = params;
    const hd_shape *tiles = &stage->to.layout->tiles;
    const int64_t j = stage->first.column + chain % stage->columns;
    gather(stage->order, stage->from, (hd_place){stage->first.row, j}, tiles->dim[0], launch);
    hd_launch_write(launch, hd_tile_2d(stage->to, stage->first.row + chain / stage->columns, j));
    if (tiles->dim[1] > 1)
        live_with_column(launch, j);
}

static bool permute(const hd_lowering *lowering, permuting stage)
{
    const int64_t rows = stage.to.layout->tiles.dim[0] - stage.first.row;
    return HD_ADD_STAGE(lowering, stage, .rule = permute_rule, .chains = rows * stage.columns,
                        .most_tiles = (uint32_t)rows + 1);
}

bool hd_permute_rows(const hd_lowering *lowering, hd_grid order, hd_grid b, hd_grid *permuted)
{
    permuting stage = {.order = order};
    if (!hd_new_grid_like(lowering, b, permuted) || !hd_as_matrix(lowering, b, true, &stage.from) ||
        !hd_as_matrix(lowering, *permuted, true, &stage.to))
        return false;
    stage.columns = stage.to.layout->tiles.dim[1];
    return permute(lowering, stage);
}

typedef struct lu_round {
    int64_t k;
    hd_grid before, after; /* versions of the matrix */
    hd_grid l, u, order;   /* L's rows are in the order that this round leaves */
} lu_round;

static void panel_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const lu_round *round = params;
    const hd_layout *layout = round->before.layout;
    const int64_t k = round->k;
    const hd_shape panel = {
        2, {layout->shape.dim[0] - k * layout->extent.of[0], hd_tile_length(layout, 1, k)}};
    launch->routine = &hd_lu_panel_routine;
    launch->flops = 2 * hd_elimination_flops(&panel); /* at half the speed of a product */
    launch->scratch_bytes = hd_panel_bytes(panel.dim[0], panel.dim[1], layout->dtype) +
                            hd_round_up((uint64_t)panel.dim[1] * sizeof(int) + 1, 256);
    live_with_column(launch, k);
    hd_launch_write(launch, hd_tile_2d(round->u, k, k));
    for (int64_t i = k; i < layout->tiles.dim[0]; i++) {
        hd_launch_read(launch, hd_tile_2d(round->before, i, k));
        hd_launch_write(launch, hd_tile_2d(round->l, i, k));
    }
    hd_launch_write(launch, hd_tile_of(round->order, chain));
}

static void pivot_rows_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const lu_round *round = params;
    const hd_layout *u = round->u.layout;
    const int64_t k = round->k, j = k + 1 + chain;
    (void)step;
    gather(round->order, round->before, (hd_place){k, j}, round->l.layout->tiles.dim[0], launch);
    launch->routine = &hd_pivot_rows_routine;
    launch->flops = hd_tile_area(u, k, j) * (double)hd_tile_length(u, 0, k);
    live_with_column(launch, j);
    hd_launch_read(launch, hd_tile_2d(round->l, k, k));
    hd_launch_write(launch, hd_tile_2d(round->u, k, j));
}

/* A row that leaves to be a pivot is always replaced by one from the round's top tile. */
static void update_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const lu_round *round = params;
    const hd_layout *layout = round->before.layout;
    const int64_t k = round->k, rows = layout->tiles.dim[0] - k - 1;
    const int64_t i = k + 1 + chain % rows, j = k + 1 + chain / rows;
    (void)step;
    gather(round->order, round->before, (hd_place){k, j}, k + 1, launch);
    launch->routine = &hd_eliminate_routine;
    launch->flops = 2 * hd_tile_area(layout, i, j) * (double)hd_tile_length(layout, 1, k);
    live_with_column(launch, j);
    hd_launch_read(launch, hd_tile_2d(round->l, i, k));
    hd_launch_read(launch, hd_tile_2d(round->u, k, j));
    hd_launch_start_from(launch, hd_tile_2d(round->before, i, j));
    hd_launch_write(launch, hd_tile_2d(round->after, i, j));
}

static bool add_round(const hd_lowering *lowering, lu_round *round)
{
    const hd_layout *layout = round->before.layout;
    const int64_t height = layout->shape.dim[0], next = round->k + 1;
    const int64_t rows = layout->tiles.dim[0] - next, columns = layout->tiles.dim[1] - next;
    const uint32_t most_tiles = (uint32_t)rows + 4;
    return hd_new_grid(lowering, &(hd_shape){2, {height, 1}}, HEDDLE_F64,
                       &(hd_extents){{height, 1}}, &round->order) &&
           HD_ADD_STAGE(lowering, *round, .rule = panel_rule, .chains = 1,
                        .most_tiles = most_tiles) &&
           (columns == 0 || HD_ADD_STAGE(lowering, *round, .rule = pivot_rows_rule,
                                         .chains = columns, .most_tiles = most_tiles)) &&
           (rows * columns == 0 || (hd_new_grid_like(lowering, round->before, &round->after) &&
                                    HD_ADD_STAGE(lowering, *round, .rule = update_rule,
                                                 .chains = rows * columns, .most_tiles = 5)));
}

bool hd_factor_lu(const hd_lowering *lowering, hd_grid a, hd_lu *lu)
{
    const hd_layout *layout = a.layout;
    const int64_t shorter = HD_MIN(layout->shape.dim[0], layout->shape.dim[1]);
    const int64_t rounds = HD_MIN(layout->tiles.dim[0], layout->tiles.dim[1]);
    hd_grid *orders = hd_lowering_alloc(lowering, (size_t)rounds * sizeof *orders), early_l;
    if (!orders ||
        !hd_new_grid(lowering, &(hd_shape){2, {layout->shape.dim[0], shorter}}, layout->dtype,
                     &layout->extent, &lu->l) ||
        !hd_new_grid(lowering, &(hd_shape){2, {shorter, layout->shape.dim[1]}}, layout->dtype,
                     &layout->extent, &lu->u) ||
        !hd_new_grid_like(lowering, lu->l, &early_l))
        return false;
    for (int64_t k = 0; k < rounds; k++) {
        lu_round round = {k, a, .l = k + 1 < rounds ? early_l : lu->l, .u = lu->u};
        if (!add_round(lowering, &round))
            return false;
        a = round.after;
        orders[k] = round.order;
    }
    /* A column of L has yet to follow the later rounds' orders. */
    lu->order = orders[rounds - 1];
    for (int64_t k = rounds - 2; k >= 0; k--)
        if (!permute(lowering, (permuting){lu->order, early_l, lu->l, {k, k}, 1}) ||
            !hd_permute_rows(lowering, lu->order, orders[k], &lu->order))
            return false;
    return true;
}

typedef struct sparse_tiles {
    hd_lu lu;
    hd_grid p;
} sparse_tiles;

/* P's tiles, and then the zeros of L and of U by turns. */
static void sparse_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const sparse_tiles *stage = params;
    launch->routine = &hd_permutation_routine;
    if (chain < stage->p.layout->tile_count) {
        hd_launch_read(launch, hd_tile_of(stage->lu.order, 0));
        hd_launch_write(launch, hd_tile_of(stage->p, chain));
        return;
    }
    const uint32_t zero = chain - stage->p.layout->tile_count;
    const hd_place above = hd_upper_place(zero / 2);
    hd_launch_write(launch, zero % 2 ? hd_tile_2d(stage->lu.l, above.row, above.column)
                                     : hd_tile_2d(stage->lu.u, above.column, above.row));
}

static bool lower_lu(const hd_lowering *lowering)
{
    const hd_grid a = lowering->inputs[0];
    const int64_t edge = HD_MAX(a.layout->extent.of[0], a.layout->shape.dim[0] / MOST_ROUNDS);
    hd_scales unused;
    sparse_tiles stage;
    if (!hd_find_scales(lowering, a, 0, HD_SCALE_COLUMNS, &unused) ||
        !hd_factor_lu(lowering, a, &stage.lu) ||
        !hd_new_result(lowering, &(hd_extents){{edge, edge}}))
        return false;
    stage.p = lowering->results[0];
    lowering->results[1] = stage.lu.l;
    lowering->results[2] = stage.lu.u;
    const int64_t zeros = 2 * hd_triangle_size(stage.lu.u.layout->tiles.dim[0] - 1);
    return HD_ADD_STAGE(lowering, stage, .rule = sparse_rule,
                        .chains = stage.p.layout->tile_count + zeros, .most_tiles = 1,
                        .flags = HD_STAGE_ON_DEMAND);
}

static bool infer_lu(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                     hd_error *error)
{
    const hd_array *a = hd_input(graph, kernel, 0);
    results->dtype = hd_wide_dtype(graph, kernel);
    return hd_infer_factors(graph, kernel, results + 1, error) &&
           hd_shape_make(2, (int64_t[]){a->shape.dim[0], a->shape.dim[0]}, &results->shape, error);
}

static double lu_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    return hd_elimination_flops(&hd_input(graph, kernel, 0)->shape);
}

static void need_lu_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const hd_shape *shape = &hd_lowered_input(lowering, 0)->shape;
    const int64_t edge = hd_lu_edge(shape, lowering->tile);
    needs[0] = hd_need_tiles(lowering, edge, edge);
}

static const char *const result_names[] = {"p", "l", "u", NULL};

const hd_op hd_lu_op = {
    .signature = {"lu", "A", "A = P L U by partial pivoting, with ones on L's diagonal", 1, 1,
                  .result_names = result_names, .infer = infer_lu},
    .flops = lu_flops,
    .needs = need_lu_tiles,
    .lower = lower_lu,
};
