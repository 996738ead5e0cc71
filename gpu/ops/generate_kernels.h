#ifndef HD_GPU_OPS_GENERATE_KERNELS_H
#define HD_GPU_OPS_GENERATE_KERNELS_H

#include "gpu/ops/walk.h"
#include "ops/generate.h"

typedef struct hd_generate_args {
    /* Over the tile, and over two views with no data whose offsets count the rows and the columns
     * of the whole array. */
    hd_walk walk;
    int64_t first_row, first_column, columns;
    hd_generate_params params;
    heddle_dtype dtype;
} hd_generate_args;

HD_KERNEL(hd_generate_kernel, hd_generate_args)
{
    const hd_generate_params *params = &args->params;
    const hd_elements out = args->walk.view[0];
    for (int64_t i = thread.index; i < args->walk.size; i += thread.count) {
        int64_t at[HD_WALK_VIEWS];
        hd_walk_offsets(&args->walk, i, at);
        hd_element_set(out.data, args->dtype, at[0],
                       hd_generated(params->pattern, params->key, params->value,
                                    hd_fraction_bits(args->dtype), args->columns,
                                    args->first_row + at[1], args->first_column + at[2]));
    }
}

#endif
