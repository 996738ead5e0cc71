#include "ops/triangular.h"

#include "gpu/ops/triangular_kernels.h"
#include "gpu/routines.h"

static bool solve_triangle(hd_gpu_call *on, hd_error *error)
{
    const uint32_t flags = on->call->flags;
    const hd_matrix t = hd_matrix_of(&on->call->in[0]), b = hd_matrix_of(&on->call->out[0]);
    hd_diagonal_args args = {t, on->lane->finding};
    if (flags & HD_TRIANGLE_CHECK &&
        !hd_gpu_lane_launch(on->lane, hd_find_zero_diagonal_kernel, &args, t.rows, error))
        return false;
    if (b.rows == 0 || b.columns == 0)
        return true;
    /* cuBLAS sees the transposed system, in which the side and the triangle are the other ones. */
    return HD_CUBLAS(error, on->lane, b.elements.single, trsm_v2_64,
                     flags & HD_TRIANGLE_RIGHT ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
                     flags & HD_TRIANGLE_UPPER ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                     flags & HD_TRIANGLE_TRANS ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                     b.columns, b.rows, hd_unit_factor(1, b.elements.single), t.elements.data,
                     t.pitch, b.elements.data, b.pitch);
}

static bool judge_diagonal(const hd_call *call, const hd_finding *finding, hd_error *error)
{
    return finding->first == HD_NO_FAULT ||
           hd_fail_singular(&call->in[0], (int64_t)finding->first, error);
}

const hd_gpu_routine hd_gpu_solve_triangle = {
    .name = "solve_triangle", .enqueue = solve_triangle, .judge = judge_diagonal};
