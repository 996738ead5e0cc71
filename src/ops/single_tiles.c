/* get_tile and from_tiles take a matrix apart and put one together, so that users can write tiled
 * algorithms from ops on single tiles. Neither copies where it need not. */
#include <inttypes.h>

#include "ops/family.h"

/* A launch that starts from a tile has nothing left to do. A scalar is spread over the tile. */
static bool place(const hd_call *call, hd_error *error)
{
    (void)error;
    if (call->in->shape.ndim == 0) {
        hd_view spread = *call->out;
        spread.data = call->in->data;
        spread.stride[0] = spread.stride[1] = 0;
        hd_view_copy(call->out, &spread);
    }
    return true;
}

static const hd_routine place_routine = {.name = "place", .cpu = place, .streams = true};

typedef struct placing {
    const hd_grid *tiles;
    hd_grid out;
} placing;

static void place_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const placing *stage = params;
    const hd_tile tile = hd_tile_of(stage->tiles[chain], 0);
    launch->routine = &place_routine;
    (tile.layout->shape.ndim ? hd_launch_start_from : hd_launch_read)(launch, tile);
    hd_launch_write(launch, hd_tile_of(stage->out, chain));
}

static bool place_tiles(const hd_lowering *lowering, const hd_grid *tiles,
                        const hd_extents *extents)
{
    if (!tiles || !hd_new_result(lowering, extents))
        return false;
    const placing stage = {tiles, lowering->results[0]};
    return HD_ADD_STAGE(lowering, stage, .rule = place_rule, .chains = stage.out.layout->tile_count,
                        .most_tiles = 1, .flags = HD_STAGE_PLUMBING);
}

enum { ROW, COLUMN, SIZE };

static const hd_attribute get_attributes[] = {
    [ROW] = {"row", HD_INTEGER, true, .most = INT32_MAX, .help = "among the tiles, from 0"},
    [COLUMN] = {"column", HD_INTEGER, true, .most = INT32_MAX, .help = "among the tiles, from 0"},
    [SIZE] = {"size", HD_INTEGER, true, .least = 1, .most = INT32_MAX,
              .help = "the edge of a tile; those in the last row and column may be smaller"},
};

static bool infer_get(const hd_graph *graph, const hd_kernel *kernel, hd_array *result,
                      hd_error *error)
{
    const hd_array *a = hd_input(graph, kernel, 0);
    const hd_value *values = kernel->values;
    const int64_t size = values[SIZE].integer;
    if (a->shape.ndim != 2)
        return hd_invalid(error, "A must be a matrix, not %s", hd_shape_text(&a->shape).text);
    result->dtype = a->dtype;
    result->shape = (hd_shape){2,
                               {HD_MIN(a->shape.dim[0] - values[ROW].integer * size, size),
                                HD_MIN(a->shape.dim[1] - values[COLUMN].integer * size, size)}};
    return (result->shape.dim[0] > 0 && result->shape.dim[1] > 0) ||
           hd_invalid(error, "%s has no tile (%" PRId64 ", %" PRId64 ") of size %" PRId64,
                      hd_shape_text(&a->shape).text, values[ROW].integer, values[COLUMN].integer,
                      size);
}

static void need_tiles_of_size(const hd_lowering *lowering, hd_need *needs)
{
    const int64_t size = lowering->kernel->values[SIZE].integer;
    needs[0] = hd_need_tiles(lowering, size, size);
}

static bool lower_get(const hd_lowering *lowering)
{
    const hd_value *values = lowering->kernel->values;
    const hd_array *result = hd_lowered_result(lowering);
    const hd_extents whole = {{result->shape.dim[0], result->shape.dim[1]}};
    hd_layout *layout = hd_lowering_alloc(lowering, sizeof *layout);
    hd_grid *tile = hd_lowering_alloc(lowering, sizeof *tile);
    if (!layout || !tile)
        return false;
    *layout = (hd_layout){result->shape, result->dtype, 1, whole, {2, {1, 1}}};
    *tile = (hd_grid){
        layout, hd_tile_2d(lowering->inputs[0], values[ROW].integer, values[COLUMN].integer).id};
    lowering->results[0] = *tile;
    /* Only a launch can wait. */
    return lowering->kernel->after_count == 0 || place_tiles(lowering, tile, &whole);
}

const hd_op hd_get_tile_op = {
    .signature = {"get_tile", "A", "one square tile of a matrix, without a copy", 1, 1,
                  HD_ATTRIBUTES(get_attributes), .infer = infer_get},
    .needs = need_tiles_of_size,
    .lower = lower_get,
};

static const hd_attribute from_attributes[] = {
    {"columns", HD_INTEGER, true, .least = 1, .most = INT32_MAX,
     .help = "how many tiles a row has"},
};

/* The length along `axis` of the tiles at `position` on that axis; 0 where they do not agree. */
static int64_t common_length(const hd_graph *graph, const hd_kernel *kernel, int axis,
                             uint32_t position)
{
    const uint32_t columns = (uint32_t)kernel->values[0].integer;
    const uint32_t count = axis == 0 ? columns : kernel->input_count / columns;
    int64_t length = -1;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t input = axis == 0 ? position * columns + i : i * columns + position;
        const hd_shape *shape = &hd_input(graph, kernel, input)->shape;
        if (shape->ndim == 0)
            continue;
        if (shape->ndim != 2 || (length >= 0 && length != shape->dim[axis]))
            return 0;
        length = shape->dim[axis];
    }
    return HD_MAX(length, 0);
}

static bool infer_from(const hd_graph *graph, const hd_kernel *kernel, hd_array *result,
                       hd_error *error)
{
    const uint32_t columns = (uint32_t)kernel->values[0].integer;
    if (kernel->input_count % columns != 0)
        return hd_invalid(error, "%u tiles do not fill rows of %u", kernel->input_count, columns);
    result->dtype = hd_promoted_dtype(graph, kernel);
    result->shape.ndim = 2;
    for (int axis = 0; axis < 2; axis++) {
        const uint32_t count = axis == 0 ? kernel->input_count / columns : columns;
        const int64_t first = common_length(graph, kernel, axis, 0);
        for (uint32_t i = 0; i < count; i++) {
            const int64_t length = common_length(graph, kernel, axis, i);
            if (length == 0 || length > first || (length < first && i + 1 < count))
                return hd_invalid(error,
                                  "%s %u needs a matrix that is not empty; all tiles have one "
                                  "shape, but the last row and column may be smaller",
                                  axis == 0 ? "row" : "column", i);
            result->shape.dim[axis] = HD_MIN(result->shape.dim[axis] + length, 2 * HD_MAX_ELEMENTS);
        }
    }
    return true;
}

static void need_whole(const hd_lowering *lowering, hd_need *needs)
{
    for (uint32_t i = 0; i < lowering->kernel->input_count; i++)
        needs[i] = hd_need_tiles(lowering, HD_MAX_ELEMENTS, HD_MAX_ELEMENTS);
}

static bool lower_from(const hd_lowering *lowering)
{
    const hd_extents extents = {{common_length(lowering->graph, lowering->kernel, 0, 0),
                                 common_length(lowering->graph, lowering->kernel, 1, 0)}};
    return place_tiles(lowering, hd_keep_inputs(lowering), &extents);
}

const hd_op hd_from_tiles_op = {
    .signature = {"from_tiles", "A, B, ...",
                  "the matrix of these tiles, row by row; a scalar fills a tile", 1, UINT32_MAX,
                  HD_ATTRIBUTES(from_attributes), .infer = infer_from},
    .needs = need_whole,
    .lower = lower_from,
};
