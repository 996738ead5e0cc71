/* QR by a tree. A level cuts its matrix into leaves of rows and factors each; their R factors,
 * stacked, are the next level's matrix, and the last level has one leaf. Within a leaf each panel
 * of columns is a chain, so a matrix that is not tall is parallel too. */
#include "ops/qr.h"

#include "ops/factors.h"
#include "ops/householder.h"

/* How many times as tall as its R a leaf is, at least. A level has that much less work. */
enum { FAN_IN = 8 };

/* Panels are narrower than tiles, since they are so much taller. */
static int64_t panel_width(int64_t tile)
{
    return HD_MIN(tile, HD_MAX(tile / 4, 128));
}

hd_extents hd_qr_extents(const hd_shape *shape, int64_t tile)
{
    const int64_t rows = shape->dim[0], columns = shape->dim[1];
    const int64_t leaf = HD_MAX(hd_default_extents(shape, tile).of[0], FAN_IN * columns);
    return (hd_extents){{columns == 0 ? rows : leaf, panel_width(tile)}};
}

typedef struct level {
    int64_t width; /* the columns that get reflectors; first, for the routines */
    hd_regression from;
    uint32_t start_flags;
    bool needs_q;
    hd_grid panels, triangles, r;
    hd_grid seeds, q; /* a leaf's Q is its own factor times its seed: its rows of the next Q */
} level;

static int64_t panel_count(const level *stage, int64_t leaf)
{
    const hd_layout *layout = stage->panels.layout;
    return hd_ceil_div(HD_MIN(hd_tile_length(layout, 1, leaf), stage->width), layout->extent.of[0]);
}

/* Makes the launch apply a leaf's panel to that many columns. */
static void reflect(const level *stage, int64_t leaf, int64_t panel, int64_t columns,
                    hd_launch *launch)
{
    const hd_layout *layout = stage->panels.layout;
    const int64_t count = hd_tile_length(layout, 0, panel);
    const int64_t length = hd_tile_length(layout, 1, leaf) - panel * layout->extent.of[0];
    launch->flags |= HD_QR_REFLECT;
    launch->flops += 4 * (double)length * (double)(count * columns);
    hd_launch_read(launch, hd_tile_2d(stage->panels, panel, leaf));
    hd_launch_read(launch, hd_tile_2d(stage->triangles, leaf, panel));
}

static void place(const level *stage, int64_t leaf, int64_t j, hd_launch *launch)
{
    const hd_layout *layout = stage->panels.layout;
    const int64_t width = layout->extent.of[0];
    launch->scratch_bytes = sizeof(double) * (uint64_t)HD_MAX(width * width, layout->extent.of[1]);
    if (layout->tiles.dim[0] > 1)
        launch->home_row = (uint32_t)(leaf + j);
}

static void read_pieces(const level *stage, int64_t leaf, int64_t j, hd_launch *launch)
{
    const hd_regression *from = &stage->from;
    const hd_layout *x = from->x.layout, *panels = stage->panels.layout;
    const int64_t stacked = hd_ceil_div(panels->extent.of[1], x->extent.of[0]);
    const int64_t end = HD_MIN((leaf + 1) * stacked, x->tiles.dim[0]);
    launch->flags |= HD_QR_START | stage->start_flags;
    for (int64_t i = leaf * stacked; i < end && j < x->tiles.dim[1]; i++)
        hd_launch_read(launch, hd_tile_2d(from->x, i, j));
    if (from->y.layout && (j + 1) * panels->extent.of[0] > stage->width) {
        launch->flags |= HD_QR_SIDES;
        hd_launch_read(launch, hd_tile_of(from->y, leaf));
    }
    if (from->weights.layout) {
        launch->flags |= HD_QR_WEIGHTED;
        hd_launch_read(launch, hd_tile_of(from->weights, leaf));
    }
}

static void factor_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const level *stage = params;
    const hd_layout *layout = stage->panels.layout;
    const int64_t leaf = chain / layout->tiles.dim[0], j = chain % layout->tiles.dim[0];
    const int64_t earlier = HD_MIN(j, panel_count(stage, leaf));
    const int64_t columns = hd_tile_length(layout, 0, j);
    launch->routine = &hd_qr_panel_routine;
    launch->steps = (uint32_t)earlier + 1;
    if (step < earlier) {
        reflect(stage, leaf, step, columns, launch);
    } else {
        const bool is_applied = stage->needs_q || j + 1 < layout->tiles.dim[0];
        const int64_t length = hd_tile_length(layout, 1, leaf) - j * layout->extent.of[0];
        launch->flags = HD_QR_FINISH | (is_applied ? 0 : HD_QR_NO_TRIANGLE);
        if (j < panel_count(stage, leaf))
            launch->flops = (is_applied ? 3 : 2) * (double)length * (double)(columns * columns);
    }
    if (step == 0)
        read_pieces(stage, leaf, j, launch);
    hd_launch_write(launch, hd_tile_2d(stage->panels, j, leaf));
    hd_launch_write(launch, hd_tile_2d(stage->triangles, leaf, j));
    hd_launch_write(launch, hd_tile_2d(stage->r, leaf, j));
    place(stage, leaf, j, launch);
}

