/* Each tile of a product is a chain, with a step for each tile of the inner axis. Where that gives
 * few chains for much work, the inner axis is first cut into parts. Their partial results lie along
 * a new leading axis, which stages of pairwise sums halve until one is left. */
#include "ops/contraction.h"

#include "ops/elementwise.h"
#include "ops/family.h"
#include "ops/narrow_product.h"
#include "ops/product.h"

enum {
    /* Never the number of threads or ranks: the parts fix the order of the sums. */
    ENOUGH_CHAINS = 256,
    /* The partial results hold at most this fraction of the elements that the product reads. */
    PARTIAL_FRACTION = 8
};

/* BLAS counts in 32 bits. */
enum { LONGEST_EXTENT = 1 << 30 };

/* A tile is longer along one side where both others are short. It follows the default tiling of
 * the larger matrix that has this side, so that this one is seldom retiled. */
static int64_t side_extent(int64_t length, int64_t other, int64_t third, int64_t tile)
{
    const hd_shape shape = {2, {length, HD_MAX(other, third)}};
    return HD_MIN(hd_default_extents(&shape, tile).of[0], LONGEST_EXTENT);
}

hd_sides hd_tile_sides(hd_sides whole, int64_t tile)
{
    return (hd_sides){side_extent(whole.rows, whole.inner, whole.columns, tile),
                      side_extent(whole.inner, whole.rows, whole.columns, tile),
                      side_extent(whole.columns, whole.rows, whole.inner, tile)};
}

typedef struct product_stage {
    hd_contraction of;
    uint32_t parts;
} product_stage;

typedef struct sum_stage {
    hd_grid from, to;
    bool lower;
} sum_stage;

static int inner_axis(const hd_contraction *product)
{
    return product->a.layout->shape.ndim - (product->flags & HD_PRODUCT_TRANS_A ? 2 : 1);
}

static int64_t chain_count(const hd_layout *layout, bool lower)
{
    const int64_t rows = layout->tiles.dim[layout->shape.ndim - 2];
    return lower ? layout->tile_count / (rows * rows) * hd_triangle_size(rows) : layout->tile_count;
}

/* The tile that a chain writes: any tile, or any on and below the diagonal. */
static hd_tile chain_tile(hd_grid grid, bool lower, uint32_t chain)
{
    if (!lower)
        return hd_tile_of(grid, chain);
    const int64_t rows = grid.layout->tiles.dim[grid.layout->shape.ndim - 2];
    const int64_t size = hd_triangle_size(rows);
    const hd_place place = hd_triangle_place((uint32_t)(chain % size));
    return hd_tile_of(grid, (chain / size * rows + place.row) * rows + place.column);
}

/* The operand's tile at `row` and `column`, in the batch of the result's tile at `position`. */
static hd_tile operand_tile(hd_grid operand, bool transposed, const int64_t *position, int ndim,
                            hd_place place)
{
    const int batch_axes = operand.layout->shape.ndim - 2;
    int64_t own[HEDDLE_MAX_DIMS];
    for (int axis = 0; axis < batch_axes; axis++)
        own[axis] = position[ndim - 2 - batch_axes + axis];
    own[batch_axes] = transposed ? place.column : place.row;
    own[batch_axes + 1] = transposed ? place.row : place.column;
    return hd_tile_at(operand, own);
}

static void product_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const product_stage *stage = params;
    const hd_contraction *product = &stage->of;
    const hd_layout *layout = product->out.layout;
    const int ndim = layout->shape.ndim, inner = inner_axis(product);
    const hd_tile out = chain_tile(product->out, product->flags & HD_PRODUCT_LOWER, chain);
    int64_t position[HEDDLE_MAX_DIMS];
    hd_tile_position(layout, out.index, position);
    const hd_place place = {position[ndim - 2], position[ndim - 1]};

    const int64_t terms = product->a.layout->tiles.dim[inner];
    const int64_t part = stage->parts > 1 ? position[0] : 0;
    const int64_t first = terms * part / stage->parts, term = first + step;
    launch->steps = (uint32_t)(terms * (part + 1) / stage->parts - first);

    launch->routine = &hd_product_routine;
    launch->flags = product->flags | (step > 0 ? HD_PRODUCT_ADD : 0);
    if (place.row != place.column)
        launch->flags &= ~(uint32_t)HD_PRODUCT_LOWER;
    const bool half = launch->flags & HD_PRODUCT_LOWER;
    if (half && step + 1 == launch->steps)
        launch->flags |= HD_PRODUCT_MIRROR;
    launch->flops = (half ? 1 : 2) * hd_tile_elements(layout, position) *
                    (double)hd_tile_length(product->a.layout, inner, term);

    const hd_tile b = operand_tile(product->b, product->flags & HD_PRODUCT_TRANS_B, position, ndim,
                                   (hd_place){term, place.column});
    hd_launch_read(launch, operand_tile(product->a, product->flags & HD_PRODUCT_TRANS_A, position,
                                        ndim, (hd_place){place.row, term}));
    hd_launch_read(launch, b);
    if (product->flags & HD_PRODUCT_WEIGHTED) {
        hd_launch_read(launch, hd_tile_of(product->weights, term));
        launch->scratch_bytes = hd_tile_bytes(b);
    }
    hd_adapt_to_narrow_factors(launch);
    hd_launch_write(launch, out);
    /* A part belongs where its stretch of the inputs is. */
    if (stage->parts == 1)
        hd_launch_home(launch, layout, place);
}

