/* Shapes, dtypes, and strided windows on an array's elements. */
#ifndef HD_BASE_VIEW_H
#define HD_BASE_VIEW_H

#include "base/dtype.h"
#include "base/text.h"

/* No array has more elements, so sizes in bytes cannot overflow. */
#define HD_MAX_ELEMENTS ((int64_t)1 << 48)

typedef struct hd_shape {
    int ndim;
    int64_t dim[HEDDLE_MAX_DIMS];
} hd_shape;

/* A box of an array: one tile, or the whole. */
typedef struct hd_view {
    void *data; /* the box's first element */
    heddle_dtype dtype;
    hd_shape shape;
    int64_t stride[HEDDLE_MAX_DIMS]; /* in elements */
    int64_t origin[HEDDLE_MAX_DIMS]; /* where the box starts in the whole array */
} hd_view;

static inline int64_t hd_shape_size(const hd_shape *shape)
{
    int64_t size = 1;
    for (int axis = 0; axis < shape->ndim; axis++)
        size *= shape->dim[axis];
    return size;
}

/* Refuses too many axes, negative lengths and more than HD_MAX_ELEMENTS. */
bool hd_shape_make(size_t ndim, const int64_t *dim, hd_shape *shape, hd_error *error);

static inline bool hd_shape_equal(const hd_shape *a, const hd_shape *b)
{
    bool equal = a->ndim == b->ndim;
    for (int axis = 0; equal && axis < a->ndim; axis++)
        equal = a->dim[axis] == b->dim[axis];
    return equal;
}

/* "(3, 4)" */
hd_text hd_shape_text(const hd_shape *shape);

/* A whole row-major array. */
hd_view hd_view_dense(void *data, heddle_dtype dtype, const hd_shape *shape);

/* Narrows `view` to the part that lies within `other`'s box. False where that is empty. */
bool hd_view_intersect(hd_view *view, const hd_view *other);

/* Copies the elements that both boxes cover, converting the dtype. Any strides will do. */
void hd_view_copy(const hd_view *to, const hd_view *from);

/* Steps `index` through the first `axes` axes of `shape`, last fastest. False after the last. */
static inline bool hd_index_next(int64_t *index, const hd_shape *shape, int axes)
{
    for (int axis = axes - 1; axis >= 0; axis--) {
        if (++index[axis] < shape->dim[axis])
            return true;
        index[axis] = 0;
    }
    return false;
}

/* The element at `index` along the first `axes` axes, and at 0 along the rest. */
static inline void *hd_view_at(const hd_view *view, const int64_t *index, int axes)
{
    int64_t offset = 0;
    for (int axis = 0; axis < axes; axis++)
        offset += index[axis] * view->stride[axis];
    return (char *)view->data + offset * (int64_t)hd_dtype_size(view->dtype);
}

/* The row-major index, in an array of the shape `whole`, of the box's first element. */
static inline int64_t hd_view_flat_origin(const hd_view *box, const hd_shape *whole)
{
    int64_t index = 0;
    for (int axis = 0; axis < whole->ndim; axis++)
        index = index * whole->dim[axis] + box->origin[axis];
    return index;
}

#endif
