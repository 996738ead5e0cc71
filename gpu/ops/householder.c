/* A panel's tile is what cuBLAS and cuSOLVER see as the panel itself. They see the triangle, R and
 * Q transposed. */
#include "ops/householder.h"

#include "gpu/ops/householder_kernels.h"
#include "gpu/routines.h"

static void *address(hd_matrix m, int64_t row, int64_t column)
{
    return (char *)m.elements.data + (row * m.pitch + column) * (m.elements.single ? 4 : 8);
}

static hd_matrix part(hd_matrix m, int64_t row, int64_t column, int64_t rows, int64_t columns)
{
    return (hd_matrix){{address(m, row, column), m.elements.single}, rows, columns, m.pitch};
}

/* Applies the signs to the rows of `c` that the reflectors start in. */
static bool flip(const hd_gpu_call *on, hd_matrix c, bool is_panel, hd_reflectors own,
                 const hd_view *triangle, hd_error *error)
{
    hd_flip_args args = {
        {is_panel ? address(c, 0, own.first) : address(c, own.first, 0), c.elements.single},
        own.count,
        is_panel ? c.rows : c.columns,
        is_panel ? 1 : c.pitch,
        is_panel ? c.pitch : 1,
        hd_matrix_of(triangle)};
    return hd_gpu_lane_launch(on->lane, hd_flip_rows_kernel, &args, args.rows * args.columns,
                              error);
}

/* Applies the panel in the inputs, without its signs, to Q's tile; or its transpose to a panel. */
static bool reflect(const hd_gpu_call *on, hd_matrix c, bool is_panel, hd_error *error)
{
    const hd_reflectors own = hd_reflectors_of(on->call, on->call->in);
    const hd_matrix all = hd_matrix_of(&on->call->in[0]), m = hd_matrix_of(&on->call->in[1]);
    const bool single = c.elements.single;
    const int64_t columns = is_panel ? c.rows : c.columns;
    const void *v = address(all, 0, own.first), *one = hd_unit_factor(1, single);
    const void *minus = hd_unit_factor(-1, single);
    void *rest = is_panel ? address(c, 0, own.first) : address(c, own.first, 0);
    void *w = on->call->scratch;
    const cublasOperation_t turn = is_panel ? CUBLAS_OP_T : CUBLAS_OP_N;
    if (!HD_CUBLAS(error, on->lane, single, gemm_v2_64, CUBLAS_OP_T,
                   is_panel ? CUBLAS_OP_N : CUBLAS_OP_T, own.count, columns, own.length, one, v,
                   all.pitch, rest, c.pitch, hd_unit_factor(0, single), w, own.count) ||
        !HD_CUBLAS(error, on->lane, single, trsm_v2_64, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER,
                   turn, CUBLAS_DIAG_NON_UNIT, own.count, columns, one, m.elements.data, m.pitch, w,
                   own.count))
        return false;
    if (is_panel)
        return HD_CUBLAS(error, on->lane, single, gemm_v2_64, CUBLAS_OP_N, CUBLAS_OP_N, own.length,
                         columns, own.count, minus, v, all.pitch, w, own.count, one, rest, c.pitch);
    return HD_CUBLAS(error, on->lane, single, gemm_v2_64, CUBLAS_OP_T, CUBLAS_OP_T, columns,
                     own.length, own.count, minus, w, own.count, v, all.pitch, one, rest, c.pitch);
}

static bool start_panel(const hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    for (uint32_t i = hd_first_piece(call); i < hd_pieces_end(call); i++) {
        hd_view from, to;
        if (hd_qr_overlap(call, i, &from, &to) && !hd_gpu_copy_overlap(on->lane, &to, &from, error))
            return false;
    }
    hd_weigh_args args = {hd_matrix_of(call->out), .finding = on->lane->finding};
    if (call->flags & HD_QR_WEIGHTED)
        args.weights = hd_elements_of(&call->in[call->in_count - 1]);
    return !(call->flags & HD_QR_CHECK) ||
           hd_gpu_lane_launch(on->lane, hd_weigh_panel_kernel, &args,
                              hd_shape_size(&call->out->shape), error);
}

/* The scratch of a launch that factors holds tau, and then cuSOLVER's workspace. */
static uint64_t tau_bytes(hd_matrix panel)
{
    return hd_round_up((uint64_t)panel.rows * sizeof(double), 256);
}

