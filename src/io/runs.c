#include "io/runs.h"

hd_runs hd_runs_of(const hd_shape *array, const hd_view *box)
{
    const hd_view whole = hd_view_dense(NULL, box->dtype, array);
    hd_runs runs = {.length = 1, .axes = array->ndim, .box = box->shape};
    for (int axis = 0; axis < array->ndim; axis++) {
        runs.stride[axis] = whole.stride[axis];
        runs.start += box->origin[axis] * whole.stride[axis];
    }
    while (runs.axes > 0 && runs.length == runs.stride[runs.axes - 1])
        runs.length *= box->shape.dim[--runs.axes];
    for (int axis = 0; axis < runs.axes; axis++)
        if (box->shape.dim[axis] > 1)
            runs.step = runs.stride[axis];
    return runs;
}

bool hd_runs_next(hd_runs *runs)
{
    for (int axis = runs->axes - 1; axis >= 0; axis--) {
        runs->start += runs->stride[axis];
        if (++runs->index[axis] < runs->box.dim[axis])
            return true;
        runs->start -= runs->index[axis] * runs->stride[axis];
        runs->index[axis] = 0;
    }
    return false;
}
