#include "base/view.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"

/* A strided copy goes in strips this wide, so that the lines it reads stay in the first cache. */
enum { STRIP = 8 };

const char *const hd_dtype_names[] = {"f64", "f32", NULL};

bool hd_shape_make(size_t ndim, const int64_t *dim, hd_shape *shape, hd_error *error)
{
    if (ndim > HEDDLE_MAX_DIMS)
        return hd_invalid(error, "an array has at most %d dimensions, not %zu", HEDDLE_MAX_DIMS,
                          ndim);
    hd_shape made = {.ndim = (int)ndim};
    double size = 1;
    for (size_t axis = 0; axis < ndim; axis++) {
        if (dim[axis] < 0)
            return hd_invalid(error, "a length cannot be negative (%" PRId64 ")", dim[axis]);
        made.dim[axis] = dim[axis];
        size *= (double)HD_MAX(dim[axis], 1);
    }
    if (size > (double)HD_MAX_ELEMENTS)
        return hd_invalid(error, "shape %s is too large: the limit is 2^48 elements",
                          hd_shape_text(&made).text);
    *shape = made;
    return true;
}

bool hd_shape_equal(const hd_shape *a, const hd_shape *b)
{
    return a->ndim == b->ndim && memcmp(a->dim, b->dim, (size_t)a->ndim * sizeof a->dim[0]) == 0;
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

/* The last two axes of a view. */
typedef struct plane {
    void *data;
    int64_t rows, columns, row_step, column_step;
} plane;

#define DEFINE_COPY(name, to_type, from_type)                                                      \
    static void name(plane to, plane from)                                                         \
    {                                                                                              \
        const bool packed = to.column_step == 1 && from.column_step == 1;                          \
        const int64_t strip = packed ? to.columns : STRIP;                                         \
        for (int64_t first = 0; first < to.columns; first += strip)                                \
            for (int64_t row = 0; row < to.rows; row++) {                                          \
                __typeof__(to_type) *out = (to_type *)to.data + row * to.row_step;                 \
                const from_type *in = (const from_type *)from.data + row * from.row_step;          \
                if (packed && sizeof *out == sizeof *in)                                           \
                    memcpy(out, in, (size_t)to.columns * sizeof *out);                             \
                else if (packed)                                                                   \
                    for (int64_t j = 0; j < to.columns; j++)                                       \
                        out[j] = (to_type)in[j];                                                   \
                else                                                                               \
                    for (int64_t j = first; j < HD_MIN(first + STRIP, to.columns); j++)            \
                        out[j * to.column_step] = (to_type)in[j * from.column_step];               \
            }                                                                                      \
    }

DEFINE_COPY(copy_f64, double, double)
DEFINE_COPY(copy_f32, float, float)
DEFINE_COPY(widen, double, float)
DEFINE_COPY(narrow, float, double)

static plane plane_at(const hd_view *view, const int64_t *index)
{
    const int ndim = view->shape.ndim;
    return (plane){hd_view_at(view, index, ndim - 2), ndim > 1 ? view->shape.dim[ndim - 2] : 1,
                   ndim > 0 ? view->shape.dim[ndim - 1] : 1, ndim > 1 ? view->stride[ndim - 2] : 0,
                   ndim > 0 ? view->stride[ndim - 1] : 1};
}

static bool is_one_run(const plane *p)
{
    return p->column_step == 1 && p->row_step == p->columns;
}

void hd_view_copy(const hd_view *to, const hd_view *from)
{
    static void (*const copy[2][2])(plane, plane) = {{copy_f64, widen}, {narrow, copy_f32}};
    hd_view target = *to;
    hd_view source = *from;
    if (!hd_view_intersect(&target, from) || !hd_view_intersect(&source, to))
        return;
    int64_t index[HEDDLE_MAX_DIMS] = {0};
    do {
        plane out = plane_at(&target, index);
        const plane in = plane_at(&source, index);
        if (is_one_run(&out) && is_one_run(&in)) {
            out.columns *= out.rows;
            out.rows = 1;
        }
        copy[to->dtype][from->dtype](out, in);
    } while (hd_index_next(index, &target.shape, target.shape.ndim - 2));
}
