/* Ops whose result is a strided window on their input: copy, cast, transpose and slice. */
#include <inttypes.h>

#include "ops/copy.h"
#include "ops/family.h"

bool hd_resolve_new_axis(int64_t given, int ndim, unsigned *seen, int *axis, hd_error *error)
{
    if (given < -ndim || given >= ndim)
        return hd_invalid(error, "there is no axis %" PRId64 " in an array with %d", given, ndim);
    *axis = (int)(given < 0 ? given + ndim : given);
    if (*seen & 1U << *axis)
        return hd_invalid(error, "lists axis %d twice", *axis);
    *seen |= 1U << *axis;
    return true;
}

hd_extents hd_long_runs(const hd_lowering *lowering, const hd_shape *shape)
{
    /* Threads that store into the same fresh huge page each clear it, so a run spans a few. */
    enum { MOST_TILES = 8, ENOUGH_ELEMENTS = 1 << 19 };
    const int64_t area = lowering->tile * lowering->tile;
    return hd_run_extents(shape, HD_MAX(area, HD_MIN(MOST_TILES * area, ENOUGH_ELEMENTS)));
}

hd_extents hd_free_extents(const hd_lowering *lowering)
{
    return lowering->is_operand ? lowering->wish
                                : hd_long_runs(lowering, &hd_lowered_result(lowering)->shape);
}

bool hd_is_in_memory(const hd_graph *graph, uint32_t array)
{
    const hd_source *source = graph->kernels.items[graph->arrays.items[array].kernel].source;
    return source && source->in_memory;
}

void hd_need_borrowed_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const hd_array *input = hd_lowered_input(lowering, 0);
    if (hd_is_in_memory(lowering->graph, lowering->kernel->inputs[0]))
        *needs = (hd_need){true, hd_long_runs(lowering, &input->shape), input->dtype};
}

static bool gather_result(const hd_lowering *lowering, hd_extents extents, hd_copy_params map,
                          bool is_unmoved)
{
    return hd_new_result(lowering, &extents) &&
           hd_add_gather(lowering,
                         &(hd_gather){map, lowering->inputs[0], lowering->results[0], is_unmoved},
                         hd_on_demand(lowering));
}

static bool infer_copy(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                       hd_error *error)
{
    (void)error;
    const hd_array *input = hd_input(graph, kernel, 0);
    results->shape = input->shape;
    results->symmetric = input->symmetric;
    results->dtype =
        kernel->signature->attribute_count ? (heddle_dtype)kernel->values[0].integer : input->dtype;
    return true;
}

static void need_wish(const hd_lowering *lowering, hd_need *needs)
{
    *needs = (hd_need){.extents = hd_free_extents(lowering), .dtype = needs->dtype};
}

static bool lower_copy(const hd_lowering *lowering)
{
    return gather_result(lowering, hd_free_extents(lowering), hd_identity_map(),
                         lowering->inputs[0].layout->dtype == hd_lowered_result(lowering)->dtype);
}

const hd_op hd_copy_op = {
    .signature = {"copy", "A", "the same array, on the kernel's device", 1, 1, .infer = infer_copy},
    .needs = need_wish,
    .lower = lower_copy,
    .takes_narrow = true,
};

static const hd_attribute cast_attributes[] = {
    {"dtype", HD_CHOICE, .required = true, .choices = hd_dtype_names,
     .help = "the new type of the elements"},
};

const hd_op hd_cast_op = {
    .signature = {"cast", "A", "A in another type, rounded to the nearest value and ties to even",
                  1, 1, HD_ATTRIBUTES(cast_attributes), .infer = infer_copy},
    .needs = need_wish,
    .lower = lower_copy,
    .takes_narrow = true,
};

/* What an op takes from its input. */
typedef struct window {
    hd_copy_params map;
    hd_shape shape;
} window;

static bool transposed_window(const hd_graph *graph, const hd_kernel *kernel, window *turned,
                              hd_error *error)
{
    const hd_shape *shape = &hd_input(graph, kernel, 0)->shape;
    const hd_list *axes = kernel->values[0].list;
    *turned = (window){hd_identity_map(), *shape};
    if (axes && axes->count != (size_t)shape->ndim)
        return hd_invalid(error, "\"axes\" must list all %d axes of the shape %s, not %zu",
                          shape->ndim, hd_shape_text(shape).text, axes->count);
    unsigned seen = 0;
    for (int axis = 0; axis < shape->ndim; axis++) {
        int from = shape->ndim - 1 - axis;
        if (axes && !hd_resolve_new_axis(axes->items[axis], shape->ndim, &seen, &from, error))
            return false;
        turned->map.axes[axis].from = from;
        turned->shape.dim[axis] = shape->dim[from];
    }
    return true;
}

static bool infer_transpose(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                            hd_error *error)
{
    window turned;
    if (!transposed_window(graph, kernel, &turned, error))
        return false;
    results->shape = turned.shape;
    results->dtype = hd_input(graph, kernel, 0)->dtype;
    results->symmetric = hd_input(graph, kernel, 0)->symmetric;
    return true;
}

