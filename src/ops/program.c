#include "ops/program.h"

#include <stdlib.h>

void hd_program_clear(hd_program *program)
{
    free(program->stages.items);
    free(program->tile_bytes.items);
    hd_arena_clear(&program->arena);
    *program = (hd_program){0};
}

bool hd_launch_init(hd_launch *launch, uint32_t most_tiles)
{
    /* Whole cache lines, since each thread has one of these and writes it all the time. */
    const size_t capacity = hd_round_up(most_tiles + 1, HD_CACHE_LINE / sizeof(hd_tile));
    hd_tile *tiles = aligned_alloc(HD_CACHE_LINE, 2 * capacity * sizeof *tiles);
    if (!tiles)
        return false;
    *launch =
        (hd_launch){.reads = tiles, .writes = tiles + capacity, .capacity = (uint32_t)capacity};
    return true;
}

void hd_launch_clear(hd_launch *launch)
{
    free(launch->reads);
    *launch = (hd_launch){0};
}

void *hd_launch_destination(const hd_stage *stage, const hd_launch *launch, uint32_t rank)
{
    const hd_outlet *outlet = stage->outlet;
    /* The bits that BLAS gives may depend on how its memory is aligned. */
    if (!outlet || launch->write_count != 1 ||
        !(launch->routine->streams || stage->flags & HD_STAGE_SOURCE) ||
        !(outlet->spread->everywhere || hd_spread_rank(outlet->spread, 0) == rank))
        return NULL;
    const uint32_t index = launch->writes[0].id - outlet->grid.first_tile;
    if (index >= outlet->grid.layout->tile_count)
        return NULL;
    const hd_view box = hd_tile_view(hd_tile_of(outlet->grid, index));
    return hd_spread_packed(outlet->spread, &box);
}
