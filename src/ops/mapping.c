#include "ops/mapping.h"

#include "ops/elementwise.h"
#include "ops/family.h"
#include "ops/lowering.h"

/* What one element costs, in the time of a matrix product's operations. */
enum { PLAIN_FLOPS = 2, LIBRARY_FLOPS = 20 };

hd_need hd_need_matching(const hd_shape *shape, const hd_extents *extents, int ndim,
                         heddle_dtype dtype)
{
    hd_need need = {.dtype = dtype};
    for (int axis = 0; axis < ndim; axis++)
        need.extents.of[axis] = extents->of[shape->ndim - ndim + axis];
    return need;
}

static void *keep(const hd_lowering *lowering, const void *data, size_t bytes)
{
    void *copy = hd_lowering_alloc(lowering, bytes + 1);
    return copy && bytes ? memcpy(copy, data, bytes) : copy;
}

bool hd_keep_mapping(const hd_lowering *lowering, const hd_mapping *mapping, hd_mapping *kept)
{
    *kept = *mapping;
    kept->recipe = keep(lowering, mapping->recipe, sizeof(hd_recipe));
    kept->inputs = keep(lowering, mapping->inputs, mapping->input_count * sizeof(hd_grid));
    return kept->recipe && kept->inputs;
}

void hd_launch_recipe(hd_launch *launch, const hd_recipe *recipe, const hd_grid *inputs,
                      uint32_t input_count, const hd_layout *layout, uint32_t index)
{
    int64_t position[HEDDLE_MAX_DIMS];
    hd_tile_position(layout, index, position);
    for (const hd_grid *in = inputs; in < inputs + input_count; in++)
        hd_launch_read(launch,
                       hd_tile_at(*in, position + layout->shape.ndim - in->layout->shape.ndim));
    int flops = 1;
    for (const hd_step *step = recipe->steps; step < recipe->steps + recipe->step_count; step++)
        flops += step->formula < HD_FIRST_LIBRARY_FORMULA ? PLAIN_FLOPS : LIBRARY_FLOPS;
    launch->flops += flops * hd_tile_elements(layout, position);
}

void hd_launch_at_tile(hd_launch *launch, const hd_layout *layout, uint32_t index)
{
    const int ndim = layout->shape.ndim;
    int64_t position[HEDDLE_MAX_DIMS];
    hd_tile_position(layout, index, position);
    if (ndim >= 2)
        hd_launch_home(launch, layout, (hd_place){position[ndim - 2], position[ndim - 1]});
}

typedef struct map_stage {
    const hd_recipe *recipe;
    const hd_grid *inputs;
    hd_grid out;
    uint32_t input_count, reuse;
} map_stage;

static void map_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const map_stage *stage = params;
    launch->routine = &hd_map_routine;
    launch->reuse = stage->reuse;
    hd_launch_recipe(launch, stage->recipe, stage->inputs, stage->input_count, stage->out.layout,
                     chain);
    hd_launch_write(launch, hd_tile_of(stage->out, chain));
    hd_launch_at_tile(launch, stage->out.layout, chain);
}

bool hd_map(const hd_lowering *lowering, const hd_mapping *mapping, hd_grid *out)
{
    hd_mapping kept;
    if (!hd_keep_mapping(lowering, mapping, &kept) ||
        !hd_new_grid(lowering, kept.shape, kept.dtype, &kept.extents, out))
        return false;
    map_stage stage = {kept.recipe, kept.inputs, *out, kept.input_count, HD_NONE};
    /* The latest input is the likeliest to have no other reader. */
    for (uint32_t i = 0; i < kept.input_count; i++)
        if (hd_shape_equal(&kept.inputs[i].layout->shape, &out->layout->shape) &&
            (stage.reuse == HD_NONE ||
             kept.inputs[i].first_tile > kept.inputs[stage.reuse].first_tile))
            stage.reuse = i;
    return HD_ADD_STAGE(lowering, stage, .rule = map_rule, .chains = out->layout->tile_count,
                        .most_tiles = HD_MAX(kept.input_count, 1));
}

