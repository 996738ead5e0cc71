/* sum, mean, max, min and prod, and softmax, which is made of two of them. */
#include <inttypes.h>

#include "ops/copy.h"
#include "ops/family.h"
#include "ops/fusion.h"

enum { AXIS, KEEPDIMS };

static bool add_axis(int64_t axis, const hd_shape *shape, uint32_t *axes, hd_error *error)
{
    if (axis < -shape->ndim || axis >= shape->ndim)
        return hd_invalid(error, "an array of shape %s has no axis %" PRId64,
                          hd_shape_text(shape).text, axis);
    const uint32_t bit = 1U << (axis < 0 ? axis + shape->ndim : axis);
    if (*axes & bit)
        return hd_invalid(error, "axis %" PRId64 " is listed twice", axis);
    *axes |= bit;
    return true;
}

/* A bit for each axis to reduce. */
static bool find_axes(const hd_graph *graph, const hd_kernel *kernel, uint32_t *axes,
                      hd_error *error)
{
    const hd_shape *shape = &hd_input(graph, kernel, 0)->shape;
    const hd_list *list = kernel->values[AXIS].list;
    *axes = list ? 0 : (1U << shape->ndim) - 1;
    for (size_t i = 0; list && i < list->count; i++)
        if (!add_axis(list->items[i], shape, axes, error))
            return false;
    return true;
}

static double count_terms(const hd_shape *shape, uint32_t axes)
{
    double terms = 1;
    for (int axis = 0; axis < shape->ndim; axis++)
        terms *= axes >> axis & 1 ? (double)shape->dim[axis] : 1;
    return terms;
}

static bool infer_total(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                        hd_error *error)
{
    const hd_array *input = hd_input(graph, kernel, 0);
    uint32_t axes = 0;
    if (!find_axes(graph, kernel, &axes, error))
        return false;
    results->dtype = input->dtype;
    for (int axis = 0; axis < input->shape.ndim; axis++)
        if (!(axes >> axis & 1))
            results->shape.dim[results->shape.ndim++] = input->shape.dim[axis];
        else if (kernel->values[KEEPDIMS].integer)
            results->shape.dim[results->shape.ndim++] = 1;
    return true;
}

static bool infer_extreme(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                          hd_error *error)
{
    const hd_shape *shape = &hd_input(graph, kernel, 0)->shape;
    uint32_t axes = 0;
    if (find_axes(graph, kernel, &axes, error) && count_terms(shape, axes) == 0)
        return hd_invalid(error, "has no value along an empty axis, and the shape is %s",
                          hd_shape_text(shape).text);
    return infer_total(graph, kernel, results, error);
}

/* Square tiles would have to be copied out of the caller's memory, and bands of whole rows need
 * not. A band must be deep, or the partial results would be nearly as large as the operand. This
 * looks at the kernel's own operand and not at its group's, so that fusion changes no bit. */
static hd_extents operand_extents(const hd_lowering *lowering, hd_extents otherwise)
{
    enum { LEAST_ROWS = 16 };
    const hd_shape *shape = &hd_lowered_input(lowering, 0)->shape;
    const int last = shape->ndim - 1;
    if (last < 1 || shape->dim[last] <= lowering->tile ||
        !hd_is_in_memory(lowering->graph, lowering->kernel->inputs[0]))
        return otherwise;
    const hd_extents bands = hd_long_runs(lowering, shape);
    return bands.of[last - 1] >= HD_MIN(LEAST_ROWS, shape->dim[last - 1]) ? bands : otherwise;
}

static void need_any_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const hd_extents extents = operand_extents(lowering, hd_group_extents(lowering));
    hd_need_group(lowering, &extents, needs);
}

static bool lower_reduction(const hd_lowering *lowering, hd_formula combine, bool average)
{
    const hd_extents extents = operand_extents(lowering, hd_group_extents(lowering));
    hd_recipe recipe;
    const hd_mapping mapping = hd_group_mapping(lowering, &extents, &recipe);
    uint32_t axes = 0;
    hd_grid total;
    if (!find_axes(lowering->graph, lowering->kernel, &axes, lowering->error) ||
        !hd_reduce(lowering, &mapping, combine, axes, &total))
        return false;
    if (average) {
        recipe = (hd_recipe){0};
        const uint8_t terms = hd_recipe_constant(&recipe, count_terms(mapping.shape, axes));
        hd_recipe_add(&recipe, (hd_step){HD_BINARY_DIV, {0, terms}});
        const hd_grid sum = total;
        const hd_mapping division = hd_mapping_over(&recipe, &sum, 1);
        if (!hd_map(lowering, &division, &total))
            return false;
    }
    return hd_alias_grid(lowering, total, &hd_lowered_result(lowering)->shape, &total) &&
           hd_deliver_result(lowering, total);
}

