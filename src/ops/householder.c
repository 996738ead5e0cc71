/* The CPU's routines for QR. */
#include "ops/householder.h"

#include "ops/reflectors.h"

/* A panel is factored in blocks, which gemm applies, until no more than DIRECT columns are left. */
enum { BLOCK_COLUMNS = 32, DIRECT_COLUMNS = 80 };

static hd_matrix columns_of(const hd_view *panel)
{
    return hd_transposed(hd_matrix_of(panel));
}

static hd_matrix signs_of(const hd_view *triangle)
{
    return hd_matrix_rows(hd_matrix_of(triangle), triangle->shape.dim[0] - 1, 1);
}

static void put(hd_matrix m, int64_t row, int64_t column, double value)
{
    hd_store(m.dtype == HEDDLE_F32, hd_matrix_at(m, row, column), 0, value);
}

HD_FORMULA void flip_row(bool single, void *row, int64_t length, int64_t step)
{
    for (int64_t i = 0; i < length; i++)
        hd_store(single, row, i * step, 0 - hd_load(single, row, i * step));
}

static void flip_rows(hd_matrix c, hd_matrix signs)
{
    for (int64_t row = 0; row < c.rows; row++)
        if (hd_matrix_entry(signs, 0, row) < 0)
            HD_FOR_DTYPE(c.dtype, flip_row, hd_matrix_at(c, row, 0), c.columns,
                         c.transposed ? c.stride : 1);
}

static void make_triangle(hd_matrix m, hd_matrix v)
{
    hd_matrix_zero(m);
    hd_matrix_add_gram(m, 1, hd_transposed(v));
    for (int64_t i = 0; i < m.rows; i++)
        put(m, i, i, hd_reflector_weight(hd_matrix_entry(m, i, i)));
}

/* c -= v inverse(m) transpose(v) c, where c is zero from row `live` on. M is transposed for Q. */
static void reflect(hd_matrix c, int64_t live, hd_matrix v, hd_matrix m, void *scratch)
{
    const hd_matrix w = {scratch, v.columns, c.columns, HD_MAX(c.columns, 1), c.dtype, false};
    hd_matrix_multiply(w, 1, hd_transposed(hd_matrix_rows(v, 0, live)), hd_matrix_rows(c, 0, live),
                       false);
    hd_matrix_solve(m, !m.transposed, w);
    hd_matrix_multiply(c, -1, v, w, true);
}

/* Applies the panel in the call's inputs to c, or else its transpose. */
static void apply_panel(const hd_call *call, hd_matrix c, int64_t live, bool transposed)
{
    const hd_reflectors own = hd_reflectors_of(call, call->in);
    const hd_matrix m = hd_submatrix(hd_matrix_of(&call->in[1]), 0, 0, own.count, own.count);
    const hd_matrix top = hd_matrix_rows(c, own.first, own.count);
    if (!transposed)
        flip_rows(top, signs_of(&call->in[1]));
    reflect(hd_matrix_rows(c, own.first, own.length), live - own.first,
            hd_submatrix(columns_of(call->in), own.first, 0, own.length, own.count),
            hd_transposed_if(!transposed, m), call->scratch);
    if (transposed)
        flip_rows(top, signs_of(&call->in[1]));
}

/* Multiplies by `roots`, if any. Gives whether all is finite. */
HD_FORMULA bool weigh(bool single, void *column, const double *roots, int64_t length)
{
    if (roots) {
#pragma omp simd
        for (int64_t i = 0; i < length; i++)
            hd_store(single, column, i, roots[i] * hd_load(single, column, i));
    }
    double zero = 0;
#pragma omp simd reduction(+ : zero)
    for (int64_t i = 0; i < length; i++)
        zero += 0 * hd_load(single, column, i);
    return zero == 0;
}

HD_VECTORISED static bool weigh_and_check(const hd_call *call, hd_error *error)
{
    const hd_matrix a = columns_of(call->out);
    double *roots = call->flags & HD_QR_WEIGHTED ? call->scratch : NULL;
    for (int64_t row = 0; roots && row < a.rows; row++) {
        roots[row] = sqrt(hd_load(a.dtype == HEDDLE_F32, call->in[call->in_count - 1].data, row));
        if (!hd_is_finite(roots[row]))
            return hd_fail_qr(call, row, error);
    }
    for (int64_t column = 0; column < a.columns; column++) {
        if (HD_FOR_DTYPE(a.dtype, weigh, hd_matrix_at(a, 0, column), roots, a.rows))
            continue;
        int64_t row = 0;
        while (hd_is_finite(hd_matrix_entry(a, row, column)))
            row++;
        return hd_fail_qr(call, (column + 1) * a.rows + row, error);
    }
    return true;
}

