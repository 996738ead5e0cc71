/* Fusion gathers elementwise kernels into groups, each of which becomes one recipe. A group ends in
 * its root: an elementwise kernel or a reduction, which alone has readers outside the group. It may
 * start with a head, such as a matmul, whose launches then apply the recipe to their own tiles. */
#ifndef HD_OPS_FUSION_H
#define HD_OPS_FUSION_H

#include "ops/mapping.h"

/* What an elementwise op computes. The steps' values are numbered as in a recipe, with the kernel's
 * inputs first. */
typedef struct hd_pointwise {
    uint8_t step_count;
    hd_step steps[4];
} hd_pointwise;

typedef struct hd_group {
    uint32_t root, head; /* kernels; the head may be HD_NONE */
    uint32_t first;      /* its elementwise kernels are a list from here, in dependency order */
    uint32_t inputs[HD_RECIPE_INPUTS]; /* the arrays that it reads, without the constants */
    uint32_t input_count, step_count, constant_count;
    bool is_narrow;     /* its constants are inputs too, so that they are rounded */
    heddle_dtype dtype; /* that it computes in */
    const hd_shape *shape;
} hd_group;

typedef struct hd_member {
    uint32_t group; /* counted from 1, and 0 for none */
    uint32_t next;
} hd_member;

/* All zeros is that of a graph with nothing to fuse. */
typedef struct hd_fusion {
    hd_member *members; /* for each kernel */
    HD_VECTOR(hd_group) groups;
} hd_fusion;

/* Without `fuse`, each group is its root alone. On failure the fusion still needs clearing. */
bool hd_find_groups(const hd_graph *graph, const uint32_t *order, bool fuse, hd_fusion *fusion,
                    hd_error *error);
void hd_fusion_clear(hd_fusion *fusion);

/* NULL for a kernel outside all groups. */
static inline const hd_group *hd_group_of(const hd_fusion *fusion, uint32_t kernel)
{
    const uint32_t group = fusion->members ? fusion->members[kernel].group : 0;
    return group ? &fusion->groups.items[group - 1] : NULL;
}

/* The widest dtype of the kernel's inputs and result, and at least f32. */
heddle_dtype hd_working_dtype(const hd_graph *graph, const hd_kernel *kernel);

/* For a root's op. Its needs and its lowering's inputs are those of lowering->group. */

/* The tiles for a group whose readers do not mind. */
hd_extents hd_group_extents(const hd_lowering *lowering);
void hd_need_group(const hd_lowering *lowering, const hd_extents *extents, hd_need *needs);
hd_mapping hd_group_mapping(const hd_lowering *lowering, const hd_extents *extents,
                            hd_recipe *recipe);

/* Makes `grid` the kernel's result, rounded to its dtype. */
bool hd_deliver_result(const hd_lowering *lowering, hd_grid grid);

#endif