static void expand_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const level *stage = params;
    const hd_layout *layout = stage->q.layout;
    const int64_t leaf = chain / layout->tiles.dim[1], j = chain % layout->tiles.dim[1];
    /* Later panels leave the identity's columns as they are. */
    const int64_t all = panel_count(stage, leaf);
    const int64_t panels = stage->seeds.layout ? all : HD_MIN(j + 1, all);
    launch->routine = &hd_qr_expand_routine;
    launch->steps = (uint32_t)HD_MAX(panels, 1);
    launch->flags = step == 0 ? HD_QR_START : 0;
    if (panels > 0)
        reflect(stage, leaf, panels - 1 - step, hd_tile_length(layout, 1, j), launch);
    if (step == 0 && stage->seeds.layout)
        hd_launch_read(launch, hd_tile_2d(stage->seeds, leaf, j));
    hd_launch_write(launch, hd_tile_2d(stage->q, leaf, j));
    place(stage, leaf, j, launch);
}

static bool new_matrix(const hd_lowering *lowering, const level *stage, hd_place size,
                       hd_extents extents, hd_grid *grid)
{
    return hd_new_grid(lowering, &(hd_shape){2, {size.row, size.column}},
                       stage->from.x.layout->dtype, &extents, grid);
}

/* Factors this level and those above it, which leaves the final R in `r`. */
static bool add_level(const hd_lowering *lowering, level *stage, int64_t leaf_rows, hd_grid *r)
{
    const hd_shape *shape = &stage->from.x.layout->shape;
    const hd_layout *y = stage->from.y.layout;
    const int64_t rows = shape->dim[0], columns = shape->dim[1] + (y ? y->shape.dim[1] : 0);
    const int64_t width = stage->width, panel = panel_width(lowering->tile);
    const int64_t leaves = HD_MAX(hd_ceil_div(rows, leaf_rows), 1);
    const int64_t kept = (leaves - 1) * width + HD_MIN(width, rows - (leaves - 1) * leaf_rows);
    const int64_t triangle_rows = HD_MIN(panel, width) + 1;
    if (!new_matrix(lowering, stage, (hd_place){columns, rows}, (hd_extents){{panel, leaf_rows}},
                    &stage->panels) ||
        !new_matrix(lowering, stage, (hd_place){leaves * triangle_rows, columns},
                    (hd_extents){{triangle_rows, panel}}, &stage->triangles) ||
        !new_matrix(lowering, stage, (hd_place){kept, columns}, (hd_extents){{width, panel}},
                    &stage->r) ||
        !HD_ADD_STAGE(lowering, *stage, .rule = factor_rule,
                      .chains = stage->panels.layout->tile_count, .most_tiles = FAN_IN + 4))
        return false;
    *r = stage->r;
    level next = {width, {.x = stage->r}, .needs_q = stage->needs_q};
    if (leaves > 1 && !add_level(lowering, &next, FAN_IN * width, r))
        return false;
    if (!stage->needs_q)
        return true;
    return (leaves == 1 || hd_retile(lowering, next.q, &(hd_extents){{width, panel}},
                                     next.q.layout->dtype, &stage->seeds)) &&
           new_matrix(lowering, stage, (hd_place){rows, width}, (hd_extents){{leaf_rows, panel}},
                      &stage->q) &&
           HD_ADD_STAGE(lowering, *stage, .rule = expand_rule,
                        .chains = stage->q.layout->tile_count, .most_tiles = 3,
                        .flags = HD_STAGE_ON_DEMAND);
}

bool hd_factor_qr(const hd_lowering *lowering, hd_grid a, hd_grid *q, hd_grid *r)
{
    const hd_shape *shape = &a.layout->shape;
    const hd_extents extents = hd_qr_extents(shape, lowering->tile);
    level first = {HD_MIN(shape->dim[0], shape->dim[1]), .start_flags = HD_QR_CHECK,
                   .needs_q = true};
    if (!hd_retile(lowering, a, &extents, a.layout->dtype, &first.from.x) ||
        !add_level(lowering, &first, first.from.x.layout->extent.of[0], r))
        return false;
    *q = first.q;
    return true;
}

bool hd_reduce_regression(const hd_lowering *lowering, const hd_regression *regression,
                          hd_grid *reduced)
{
    const hd_layout *x = regression->x.layout;
    level first = {x->shape.dim[1], *regression, .start_flags = HD_QR_CHECK};
    return add_level(lowering, &first, x->extent.of[0], reduced);
}

static double qr_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    return 4 * hd_elimination_flops(&hd_input(graph, kernel, 0)->shape);
}

static void need_leaves(const hd_lowering *lowering, hd_need *needs)
{
    const hd_extents extents = hd_qr_extents(&hd_lowered_input(lowering, 0)->shape, lowering->tile);
    needs[0] = hd_need_tiles(lowering, extents.of[0], extents.of[1]);
}

static bool lower_qr(const hd_lowering *lowering)
{
    return hd_factor_qr(lowering, lowering->inputs[0], &lowering->results[0],
                        &lowering->results[1]);
}

static const char *const result_names[] = {"q", "r", NULL};

const hd_op hd_qr_op = {
    .signature = {"qr", "A", "the thin A = Q R, where R's diagonal is not negative", 1, 1,
                  .result_names = result_names, .infer = hd_infer_factors},
    .flops = qr_flops,
    .needs = need_leaves,
    .lower = lower_qr,
};
