/* A walk visits the matching elements of a few strided views of one shape. */
#ifndef HD_GPU_OPS_WALK_H
#define HD_GPU_OPS_WALK_H

#include "base/view.h"
#include "gpu/kernel.h"

enum { HD_WALK_VIEWS = 3 };

typedef struct hd_walk {
    int64_t size;
    hd_shape shape; /* with at least one axis */
    hd_elements view[HD_WALK_VIEWS];
    int64_t stride[HD_WALK_VIEWS][HEDDLE_MAX_DIMS];
} hd_walk;

/* Over the first `axes` axes of `count` views. Axes that follow on from each other in all of them
 * become one, since each further axis costs a division for each element. */
hd_walk hd_walk_over(const hd_view *views, int count, int axes);

/* Where step `index` of the walk lies in each view. */
HD_ON_DEVICE void hd_walk_offsets(const hd_walk *walk, int64_t index, int64_t *offsets)
{
    for (int view = 0; view < HD_WALK_VIEWS; view++)
        offsets[view] = 0;
    for (int axis = walk->shape.ndim - 1; axis >= 0; axis--) {
        const int64_t rest = axis > 0 ? index / walk->shape.dim[axis] : 0;
        const int64_t along = index - rest * walk->shape.dim[axis];
        for (int view = 0; view < HD_WALK_VIEWS; view++)
            offsets[view] += along * walk->stride[view][axis];
        index = rest;
    }
}

#endif
