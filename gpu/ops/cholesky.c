#include "ops/cholesky.h"

#include "gpu/ops/cholesky_kernels.h"
#include "gpu/routines.h"

/* cuSOLVER is faster on its lower triangle, which is our upper one. So the matrix is mirrored
 * first, and the factor is moved down afterwards. */
#define FILL CUBLAS_FILL_MODE_LOWER

static bool size_workspace(hd_gpu_call *on, hd_error *error)
{
    const hd_view *out = &on->call->out[0];
    const hd_matrix a = hd_matrix_of(out);
    int length = 0;
    if (!hd_solver_can_count(on, a.rows * a.pitch, error))
        return false;
    if (a.rows > 0 && !HD_CUSOLVER(error, on->lane, a.elements.single, potrf_bufferSize, FILL,
                                   (int)a.rows, a.elements.data, (int)a.pitch, &length))
        return false;
    on->scratch_bytes = (uint64_t)HD_MAX(length, 1) * hd_dtype_size(out->dtype);
    return true;
}

static bool factorise(hd_gpu_call *on, hd_error *error)
{
    const hd_view *out = &on->call->out[0];
    const hd_matrix a = hd_matrix_of(out);
    const int length = (int)(on->scratch_bytes / hd_dtype_size(out->dtype));
    hd_factor_args args = {a, on->lane->finding};
    return a.rows == 0 || (hd_gpu_mirror(on->lane, a, error) &&
                           HD_CUSOLVER(error, on->lane, a.elements.single, potrf, FILL, (int)a.rows,
                                       a.elements.data, (int)a.pitch, on->call->scratch, length,
                                       &args.finding->info) &&
                           hd_gpu_lane_launch(on->lane, hd_lower_factor_kernel, &args,
                                              a.rows * a.columns, error) &&
                           (!(on->call->flags & HD_CHOLESKY_NEVER_FAILS) ||
                            hd_gpu_lane_launch(on->lane, hd_spoil_factor_kernel, &args, 1, error)));
}

/* `info` alone will not do: cuSOLVER lets NaN pass. */
static bool judge_pivots(const hd_call *call, const hd_finding *finding, hd_error *error)
{
    unsigned long long row = finding->first;
    if (finding->info > 0)
        row = HD_MIN(row, (unsigned long long)finding->info - 1);
    return row == HD_NO_FAULT || call->flags & HD_CHOLESKY_NEVER_FAILS ||
           hd_fail_pivot(&call->out[0], (int64_t)row, error);
}

const hd_gpu_routine hd_gpu_cholesky = {"cholesky", factorise, size_workspace, judge_pivots};

static bool check_symmetry(hd_gpu_call *on, hd_error *error)
{
    const hd_view *in = on->call->in;
    hd_symmetry_args args = {hd_matrix_of(&in[0]), hd_matrix_of(&in[1]), hd_matrix_of(&in[2]),
                             hd_matrix_of(&in[3]), on->lane->finding};
    return hd_gpu_lane_launch(on->lane, hd_find_unsymmetric_kernel, &args,
                              hd_shape_size(&in[0].shape), error) &&
           hd_gpu_lane_launch(on->lane, hd_quote_unsymmetric_kernel, &args, 1, error) &&
           hd_gpu_zero(on->lane, &on->call->out[0], error);
}

static bool judge_symmetry(const hd_call *call, const hd_finding *finding, hd_error *error)
{
    if (finding->first == HD_NO_FAULT)
        return true;
    const int64_t at = (int64_t)finding->first, columns = call->in[0].shape.dim[1];
    return hd_fail_symmetry(&call->in[0], at / columns, at % columns, finding->values[0],
                            finding->values[1], error);
}

const hd_gpu_routine hd_gpu_check_symmetry = {
    .name = "check_symmetry", .enqueue = check_symmetry, .judge = judge_symmetry};