/* Where the last axis moves, only square tiles have rows of some length on both sides. */
static hd_extents turned_extents(const hd_lowering *lowering, const window *turned)
{
    const int last = turned->shape.ndim - 1;
    return last < 0 || turned->map.axes[last].from != last ? lowering->wish
                                                           : hd_free_extents(lowering);
}

static void need_turned_wish(const hd_lowering *lowering, hd_need *needs)
{
    window turned;
    (void)transposed_window(lowering->graph, lowering->kernel, &turned, lowering->error);
    const hd_extents extents = turned_extents(lowering, &turned);
    needs->any = false;
    for (int axis = 0; axis < turned.shape.ndim; axis++)
        needs->extents.of[turned.map.axes[axis].from] = extents.of[axis];
    const int last = turned.shape.ndim - 1;
    if (last >= 0 && turned.map.axes[last].from == last)
        hd_need_borrowed_tiles(lowering, needs);
}

static bool lower_transpose(const hd_lowering *lowering)
{
    window turned;
    return transposed_window(lowering->graph, lowering->kernel, &turned, lowering->error) &&
           gather_result(lowering, turned_extents(lowering, &turned), turned.map, false);
}

static const hd_attribute transpose_attributes[] = {
    {"axes", HD_LIST, .help = "the axis of A that each axis is; by default they are reversed"},
};

const hd_op hd_transpose_op = {
    .signature = {"transpose", "A", "A with its axes in another order", 1, 1,
                  HD_ATTRIBUTES(transpose_attributes), .infer = infer_transpose},
    .needs = need_turned_wish,
    .lower = lower_transpose,
    .takes_narrow = true,
};

enum { START, STOP, STEP };

static const hd_attribute slice_attributes[] = {
    [START] = {"start", HD_LIST, .has_open_ends = true,
               .help = "the first index on each leading axis; negative from the end, null if open"},
    [STOP] = {"stop", HD_LIST, .has_open_ends = true, .help = "the index to stop before, likewise"},
    [STEP] = {"step", HD_LIST, .has_open_ends = true,
              .help = "the step on each leading axis: 1 by default, negative to go backwards"},
};

static int64_t item_or_open(const hd_kernel *kernel, int attribute, int axis)
{
    const hd_list *list = kernel->values[attribute].list;
    return list && (size_t)axis < list->count ? list->items[axis] : HEDDLE_OPEN;
}

/* Python's rule for one end of a slice. Going backwards, -1 is the place before the first. */
static int64_t slice_end(int64_t given, int64_t length, bool backwards, bool is_start)
{
    const int64_t least = backwards ? -1 : 0, most = length + least;
    if (given == HEDDLE_OPEN)
        return backwards == is_start ? most : least;
    return given < 0 ? HD_MAX(given + length, least) : HD_MIN(given, most);
}

static bool sliced_window(const hd_graph *graph, const hd_kernel *kernel, window *cut,
                          hd_error *error)
{
    const hd_shape *shape = &hd_input(graph, kernel, 0)->shape;
    *cut = (window){hd_identity_map(), *shape};
    for (int i = START; i <= STEP; i++)
        if (kernel->values[i].list && kernel->values[i].list->count > (size_t)shape->ndim)
            return hd_invalid(error, "\"%s\" has more items than the shape %s has axes",
                              slice_attributes[i].name, hd_shape_text(shape).text);
    for (int axis = 0; axis < shape->ndim; axis++) {
        int64_t step = item_or_open(kernel, STEP, axis);
        if (step == 0)
            return hd_invalid(error, "a step cannot be 0");
        step = step == HEDDLE_OPEN ? 1 : step;
        const int64_t length = shape->dim[axis];
        const int64_t start = slice_end(item_or_open(kernel, START, axis), length, step < 0, true);
        const int64_t stop = slice_end(item_or_open(kernel, STOP, axis), length, step < 0, false);
        cut->shape.dim[axis] = step > 0 ? hd_ceil_div(HD_MAX(stop - start, 0), step)
                                        : hd_ceil_div(HD_MAX(start - stop, 0), -step);
        cut->map.axes[axis] = (hd_axis_map){axis, start, step};
    }
    return true;
}

static bool infer_slice(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                        hd_error *error)
{
    window cut;
    if (!sliced_window(graph, kernel, &cut, error))
        return false;
    const hd_axis_map *axes = cut.map.axes;
    results->shape = cut.shape;
    results->dtype = hd_input(graph, kernel, 0)->dtype;
    results->symmetric = hd_input(graph, kernel, 0)->symmetric &&
                         cut.shape.dim[0] == cut.shape.dim[1] && axes[0].start == axes[1].start &&
                         axes[0].step == axes[1].step;
    return true;
}

static bool lower_slice(const hd_lowering *lowering)
{
    window cut;
    return sliced_window(lowering->graph, lowering->kernel, &cut, lowering->error) &&
           gather_result(lowering, hd_free_extents(lowering), cut.map, false);
}

const hd_op hd_slice_op = {
    .signature = {"slice", "A", "A[start:stop:step] along each axis, by Python's rules", 1, 1,
                  HD_ATTRIBUTES(slice_attributes), .infer = infer_slice},
    .needs = hd_need_borrowed_tiles,
    .lower = lower_slice,
    .takes_narrow = true,
};