static void sum_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const sum_stage *stage = params;
    const hd_tile out = chain_tile(stage->to, stage->lower, chain);
    int64_t position[HEDDLE_MAX_DIMS];
    hd_tile_position(out.layout, out.index, position);
    launch->routine = &hd_binary_routine;
    launch->flags = HD_BINARY_ADD;
    launch->flops = hd_tile_elements(out.layout, position);
    launch->reuse = 0;
    position[0] *= 2;
    hd_launch_read(launch, hd_tile_at(stage->from, position));
    position[0]++;
    hd_launch_read(launch, hd_tile_at(stage->from, position));
    hd_launch_write(launch, out);
}

static void mirror_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const hd_grid *grid = params;
    const hd_place place = hd_upper_place(chain);
    launch->routine = &hd_transpose_routine;
    hd_launch_read(launch, hd_tile_2d(*grid, place.column, place.row));
    hd_launch_write(launch, hd_tile_2d(*grid, place.row, place.column));
}

bool hd_mirror_lower_tiles(const hd_lowering *lowering, hd_grid grid)
{
    const int64_t upper_tiles = hd_triangle_size(grid.layout->tiles.dim[0] - 1);
    return upper_tiles == 0 ||
           HD_ADD_STAGE(lowering, grid, .rule = mirror_rule, .chains = upper_tiles, .most_tiles = 1,
                        .flags = HD_STAGE_ON_DEMAND);
}

/* A power of two. */
static uint32_t count_parts(const hd_contraction *product)
{
    const hd_layout *a = product->a.layout, *out = product->out.layout;
    const int64_t size = hd_shape_size(&out->shape);
    if (out->shape.ndim == HEDDLE_MAX_DIMS || size == 0)
        return 1;
    const int64_t read = hd_shape_size(&a->shape) + hd_shape_size(&product->b.layout->shape);
    const int64_t chains = chain_count(out, product->flags & HD_PRODUCT_LOWER);
    const int64_t affordable = HD_MIN(read / size / PARTIAL_FRACTION, ENOUGH_CHAINS / chains);
    const int64_t most = HD_MIN(affordable, a->tiles.dim[inner_axis(product)]);
    uint32_t parts = 1;
    while (parts <= most / 2)
        parts *= 2;
    return parts;
}

/* `parts` arrays like `out`, along a new first axis. A single one is `out` itself. */
static bool partial_results(const hd_lowering *lowering, hd_grid out, uint32_t parts, hd_grid *grid)
{
    const hd_layout *layout = out.layout;
    hd_shape shape = {layout->shape.ndim + 1, {parts}};
    hd_extents extents = {{1}};
    for (int axis = 0; axis < layout->shape.ndim; axis++) {
        shape.dim[axis + 1] = layout->shape.dim[axis];
        extents.of[axis + 1] = layout->extent.of[axis];
    }
    return parts == 1 ? hd_alias_grid(lowering, out, &shape, grid)
                      : hd_new_grid(lowering, &shape, layout->dtype, &extents, grid);
}

bool hd_contract(const hd_lowering *lowering, const hd_contraction *contraction)
{
    const hd_grid out = contraction->out;
    const bool lower = contraction->flags & HD_PRODUCT_LOWER;
    product_stage products = {*contraction, count_parts(contraction)};
    if (products.parts > 1 && !partial_results(lowering, out, products.parts, &products.of.out))
        return false;
    if (!HD_ADD_STAGE(lowering, products, .rule = product_rule,
                      .chains = chain_count(products.of.out.layout, lower), .most_tiles = 3))
        return false;

    sum_stage sums = {.to = products.of.out, .lower = lower};
    for (uint32_t parts = products.parts / 2; parts > 0; parts /= 2) {
        sums.from = sums.to;
        if (!partial_results(lowering, out, parts, &sums.to) ||
            !HD_ADD_STAGE(lowering, sums, .rule = sum_rule,
                          .chains = chain_count(sums.to.layout, lower), .most_tiles = 2))
            return false;
    }

    return !lower || hd_mirror_lower_tiles(lowering, out);
}
