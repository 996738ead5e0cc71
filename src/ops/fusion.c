#include "ops/fusion.h"

#include <stdlib.h>

#include "base/pages.h"
#include "ops/family.h"
#include "ops/lowering.h"

/* A kernel's reader is the one group that reads it, counted from 1, or one of these. */
#define UNREAD 0U
#define NEEDED_ELSEWHERE UINT32_MAX

heddle_dtype hd_working_dtype(const hd_graph *graph, const hd_kernel *kernel)
{
    bool wide = hd_result(graph, kernel, 0)->dtype == HEDDLE_F64;
    for (uint32_t i = 0; i < kernel->input_count; i++)
        wide |= !hd_input(graph, kernel, i)->constant &&
                hd_input(graph, kernel, i)->dtype == HEDDLE_F64;
    return wide ? HEDDLE_F64 : HEDDLE_F32;
}

/* The kernel of a constant that can become part of a recipe, or NULL. */
static const hd_kernel *constant_behind(const hd_graph *graph, const hd_group *group,
                                        uint32_t array)
{
    const hd_kernel *maker = &graph->kernels.items[graph->arrays.items[array].kernel];
    return hd_op_of(maker) == &hd_constant_op && maker->after_count == 0 && !group->is_narrow
               ? maker
               : NULL;
}

static uint32_t find_input(const hd_group *group, uint32_t array)
{
    uint32_t i = 0;
    while (i < group->input_count && group->inputs[i] != array)
        i++;
    return i;
}

/* Has the group compute the kernel in place of reading it. False, with no change, if it is full. */
static bool take_in(const hd_graph *graph, const hd_kernel *kernel, hd_group *group)
{
    hd_group grown = *group;
    const uint32_t own = find_input(&grown, kernel->first_result);
    if (own < grown.input_count)
        grown.inputs[own] = grown.inputs[--grown.input_count];
    for (const uint32_t *in = kernel->inputs; in < kernel->inputs + kernel->input_count; in++) {
        if (constant_behind(graph, group, *in)) {
            grown.constant_count++;
        } else if (find_input(&grown, *in) == grown.input_count) {
            if (grown.input_count == HD_RECIPE_INPUTS)
                return false;
            grown.inputs[grown.input_count++] = *in;
        }
    }
    grown.step_count += hd_op_of(kernel)->pointwise ? hd_op_of(kernel)->pointwise->step_count : 0;
    if (grown.step_count > HD_RECIPE_STEPS || grown.constant_count > HD_RECIPE_CONSTANTS)
        return false;
    *group = grown;
    return true;
}

/* A kernel with a smaller shape would be computed again for each repetition. One of a lower
 * priority may join, since it inherits the root's anyway. */
static bool suits(const hd_graph *graph, const hd_kernel *kernel, const hd_group *group)
{
    const hd_kernel *root = &graph->kernels.items[group->root];
    const hd_array *result = hd_result(graph, kernel, 0);
    return !group->is_narrow && kernel->after_count == 0 && root->after_count == 0 &&
           kernel->device == root->device && kernel->priority <= root->priority &&
           result->dtype == group->dtype && hd_shape_equal(&result->shape, group->shape);
}

static bool try_to_join(const hd_graph *graph, uint32_t index, hd_group *group)
{
    const hd_kernel *kernel = &graph->kernels.items[index];
    const hd_kernel *root = &graph->kernels.items[group->root];
    if (!suits(graph, kernel, group))
        return false;
    if (hd_op_of(kernel)->pointwise)
        return hd_working_dtype(graph, kernel) == group->dtype && take_in(graph, kernel, group);
    if (!hd_op_of(kernel)->takes_epilogue || group->head != HD_NONE || !hd_op_of(root)->pointwise ||
        hd_result(graph, root, 0)->dtype != group->dtype)
        return false;
    group->head = index;
    return true;
}

static bool has_recipe(const hd_kernel *kernel)
{
    return hd_op_of(kernel)->pointwise || hd_op_of(kernel)->takes_prologue;
}

static bool start_group(const hd_graph *graph, uint32_t root, hd_fusion *fusion)
{
    const hd_kernel *kernel = &graph->kernels.items[root];
    const hd_array *values =
        hd_op_of(kernel)->pointwise ? hd_result(graph, kernel, 0) : hd_input(graph, kernel, 0);
    hd_group group = {root,
                      HD_NONE,
                      HD_NONE,
                      .dtype = hd_working_dtype(graph, kernel),
                      .shape = &values->shape,
                      .is_narrow = hd_dtype_is_narrow(values->dtype)};
    take_in(graph, kernel, &group);
    return hd_vector_push(&fusion->groups, group);
}

/* All of the kernel's readers have been placed. */
static bool place(const hd_graph *graph, uint32_t index, bool fuse, uint32_t *readers,
                  hd_fusion *fusion)
{
    const hd_kernel *kernel = &graph->kernels.items[index];
    hd_member *member = &fusion->members[index];
    const uint32_t reader = readers[index];
    if (fuse && reader != UNREAD && reader != NEEDED_ELSEWHERE &&
        try_to_join(graph, index, &fusion->groups.items[reader - 1])) {
        member->group = reader;
    } else if (has_recipe(kernel)) {
        if (!start_group(graph, index, fusion))
            return false;
        member->group = (uint32_t)fusion->groups.count;
    }
    if (hd_op_of(kernel)->pointwise) {
        hd_group *group = &fusion->groups.items[member->group - 1];
        member->next = group->first;
        group->first = index;
    }
    for (uint32_t i = 0; i < hd_dependency_count(kernel); i++) {
        uint32_t *seen = &readers[hd_dependency(graph, kernel, i)];
        const bool shares = i < kernel->input_count && has_recipe(kernel) &&
                            (*seen == UNREAD || *seen == member->group);
        *seen = shares ? member->group : NEEDED_ELSEWHERE;
    }
    return true;
}