static bool holds(hd_grid grid, hd_tile tile)
{
    return tile.id - grid.first_tile < grid.layout->tile_count;
}

/* Whether the chain's last launch ends one tile of the result, and leaves the other inputs whole.
 */
static bool chain_suits(const hd_stage *stage, uint32_t chain, const hd_mapping *mapping,
                        uint32_t result_input, hd_launch *launch)
{
    hd_stage_describe(stage, chain, 0, launch);
    for (uint32_t i = 0; launch->reuse != HD_NONE && i < mapping->input_count; i++)
        if (holds(mapping->inputs[i], launch->reads[launch->reuse]))
            return false;
    hd_stage_describe(stage, chain, launch->steps - 1, launch);
    for (uint32_t i = 0; i < launch->read_count; i++)
        if (holds(mapping->inputs[result_input], launch->reads[i]))
            return false;
    return launch->write_count == 1 && holds(mapping->inputs[result_input], launch->writes[0]) &&
           launch->wait_count <= stage->gate_count && launch->guard == HD_NONE &&
           !launch->routine->ignores_inputs;
}

bool hd_can_add_epilogue(const hd_lowering *lowering, size_t stage, const hd_mapping *mapping,
                         uint32_t result_input)
{
    const hd_program *program = lowering->tiler->program;
    const hd_stage *host = &program->stages.items[stage];
    hd_launch launch;
    if (host->flags || host->epilogue || host->gate_count ||
        host->chain_count != mapping->inputs[result_input].layout->tile_count ||
        !hd_launch_init(&launch, program->most_tiles))
        return false;
    uint32_t chain = 0;
    while (chain < host->chain_count && chain_suits(host, chain, mapping, result_input, &launch))
        chain++;
    hd_launch_clear(&launch);
    return chain == host->chain_count;
}

static bool match_axes(const hd_lowering *lowering, const hd_stage *host, hd_epilogue *epilogue)
{
    hd_launch launch;
    if (!hd_launch_init(&launch, lowering->tiler->program->most_tiles))
        return hd_out_of_memory(lowering->error);
    hd_stage_describe(host, 0, 0, &launch);
    const hd_shape *written = &launch.writes[0].layout->shape;
    const hd_shape *shape = &epilogue->result.layout->shape;
    for (int axis = 0, own = 0; axis < shape->ndim; axis++) {
        if (shape->dim[axis] == 1)
            continue;
        while (written->dim[own] == 1)
            own++;
        epilogue->written_axis[axis] = own++;
    }
    hd_launch_clear(&launch);
    return true;
}

bool hd_add_epilogue(const hd_lowering *lowering, size_t stage, const hd_mapping *mapping,
                     uint32_t result_input)
{
    hd_program *program = lowering->tiler->program;
    hd_stage *stages = program->stages.items, host = stages[stage];
    hd_grid *others = hd_lowering_alloc(lowering, mapping->input_count * sizeof *others);
    hd_epilogue epilogue = {keep(lowering, mapping->recipe, sizeof(hd_recipe)), others,
                            mapping->inputs[result_input], .result_input = result_input};
    if (!others || !epilogue.recipe || !match_axes(lowering, &host, &epilogue))
        return false;
    for (uint32_t i = 0; i < mapping->input_count; i++)
        if (i != result_input)
            others[epilogue.input_count++] = mapping->inputs[i];
    host.epilogue = keep(lowering, &epilogue, sizeof epilogue);
    /* What comes after it retiles the other inputs, and becomes part of its kernel. */
    for (; stage + 1 < program->stages.count; stage++) {
        stages[stage] = stages[stage + 1];
        stages[stage].kernel = host.kernel;
    }
    stages[stage] = host;
    program->most_tiles =
        HD_MAX(program->most_tiles, lowering->tiler->widest_launch + epilogue.input_count);
    return host.epilogue != NULL;
}

void hd_launch_epilogue(hd_launch *launch, const hd_epilogue *epilogue)
{
    launch->epilogue = epilogue;
    hd_launch_recipe(launch, epilogue->recipe, epilogue->inputs, epilogue->input_count,
                     epilogue->result.layout, launch->writes[0].id - epilogue->result.first_tile);
}
