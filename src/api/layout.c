/* Inputs and outputs that lie in the program's own memory, in a layout of its choice. */
#include <inttypes.h>
#include <stdlib.h>

#include "api/handles.h"
#include "run/blacs.h"

/* A ScaLAPACK descriptor's entries. */
enum { TYPE, CONTEXT, LENGTHS, BLOCKS = 4, SOURCES = 6, LEADING = 8 };
enum { DENSE_MATRIX = 1 };

static bool pick_submatrix(const heddle_layout *layout, hd_shape *shape, hd_error *error)
{
    int64_t dim[2];
    if (layout->ndim != 0 && layout->ndim != 2)
        return hd_invalid(error, "with a descriptor, ndim is 0 or 2, not %zu", layout->ndim);
    for (int axis = 0; axis < 2; axis++) {
        const int64_t whole = layout->descriptor[LENGTHS + axis], start = layout->start[axis];
        const bool starts_inside = start >= 0 && start <= whole;
        dim[axis] = layout->ndim || !starts_inside ? layout->shape[axis] : whole - start;
        if (!starts_inside || dim[axis] > whole - start)
            return hd_invalid(error, "the submatrix does not lie within the descriptor's %d x %d",
                              layout->descriptor[LENGTHS], layout->descriptor[LENGTHS + 1]);
    }
    return hd_shape_make(2, dim, shape, error);
}

static bool read_descriptor(const heddle_layout *layout, hd_spread *spread, hd_error *error)
{
    const int *descriptor = layout->descriptor;
    hd_blacs_grid grid;
    spread->has_descriptor = true;
    spread->own_place = -1;
    spread->local = (hd_view){.dtype = layout->dtype, .shape.ndim = 2};
    if (!hd_blacs_find_grid(descriptor[CONTEXT], &grid, error))
        return false;
    if (grid.place[0] < 0)
        return true;
    if (descriptor[TYPE] != DENSE_MATRIX)
        return hd_invalid(error, "the descriptor's type is %d, and not 1, a dense matrix's",
                          descriptor[TYPE]);
    for (int axis = 0; axis < 2; axis++) {
        hd_deal *deal = &spread->deal[axis];
        *deal =
            (hd_deal){descriptor[BLOCKS + axis], grid.places[axis], descriptor[SOURCES + axis], 0};
        if (deal->block < 1)
            return hd_invalid(error, "the descriptor's block sizes must be positive");
        if (deal->first < 0 || deal->first >= deal->places)
            return hd_invalid(error, "the descriptor's source process is outside its %d x %d grid",
                              grid.places[0], grid.places[1]);
        spread->local.shape.dim[axis] =
            hd_deal_count(deal, grid.place[axis], descriptor[LENGTHS + axis]);
        deal->offset = layout->start[axis];
    }
    if (descriptor[LEADING] < spread->local.shape.dim[0])
        return hd_invalid(
            error, "the descriptor's leading dimension is %d, but this rank holds %" PRId64 " rows",
            descriptor[LEADING], spread->local.shape.dim[0]);
    spread->own_place = (int64_t)grid.place[0] * grid.places[1] + grid.place[1];
    spread->local.data = layout->data;
    spread->local.stride[0] = 1;
    spread->local.stride[1] = descriptor[LEADING];
    return true;
}

/* Whether two elements might share an address: some axis's step does not clear the finer axes. */
static bool folds(const hd_view *view)
{
    for (int axis = 0; axis < view->shape.ndim; axis++) {
        int64_t finer = 0;
        for (int other = 0; other < view->shape.ndim; other++)
            if (other != axis && llabs(view->stride[other]) <= llabs(view->stride[axis]))
                finer += (view->shape.dim[other] - 1) * llabs(view->stride[other]);
        if (view->shape.dim[axis] > 1 && llabs(view->stride[axis]) <= finer)
            return hd_shape_size(&view->shape) > 0;
    }
    return false;
}

static bool read_strides(const heddle_layout *layout, const hd_shape *shape, hd_spread *spread,
                         hd_error *error)
{
    if (layout->rank < HEDDLE_ALL_RANKS)
        return hd_invalid(error, "%d is not a rank", layout->rank);
    if (layout->start[0] || layout->start[1])
        return hd_invalid(error, "only a layout with a descriptor has a start");
    spread->everywhere = layout->rank == HEDDLE_ALL_RANKS;
    spread->rank = (uint32_t)HD_MAX(layout->rank, 0);
    spread->local = hd_view_dense(layout->data, layout->dtype, shape);
    bool given = false;
    for (int axis = 0; axis < shape->ndim; axis++)
        given |= layout->strides[axis] != 0;
    for (int axis = 0; given && axis < shape->ndim; axis++) {
        const int64_t most = HD_MAX_ELEMENTS / HD_MAX(shape->dim[axis], 1);
        if (layout->strides[axis] > most || layout->strides[axis] < -most)
            return hd_invalid(error, "a stride of %" PRId64 " is too large", layout->strides[axis]);
        spread->local.stride[axis] = layout->strides[axis];
    }
    return !spread->is_output || !folds(&spread->local) ||
           hd_invalid(error, "an output's strides must keep its elements apart");
}

static bool read_layout(const heddle_layout *layout, bool is_output, hd_shape *shape,
                        hd_spread *spread, hd_error *error)
{
    if (!layout)
        return hd_invalid(error, "a layout cannot be NULL");
    if (!hd_dtype_is_known(layout->dtype))
        return hd_invalid(error, "%d is not a dtype", layout->dtype);
    if ((unsigned)layout->triangle > HEDDLE_UPPER)
        return hd_invalid(error, "%d is not a triangle", layout->triangle);
    *spread = (hd_spread){{HD_UNDIVIDED, HD_UNDIVIDED}, layout->triangle, .is_output = is_output};
    if (!(layout->descriptor
              ? pick_submatrix(layout, shape, error) && read_descriptor(layout, spread, error)
              : hd_shape_make(layout->ndim, layout->shape, shape, error) &&
                    read_strides(layout, shape, spread, error)))
        return false;
    if ((layout->transposed || layout->triangle != HEDDLE_WHOLE) && shape->ndim != 2)
        return hd_invalid(error, "only a matrix has a triangle or a transpose, and not shape %s",
                          hd_shape_text(shape).text);
    const bool is_symmetric = !is_output && layout->triangle != HEDDLE_WHOLE;
    if (is_symmetric && shape->dim[0] != shape->dim[1])
        return hd_invalid(error, "a triangle stands for a symmetric matrix, which shape %s is not",
                          hd_shape_text(shape).text);
    /* Either triangle of a symmetric matrix is read as the lower one. */
    if (is_symmetric ? layout->triangle == HEDDLE_UPPER : layout->transposed) {
        hd_spread_transpose(spread);
        *shape = (hd_shape){2, {shape->dim[1], shape->dim[0]}};
    }
    return true;
}

bool hd_layout_source(const heddle_layout *layout, hd_source **source, hd_error *error)
{
    hd_shape shape;
    hd_spread spread;
    return read_layout(layout, false, &shape, &spread, error) &&
           ((*source = hd_spread_source(&spread, &shape)) || hd_out_of_memory(error));
}

bool hd_layout_sink(const heddle_layout *layout, hd_sink **sink, hd_error *error)
{
    hd_shape shape;
    hd_spread spread;
    return read_layout(layout, true, &shape, &spread, error) &&
           ((*sink = hd_spread_sink(&spread, &shape)) || hd_out_of_memory(error));
}
