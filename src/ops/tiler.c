#include "ops/tiler.h"

#include <math.h>
#include <stdlib.h>

#include "base/pages.h"
#include "ops/lowering.h"
#include "ops/narrow.h"

/* An array under a tiling or dtype that some reader needed. */
typedef struct variant {
    hd_grid grid;
    struct variant *next;
} variant;

/* What the backward pass learns from an array's readers, and what the forward pass adds. */
typedef struct array_notes {
    const hd_extents *wish;
    variant *variants;
    bool is_read, is_operand;
    /* On a kernel's first result: */
    bool is_awaited;
    uint8_t priority;   /* with what it inherits */
    uint32_t end_stage; /* the one after its last */
} array_notes;

typedef struct pass {
    hd_tiler tiler;
    hd_lowering lowering;
    const hd_graph *stored, *widened; /* the job's own graph, and what most ops are shown */
    hd_kernel reader; /* the kernel at hand; for a root, with the inputs of its group */
    hd_device device;
    const hd_shape *last_shape; /* neighbouring kernels often have the same one */
    hd_extents last_default;
    array_notes *notes;
    hd_grid *grids;
    hd_tile *tokens; /* for arrays that an `after` waits for */
    HD_VECTOR(hd_need) needs;
    HD_VECTOR(hd_grid) inputs;
} pass;

static bool has_narrow_arrays(const pass *p)
{
    return p->widened != p->stored;
}

/* Most graphs of very many kernels take their inputs as they are. */
static bool has_needs(const pass *p, const hd_kernel *kernel)
{
    return hd_op_of(kernel)->needs || has_narrow_arrays(p);
}

/* Points the lowering at a kernel, and asks its op how it wants its inputs. */
static bool turn_to(pass *p, uint32_t index)
{
    hd_lowering *lowering = &p->lowering;
    const hd_kernel *kernel = lowering->kernel = &p->stored->kernels.items[index];
    const hd_graph *graph = lowering->graph =
        hd_op_of(kernel)->takes_narrow ? p->stored : p->widened;
    const array_notes *notes = &p->notes[kernel->first_result];
    const hd_shape *shape = &hd_result(graph, kernel, 0)->shape;
    if (!notes->wish && !hd_shape_equal(shape, p->last_shape)) {
        p->last_shape = shape;
        p->last_default = hd_default_extents(shape, lowering->tile);
    }
    lowering->wish = notes->wish ? *notes->wish : p->last_default;
    lowering->is_operand = notes->is_operand;
    lowering->is_read = false;
    for (uint32_t i = 0; i < hd_result_count(kernel->signature); i++)
        lowering->is_read |= notes[i].is_read;
    const hd_group *group = hd_group_of(&p->tiler.fusion, index);
    lowering->group = group && group->root == index ? group : NULL;
    p->reader = *kernel;
    if (lowering->group) {
        p->reader.inputs = (uint32_t *)group->inputs;
        p->reader.input_count = group->input_count;
    }
    kernel = &p->reader;
    if (!has_needs(p, kernel))
        return true;
    if (!hd_vector_reserve(&p->needs, kernel->input_count))
        return hd_out_of_memory(lowering->error);
    for (uint32_t i = 0; i < kernel->input_count; i++)
        p->needs.items[i] = (hd_need){.any = true, .dtype = hd_input(graph, kernel, i)->dtype};
    if (hd_op_of(kernel)->needs)
        hd_op_of(kernel)->needs(lowering, p->needs.items);
    return true;
}

static bool pass_wishes_back(pass *p, uint32_t index)
{
    if (!turn_to(p, index))
        return false;
    const hd_kernel *kernel = &p->reader;
    for (uint32_t i = 0; i < kernel->input_count; i++) {
        array_notes *notes = &p->notes[kernel->inputs[i]];
        /* Among several readers, a heavy one has its way. */
        const hd_need *need = &p->needs.items[i];
        if (need->any ? need->extents.of[0] == 0 || notes->wish
                      : notes->wish && !hd_op_of(kernel)->flops)
            continue;
        hd_extents *wish = hd_lowering_alloc(&p->lowering, sizeof *wish);
        if (!wish)
            return false;
        *wish = hd_clip_extents(&p->needs.items[i].extents,
                                &hd_input(p->lowering.graph, kernel, i)->shape);
        notes->wish = wish;
    }
    return true;
}

