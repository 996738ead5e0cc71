#include "ops/sweep.h"

static hd_operand operand_of(const hd_view *view, const hd_shape *shape)
{
    const hd_view wide = hd_broadcast_view(view, shape, 0);
    hd_operand operand = {.data = view->data, .shape = {1, {1}}};
    for (int axis = 0; axis < shape->ndim; axis++) {
        const int64_t length = shape->dim[axis];
        if (length <= 1)
            continue;
        int last = operand.shape.ndim - 1;
        if (operand.shape.dim[last] > 1 && operand.stride[last] != length * wide.stride[axis]) {
            last = operand.shape.ndim++;
            operand.shape.dim[last] = 1;
        }
        operand.shape.dim[last] *= length;
        operand.stride[last] = wide.stride[axis];
    }
    return operand;
}

static void sweep_over(const hd_recipe *recipe, const hd_shape *shape, const hd_view *in,
                       uint32_t in_count, const hd_view *out, hd_sweep *sweep)
{
    assert(in_count <= HD_RECIPE_INPUTS);
    sweep->recipe = *recipe;
    for (uint32_t i = 0; i < in_count; i++)
        sweep->in[i] = operand_of(&in[i], shape);
    sweep->in_count = in_count;
    sweep->single = out->dtype == HEDDLE_F32;
    sweep->combine = HD_BINARY_ADD;
    sweep->slabs = sweep->rows = 1;
    sweep->columns = hd_shape_size(shape);
    sweep->out = out->data;
}

void hd_sweep_of_binary(const hd_call *call, hd_sweep *sweep)
{
    const hd_recipe recipe = hd_recipe_of((hd_formula)call->flags);
    sweep_over(&recipe, &call->out->shape, call->in, 2, call->out, sweep);
}

void hd_sweep_of_map(const hd_call *call, hd_sweep *sweep)
{
    const hd_recipe *recipes = *(const hd_recipe *const *)call->params;
    sweep_over(&recipes[call->flags], &call->out->shape, call->in, call->in_count, call->out,
               sweep);
}

void hd_sweep_of_reduction(const hd_call *call, hd_sweep *sweep)
{
    const hd_reduction *reduction = call->params;
    hd_shape shape = call->out->shape;
    for (const hd_view *in = call->in; in < call->in + call->in_count; in++)
        for (int axis = 0; axis < in->shape.ndim; axis++)
            if (in->shape.dim[axis] != 1)
                shape.dim[shape.ndim - in->shape.ndim + axis] = in->shape.dim[axis];
    sweep_over(reduction->recipe, &shape, call->in, call->in_count, call->out, sweep);
    sweep->combine = reduction->combine;
    sweep->columns = 1;
    for (int axis = 0; axis < shape.ndim; axis++) {
        if (axis < reduction->first_axis)
            sweep->slabs *= shape.dim[axis];
        else if (axis < reduction->end_axis)
            sweep->rows *= shape.dim[axis];
        else
            sweep->columns *= shape.dim[axis];
    }
}

void hd_sweep_of_epilogue(const hd_call *call, hd_sweep *sweep)
{
    const hd_epilogue *epilogue = call->epilogue;
    /* The routine may know the tile under another shape: a vector as a matrix. */
    hd_shape shape = epilogue->result.layout->shape;
    for (int axis = 0; axis < shape.ndim; axis++)
        if (shape.dim[axis] != 1)
            shape.dim[axis] = call->out->shape.dim[epilogue->written_axis[axis]];
    hd_view in[HD_RECIPE_INPUTS];
    const hd_view *next = call->in + call->in_count - epilogue->input_count;
    for (uint32_t i = 0; i <= epilogue->input_count; i++)
        in[i] = i == epilogue->result_input
                    ? hd_view_dense(call->out->data, call->out->dtype, &shape)
                    : *next++;
    sweep_over(epilogue->recipe, &shape, in, epilogue->input_count + 1, call->out, sweep);
}
