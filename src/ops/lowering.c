#include "ops/lowering.h"

#include <inttypes.h>
#include <string.h>

static bool refuse_tile_count(const hd_lowering *lowering)
{
    return hd_invalid(lowering->error,
                      "with a tile of %" PRId64 " the job has over %d tiles; use a larger tile",
                      lowering->tile, HD_MAX_TILES);
}

void *hd_lowering_alloc(const hd_lowering *lowering, size_t bytes)
{
    void *memory = hd_arena_alloc(&lowering->tiler->program->arena, bytes);
    if (!memory)
        (void)hd_out_of_memory(lowering->error);
    return memory;
}

hd_extents hd_clip_extents(const hd_extents *extents, const hd_shape *shape)
{
    hd_extents clipped = {{0}};
    for (int axis = 0; axis < shape->ndim; axis++)
        clipped.of[axis] = hd_clip_extent(extents->of[axis], shape->dim[axis]);
    return clipped;
}

bool hd_layout_is(const hd_layout *layout, const hd_extents *extents, heddle_dtype dtype)
{
    bool is = layout->dtype == dtype;
    for (int axis = 0; is && axis < layout->shape.ndim; axis++)
        is = layout->extent.of[axis] == hd_clip_extent(extents->of[axis], layout->shape.dim[axis]);
    return is;
}

const hd_layout *hd_new_layout(const hd_lowering *lowering, const hd_shape *shape,
                               heddle_dtype dtype, const hd_extents *extents)
{
    const hd_layout *last = lowering->tiler->last_layout;
    if (last && hd_shape_equal(&last->shape, shape) && hd_layout_is(last, extents, dtype))
        return last;
    hd_layout *layout = hd_lowering_alloc(lowering, sizeof *layout);
    if (!layout)
        return NULL;
    *layout = (hd_layout){*shape, dtype, 1, hd_clip_extents(extents, shape), *shape};
    for (int axis = 0; axis < shape->ndim; axis++) {
        const int64_t tiles = HD_MAX(hd_ceil_div(shape->dim[axis], layout->extent.of[axis]), 1);
        if (tiles > HD_MAX_TILES / layout->tile_count) {
            (void)refuse_tile_count(lowering);
            return NULL;
        }
        layout->tiles.dim[axis] = tiles;
        layout->tile_count *= (uint32_t)tiles;
    }
    return lowering->tiler->last_layout = layout;
}

bool hd_new_grid(const hd_lowering *lowering, const hd_shape *shape, heddle_dtype dtype,
                 const hd_extents *extents, hd_grid *grid)
{
    hd_program *program = lowering->tiler->program;
    const hd_grid made = {hd_new_layout(lowering, shape, dtype, extents),
                          (uint32_t)program->tile_bytes.count};
    if (!made.layout)
        return false;
    if (made.first_tile + made.layout->tile_count > HD_MAX_TILES)
        return refuse_tile_count(lowering);
    if (!hd_vector_reserve(&program->tile_bytes, made.layout->tile_count))
        return hd_out_of_memory(lowering->error);
    for (uint32_t index = 0; index < made.layout->tile_count; index++) {
        const uint64_t bytes = hd_tile_bytes(hd_tile_of(made, index));
        program->tile_bytes.items[program->tile_bytes.count++] = bytes;
        program->total_bytes = HD_MIN(program->total_bytes + bytes, UINT64_MAX / 2);
    }
    *grid = made;
    return true;
}

bool hd_alias_grid(const hd_lowering *lowering, hd_grid grid, const hd_shape *shape, hd_grid *alias)
{
    const hd_layout *original = grid.layout;
    hd_extents extents = {{0}};
    for (int axis = 0, from = 0; axis < shape->ndim; axis++) {
        if (shape->dim[axis] == 1)
            continue;
        while (original->shape.dim[from] == 1)
            from++;
        assert(original->shape.dim[from] == shape->dim[axis]);
        extents.of[axis] = original->extent.of[from++];
    }
    const hd_layout *layout = hd_new_layout(lowering, shape, original->dtype, &extents);
    if (layout)
        *alias = (hd_grid){layout, grid.first_tile};
    return layout != NULL;
}

bool hd_add_stage(const hd_lowering *lowering, const hd_stage_spec *spec)
{
    hd_tiler *tiler = lowering->tiler;
    hd_program *program = tiler->program;
    if (spec->chains > 2 * (int64_t)HD_MAX_TILES - program->chain_count)
        return refuse_tile_count(lowering);
    /* A source needs nothing of the kernel's own earlier stages. */
    const size_t gates = spec->flags & HD_STAGE_SOURCE ? tiler->after_gates : tiler->gates.count;
    const uint32_t flags =
        spec->flags | (lowering->kernel->signature->unlisted ? HD_STAGE_PLUMBING : 0U);
    hd_stage stage = {
        .rule = spec->rule,
        .params = hd_arena_copy(&program->arena, spec->params, spec->params_size),
        .gates = gates ? hd_arena_copy(&program->arena, tiler->gates.items, gates * sizeof(hd_tile))
                       : NULL,
        .gate_count = (uint32_t)gates,
        .kernel = (uint32_t)(lowering->kernel - lowering->graph->kernels.items),
        .chain_count = (uint32_t)spec->chains,
        .guard = flags & HD_STAGE_SOURCE ? HD_NONE : tiler->guard,
        .flags = (uint8_t)flags,
        .priority = (uint8_t)tiler->priority,
        .device = (uint8_t)(flags & (HD_STAGE_PLUMBING | HD_STAGE_DECIDES | HD_STAGE_GANG)
                                ? HD_DEVICE_CPU
                                : tiler->device)};
    /* One that must wait, or that is urgent in its own right, cannot be left to its readers. */
    if (gates || lowering->kernel->priority > HD_NORMAL)
        stage.flags &= (uint8_t) ~(HD_STAGE_SOURCE | HD_STAGE_EVERYWHERE);
    if (!stage.params || (gates && !stage.gates) || !hd_vector_push(&program->stages, stage))
        return hd_out_of_memory(lowering->error);
    program->stage_flags |= stage.flags;
    program->has_wide_launches |= spec->wide;
    program->has_mixed_priorities |= stage.priority != program->stages.items[0].priority;
    program->chain_count += stage.chain_count;
    tiler->widest_launch = HD_MAX(tiler->widest_launch, spec->most_tiles + stage.gate_count);
    program->most_tiles = HD_MAX(program->most_tiles, tiler->widest_launch);
    return true;
}

void hd_only_if(const hd_lowering *lowering, uint32_t guard)
{
    lowering->tiler->guard = guard;
}

bool hd_wait_for(const hd_lowering *lowering, hd_grid grid)
{
    hd_tile token;
    return hd_join(lowering, grid, &token) &&
           (hd_vector_push(&lowering->tiler->gates, token) || hd_out_of_memory(lowering->error));
}
