/* A recipe is a short straight-line program over matching elements: what one elementwise kernel
 * computes, or several fused ones. The CPU runs it on blocks, and the GPU on single elements. */
#ifndef HD_OPS_RECIPE_H
#define HD_OPS_RECIPE_H

#include <assert.h>

#include "base/view.h"
#include "ops/formulas.h"

/* X(NAME, operands, expression in a, b and c, of the type `real`). With || in place of | a compiler
 * would keep branches. */
#define HD_PLAIN_FORMULAS(X)                                                                       \
    X(BINARY_ADD, 2, (a + b))                                                                      \
    X(BINARY_MUL, 2, (a * b))                                                                      \
    X(BINARY_MAXIMUM, 2, ((a > b) | (a != a)) ? a : b)                                             \
    X(BINARY_MINIMUM, 2, ((a < b) | (a != a)) ? a : b)                                             \
    X(BINARY_SUB, 2, a - b)                                                                        \
    X(BINARY_DIV, 2, a / b)                                                                        \
    X(BINARY_LESS, 2, a < b ? (real)1 : (real)0)                                                   \
    X(BINARY_GREATER, 2, a > b ? (real)1 : (real)0)                                                \
    X(BINARY_EQUAL, 2, a == b ? (real)1 : (real)0)                                                 \
    X(WHERE, 3, a != 0 ? b : c)                                                                    \
    X(UNARY_SAME, 1, a)                                                                            \
    X(UNARY_NEG, 1, -a)                                                                            \
    X(UNARY_ABS, 1, (real)fabs(a))                                                                 \
    X(UNARY_SQRT, 1, (real)sqrt(a))                                                                \
    X(UNARY_RELU, 1, a <= 0 ? (real)0 : a)                                                         \
    X(UNARY_ISNAN, 1, a != a ? (real)1 : (real)0)                                                  \
    X(UNARY_SIGMOID_END, 1, 1 / (1 + a))                                                           \
    X(UNARY_GELU_START, 1, (real)-0.70710678118654752440 * a)                                      \
    X(BINARY_GELU_END, 2, a / 2 * b)

/* X(NAME, operands, function of the C library) */
#define HD_LIBRARY_FORMULAS(X)                                                                     \
    X(UNARY_EXP, 1, exp)                                                                           \
    X(UNARY_LOG, 1, log)                                                                           \
    X(UNARY_SIN, 1, sin)                                                                           \
    X(UNARY_COS, 1, cos)                                                                           \
    X(UNARY_TANH, 1, tanh)                                                                         \
    X(UNARY_ERFC, 1, erfc)                                                                         \
    X(BINARY_POW, 2, pow)

#define HD_OPERANDS_1(a, b) (a)
#define HD_OPERANDS_2(a, b) (a, b)

#define HD_FORMULA_ENUMERATOR(name, operands, meaning) HD_##name,
typedef enum hd_formula {
    HD_PLAIN_FORMULAS(HD_FORMULA_ENUMERATOR) HD_LIBRARY_FORMULAS(HD_FORMULA_ENUMERATOR) HD_FORMULAS,
    HD_FIRST_LIBRARY_FORMULA = HD_UNARY_EXP
} hd_formula;

/* Values are numbered: the inputs, the constants, and then what each step gives. */
enum {
    HD_RECIPE_INPUTS = 8,
    HD_RECIPE_CONSTANTS = 8,
    HD_RECIPE_STEPS = 24,
    HD_FIRST_CONSTANT = HD_RECIPE_INPUTS,
    HD_FIRST_STEP = HD_FIRST_CONSTANT + HD_RECIPE_CONSTANTS,
    HD_RECIPE_VALUES = HD_FIRST_STEP + HD_RECIPE_STEPS
};

typedef struct hd_step {
    uint8_t formula;
    uint8_t from[3]; /* those that the formula does not use are 0 or repeat another */
} hd_step;

/* All zeros gives the first input as it is. */
typedef struct hd_recipe {
    uint8_t constant_count, step_count;
    uint8_t result; /* the last step's value, if there is a step */
    hd_step steps[HD_RECIPE_STEPS];
    double constants[HD_RECIPE_CONSTANTS];
} hd_recipe;

/* These two give the new value's number. */

static inline uint8_t hd_recipe_constant(hd_recipe *recipe, double value)
{
    assert(recipe->constant_count < HD_RECIPE_CONSTANTS);
    recipe->constants[recipe->constant_count] = value;
    return (uint8_t)(HD_FIRST_CONSTANT + recipe->constant_count++);
}

static inline uint8_t hd_recipe_add(hd_recipe *recipe, hd_step step)
{
    assert(recipe->step_count < HD_RECIPE_STEPS);
    recipe->steps[recipe->step_count] = step;
    return recipe->result = (uint8_t)(HD_FIRST_STEP + recipe->step_count++);
}

/* One formula over the first inputs. */
static inline hd_recipe hd_recipe_of(hd_formula formula)
{
    hd_recipe recipe = {0, 0, 0, {{0, {0}}}, {0}};
    const hd_step step = {(uint8_t)formula, {0, 1, 0}};
    hd_recipe_add(&recipe, step);
    return recipe;
}

/* What a sum, product, maximum or minimum starts from. */
HD_FORMULA double hd_identity_of(hd_formula formula)
{
    if (formula == HD_BINARY_ADD || formula == HD_BINARY_MUL)
        return formula == HD_BINARY_MUL;
    return formula == HD_BINARY_MAXIMUM ? -INFINITY : INFINITY;
}

/* An input, repeated to the shape that a recipe runs over, with as few axes as its strides allow.
 * It has at least one. */
typedef struct hd_operand {
    const void *data;
    hd_shape shape;
    int64_t stride[HEDDLE_MAX_DIMS];
} hd_operand;

/* Where the element with this row-major index lies. */
HD_FORMULA int64_t hd_operand_offset(const hd_operand *operand, int64_t index)
{
    int64_t offset = 0;
    for (int axis = operand->shape.ndim - 1; axis > 0; axis--) {
        const int64_t rest = index / operand->shape.dim[axis];
        offset += (index - rest * operand->shape.dim[axis]) * operand->stride[axis];
        index = rest;
    }
    return offset + index * operand->stride[0];
}

/* A recipe with its inputs, over `slabs` matrices of `rows` × `columns` in row-major order. It
 * gives one row for each slab: all its rows, combined. A plain map has one slab of one row. */
typedef struct hd_sweep {
    hd_recipe recipe;
    hd_operand in[HD_RECIPE_INPUTS];
    uint32_t in_count;
    bool single;
    hd_formula combine;
    int64_t slabs, rows, columns;
    void *out; /* packed */
} hd_sweep;

#endif
