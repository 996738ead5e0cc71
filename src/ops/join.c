/* Waiting for a whole array without moving it, and without a word to rank 0. */
#include "ops/lowering.h"

enum { TILES_PER_STEP = 64 };

bool hd_write_tokens(const hd_call *call, hd_error *error)
{
    (void)error;
    for (uint32_t i = 0; i < call->out_count; i++)
        *(float *)call->out[i].data = 0;
    return true;
}

static const hd_routine join_routine = {.name = "join", .cpu = hd_write_tokens, .streams = true};

typedef struct joining {
    hd_grid awaited, token;
} joining;

static void describe_join(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const joining *join = params;
    const uint32_t count = join->awaited.layout->tile_count;
    for (uint32_t i = step * TILES_PER_STEP; i < HD_MIN((step + 1) * TILES_PER_STEP, count); i++)
        hd_launch_wait(launch, hd_tile_of(join->awaited, i));
    hd_launch_write(launch, hd_tile_of(join->token, chain));
    launch->routine = &join_routine;
    launch->steps = (uint32_t)hd_ceil_div(count, TILES_PER_STEP);
}

bool hd_join(const hd_lowering *lowering, hd_grid grid, hd_tile *token)
{
    joining join = {grid, grid};
    if (grid.layout->tile_count > 1 &&
        !(hd_new_grid(lowering, &(hd_shape){0}, HEDDLE_F32, &(hd_extents){{0}}, &join.token) &&
          hd_add_stage(lowering, &(hd_stage_spec){describe_join, &join, sizeof join, 1,
                                                  TILES_PER_STEP, .flags = HD_STAGE_PLUMBING})))
        return false;
    *token = hd_tile_of(join.token, 0);
    return true;
}

static bool raise_flag(const hd_call *call, hd_error *error)
{
    (void)error;
    /* Release: whoever sees the flag sees the outputs that were stored before it. */
    atomic_store_explicit(*(atomic_bool *const *)call->params, true, memory_order_release);
    return true;
}

static const hd_routine announce_routine = {
    .name = "announce", .cpu = raise_flag, .streams = true, .wakes_caller = true};

static void describe_announcement(const void *params, uint32_t chain, uint32_t step,
                                  hd_launch *launch)
{
    (void)params;
    (void)step;
    launch->routine = &announce_routine;
    launch->rank = chain;
}

bool hd_announce(const hd_lowering *lowering, atomic_bool *flag)
{
    return hd_add_stage(lowering, &(hd_stage_spec){.rule = describe_announcement,
                                                   .params = &flag,
                                                   .params_size = sizeof flag,
                                                   .chains = lowering->setup->ranks,
                                                   .flags = HD_STAGE_PLUMBING});
}