static const hd_attribute reduction_attributes[] = {
    [AXIS] = {"axis", HD_LIST, .least = -HEDDLE_MAX_DIMS, .most = HEDDLE_MAX_DIMS - 1,
              .help = "the axes to reduce, negative from the end; all if not given"},
    [KEEPDIMS] = {"keepdims", HD_FLAG, .help = "keep those axes, with length 1"},
};

#define REDUCTION(name, combine, average, shape_rule, help)                                        \
    static bool lower_##name(const hd_lowering *lowering)                                          \
    {                                                                                              \
        return lower_reduction(lowering, combine, average);                                        \
    }                                                                                              \
    const hd_op hd_##name##_op = {                                                                 \
        .signature = {#name, "A", help, 1, 1, HD_ATTRIBUTES(reduction_attributes),                 \
                      .infer = (shape_rule)},                                                      \
        .needs = need_any_tiles,                                                                   \
        .lower = lower_##name,                                                                     \
        .takes_prologue = true,                                                                    \
    }

REDUCTION(sum, HD_BINARY_ADD, false, infer_total, "the sum along some axes, added in pairs");
REDUCTION(mean, HD_BINARY_ADD, true, infer_total, "the mean along some axes");
REDUCTION(max, HD_BINARY_MAXIMUM, false, infer_extreme, "the greatest along some axes, or NaN");
REDUCTION(min, HD_BINARY_MINIMUM, false, infer_extreme, "the least along some axes, or NaN");
REDUCTION(prod, HD_BINARY_MUL, false, infer_total, "the product along some axes");

static bool infer_softmax(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                          hd_error *error)
{
    const hd_array *input = hd_input(graph, kernel, 0);
    results->shape = input->shape;
    results->dtype = input->dtype;
    return add_axis(kernel->values[AXIS].integer, &input->shape, &(uint32_t){0}, error);
}

static void need_softmax_tiles(const hd_lowering *lowering, hd_need *needs)
{
    needs[0] = (hd_need){.extents = operand_extents(lowering, lowering->wish),
                         .dtype = hd_working_dtype(lowering->graph, lowering->kernel)};
}

static bool lower_softmax(const hd_lowering *lowering)
{
    static const hd_recipe as_it_is = {0};
    const hd_recipe divide = hd_recipe_of(HD_BINARY_DIV);
    hd_recipe weigh = hd_recipe_of(HD_BINARY_SUB);
    hd_recipe_add(&weigh, (hd_step){HD_UNARY_EXP, {weigh.result}});

    hd_grid scores[2] = {lowering->inputs[0]}, weights[2], shares;
    uint32_t axes = 0;
    if (!add_axis(lowering->kernel->values[AXIS].integer, &scores->layout->shape, &axes,
                  lowering->error))
        return false;
    hd_mapping mapping = hd_mapping_over(&as_it_is, scores, 1);
    if (!hd_reduce(lowering, &mapping, HD_BINARY_MAXIMUM, axes, &scores[1]))
        return false;
    mapping = hd_mapping_over(&weigh, scores, 2);
    if (!hd_map(lowering, &mapping, &weights[0]))
        return false;
    mapping = hd_mapping_over(&as_it_is, weights, 1);
    if (!hd_reduce(lowering, &mapping, HD_BINARY_ADD, axes, &weights[1]))
        return false;
    mapping = hd_mapping_over(&divide, weights, 2);
    return hd_map(lowering, &mapping, &shares) && hd_deliver_result(lowering, shares);
}

static const hd_attribute softmax_attributes[] = {
    [AXIS] = {"axis", HD_INTEGER, .fallback = -1, .least = -HEDDLE_MAX_DIMS,
              .most = HEDDLE_MAX_DIMS - 1, .help = "the axis along which the results sum to 1"},
};

const hd_op hd_softmax_op = {
    .signature = {"softmax", "A", "exp(A) over its sum along an axis, without overflow", 1, 1,
                  HD_ATTRIBUTES(softmax_attributes), .infer = infer_softmax},
    .needs = need_softmax_tiles,
    .lower = lower_softmax,
};
