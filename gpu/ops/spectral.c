/* cuSOLVER sees each matrix's transpose, so a matrix that is not tall is not wide to its gesvd. */
#include "ops/spectral.h"

#include "gpu/ops/spectral_kernels.h"
#include "gpu/routines.h"
#include "ops/measure.h"

/* A generous guess: cuSOLVER tells only the sizes that it can count. */
enum { MATRICES_IN_WORKSPACE = 4 };

static bool find_not_finite(const hd_gpu_lane *lane, const hd_view *view, hd_error *error)
{
    hd_finite_args args = {hd_elements_of(view), hd_shape_size(&view->shape), lane->finding};
    return hd_gpu_lane_launch(lane, hd_find_not_finite_kernel, &args, args.count, error);
}

static bool check_finite(hd_gpu_call *on, hd_error *error)
{
    return find_not_finite(on->lane, on->call->in, error) &&
           hd_gpu_zero(on->lane, on->call->out, error);
}

static bool judge_entries(const hd_call *call, const hd_finding *finding, hd_error *error)
{
    const int64_t at = (int64_t)finding->first, columns = call->in->shape.dim[1];
    return finding->first == HD_NO_FAULT ||
           hd_fail_not_finite(call->in->origin[0] + at / columns,
                              call->in->origin[1] + at % columns, error);
}

static bool judge_spectrum(const hd_call *call, const hd_finding *finding, hd_error *error)
{
    (void)call;
    if (finding->info != 0)
        return hd_fail_convergence(error);
    return finding->first == HD_NO_FAULT || hd_fail_overflow(error);
}

static bool set_workspace(hd_gpu_call *on, int length)
{
    on->scratch_bytes = (uint64_t)HD_MAX(length, 1) * hd_dtype_size(on->call->out->dtype);
    return true;
}

static int workspace_length(const hd_gpu_call *on)
{
    return (int)(on->scratch_bytes / hd_dtype_size(on->call->out->dtype));
}

static bool finish(const hd_gpu_lane *lane, hd_orient_args vectors, const hd_view *values,
                   hd_error *error)
{
    return hd_gpu_lane_launch(lane, hd_orient_kernel, &vectors, vectors.vectors.rows, error) &&
           find_not_finite(lane, values, error);
}

static bool size_eigh(hd_gpu_call *on, hd_error *error)
{
    const hd_matrix a = hd_matrix_of(on->call->out);
    int length = 0;
    return hd_solver_can_count(on, MATRICES_IN_WORKSPACE * a.rows * a.pitch, error) &&
           HD_CUSOLVER(error, on->lane, a.elements.single, syevd_bufferSize,
                       CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, (int)a.rows,
                       a.elements.data, (int)a.pitch, on->call->out[1].data, &length) &&
           set_workspace(on, length);
}

static bool eigh(hd_gpu_call *on, hd_error *error)
{
    const hd_view *out = on->call->out;
    const hd_matrix a = hd_matrix_of(out);
    return HD_CUSOLVER(error, on->lane, a.elements.single, syevd, CUSOLVER_EIG_MODE_VECTOR,
                       CUBLAS_FILL_MODE_LOWER, (int)a.rows, a.elements.data, (int)a.pitch,
                       out[1].data, on->call->scratch, workspace_length(on),
                       &on->lane->finding->info) &&
           finish(on->lane, (hd_orient_args){.vectors = a}, &out[1], error);
}

static bool size_svd(hd_gpu_call *on, hd_error *error)
{
    const hd_matrix a = hd_matrix_of(on->call->out);
    int length = 0;
    return hd_solver_can_count(on, MATRICES_IN_WORKSPACE * a.rows * a.pitch, error) &&
           HD_CUSOLVER(error, on->lane, a.elements.single, gesvd_bufferSize, (int)a.columns,
                       (int)a.rows, &length) &&
           set_workspace(on, length);
}

static bool svd(hd_gpu_call *on, hd_error *error)
{
    const hd_view *out = on->call->out;
    const hd_matrix a = hd_matrix_of(out), u = hd_matrix_of(&out[1]), vt = hd_matrix_of(&out[3]);
    return HD_CUSOLVER(error, on->lane, a.elements.single, gesvd, 'S', 'S', (int)a.columns,
                       (int)a.rows, a.elements.data, (int)a.pitch, out[2].data, vt.elements.data,
                       (int)vt.pitch, u.elements.data, (int)u.pitch, on->call->scratch,
                       workspace_length(on), NULL, &on->lane->finding->info) &&
           finish(on->lane, (hd_orient_args){vt, u}, &out[2], error);
}

const hd_gpu_routine hd_gpu_check_finite = {
    .name = "check_finite", .enqueue = check_finite, .judge = judge_entries};
const hd_gpu_routine hd_gpu_eigh = {
    .name = "eigh", .enqueue = eigh, .size_scratch = size_eigh, .judge = judge_spectrum};
const hd_gpu_routine hd_gpu_svd = {
    .name = "svd", .enqueue = svd, .size_scratch = size_svd, .judge = judge_spectrum};