static bool size_workspace(hd_gpu_call *on, hd_error *error)
{
    const hd_view *out = on->call->out;
    const hd_reflectors own = hd_reflectors_of(on->call, out);
    const hd_matrix a = hd_matrix_of(out);
    int length = 0;
    if (!(on->call->flags & HD_QR_FINISH) || own.count == 0)
        return true;
    if (!hd_solver_can_count(on, a.rows * a.pitch, error) ||
        !HD_CUSOLVER(error, on->lane, a.elements.single, geqrf_bufferSize, (int)own.length,
                     (int)a.rows, address(a, 0, own.first), (int)a.pitch, &length))
        return false;
    on->scratch_bytes = tau_bytes(a) + (uint64_t)HD_MAX(length, 1) * hd_dtype_size(out->dtype);
    return true;
}

/* It takes all the columns, to reflect the later ones. Their own reflectors lie below R. */
static bool factor(const hd_gpu_call *on, hd_reflectors own, hd_error *error)
{
    const hd_matrix a = hd_matrix_of(on->call->out);
    char *tau = on->call->scratch;
    const uint64_t length =
        (on->scratch_bytes - tau_bytes(a)) / hd_dtype_size(on->call->out->dtype);
    return HD_CUSOLVER(error, on->lane, a.elements.single, geqrf, (int)own.length, (int)a.rows,
                       address(a, 0, own.first), (int)a.pitch, (void *)tau,
                       (void *)(tau + tau_bytes(a)), (int)length, &on->lane->finding->info);
}

static bool make_triangle(const hd_gpu_call *on, hd_reflectors own, hd_error *error)
{
    const hd_matrix a = hd_matrix_of(on->call->out);
    hd_matrix m = part(hd_matrix_of(&on->call->out[1]), 0, 0, own.count, own.count);
    const bool single = a.elements.single;
    return HD_CUBLAS(error, on->lane, single, syrk_v2_64, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T,
                     own.count, own.length, hd_unit_factor(1, single), address(a, 0, own.first),
                     a.pitch, hd_unit_factor(0, single), m.elements.data, m.pitch) &&
           hd_gpu_lane_launch(on->lane, hd_weigh_reflectors_kernel, &m, own.count, error);
}

static bool finish_panel(const hd_gpu_call *on, hd_error *error)
{
    const hd_view *out = on->call->out;
    const hd_reflectors own = hd_reflectors_of(on->call, out);
    hd_panel_args args = {hd_matrix_of(out),
                          hd_matrix_of(&out[1]),
                          hd_matrix_of(&out[2]),
                          {on->call->scratch, out->dtype == HEDDLE_F32},
                          own.first,
                          own.count};
    if (!hd_gpu_zero(on->lane, &out[1], error) || (own.count > 0 && !factor(on, own, error)) ||
        !hd_gpu_lane_launch(on->lane, hd_split_panel_kernel, &args, hd_shape_size(&out->shape),
                            error))
        return false;
    return own.count == 0 ||
           (flip(on, args.r, false, own, &out[1], error) &&
            (on->call->flags & HD_QR_NO_TRIANGLE || make_triangle(on, own, error)));
}

static bool qr_panel(hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    const hd_matrix c = hd_matrix_of(call->out);
    if (call->flags & HD_QR_START && !start_panel(on, error))
        return false;
    if (call->flags & HD_QR_REFLECT)
        return reflect(on, c, true, error) &&
               flip(on, c, true, hd_reflectors_of(call, call->in), &call->in[1], error);
    return finish_panel(on, error);
}

static bool judge_panel(const hd_call *call, const hd_finding *finding, hd_error *error)
{
    return finding->first == HD_NO_FAULT || hd_fail_qr(call, (int64_t)finding->first, error);
}

const hd_gpu_routine hd_gpu_qr_panel = {"qr_panel", qr_panel, size_workspace, judge_panel};

static bool start_expansion(const hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    if (!hd_gpu_zero(on->lane, call->out, error))
        return false;
    if (hd_first_piece(call) < call->in_count) {
        hd_view seed = call->in[hd_first_piece(call)];
        seed.origin[0] = call->out->origin[0];
        return hd_gpu_copy_overlap(on->lane, call->out, &seed, error);
    }
    const hd_matrix q = hd_matrix_of(call->out);
    hd_matrix square = part(q, call->out->origin[1], 0, q.columns, q.columns);
    return hd_gpu_lane_launch(on->lane, hd_unit_diagonal_kernel, &square, q.columns, error);
}

static bool qr_expand(hd_gpu_call *on, hd_error *error)
{
    const hd_call *call = on->call;
    const hd_matrix q = hd_matrix_of(call->out);
    if (call->flags & HD_QR_START && !start_expansion(on, error))
        return false;
    return !(call->flags & HD_QR_REFLECT) ||
           (flip(on, q, false, hd_reflectors_of(call, call->in), &call->in[1], error) &&
            reflect(on, q, false, error));
}

const hd_gpu_routine hd_gpu_qr_expand = {.name = "qr_expand", .enqueue = qr_expand};