/* Whether the kernel is lowered with the root of its group, and not in its own turn. */
static bool is_absorbed(const pass *p, uint32_t index)
{
    const hd_group *group = hd_group_of(&p->tiler.fusion, index);
    return group && group->root != index;
}

static bool look_back_from(pass *p, uint32_t index)
{
    const hd_graph *graph = p->lowering.graph;
    const hd_kernel *kernel = &graph->kernels.items[index];
    uint8_t *priority = &p->notes[kernel->first_result].priority;
    *priority = (uint8_t)HD_MAX(*priority, kernel->priority);
    for (uint32_t i = 0; i < kernel->input_count; i++)
        p->notes[kernel->inputs[i]].is_read = p->notes[kernel->inputs[i]].is_operand = true;
    /* Readers inherit nothing from `low`, which is where everything starts. */
    for (uint32_t i = 0; *priority > HD_LOW && i < hd_dependency_count(kernel); i++) {
        const hd_kernel *earlier = &graph->kernels.items[hd_dependency(graph, kernel, i)];
        uint8_t *inherited = &p->notes[earlier->first_result].priority;
        *inherited = HD_MAX(*inherited, *priority);
    }
    if (hd_op_of(kernel)->pointwise && is_absorbed(p, index))
        return true;
    return !hd_op_of(kernel)->needs || pass_wishes_back(p, index);
}

static bool supply(pass *p, uint32_t array, const hd_need *need, hd_grid *grid)
{
    *grid = p->grids[array];
    const hd_extents *extents = need->any ? &grid->layout->extent : &need->extents;
    if (hd_layout_is(grid->layout, extents, need->dtype))
        return true;
    variant **found = &p->notes[array].variants;
    while (*found && !hd_layout_is((*found)->grid.layout, extents, need->dtype))
        found = &(*found)->next;
    if (!*found) {
        *found = hd_lowering_alloc(&p->lowering, sizeof **found);
        if (!*found)
            return false;
        /* Later readers share it, so it must be as urgent as the most urgent of them. */
        const hd_graph *graph = p->lowering.graph;
        const hd_kernel *maker = &graph->kernels.items[graph->arrays.items[array].kernel];
        p->tiler.priority = p->notes[maker->first_result].priority;
        if (!hd_retile(&p->lowering, *grid, extents, need->dtype, &(*found)->grid))
            return false;
    }
    *grid = (*found)->grid;
    return true;
}

static bool supply_inputs(pass *p)
{
    const hd_kernel *kernel = &p->reader;
    if (!hd_vector_reserve(&p->inputs, kernel->input_count))
        return hd_out_of_memory(p->lowering.error);
    p->lowering.inputs = p->inputs.items;
    for (uint32_t i = 0; i < kernel->input_count; i++) {
        p->inputs.items[i] = p->grids[kernel->inputs[i]];
        if (!has_needs(p, kernel))
            continue;
        hd_need need = p->needs.items[i];
        if (!hd_op_of(kernel)->takes_narrow)
            need.dtype = hd_stored_dtype(p->stored, kernel, i, need.dtype);
        if ((hd_op_of(kernel)->needs || hd_dtype_is_narrow(need.dtype)) &&
            !supply(p, kernel->inputs[i], &need, &p->inputs.items[i]))
            return false;
    }
    return true;
}

/* Joins are shared like retiles, so all are made before any becomes a gate of this kernel. */
static bool gate_after(pass *p)
{
    const hd_kernel *kernel = p->lowering.kernel;
    size_t count = 0;
    for (uint32_t i = 0; i < kernel->after_count; i++) {
        const hd_kernel *earlier = &p->lowering.graph->kernels.items[kernel->after[i]];
        p->tiler.priority = p->notes[earlier->first_result].priority;
        for (uint32_t result = 0; result < hd_result_count(earlier->signature); result++) {
            const uint32_t array = earlier->first_result + result;
            if (!p->tokens[array].layout &&
                !hd_join(&p->lowering, p->grids[array], &p->tokens[array]))
                return false;
            if (!hd_vector_reserve(&p->tiler.gates, count + 1))
                return hd_out_of_memory(p->lowering.error);
            p->tiler.gates.items[count++] = p->tokens[array];
        }
    }
    p->tiler.gates.count = p->tiler.after_gates = count;
    return true;
}

