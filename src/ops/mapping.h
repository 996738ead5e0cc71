/* The stages that apply a recipe to grids. Those have one dtype, broadcast to one shape, and have
 * that shape's tiles. */
#ifndef HD_OPS_MAPPING_H
#define HD_OPS_MAPPING_H

#include "ops/op.h"
#include "ops/recipe.h"

typedef struct hd_mapping {
    const hd_recipe *recipe; /* copied when a stage is added */
    const hd_grid *inputs;   /* the same */
    uint32_t input_count;
    const hd_shape *shape;
    heddle_dtype dtype;
    hd_extents extents;
} hd_mapping;

/* Over grids of which the first has the whole shape. */
static inline hd_mapping hd_mapping_over(const hd_recipe *recipe, const hd_grid *inputs,
                                         uint32_t count)
{
    const hd_layout *layout = inputs->layout;
    return (hd_mapping){recipe, inputs, count, &layout->shape, layout->dtype, layout->extent};
}

/* The need of an input of `ndim` axes that is broadcast to `shape`. */
hd_need hd_need_matching(const hd_shape *shape, const hd_extents *extents, int ndim,
                         heddle_dtype dtype);

/* A new grid with the recipe's values. */
bool hd_map(const hd_lowering *lowering, const hd_mapping *mapping, hd_grid *out);

/* A new grid with the recipe's values combined along each axis that has a bit in `axes`. Those axes
 * stay, with length 1. The order of the operations depends on the tiling alone. */
bool hd_reduce(const hd_lowering *lowering, const hd_mapping *mapping, hd_formula combine,
               uint32_t axes, hd_grid *out);

/* Whether stage number `stage` can apply the mapping to each tile of its input `result_input` as
 * it finishes that tile. Later stages must not depend on this one. */
bool hd_can_add_epilogue(const hd_lowering *lowering, size_t stage, const hd_mapping *mapping,
                         uint32_t result_input);

/* Has it do so: that input then holds the recipe's values. The stage becomes the last one. */
bool hd_add_epilogue(const hd_lowering *lowering, size_t stage, const hd_mapping *mapping,
                     uint32_t result_input);

/* For rules. */

/* Makes a copy that lives as long as the stages. */
bool hd_keep_mapping(const hd_lowering *lowering, const hd_mapping *mapping, hd_mapping *kept);

/* Reads the inputs' tiles that match tile `index` of `layout`, and counts the recipe's work. */
void hd_launch_recipe(hd_launch *launch, const hd_recipe *recipe, const hd_grid *inputs,
                      uint32_t input_count, const hd_layout *layout, uint32_t index);

/* Gives the launch the home of tile `index`. */
void hd_launch_at_tile(hd_launch *launch, const hd_layout *layout, uint32_t index);

#endif
