/* The ops on matching elements, with broadcasting. Each is a few steps of a recipe. */
#include "ops/copy.h"
#include "ops/family.h"
#include "ops/fusion.h"
#include "ops/lowering.h"

static bool keeps_symmetry(const hd_array *array)
{
    return array->symmetric || array->shape.ndim == 0;
}

static bool infer_matching(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                           hd_error *error)
{
    hd_shape shape = {0};
    bool symmetric = true;
    for (uint32_t i = 0; i < kernel->input_count; i++) {
        const hd_array *input = hd_input(graph, kernel, i);
        if (!hd_broadcast_shapes(&shape, &input->shape, &shape))
            return hd_invalid(error, "the shapes %s and %s cannot be broadcast together",
                              hd_shape_text(&shape).text, hd_shape_text(&input->shape).text);
        symmetric &= keeps_symmetry(input);
    }
    results->dtype = hd_promoted_dtype(graph, kernel);
    results->symmetric = symmetric && shape.ndim == 2;
    return hd_shape_make((size_t)shape.ndim, shape.dim, &results->shape, error);
}

/* The condition has no say in the dtype. */
static bool infer_where(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                        hd_error *error)
{
    const hd_kernel choices = {.inputs = kernel->inputs + 1, .input_count = 2};
    const bool ok = infer_matching(graph, kernel, results, error);
    results->dtype = hd_promoted_dtype(graph, &choices);
    return ok;
}

/* A pass from the caller's memory to an output takes long runs, where enough of those remain. */
static hd_extents result_extents(const hd_lowering *lowering)
{
    enum { ENOUGH_RUNS = 16 };
    const hd_group *group = lowering->group;
    bool is_direct = !lowering->is_operand;
    for (uint32_t i = 0; is_direct && i < group->input_count; i++)
        is_direct = hd_is_in_memory(lowering->graph, group->inputs[i]);
    if (!is_direct)
        return lowering->wish;
    const hd_extents runs = hd_long_runs(lowering, group->shape);
    int64_t count = 1;
    for (int axis = 0; axis < group->shape->ndim; axis++)
        count *= hd_ceil_div(group->shape->dim[axis], runs.of[axis]);
    return count >= ENOUGH_RUNS ? runs : lowering->wish;
}

static void need_result_tiling(const hd_lowering *lowering, hd_need *needs)
{
    const hd_extents extents = result_extents(lowering);
    hd_need_group(lowering, &extents, needs);
}

static bool lower_group(const hd_lowering *lowering)
{
    hd_recipe recipe;
    const hd_extents extents = result_extents(lowering);
    const hd_mapping mapping = hd_group_mapping(lowering, &extents, &recipe);
    hd_grid values;
    return hd_map(lowering, &mapping, &values) && hd_deliver_result(lowering, values);
}

#define POINTWISE(name, inputs, count, shape_rule, help, ...)                                      \
    static const hd_pointwise name##_steps = {HD_COUNT(((hd_step[]){__VA_ARGS__})),                \
                                              {__VA_ARGS__}};                                      \
    const hd_op hd_##name##_op = {                                                                 \
        .signature = {#name, inputs, help, count, count, .infer = (shape_rule)},                   \
        .needs = need_result_tiling,                                                               \
        .lower = lower_group,                                                                      \
        .pointwise = &name##_steps,                                                                \
    }
#define UNARY(name, help, ...) POINTWISE(name, "A", 1, infer_matching, help, __VA_ARGS__)
#define BINARY(name, help, ...) POINTWISE(name, "A, B", 2, infer_matching, help, __VA_ARGS__)

enum { A, B, C, FIRST = HD_FIRST_STEP, SECOND, THIRD };

BINARY(add, "A + B", {HD_BINARY_ADD, {A, B}});
BINARY(sub, "A - B", {HD_BINARY_SUB, {A, B}});
BINARY(mul, "A * B", {HD_BINARY_MUL, {A, B}});
BINARY(div, "A / B", {HD_BINARY_DIV, {A, B}});
BINARY(pow, "A to the power of B", {HD_BINARY_POW, {A, B}});
BINARY(maximum, "the greater of A and B, or NaN if either is", {HD_BINARY_MAXIMUM, {A, B}});
BINARY(minimum, "the lesser of A and B, or NaN if either is", {HD_BINARY_MINIMUM, {A, B}});
BINARY(less, "1 where A < B, and else 0", {HD_BINARY_LESS, {A, B}});
BINARY(greater, "1 where A > B, and else 0", {HD_BINARY_GREATER, {A, B}});
BINARY(equal, "1 where A = B, and else 0", {HD_BINARY_EQUAL, {A, B}});
POINTWISE(where, "condition, A, B", 3, infer_where, "A where the condition is not 0, and else B",
          {HD_WHERE, {A, B, C}});
