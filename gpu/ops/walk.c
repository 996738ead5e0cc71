#include "gpu/ops/walk.h"

#include "gpu/routines.h"

hd_walk hd_walk_over(const hd_view *views, int count, int axes)
{
    hd_walk walk = {.size = 1, .shape = {1, {1}}};
    for (int view = 0; view < count; view++)
        walk.view[view] = hd_elements_of(&views[view]);
    for (int axis = 0; axis < axes; axis++) {
        const int64_t length = views[0].shape.dim[axis];
        if (length == 1)
            continue;
        int last = walk.shape.ndim - 1;
        bool follows = true;
        for (int view = 0; view < count; view++)
            follows &= walk.stride[view][last] == length * views[view].stride[axis];
        if (!follows && walk.size > 1) {
            last = walk.shape.ndim++;
            walk.shape.dim[last] = 1;
        }
        walk.shape.dim[last] *= length;
        for (int view = 0; view < count; view++)
            walk.stride[view][last] = views[view].stride[axis];
        walk.size *= length;
    }
    return walk;
}