bool hd_find_groups(const hd_graph *graph, const uint32_t *order, bool fuse, hd_fusion *fusion,
                    hd_error *error)
{
    const size_t count = graph->kernels.count;
    size_t first = 0;
    while (first < count && !has_recipe(&graph->kernels.items[first]))
        first++;
    if (first == count)
        return true;
    fusion->members = hd_table(count, sizeof *fusion->members);
    uint32_t *readers = hd_table(count, sizeof *readers);
    bool ok = fusion->members && readers;
    for (size_t i = 0; ok && i < graph->outputs.count; i++)
        readers[graph->arrays.items[graph->outputs.items[i].array].kernel] = NEEDED_ELSEWHERE;
    for (size_t i = 0; ok && i < graph->futures.count; i++)
        readers[graph->futures.items[i].kernel] = NEEDED_ELSEWHERE;
    for (size_t i = count; ok && i-- > 0;)
        ok = place(graph, order[i], fuse, readers, fusion);
    free(readers);
    return ok || hd_out_of_memory(error);
}

void hd_fusion_clear(hd_fusion *fusion)
{
    free(fusion->members);
    free(fusion->groups.items);
    *fusion = (hd_fusion){0};
}

hd_extents hd_group_extents(const hd_lowering *lowering)
{
    return hd_default_extents(lowering->group->shape, lowering->tile);
}

void hd_need_group(const hd_lowering *lowering, const hd_extents *extents, hd_need *needs)
{
    const hd_group *group = lowering->group;
    for (uint32_t i = 0; i < group->input_count; i++)
        needs[i] = hd_need_matching(group->shape, extents,
                                    lowering->graph->arrays.items[group->inputs[i]].shape.ndim,
                                    group->dtype);
}

/* A recipe that is being written, and the arrays that its steps have computed. */
typedef struct draft {
    const hd_graph *graph;
    const hd_group *group;
    hd_recipe *recipe;
    uint32_t arrays[HD_RECIPE_STEPS];
} draft;

static uint8_t value_of(draft *d, uint32_t array)
{
    const hd_kernel *constant = constant_behind(d->graph, d->group, array);
    if (constant)
        return hd_recipe_constant(d->recipe, constant->values[0].number);
    for (int step = 0; step < d->recipe->step_count; step++)
        if (d->arrays[step] == array)
            return (uint8_t)(HD_FIRST_STEP + step);
    return (uint8_t)find_input(d->group, array);
}

static bool is_two(const hd_recipe *recipe, uint8_t value)
{
    return value >= HD_FIRST_CONSTANT && value < HD_FIRST_STEP &&
           recipe->constants[value - HD_FIRST_CONSTANT] == 2;
}

static void write_steps(draft *d, const hd_kernel *kernel)
{
    const hd_pointwise *pointwise = hd_op_of(kernel)->pointwise;
    uint8_t inputs[3] = {0};
    for (uint32_t i = 0; i < kernel->input_count; i++)
        inputs[i] = value_of(d, kernel->inputs[i]);
    const uint8_t base = d->recipe->step_count;
    for (int s = 0; s < pointwise->step_count; s++) {
        hd_step step = pointwise->steps[s];
        for (uint8_t *from = step.from; from < step.from + HD_COUNT(step.from); from++)
            *from = *from < HD_FIRST_STEP ? inputs[*from] : (uint8_t)(*from + base);
        /* A square is correctly rounded, and many times as fast. */
        if (step.formula == HD_BINARY_POW && is_two(d->recipe, step.from[1]))
            step = (hd_step){HD_BINARY_MUL, {step.from[0], step.from[0]}};
        d->arrays[base + s] = s + 1 == pointwise->step_count ? kernel->first_result : HD_NONE;
        hd_recipe_add(d->recipe, step);
    }
}

hd_mapping hd_group_mapping(const hd_lowering *lowering, const hd_extents *extents,
                            hd_recipe *recipe)
{
    const hd_group *group = lowering->group;
    draft d = {lowering->graph, group, recipe, {0}};
    *recipe = (hd_recipe){0};
    for (uint32_t k = group->first; k != HD_NONE; k = lowering->tiler->fusion.members[k].next)
        write_steps(&d, &lowering->graph->kernels.items[k]);
    if (group->first == HD_NONE)
        recipe->result = value_of(&d, lowering->kernel->inputs[0]);
    return (hd_mapping){recipe,       lowering->inputs, group->input_count,
                        group->shape, group->dtype,     *extents};
}

bool hd_deliver_result(const hd_lowering *lowering, hd_grid grid)
{
    return hd_retile(lowering, grid, &grid.layout->extent, hd_lowered_result(lowering)->dtype,
                     lowering->results);
}