UNARY(neg, "-A", {HD_UNARY_NEG, {A}});
UNARY(abs, "the absolute value", {HD_UNARY_ABS, {A}});
UNARY(exp, "e to the power of A", {HD_UNARY_EXP, {A}});
UNARY(log, "the natural logarithm", {HD_UNARY_LOG, {A}});
UNARY(sqrt, "the square root", {HD_UNARY_SQRT, {A}});
UNARY(sin, "the sine", {HD_UNARY_SIN, {A}});
UNARY(cos, "the cosine", {HD_UNARY_COS, {A}});
UNARY(tanh, "the hyperbolic tangent", {HD_UNARY_TANH, {A}});
UNARY(relu, "maximum(A, 0)", {HD_UNARY_RELU, {A}});
UNARY(sigmoid, "1 / (1 + exp(-A))", {HD_UNARY_NEG, {A}}, {HD_UNARY_EXP, {FIRST}},
      {HD_UNARY_SIGMOID_END, {SECOND}});
/* 1 + erf would lose all its digits far below 0, and erfc loses none. */
UNARY(gelu, "A (1 + erf(A / sqrt(2))) / 2", {HD_UNARY_GELU_START, {A}}, {HD_UNARY_ERFC, {FIRST}},
      {HD_BINARY_GELU_END, {A, SECOND}});
UNARY(isnan, "1 where A is NaN, and else 0", {HD_UNARY_ISNAN, {A}});
BINARY(fused_add_sigmoid, "sigmoid(A + B)", {HD_BINARY_ADD, {A, B}}, {HD_UNARY_NEG, {FIRST}},
       {HD_UNARY_EXP, {SECOND}}, {HD_UNARY_SIGMOID_END, {THIRD}});
BINARY(fused_mul_relu, "relu(A * B)", {HD_BINARY_MUL, {A, B}}, {HD_UNARY_RELU, {FIRST}});

/* matmul's rules see this op's kernel as one of their own, since it has the same attributes. */

static bool infer_layer(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                        hd_error *error)
{
    if (!hd_matmul_op.signature.infer(graph, kernel, results, error))
        return false;
    results->symmetric = false;
    const hd_shape *addend = &hd_input(graph, kernel, C)->shape;
    hd_shape both;
    if (!hd_broadcast_shapes(&results->shape, addend, &both))
        return hd_invalid(error, "C, of shape %s, cannot be broadcast with the product's shape %s",
                          hd_shape_text(addend).text, hd_shape_text(&results->shape).text);
    return hd_shape_make((size_t)both.ndim, both.dim, &results->shape, error);
}

static double layer_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    return hd_matmul_op.flops(graph, kernel);
}

static void need_layer_tiles(const hd_lowering *lowering, hd_need *needs)
{
    hd_matmul_op.needs(lowering, needs);
}

static bool lower_layer(const hd_lowering *lowering)
{
    if (!hd_matmul_op.lower(lowering))
        return false;
    const size_t stage = lowering->tiler->program->stages.count - 1;
    hd_grid terms[] = {lowering->results[0], lowering->inputs[C]};
    hd_recipe recipe = hd_recipe_of(HD_BINARY_ADD);
    hd_recipe_add(&recipe, (hd_step){HD_UNARY_RELU, {FIRST}});
    hd_mapping mapping = hd_mapping_over(&recipe, terms, 2);
    /* Where C repeats the product, the sum has tiles of its own. */
    const bool repeats = !hd_shape_equal(mapping.shape, &hd_lowered_result(lowering)->shape);
    if (repeats) {
        mapping.shape = &hd_lowered_result(lowering)->shape;
        mapping.extents = lowering->wish;
    }
    for (hd_grid *term = terms; term < terms + HD_COUNT(terms); term++) {
        const hd_need need = hd_need_matching(mapping.shape, &mapping.extents,
                                              term->layout->shape.ndim, mapping.dtype);
        if (!hd_retile(lowering, *term, &need.extents, need.dtype, term))
            return false;
    }
    return !repeats && hd_can_add_epilogue(lowering, stage, &mapping, 0)
               ? hd_add_epilogue(lowering, stage, &mapping, 0)
               : hd_map(lowering, &mapping, lowering->results);
}

const hd_op hd_fused_matmul_add_relu_op = {
    .signature = {"fused_matmul_add_relu", "A, B, C", "relu(matmul(A, B) + C)", 3, 3,
                  HD_ATTRIBUTES(hd_matmul_attributes), .infer = infer_layer},
    .flops = layer_flops,
    .needs = need_layer_tiles,
    .lower = lower_layer,
};
