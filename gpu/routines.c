#include "gpu/routines.h"

#include <string.h>

#define ADDRESS(routine) &(routine),
static const hd_gpu_routine *const routines[] = {HD_GPU_ROUTINES(ADDRESS)};

static bool enqueue_own_code(hd_gpu_call *on, hd_error *error)
{
    return on->call->routine->cuda(on->call, on->lane->stream, error);
}

const hd_gpu_routine *hd_gpu_routine_find(const hd_routine *routine)
{
    static const hd_gpu_routine own_code = {.name = "own code", .enqueue = enqueue_own_code};
    if (routine->cuda)
        return &own_code;
    for (size_t i = 0; i < HD_COUNT(routines); i++)
        if (strcmp(routines[i]->name, routine->name) == 0)
            return routines[i];
    return NULL;
}

const void *hd_unit_factor(int value, bool single)
{
    static const float f32[] = {-1, 0, 1};
    static const double f64[] = {-1, 0, 1};
    return single ? (const void *)&f32[value + 1] : (const void *)&f64[value + 1];
}

bool hd_gpu_zero(const hd_gpu_lane *lane, const hd_view *view, hd_error *error)
{
    const size_t bytes = (size_t)hd_shape_size(&view->shape) * hd_dtype_size(view->dtype);
    return bytes == 0 || HD_CUDA(error, cudaMemsetAsync, view->data, 0, bytes, lane->stream);
}

bool hd_gpu_copy_overlap(const hd_gpu_lane *lane, const hd_view *to, const hd_view *from,
                         hd_error *error)
{
    hd_view views[] = {*from, *to};
    const hd_call call = {.in_count = 1, .out_count = 1, .in = views, .out = views + 1};
    return hd_gpu_copy.enqueue(&(hd_gpu_call){.call = &call, .lane = lane}, error);
}

bool hd_solver_can_count(hd_gpu_call *on, int64_t elements, hd_error *error)
{
    on->is_too_large = elements > INT32_MAX;
    return !on->is_too_large || hd_fail(error, "the matrix is too large for cuSOLVER");
}