static void start_stages_of(pass *p, const hd_kernel *kernel)
{
    const bool overruled = p->device == HD_DEVICE_CPU || kernel->device == HD_DEVICE_AUTO;
    p->lowering.kernel = kernel;
    p->tiler.device = overruled ? p->device : kernel->device;
    p->tiler.priority = p->notes[kernel->first_result].priority;
}

/* Records that the launches of `host` do the work of the group's elementwise kernels. */
static bool note_host(pass *p, const hd_group *group, uint32_t host)
{
    hd_program *program = p->tiler.program;
    for (uint32_t k = group->first; k != HD_NONE; k = p->tiler.fusion.members[k].next) {
        if (k == host)
            continue;
        if (!program->hosts)
            program->hosts =
                hd_lowering_alloc(&p->lowering, p->stored->kernels.count * sizeof(uint32_t));
        if (!program->hosts)
            return false;
        program->hosts[k] = host + 1;
    }
    return true;
}

/* As the epilogue of stage `last` where that is the head's and can take one. */
static bool lower_root(pass *p, size_t last)
{
    const hd_lowering *lowering = &p->lowering;
    const hd_group *group = lowering->group;
    if (group->head != HD_NONE) {
        hd_recipe recipe;
        const hd_mapping mapping = hd_group_mapping(lowering, &lowering->wish, &recipe);
        uint32_t own = 0;
        while (group->inputs[own] != p->stored->kernels.items[group->head].first_result)
            own++;
        if (hd_can_add_epilogue(lowering, last, &mapping, own)) {
            lowering->results[0] = mapping.inputs[own];
            return hd_add_epilogue(lowering, last, &mapping, own) &&
                   note_host(p, group, group->head);
        }
    }
    return hd_op_of(lowering->kernel)->lower(lowering) && note_host(p, group, group->root);
}

static bool lower(pass *p, uint32_t index)
{
    const size_t last = p->tiler.program->stages.count - 1;
    if (!turn_to(p, index) || !supply_inputs(p) || !gate_after(p))
        return false;
    const hd_kernel *kernel = p->lowering.kernel;
    start_stages_of(p, kernel);
    p->lowering.results = &p->grids[kernel->first_result];
    bool ok = true;
    const bool has_narrow = has_narrow_arrays(p);
    for (uint32_t i = 0; ok && has_narrow && i < p->reader.input_count; i++)
        ok = hd_convert_grid(&p->lowering, p->needs.items[i].dtype, &p->inputs.items[i]);
    ok = ok && (p->lowering.group ? lower_root(p, last) : hd_op_of(kernel)->lower(&p->lowering)) &&
         (!has_narrow || hd_round_results(&p->lowering, p->stored));
    p->tiler.gates.count = p->tiler.after_gates = 0;
    p->tiler.guard = HD_NONE;
    p->notes[kernel->first_result].end_stage = (uint32_t)p->tiler.program->stages.count;
    return ok;
}

/* A head waits for its root's turn, since its epilogue may read what is made in between. */
static bool lower_in_turn(pass *p, uint32_t index)
{
    const hd_group *group = hd_group_of(&p->tiler.fusion, index);
    if (is_absorbed(p, index))
        return true;
    if (group && group->head != HD_NONE) {
        const hd_kernel *kernels = p->stored->kernels.items;
        if (!lower(p, group->head))
            return false;
        p->notes[kernels[index].first_result].wish =
            &p->grids[kernels[group->head].first_result].layout->extent;
    }
    return lower(p, index);
}

/* Lets the kernel's last stage write straight to the program's memory, unless that holds an input
 * too, or others would go on reading it there. */
static bool offer_outlet(pass *p, const hd_output *output, uint32_t end_stage)
{
    const hd_outlet outlet = {p->grids[output->array], output->sink->spread};
    if (!outlet.spread || outlet.spread->is_shared || p->notes[output->array].is_operand ||
        outlet.grid.layout->tile_count == 1 || end_stage == 0)
        return true;
    hd_stage *last = &p->tiler.program->stages.items[end_stage - 1];
    if (last->flags & (HD_STAGE_KEPT | HD_STAGE_GANG))
        return true;
    hd_outlet *kept = hd_lowering_alloc(&p->lowering, sizeof *kept);
    if (kept)
        *kept = outlet;
    last->outlet = kept;
    return kept != NULL;
}