static bool start_panel(const hd_call *call, hd_error *error)
{
    for (uint32_t i = hd_first_piece(call); i < hd_pieces_end(call); i++) {
        hd_view from, to;
        if (hd_qr_overlap(call, i, &from, &to))
            hd_matrix_transpose((hd_matrix){to.data, to.shape.dim[1], to.shape.dim[0], to.stride[1],
                                            to.dtype, false},
                                hd_matrix_of(&from));
    }
    return !(call->flags & HD_QR_CHECK) || weigh_and_check(call, error);
}

static void factor_panel(const hd_call *call, hd_reflectors own)
{
    const hd_matrix a = columns_of(call->out), r = hd_matrix_of(&call->out[2]);
    for (int64_t done = 0; done < own.count;) {
        const int64_t left = a.columns - done, row = own.first + done, length = a.rows - row;
        const int64_t width = left <= DIRECT_COLUMNS ? left : BLOCK_COLUMNS;
        const int64_t count = HD_MIN(width, own.count - done);
        hd_make_reflectors(hd_submatrix(a, 0, done, a.rows, width), row, count,
                           hd_submatrix(r, 0, done, r.rows, width));
        if (width < left) {
            const hd_matrix v = hd_submatrix(a, row, done, length, count);
            const hd_matrix m = hd_submatrix(hd_matrix_of(&call->out[1]), 0, 0, count, count);
            make_triangle(m, v);
            reflect(hd_submatrix(a, row, done + width, length, left - width), length, v, m,
                    call->scratch);
        }
        done += count;
    }
}

static void finish_panel(const hd_call *call)
{
    const hd_reflectors own = hd_reflectors_of(call, call->out);
    const hd_matrix a = columns_of(call->out), r = hd_matrix_of(&call->out[2]);
    const hd_matrix triangle = hd_matrix_of(&call->out[1]), signs = signs_of(&call->out[1]);
    hd_matrix_zero(r);
    hd_matrix_zero(triangle);
    factor_panel(call, own);
    const int64_t others = a.columns - own.count;
    hd_matrix_transpose(hd_submatrix(r, 0, own.count, r.rows, others),
                        hd_transposed(hd_submatrix(a, 0, own.count, r.rows, others)));
    if (own.count == 0)
        return;
    for (int64_t i = 0; i < own.count; i++)
        put(signs, 0, i, hd_matrix_entry(r, own.first + i, i) < 0 ? -1 : 1);
    flip_rows(hd_matrix_rows(r, own.first, own.count), signs);
    if (!(call->flags & HD_QR_NO_TRIANGLE))
        make_triangle(hd_submatrix(triangle, 0, 0, own.count, own.count),
                      hd_submatrix(a, own.first, 0, own.length, own.count));
}

static bool qr_panel(const hd_call *call, hd_error *error)
{
    if (call->flags & HD_QR_START && !start_panel(call, error))
        return false;
    if (call->flags & HD_QR_REFLECT)
        apply_panel(call, columns_of(call->out), call->out->shape.dim[1], true);
    if (call->flags & HD_QR_FINISH)
        finish_panel(call);
    return true;
}

const hd_routine hd_qr_panel_routine = {.name = "qr_panel", .cpu = qr_panel, .can_be_timed = true};

/* Gives the number of rows above the zeros. */
static int64_t start_expansion(const hd_call *call)
{
    const hd_matrix q = hd_matrix_of(call->out);
    hd_matrix_zero(q);
    if (hd_first_piece(call) < call->in_count) {
        const hd_view *seed = &call->in[hd_first_piece(call)];
        memcpy(q.data, seed->data, (size_t)hd_shape_size(&seed->shape) * hd_dtype_size(q.dtype));
        return seed->shape.dim[0];
    }
    for (int64_t column = 0; column < q.columns; column++)
        put(q, call->out->origin[1] + column, column, 1);
    return call->out->origin[1] + q.columns;
}

static bool qr_expand(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_matrix q = hd_matrix_of(call->out);
    const int64_t live = call->flags & HD_QR_START ? start_expansion(call) : q.rows;
    if (call->flags & HD_QR_REFLECT)
        apply_panel(call, q, live, false);
    return true;
}

const hd_routine hd_qr_expand_routine = {
    .name = "qr_expand", .cpu = qr_expand, .can_be_timed = true};
