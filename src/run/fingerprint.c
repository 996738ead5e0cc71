#include "run/fingerprint.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/pages.h"

/* Fixed, since the hash depends on it. */
enum { BOX_EDGE = 1024 };

static bool hash_source(const hd_machine *machine, hd_source *source, uint64_t seed, void *buffer,
                        uint64_t *sum, hd_error *error)
{
    if (source->spread && !(source->spread->everywhere && source->spread->triangle == HEDDLE_WHOLE))
        return hd_invalid(error,
                          "checkpoints need inputs that are files, or whole arrays on every rank");
    hd_layout layout = {source->shape, source->dtype,
                        .extent = hd_default_extents(&source->shape, BOX_EDGE),
                        .tiles = source->shape};
    for (int axis = 0; axis < layout.shape.ndim; axis++)
        layout.tiles.dim[axis] = hd_ceil_div(layout.shape.dim[axis], layout.extent.of[axis]);
    for (int64_t index = machine->rank; index < hd_shape_size(&layout.tiles);
         index += machine->size) {
        const hd_tile tile = {&layout, 0, (uint32_t)index};
        hd_view box = hd_tile_view(tile);
        box.data = buffer;
        if (!source->read(source, &box, error))
            return false;
        *sum += XXH3_64bits_withSeed(buffer, hd_tile_bytes(tile), seed << 32 | tile.index);
    }
    return true;
}

bool hd_hash_inputs(hd_machine *machine, const hd_graph *graph, uint64_t *hash, hd_error *error)
{
    void *buffer = hd_table((size_t)BOX_EDGE * BOX_EDGE, sizeof(double));
    uint64_t *sums = hd_table(machine->size, sizeof *sums);
    uint64_t sum = 0;
    bool ok = (buffer && sums) || hd_out_of_memory(error);
    for (size_t i = 0; ok && i < graph->kernels.count; i++)
        if (graph->kernels.items[i].source)
            ok = hash_source(machine, graph->kernels.items[i].source, i, buffer, &sum, error);
    ok = hd_machine_agree(machine, ok, error) && ok;
    if (ok) {
        hd_machine_gather(machine, &sum, sizeof sum, sums);
        *hash = 0;
        for (uint32_t rank = 0; rank < machine->size; rank++)
            *hash += sums[rank];
    }
    free(buffer);
    free(sums);
    return ok;
}

uint64_t hd_hash_held_values(const hd_graph *graph, uint64_t hash)
{
    for (size_t i = 0; i < graph->kernels.count; i++) {
        const hd_source *source = graph->kernels.items[i].source;
        if (!source || source->spread || !source->in_memory || !source->lend)
            continue;
        const hd_view whole = hd_view_dense(NULL, source->dtype, &source->shape);
        const size_t bytes = (size_t)hd_shape_size(&source->shape) * hd_dtype_size(source->dtype);
        const void *values = bytes ? source->lend(source, &whole) : NULL;
        if (values)
            hash = XXH3_64bits_withSeed(values, bytes, hash);
    }
    return hash;
}

static uint64_t hash_tiles(uint64_t hash, const hd_program *program, const hd_tile *tiles,
                           uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t facts[] = {tiles[i].id, program->tile_bytes.items[tiles[i].id]};
        hash = hd_hash(hash, facts, sizeof facts);
    }
    return hash;
}

bool hd_hash_launches(const hd_program *program, uint64_t *hash, hd_error *error)
{
    hd_launch launch;
    if (!hd_launch_init(&launch, program->most_tiles))
        return hd_out_of_memory(error);
    uint64_t all = 0;
    const hd_stage *stage = program->stages.items;
    for (uint32_t chains = 0; chains < program->own_chains; chains += stage++->chain_count)
        for (uint32_t chain = 0; chain < stage->chain_count; chain++)
            for (uint32_t step = 0; step == 0 || step < launch.steps; step++) {
                hd_stage_describe(stage, chain, step, &launch);
                all =
                    hd_hash(all + launch.flags, launch.routine->name, strlen(launch.routine->name));
                all = hash_tiles(all, program, launch.reads, launch.read_count);
                all = hash_tiles(all, program, launch.writes, launch.write_count);
            }
    hd_launch_clear(&launch);
    *hash = all;
    return true;
}
