/* concat. The inputs' tiles match the result's on all other axes. Along the joined axis they form
 * one row of pieces, of which each tile of the result reads a stretch. */
#include "ops/copy.h"
#include "ops/family.h"

static bool infer_concat(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                         hd_error *error)
{
    const hd_shape *first = &hd_input(graph, kernel, 0)->shape;
    int axis = 0;
    if (first->ndim == 0)
        return hd_invalid(error, "scalars have no axis to join; reshape them to [1] first");
    if (!hd_resolve_new_axis(kernel->values[0].integer, first->ndim, &(unsigned){0}, &axis, error))
        return false;
    hd_shape shape = *first;
    for (uint32_t i = 1; i < kernel->input_count; i++) {
        const hd_shape *next = &hd_input(graph, kernel, i)->shape;
        hd_shape expected = *first;
        expected.dim[axis] = next->dim[axis];
        if (!hd_shape_equal(next, &expected))
            return hd_invalid(error, "the shapes %s and %s may differ only along axis %d",
                              hd_shape_text(first).text, hd_shape_text(next).text, axis);
        shape.dim[axis] += next->dim[axis];
        if (!hd_shape_make((size_t)shape.ndim, shape.dim, &shape, error))
            return false;
    }
    results->shape = shape;
    results->dtype = hd_promoted_dtype(graph, kernel);
    return true;
}

static void need_wished_tiles(const hd_lowering *lowering, hd_need *needs)
{
    for (uint32_t i = 0; i < lowering->kernel->input_count; i++)
        needs[i] = (hd_need){.extents = hd_free_extents(lowering), .dtype = needs[i].dtype};
}

typedef struct concat_stage {
    hd_copy_params params;
    hd_grid to;
    uint32_t count;
    hd_grid *from;
    int64_t *first_pieces; /* of each input */
} concat_stage;

/* The last of the `count` ascending `starts` that is not beyond `place`. */
static uint32_t last_reached(const int64_t *starts, uint32_t count, int64_t place)
{
    uint32_t low = 0;
    for (uint32_t high = count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(starts[middle] <= place ? &low : &high) = middle;
    }
    return low;
}

static int64_t piece_holding(const concat_stage *stage, int64_t index)
{
    const int64_t *starts = stage->params.joined.starts;
    const uint32_t input = last_reached(starts, stage->count, index);
    return stage->first_pieces[input] +
           (index - starts[input]) /
               stage->from[input].layout->extent.of[stage->params.joined.axis];
}

static void concat_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const concat_stage *stage = params;
    const int axis = stage->params.joined.axis;
    const hd_view box = hd_tile_view(hd_tile_of(stage->to, chain));
    launch->routine = &hd_copy_routine;
    hd_launch_write(launch, hd_tile_of(stage->to, chain));
    if (hd_shape_size(&box.shape) == 0)
        return;

    const int64_t first = piece_holding(stage, box.origin[axis]);
    const int64_t end = piece_holding(stage, box.origin[axis] + box.shape.dim[axis] - 1) + 1;
    const int64_t start = first + (int64_t)step * HD_PIECES_PER_STEP;
    int64_t position[HEDDLE_MAX_DIMS];
    hd_tile_position(stage->to.layout, chain, position);
    for (int64_t piece = start; piece < HD_MIN(start + HD_PIECES_PER_STEP, end); piece++) {
        const uint32_t input = last_reached(stage->first_pieces, stage->count, piece);
        if (piece == start)
            launch->flags = HD_COPY_JOINED + input;
        position[axis] = piece - stage->first_pieces[input];
        hd_launch_read(launch, hd_tile_at(stage->from[input], position));
    }
    launch->steps = (uint32_t)hd_ceil_div(end - first, HD_PIECES_PER_STEP);
    const hd_tile piece = launch->reads[0];
    if (end - first == 1 && piece.layout->dtype == box.dtype &&
        hd_tile_bytes(piece) == hd_tile_bytes(launch->writes[0]))
        launch->reuse = 0;
}

static bool lower_concat(const hd_lowering *lowering)
{
    const uint32_t count = lowering->kernel->input_count;
    int64_t *starts = hd_lowering_alloc(lowering, count * sizeof *starts);
    concat_stage stage = {.params.joined.starts = starts,
                          .count = count,
                          .from = hd_lowering_alloc(lowering, count * sizeof *stage.from),
                          .first_pieces = hd_lowering_alloc(lowering, count * sizeof(int64_t))};
    const hd_extents extents = hd_free_extents(lowering);
    int *axis = &stage.params.joined.axis;
    if (!starts || !stage.from || !stage.first_pieces ||
        !hd_resolve_new_axis(lowering->kernel->values[0].integer,
                             hd_lowered_result(lowering)->shape.ndim, &(unsigned){0}, axis,
                             lowering->error) ||
        !hd_new_result(lowering, &extents))
        return false;
    stage.to = lowering->results[0];
    stage.from[0] = lowering->inputs[0];
    for (uint32_t i = 1; i < count; i++) {
        const hd_layout *before = stage.from[i - 1].layout;
        stage.from[i] = lowering->inputs[i];
        starts[i] = starts[i - 1] + before->shape.dim[*axis];
        stage.first_pieces[i] = stage.first_pieces[i - 1] + before->tiles.dim[*axis];
    }
    return HD_ADD_STAGE(lowering, stage, .rule = concat_rule, .chains = stage.to.layout->tile_count,
                        .most_tiles = HD_PIECES_PER_STEP, .flags = hd_on_demand(lowering));
}

static const hd_attribute concat_attributes[] = {
    {"axis", HD_INTEGER, .help = "the axis to join along; negative from the end"},
};

const hd_op hd_concat_op = {
    .signature = {"concat", "A, B, ...", "the arrays one after another along an axis", 1,
                  UINT32_MAX - HD_COPY_JOINED, HD_ATTRIBUTES(concat_attributes),
                  .infer = infer_concat},
    .needs = need_wished_tiles,
    .lower = lower_concat,
    .takes_narrow = true,
};
