/* Neighbouring axes are reduced together: first within each tile, and then across tiles in a tree.
 * The partial results lie along the last of those axes. */
#include "ops/elementwise.h"
#include "ops/family.h"
#include "ops/mapping.h"

/* A launch joins up to this many partial results where they are far smaller than a tile, and
 * otherwise two, so that few of them wait in memory. */
enum { WIDE_FAN = HD_RECIPE_INPUTS, FAR_SMALLER = 64 };

typedef struct leaf_stage {
    hd_reduction reduction;
    hd_mapping mapping;
    hd_layout layout; /* of the recipe's values, which are never stored */
    hd_grid out;
} leaf_stage;

static void leaf_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const leaf_stage *stage = params;
    const hd_mapping *mapping = &stage->mapping;
    launch->routine = &hd_reduce_routine;
    hd_launch_recipe(launch, mapping->recipe, mapping->inputs, mapping->input_count, &stage->layout,
                     chain);
    hd_launch_write(launch, hd_tile_of(stage->out, chain));
    hd_launch_at_tile(launch, &stage->layout, chain);
}

typedef struct join_stage {
    const hd_recipe *recipes; /* for 1, 2, ... partial results */
    hd_grid from, to;
    int axis, fan;
} join_stage;

static void join_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const join_stage *stage = params;
    int64_t position[HEDDLE_MAX_DIMS];
    hd_tile_position(stage->to.layout, chain, position);
    launch->flops = stage->fan * hd_tile_elements(stage->to.layout, position);
    int64_t *part = &position[stage->axis];
    const int64_t end =
        HD_MIN((*part + 1) * stage->fan, stage->from.layout->shape.dim[stage->axis]);
    for (*part *= stage->fan; *part < end; ++*part)
        hd_launch_read(launch, hd_tile_at(stage->from, position));
    hd_launch_write(launch, hd_tile_of(stage->to, chain));
    launch->routine = &hd_map_routine;
    launch->flags = launch->read_count - 1;
    launch->reuse = 0;
}

static const hd_recipe *pairwise_recipes(const hd_lowering *lowering, hd_formula combine, int fan)
{
    hd_recipe *recipes = hd_lowering_alloc(lowering, (size_t)fan * sizeof *recipes);
    for (int count = 2; recipes && count <= fan; count++) {
        uint8_t queue[2 * WIDE_FAN] = {0};
        for (int i = 0; i < count; i++)
            queue[i] = (uint8_t)i;
        for (int next = 0, end = count; next + 1 < end; next += 2)
            queue[end++] = hd_recipe_add(
                &recipes[count - 1], (hd_step){(uint8_t)combine, {queue[next], queue[next + 1]}});
    }
    return recipes;
}

static bool join_parts(const hd_lowering *lowering, hd_formula combine, int axis, int fan,
                       hd_grid *grid)
{
    join_stage stage = {pairwise_recipes(lowering, combine, fan), .to = *grid, .axis = axis,
                        .fan = fan};
    for (hd_layout layout = *grid->layout; layout.shape.dim[axis] > 1;) {
        stage.from = stage.to;
        layout.shape.dim[axis] = hd_ceil_div(layout.shape.dim[axis], fan);
        if (!stage.recipes ||
            !hd_new_grid(lowering, &layout.shape, layout.dtype, &layout.extent, &stage.to) ||
            !HD_ADD_STAGE(lowering, stage, .rule = join_rule, .chains = stage.to.layout->tile_count,
                          .most_tiles = (uint32_t)fan))
            return false;
    }
    *grid = stage.to;
    return true;
}

static bool reduce_neighbours(const hd_lowering *lowering, const hd_mapping *mapping,
                              hd_reduction reduction, hd_grid *out)
{
    leaf_stage stage = {.reduction = reduction};
    const hd_layout *layout =
        hd_new_layout(lowering, mapping->shape, mapping->dtype, &mapping->extents);
    if (!layout || !hd_keep_mapping(lowering, mapping, &stage.mapping))
        return false;
    stage.layout = *layout;
    stage.reduction.recipe = stage.mapping.recipe;
    hd_shape shape = layout->shape;
    hd_extents extents = layout->extent;
    int64_t parts = 1, shrinkage = 1;
    for (int axis = reduction.first_axis; axis < reduction.end_axis; axis++) {
        parts *= layout->tiles.dim[axis];
        shrinkage *= extents.of[axis];
        shape.dim[axis] = axis + 1 == reduction.end_axis ? parts : 1;
        extents.of[axis] = 1;
    }
    if (!hd_new_grid(lowering, &shape, layout->dtype, &extents, &stage.out) ||
        !HD_ADD_STAGE(lowering, stage, .rule = leaf_rule, .chains = layout->tile_count,
                      .most_tiles = HD_MAX(mapping->input_count, 1)))
        return false;
    *out = stage.out;
    return parts == 1 || join_parts(lowering, reduction.combine, reduction.end_axis - 1,
                                    shrinkage >= FAR_SMALLER ? WIDE_FAN : 2, out);
}

bool hd_reduce(const hd_lowering *lowering, const hd_mapping *mapping, hd_formula combine,
               uint32_t axes, hd_grid *out)
{
    static const hd_recipe as_it_is = {0};
    if (axes == 0)
        return hd_map(lowering, mapping, out);
    hd_mapping next = *mapping;
    for (int end = mapping->shape->ndim; end > 0; end--) {
        int first = end;
        while (first > 0 && axes >> (first - 1) & 1)
            first--;
        if (first == end)
            continue;
        if (!reduce_neighbours(lowering, &next, (hd_reduction){NULL, combine, first, end}, out))
            return false;
        next = hd_mapping_over(&as_it_is, out, 1);
        end = first + 1;
    }
    return true;
}
