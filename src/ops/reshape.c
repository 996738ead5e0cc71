/* reshape. Both arrays are cut into tiles that are each one run of the row-major order. Where the
 * cuts can fall in the same places, a tile only changes hands. */
#include <inttypes.h>

#include "ops/copy.h"
#include "ops/family.h"

static bool infer_reshape(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                          hd_error *error)
{
    const hd_array *input = hd_input(graph, kernel, 0);
    const hd_list *wanted = kernel->values[0].list;
    int64_t dim[HEDDLE_MAX_DIMS];
    int unknown = -1;
    for (int axis = 0; axis < HEDDLE_MAX_DIMS && (size_t)axis < wanted->count; axis++) {
        dim[axis] = wanted->items[axis] < 0 ? 1 : wanted->items[axis];
        if (wanted->items[axis] < 0 && unknown >= 0)
            return hd_invalid(error, "only one length in \"shape\" can be -1");
        unknown = wanted->items[axis] < 0 ? axis : unknown;
    }
    hd_shape shape;
    if (!hd_shape_make(wanted->count, dim, &shape, error))
        return false;
    const int64_t size = hd_shape_size(&input->shape), known = hd_shape_size(&shape);
    if (unknown < 0 ? known != size : known == 0 || size % known != 0) {
        if (unknown >= 0)
            shape.dim[unknown] = -1;
        return hd_invalid(error,
                          "the %" PRId64 " elements of the shape %s do not make the shape %s", size,
                          hd_shape_text(&input->shape).text, hd_shape_text(&shape).text);
    }
    if (unknown >= 0)
        shape.dim[unknown] = size / known;
    results->shape = shape;
    results->dtype = input->dtype;
    results->symmetric = input->symmetric && hd_shape_equal(&shape, &input->shape);
    return true;
}

/* Where the shapes differ only in axes of length 1, gives the map between them. */
static bool match_axes(const hd_shape *from, const hd_shape *to, hd_copy_params *map)
{
    int next = 0;
    for (int axis = 0; axis < to->ndim; axis++) {
        map->axes[axis] = (hd_axis_map){.from = -1};
        if (to->dim[axis] == 1)
            continue;
        while (next < from->ndim && from->dim[next] == 1)
            next++;
        if (next == from->ndim || from->dim[next] != to->dim[axis])
            return false;
        map->axes[axis] = (hd_axis_map){.from = next++, .step = 1};
    }
    return true;
}

/* The elements for each index of the first axis that is longer than 1. */
static int64_t row_size(const hd_shape *shape)
{
    for (int axis = 0; axis < shape->ndim; axis++)
        if (shape->dim[axis] > 1)
            return HD_MAX(hd_shape_size(shape) / shape->dim[axis], 1);
    return 1;
}

/* The most elements in a tile: if possible, a whole number of both arrays' rows. */
static int64_t run_size(const hd_lowering *lowering)
{
    const int64_t room = lowering->tile * lowering->tile;
    const int64_t a = row_size(&hd_lowered_input(lowering, 0)->shape);
    const int64_t b = row_size(&hd_lowered_result(lowering)->shape);
    int64_t divisor = a;
    for (int64_t other = b; other != 0;) {
        const int64_t rest = divisor % other;
        divisor = other;
        other = rest;
    }
    assert(b > 0 && divisor > 0);
    return a / divisor > room / b ? room : room - room % (a / divisor * b);
}

static void need_runs(const hd_lowering *lowering, hd_need *needs)
{
    const hd_shape *from = &hd_lowered_input(lowering, 0)->shape;
    const hd_shape *to = &hd_lowered_result(lowering)->shape;
    hd_copy_params map;
    if (hd_shape_size(to) == 0)
        return;
    needs->any = false;
    if (!match_axes(from, to, &map)) {
        needs->extents = hd_run_extents(from, run_size(lowering));
        return;
    }
    for (int axis = 0; axis < to->ndim; axis++)
        if (map.axes[axis].from >= 0)
            needs->extents.of[map.axes[axis].from] = lowering->wish.of[axis];
}

/* The tile that holds the element with this row-major index. */
static int64_t tile_holding(hd_grid grid, int64_t index)
{
    const hd_layout *layout = grid.layout;
    int64_t position[HEDDLE_MAX_DIMS];
    for (int axis = layout->shape.ndim - 1; axis >= 0; index /= layout->shape.dim[axis--])
        position[axis] = index % layout->shape.dim[axis] / layout->extent.of[axis];
    return hd_tile_at(grid, position).index;
}

static void reshape_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const hd_gather *stage = params;
    const hd_tile out = hd_tile_of(stage->to, chain);
    const hd_view box = hd_tile_view(out);
    const int64_t start = hd_view_flat_origin(&box, &out.layout->shape);
    const int64_t first = tile_holding(stage->from, start);
    const int64_t count =
        tile_holding(stage->from, start + hd_shape_size(&box.shape) - 1) - first + 1;
    const int64_t done = (int64_t)step * HD_PIECES_PER_STEP;
    for (int64_t piece = done; piece < HD_MIN(done + HD_PIECES_PER_STEP, count); piece++)
        hd_launch_read(launch, hd_tile_of(stage->from, first + piece));
    hd_launch_write(launch, out);
    launch->routine = &hd_copy_routine;
    launch->flags = HD_COPY_FLAT;
    launch->steps = (uint32_t)hd_ceil_div(count, HD_PIECES_PER_STEP);
    if (count == 1 && hd_tile_bytes(launch->reads[0]) == hd_tile_bytes(out))
        launch->reuse = 0;
}

static bool lower_reshape(const hd_lowering *lowering)
{
    hd_gather stage = {.from = lowering->inputs[0], .is_unmoved = true};
    const hd_shape *from = &stage.from.layout->shape, *to = &hd_lowered_result(lowering)->shape;
    const bool keeps_tiles = hd_shape_size(to) == 0 || match_axes(from, to, &stage.map);
    const hd_extents extents =
        keeps_tiles ? lowering->wish : hd_run_extents(to, run_size(lowering));
    if (!hd_new_result(lowering, &extents))
        return false;
    stage.to = lowering->results[0];
    if (keeps_tiles)
        return hd_add_gather(lowering, &stage, hd_on_demand(lowering));
    stage.map = (hd_copy_params){.flat = {*from, *to}};
    return HD_ADD_STAGE(lowering, stage, .rule = reshape_rule,
                        .chains = stage.to.layout->tile_count, .most_tiles = HD_PIECES_PER_STEP,
                        .flags = hd_on_demand(lowering));
}

static const hd_attribute reshape_attributes[] = {
    {"shape", HD_LIST, .required = true, .least = -1, .most = (double)HD_MAX_ELEMENTS,
     .help = "the length of each axis; one may be -1, for what is left"},
};

const hd_op hd_reshape_op = {
    .signature = {"reshape", "A", "the elements of A, in row-major order, in another shape", 1, 1,
                  HD_ATTRIBUTES(reshape_attributes), .infer = infer_reshape},
    .needs = need_runs,
    .lower = lower_reshape,
    .takes_narrow = true,
};
