#include "ops/family.h"

heddle_dtype hd_promoted_dtype(const hd_graph *graph, const hd_kernel *kernel)
{
    /* Every other type holds all values of this one. */
    heddle_dtype widest = HEDDLE_F8E4M3;
    bool all_constant = true;
    for (uint32_t i = 0; i < kernel->input_count; i++) {
        const hd_array *input = hd_input(graph, kernel, i);
        widest = input->constant ? widest : hd_dtype_promote(widest, input->dtype);
        all_constant &= input->constant;
    }
    return all_constant ? HEDDLE_F64 : widest;
}

bool hd_broadcast_shapes(const hd_shape *a, const hd_shape *b, hd_shape *both)
{
    const hd_shape *shorter = a->ndim < b->ndim ? a : b;
    hd_shape shape = a->ndim < b->ndim ? *b : *a;
    for (int axis = 0; axis < shorter->ndim; axis++) {
        int64_t *length = &shape.dim[shape.ndim - shorter->ndim + axis];
        if (*length == 1)
            *length = shorter->dim[axis];
        else if (shorter->dim[axis] != 1 && shorter->dim[axis] != *length)
            return false;
    }
    *both = shape;
    return true;
}

bool hd_require_square(const hd_array *array, const char *name, hd_error *error)
{
    const hd_shape *shape = &array->shape;
    if (shape->ndim != 2 || shape->dim[0] != shape->dim[1])
        return hd_invalid(error, "%s must be a square matrix, but its shape is %s", name,
                          hd_shape_text(shape).text);
    return true;
}

const hd_grid *hd_keep_inputs(const hd_lowering *lowering)
{
    hd_grid *inputs = hd_lowering_alloc(lowering, lowering->kernel->input_count * sizeof *inputs);
    for (uint32_t i = 0; inputs && i < lowering->kernel->input_count; i++)
        inputs[i] = lowering->inputs[i];
    return inputs;
}

bool hd_new_result(const hd_lowering *lowering, const hd_extents *extents)
{
    const hd_array *result = hd_lowered_result(lowering);
    return hd_new_grid(lowering, &result->shape, result->dtype, extents, lowering->results);
}

bool hd_new_grid_like(const hd_lowering *lowering, hd_grid model, hd_grid *grid)
{
    const hd_layout *layout = model.layout;
    return hd_new_grid(lowering, &layout->shape, layout->dtype, &layout->extent, grid);
}

bool hd_as_matrix(const hd_lowering *lowering, hd_grid grid, bool column, hd_grid *matrix)
{
    if (grid.layout->shape.ndim != 1) {
        *matrix = grid;
        return true;
    }
    hd_shape shape = {2, {1, 1}};
    shape.dim[column ? 0 : 1] = grid.layout->shape.dim[0];
    return hd_alias_grid(lowering, grid, &shape, matrix);
}