static bool store_outputs(pass *p, hd_grid *receipts)
{
    const hd_graph *graph = p->lowering.graph;
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const hd_output *output = &graph->outputs.items[i];
        const hd_kernel *maker = &graph->kernels.items[graph->arrays.items[output->array].kernel];
        array_notes *notes = &p->notes[maker->first_result];
        start_stages_of(p, maker);
        if (!offer_outlet(p, output, notes->end_stage) ||
            !hd_store(&p->lowering, p->grids[output->array], output->sink,
                      notes->is_awaited ? &receipts[i] : NULL))
            return false;
    }
    return true;
}

static bool announce(pass *p, const hd_future *future, const hd_grid *receipts)
{
    const hd_graph *graph = p->lowering.graph;
    const hd_kernel *kernel = &graph->kernels.items[future->kernel];
    start_stages_of(p, kernel);
    p->tiler.gates.count = 0;
    for (uint32_t result = 0; result < hd_result_count(kernel->signature); result++)
        if (!hd_wait_for(&p->lowering, p->grids[kernel->first_result + result]))
            return false;
    for (size_t i = 0; i < graph->outputs.count; i++)
        if (graph->arrays.items[graph->outputs.items[i].array].kernel == future->kernel &&
            !hd_wait_for(&p->lowering, receipts[i]))
            return false;
    return hd_announce(&p->lowering, future->met);
}

static bool deliver(pass *p)
{
    const hd_graph *graph = p->lowering.graph;
    for (size_t i = 0; i < graph->futures.count; i++)
        p->notes[graph->kernels.items[graph->futures.items[i].kernel].first_result].is_awaited =
            true;
    hd_grid *receipts = hd_lowering_alloc(&p->lowering, graph->outputs.count * sizeof *receipts);
    bool ok = receipts && store_outputs(p, receipts);
    for (size_t i = 0; ok && i < graph->futures.count; i++)
        ok = announce(p, &graph->futures.items[i], receipts);
    return ok;
}

static bool run_passes(pass *p, const uint32_t *order)
{
    const hd_graph *graph = p->stored = p->lowering.graph;
    p->widened = hd_widened_graph(&p->lowering);
    if (!p->widened || !hd_find_groups(graph, order, !p->lowering.setup->settings->no_fuse,
                                       &p->tiler.fusion, p->lowering.error))
        return false;
    for (size_t i = 0; i < graph->outputs.count; i++)
        p->notes[graph->outputs.items[i].array].is_read = true;
    for (size_t i = graph->kernels.count; i-- > 0;)
        if (!look_back_from(p, order[i]))
            return false;
    for (size_t i = 0; i < graph->kernels.count; i++)
        if (!lower_in_turn(p, order[i]))
            return hd_fail_in(p->lowering.error, "%s", hd_kernel_text(graph, order[i]).text);
    p->tiler.program->own_chains = p->tiler.program->chain_count;
    return deliver(p);
}

bool hd_tile_graph(const hd_graph *graph, const uint32_t *order, const hd_setup *setup,
                   hd_program *program, hd_error *error)
{
    *program = (hd_program){.graph = graph,
                            .tile = setup->tile,
                            .is_frugal = setup->settings->strategy == HD_LEAST_MEMORY};
    pass p = {.tiler = {.program = program, .guard = HD_NONE},
              .lowering = {.tiler = &p.tiler,
                           .setup = setup,
                           .graph = graph,
                           .tile = setup->tile,
                           .error = error},
              .device = hd_device_of(setup->settings),
              .last_shape = &(hd_shape){0},
              .notes = hd_table(graph->arrays.count, sizeof *p.notes),
              .grids = hd_table(graph->arrays.count, sizeof *p.grids),
              .tokens = hd_table(graph->arrays.count, sizeof *p.tokens)};
    const bool allocated = p.notes && p.grids && p.tokens &&
                           hd_vector_reserve(&program->stages, graph->kernels.count) &&
                           hd_vector_reserve(&program->tile_bytes, graph->arrays.count);
    const bool ok = allocated ? run_passes(&p, order) : hd_out_of_memory(error);
    hd_fusion_clear(&p.tiler.fusion);
    free(p.notes);
    free(p.grids);
    free(p.tokens);
    free(p.needs.items);
    free(p.inputs.items);
    free(p.tiler.gates.items);
    return ok;
}
