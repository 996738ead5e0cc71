#include "base/view.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"

bool hd_shape_make(size_t ndim, const int64_t *dim, hd_shape *shape, hd_error *error)
{
    if (ndim > HEDDLE_MAX_DIMS)
        return hd_invalid(error, "an array has at most %d dimensions, not %zu", HEDDLE_MAX_DIMS,
                          ndim);
    double size = 1;
    for (size_t axis = 0; axis < ndim; axis++) {
        if (dim[axis] < 0)
            return hd_invalid(error, "a length cannot be negative (%" PRId64 ")", dim[axis]);
        size *= (double)HD_MAX(dim[axis], 1);
    }
    hd_shape refused;
    hd_shape *made = size > (double)HD_MAX_ELEMENTS ? &refused : shape;
    made->ndim = (int)ndim;
#pragma GCC unroll 6
    for (size_t axis = 0; axis < HEDDLE_MAX_DIMS; axis++)
        made->dim[axis] = axis < ndim ? dim[axis] : 0;
    return made == shape || hd_invalid(error, "shape %s is too large: the limit is 2^48 elements",
                                       hd_shape_text(made).text);
}

hd_text hd_shape_text(const hd_shape *shape)
{
    hd_text text = {"("};
    for (int axis = 0; axis < shape->ndim; axis++)
        hd_text_add(&text, "%s%" PRId64, axis ? ", " : "", shape->dim[axis]);
    hd_text_add(&text, ")");
    return text;
}

hd_view hd_view_dense(void *data, heddle_dtype dtype, const hd_shape *shape)
{
    hd_view view = {.data = data, .dtype = dtype, .shape = *shape};
    int64_t stride = 1;
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        view.stride[axis] = stride;
        stride *= HD_MAX(shape->dim[axis], 1);
    }
    return view;
}

bool hd_view_intersect(hd_view *view, const hd_view *other)
{
    int64_t skipped[HEDDLE_MAX_DIMS] = {0};
    hd_view part = *view;
    for (int axis = 0; axis < view->shape.ndim; axis++) {
        const int64_t start = HD_MAX(view->origin[axis], other->origin[axis]);
        const int64_t stop = HD_MIN(view->origin[axis] + view->shape.dim[axis],
                                    other->origin[axis] + other->shape.dim[axis]);
        if (stop <= start)
            return false;
        skipped[axis] = start - view->origin[axis];
        part.origin[axis] = start;
        part.shape.dim[axis] = stop - start;
    }
    part.data = hd_view_at(view, skipped, view->shape.ndim);
    *view = part;
    return true;
}
